//! Turns a serialised DALI pipeline into a graph.
