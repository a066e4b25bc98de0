//! A binary writer and a checked reader that borrows.
