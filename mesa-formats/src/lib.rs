//! Read-only access to Mesa's three shader cache formats.
