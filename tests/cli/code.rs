//! Graphs that carry code.
