//! Programs above the store: the cached program, or else the caller's compiler.
