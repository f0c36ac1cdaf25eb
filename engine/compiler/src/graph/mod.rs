//! The graph as the user edits and saves it. Operators are only names here, so a file with a
//! misspelt one still opens, and the checker says what is wrong.

mod canvas_positions;
pub(crate) mod comments;
mod port_ref;
pub(crate) mod source;
mod value;
mod write;

pub use canvas_positions::{CanvasLayout, CanvasNote};
pub use port_ref::PortRef;
pub use value::{MAX_DEPTH, Value, too_deep};

use comments::Comments;
use indexmap::IndexMap;
use pasteup_ir::error::Problem;
use source::Source;
use std::path::PathBuf;
use std::sync::Arc;

/// The version of the file format that this release reads and writes.
pub(crate) const FORMAT_VERSION: i64 = 1;

/// The argument name for an unknown operator's contents, if those are not named arguments.
pub(crate) const UNNAMED: &str = "";

/// The key of the top-level `Graph(..)` item in a file's comments.
pub(crate) const GRAPH_ITEM: &str = "0";

/// An operator with its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub operator: String,
    pub arguments: IndexMap<String, Value>,
}

impl Node {
    /// A node with no arguments yet. `pasteup ops` lists the operators.
    pub fn new(operator: &str) -> Self {
        Self { operator: operator.to_owned(), arguments: IndexMap::new() }
    }

    /// Sets an argument.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.arguments.insert(name.to_owned(), value.into());
        self
    }
}

/// A pipeline's description: what a `.ron` file holds.
///
/// Parse one with [`str::parse`], and write one with [`ToString::to_string`].
#[derive(Clone, Debug)]
pub struct Graph {
    pub seed: u64,
    pub batch_size: usize,
    pub variables: IndexMap<String, Value>,
    pub nodes: IndexMap<String, Node>,
    /// From each output's name to its wire, `node` or `node.port`.
    pub outputs: IndexMap<String, PortRef>,
    pub layout: CanvasLayout,
    /// Where relative paths start. Empty for the working directory.
    pub folder: PathBuf,
    pub(crate) source: Option<Arc<Source>>,
    pub(crate) comments: Arc<Comments>,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            seed: 0,
            batch_size: 16,
            variables: IndexMap::new(),
            nodes: IndexMap::new(),
            outputs: IndexMap::new(),
            layout: CanvasLayout::default(),
            folder: PathBuf::new(),
            source: None,
            comments: Arc::default(),
        }
    }
}

/// Compares content only, ignoring comments and where the graphs were read from.
impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        (self.seed, self.batch_size, &self.variables, &self.nodes, &self.outputs, &self.layout)
            == (
                other.seed,
                other.batch_size,
                &other.variables,
                &other.nodes,
                &other.outputs,
                &other.layout,
            )
    }
}

impl Graph {
    /// An empty graph, with seed 0 and batch size 16.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the seed of all draws and shuffles.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of samples in a batch.
    #[must_use]
    pub fn with_batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Declares a variable with its default, for [`Value::var`].
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.variables.insert(name.to_owned(), value.into());
        self
    }

    /// Adds a node, or replaces the one with this id.
    #[must_use]
    pub fn with_node(mut self, id: &str, node: Node) -> Self {
        self.nodes.insert(id.to_owned(), node);
        self.source = None;
        self
    }

    /// Names an output. `wire` is `"node"` or `"node.port"`.
    #[must_use]
    pub fn with_output(mut self, name: &str, wire: impl Into<PortRef>) -> Self {
        self.outputs.insert(name.to_owned(), wire.into());
        self.source = None;
        self
    }

    /// Moves the comments of a renamed entry. `map` is the path to its map, such as `["nodes"]`.
    pub fn move_comments(&mut self, map: &[&str], from: &str, to: &str) {
        if let Some(comments) = Arc::make_mut(&mut self.comments).at(&[&[GRAPH_ITEM], map].concat())
        {
            comments.rename(from, to);
        }
    }

    #[must_use]
    pub fn without_comments(self) -> Self {
        Self { comments: Arc::default(), ..self }
    }

    /// A problem as the terminal shows it, with its line and column if the graph came from text.
    pub fn describe(&self, problem: &Problem) -> String {
        let quote = self.source.as_ref().and_then(|source| source.quote_place(&problem.place));
        format!("{problem}{}", quote.unwrap_or_default())
    }
}
