//! The C interface of shadercache.
