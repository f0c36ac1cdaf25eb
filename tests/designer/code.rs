//! Editing and allowing the code that a graph carries.
