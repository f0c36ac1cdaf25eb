//! The code that a graph carries: its editor, and the question whether it may run.
