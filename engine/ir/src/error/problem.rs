//! What the checker finds in a graph.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

/// The part of a graph that a [`Problem`] is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// A top-level field, such as `batch_size`.
    Field(String),
    Node(String),
    /// An argument's name: the node's id, then the name.
    Argument(String, String),
    /// An argument's value.
    Value(String, String),
    Output(String),
}

impl Place {
    pub fn node(&self) -> Option<&str> {
        match self {
            Self::Node(node) | Self::Argument(node, _) | Self::Value(node, _) => Some(node),
            Self::Field(_) | Self::Output(_) => None,
        }
    }

    pub fn argument(&self) -> Option<&str> {
        match self {
            Self::Argument(_, name) | Self::Value(_, name) => Some(name),
            _ => None,
        }
    }
}

/// One finding of the checker. The command line and the canvas show the same list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
}

impl Problem {
    pub fn error(place: Place, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, place, message: message.into() }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Field(_) => {}
            Place::Node(node) | Place::Argument(node, _) => write!(f, "node {node:?}: ")?,
            Place::Value(node, name) => write!(f, "node {node:?}, argument `{name}`: ")?,
            Place::Output(name) => write!(f, "output {name:?}: ")?,
        }
        f.write_str(&self.message)
    }
}
