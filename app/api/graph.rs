//! Graphs, their nodes and their values.

use super::{DType, Error, Result};
use pasteup_compiler::graph as engine;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

/// A graph that ships with pasteup, such as `"imagenet"`.
///
/// Its `data` variable says where the images are, and defaults to the built-in scenes.
pub fn example(name: &str) -> Result<Graph> {
    Ok(Graph(pasteup_assets::example(name)?))
}

wrapper! {
    /// A pipeline's description: what a `.ron` file holds.
    ///
    /// Parse one with [`str::parse`], and write one with [`ToString::to_string`]. Graphs are equal when
    /// they say the same, wherever they were read from and whatever their comments.
    #[derive(Clone, Default, PartialEq)]
    Graph(engine::Graph)
}

impl Graph {
    /// An empty graph, with seed 0 and batch size 16.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a graph file. Relative paths in it start at the file's folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self(engine::Graph::load(path)?))
    }

    /// Writes the graph and its comments to a file, atomically. Paths in it are written as they
    /// are. A file that the graph reads is not replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    /// Sets the seed of all draws and shuffles.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self(self.0.with_seed(seed))
    }

    /// Sets the number of samples in a batch.
    #[must_use]
    pub fn with_batch_size(self, batch_size: usize) -> Self {
        Self(self.0.with_batch_size(batch_size))
    }

    /// Declares a variable with its default, for [`Value::var`].
    #[must_use]
    pub fn with_variable(self, name: &str, value: impl Into<Value>) -> Self {
        Self(self.0.with_variable(name, value.into().0))
    }

    /// Adds a node, or replaces the one with this id.
    #[must_use]
    pub fn with_node(self, id: &str, node: Node) -> Self {
        Self(self.0.with_node(id, node.0))
    }

    /// Names an output. `wire` is `"node"` or `"node.port"`.
    #[must_use]
    pub fn with_output(self, name: &str, wire: &str) -> Self {
        Self(self.0.with_output(name, wire))
    }
}

impl FromStr for Graph {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(text.parse()?))
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

wrapper! {
    /// An operator with its arguments.
    #[derive(Clone, PartialEq)]
    Node(engine::Node)
}

impl Node {
    /// A node with no arguments yet. `pasteup ops` lists the operators.
    pub fn new(operator: &str) -> Self {
        Self(engine::Node::new(operator))
    }

    /// Sets an argument.
    #[must_use]
    pub fn with(self, name: &str, value: impl Into<Value>) -> Self {
        Self(self.0.with(name, value.into().0))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

wrapper! {
    /// An argument of a node, or the value of a variable.
    ///
    /// Numbers, booleans, strings, arrays and [`DType`]s convert into it. Anything that a graph file
    /// can say also parses: `"Uniform(0.6, 1.4)".parse::<Value>()`.
    #[derive(Clone, PartialEq)]
    Value(engine::Value)
}

impl Value {
    /// A wire from `"node"` or `"node.port"`.
    pub fn wire(from: &str) -> Self {
        Self(engine::Value::wire(from))
    }

    /// The value of a variable.
    pub fn var(name: &str) -> Self {
        Self(engine::Value::var(name))
    }

    /// A bare name, such as `Linear`.
    pub fn name(name: &str) -> Self {
        Self(engine::Value::name(name))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(text.parse()?))
    }
}

macro_rules! values_from {
    ($($type:ty),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self(value.into())
            }
        }
    )*};
}
values_from!(bool, i32, i64, usize, f64, &str, String, &Path);

impl From<DType> for Value {
    fn from(dtype: DType) -> Self {
        Self::name(&dtype.to_string())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self(engine::Value::List(items.into_iter().map(|item| item.into().0).collect()))
    }
}
