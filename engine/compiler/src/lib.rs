//! From a graph to each batch's plan: the graph, the operators, the checker and the planner.

pub mod argument;
pub mod check;
pub mod graph;
pub mod ops;
pub mod plan;
pub mod schema;
