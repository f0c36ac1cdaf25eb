//! From a graph to each batch's plan: the graph, the operators, the checker and the planner.

pub mod aliases;
pub mod argument;
pub mod check;
pub mod graph;
pub mod graph_file;
pub mod link;
pub mod ops;
mod parse;
pub mod paths;
pub mod plan;
pub mod schema;
pub mod setting;
pub mod starter;
