//! The system's GL driver as a compiler.
