//! The graph as the user edits and saves it. Operators are only names here, so a file with a
//! misspelt one still opens, and the checker says what is wrong.

mod canvas_positions;
mod comments;
pub mod link;
pub mod paths;
mod read;
pub mod setting;
mod source;
mod value;
mod write;

pub use canvas_positions::{CanvasLayout, Remark};
pub use value::Value;
pub use value::{DEEPEST, too_deep};

use comments::Comments;
use indexmap::IndexMap;
use pasteup_data::atomic_write::atomic_write;
use pasteup_data::text::text_of;
use pasteup_ir::error::{Error, Problem, Result};
use pasteup_ir::escape::Escape;
use source::Source;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The version of the file format that this release reads and writes.
const FORMAT_VERSION: i64 = 1;

/// A larger file is a data set that was named by mistake.
const MAX_BYTES: u64 = 256 << 20;

/// The one argument of an unknown operator whose brackets hold something other than named arguments.
const UNNAMED: &str = "";

/// Among a file's comments, the key of its one item, `Graph(..)`.
const GRAPH_ITEM: &str = "0";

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
    pub outputs: IndexMap<String, String>,
    pub layout: CanvasLayout,
    /// Where relative paths start. Empty for the working directory.
    pub folder: PathBuf,
    source: Option<Arc<Source>>,
    comments: Arc<Comments>,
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

/// Graphs are equal when they say the same, wherever they were read from and whatever their comments.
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

impl std::str::FromStr for Graph {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse_named(text, "graph")
    }
}

impl Graph {
    /// An empty graph, with seed 0 and batch size 16.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a graph file. Relative paths in it start at the file's folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = read_text(path).map_err(|cause| {
            let cause = match cause.kind() {
                ErrorKind::IsADirectory => "it is a folder; name a .ron file".into(),
                ErrorKind::InvalidData => {
                    "it is not UTF-8 text; name a .ron file, saved as UTF-8".into()
                }
                ErrorKind::FileTooLarge => {
                    format!("it is past the limit of {} MiB; name a .ron file", MAX_BYTES >> 20)
                }
                _ => cause.to_string(),
            };
            Error::invalid(format!("cannot read the graph {}: {cause}", path.escaped()))
        })?;
        let folder = path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Self { folder, ..Self::parse_named(&text, &path.escaped().to_string())? })
    }

    /// Writes the graph and its comments to a file, whole or not at all. Paths in it are written as
    /// they are. A file that the graph reads is not replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if paths::is_data(self, path) {
            return Err(Error::invalid(format!(
                "cannot save the graph to {}, which is among the data that it reads; name another file",
                path.escaped()
            )));
        }
        atomic_write(path, self.to_string().as_bytes()).map_err(|cause| {
            Error::failed(format!("cannot save the graph to {}: {cause}", path.escaped()))
        })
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
    pub fn with_output(mut self, name: &str, wire: &str) -> Self {
        self.outputs.insert(name.to_owned(), wire.to_owned());
        self.source = None;
        self
    }

    /// Has the comments of an entry follow it to its new name. `map` leads to it, as in `["nodes"]`.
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

    /// Parses a graph whose messages call it `name`.
    pub fn parse_named(text: &str, name: &str) -> Result<Self> {
        read::graph(text, name)
    }

    /// A problem as the terminal shows it, with its line and column if the graph came from text.
    pub fn describe(&self, problem: &Problem) -> String {
        let quote = self.source.as_ref().and_then(|source| source.quote_place(&problem.place));
        format!("{problem}{}", quote.unwrap_or_default())
    }

    /// Splits a wire into its node and, if it names one, its port. Ids may hold dots themselves.
    pub fn split_wire<'a>(&self, wire: &'a str) -> (&'a str, Option<&'a str>) {
        match wire.rsplit_once('.') {
            Some((node, port)) if !self.nodes.contains_key(wire) => (node, Some(port)),
            _ => (wire, None),
        }
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length to ask for.
    if file.metadata()?.len() > MAX_BYTES
        || file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES
    {
        return Err(ErrorKind::FileTooLarge.into());
    }
    text_of(&bytes).map(String::from).map_err(|_| ErrorKind::InvalidData.into())
}
