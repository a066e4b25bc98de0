//! Installs shadercache's EGL blob-cache callbacks in an unmodified program.
