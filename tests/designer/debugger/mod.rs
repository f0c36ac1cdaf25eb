//! Debug mode.
