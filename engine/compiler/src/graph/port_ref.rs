//! The source end of a wire.

use super::Graph;
use serde::{Deserialize, Serialize};
use std::fmt;

/// An output port of a node: `node` for its first, or `node.port`.
///
/// It keeps that spelling, because a graph that names a missing port must still open and save, and
/// because only the graph can tell a dot in a node's id from the one before a port. The checker
/// resolves it to a `PortId`.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PortRef(String);

impl PortRef {
    /// The first port of a node.
    pub fn first(node: &str) -> Self {
        Self(node.to_owned())
    }

    pub fn named(node: &str, port: &str) -> Self {
        Self(format!("{node}.{port}"))
    }

    /// The shortest reference to a node's port that has this index and name.
    pub fn at(node: &str, index: usize, port: &str) -> Self {
        if index == 0 { Self::first(node) } else { Self::named(node, port) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id of its node, which `graph` need not have.
    pub fn node(&self, graph: &Graph) -> &str {
        self.split(graph).0
    }

    /// The id of its node, and the port's name if it has one.
    pub fn split(&self, graph: &Graph) -> (&str, Option<&str>) {
        match self.0.rsplit_once('.') {
            Some((node, port)) if !graph.nodes.contains_key(&self.0) => (node, Some(port)),
            _ => (&self.0, None),
        }
    }
}

/// From the spelling of a graph file or of a user.
impl From<&str> for PortRef {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl From<String> for PortRef {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&Self> for PortRef {
    fn from(port: &Self) -> Self {
        port.clone()
    }
}

impl From<&String> for PortRef {
    fn from(text: &String) -> Self {
        Self(text.clone())
    }
}

impl PartialEq<str> for PortRef {
    fn eq(&self, text: &str) -> bool {
        self.0 == text
    }
}

impl PartialEq<&str> for PortRef {
    fn eq(&self, text: &&str) -> bool {
        self == *text
    }
}

impl fmt::Display for PortRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Messages quote it like any name.
impl fmt::Debug for PortRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
