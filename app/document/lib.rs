//! The graph that is being edited: its file, its edits, its undo history and the checker's problems.
//!
//! This crate has no UI. The designer reads a [`Document`] and changes it only through [`Edit`]s.

mod chain;
mod edit;
mod file_paths;
pub mod fragment;
mod remarks;
pub mod wiring;

pub use chain::passed_wire;
pub use edit::{Edit, stem_for, unused_name};
pub use file_paths::{folder_of, name_of, path_value};
pub use paths::{argument_using, path_argument_using};
pub use remarks::{RemarkKind, is_node_key, remark, remarks};

use pasteup_compiler::check::Checked;
use pasteup_compiler::graph::Graph;
use pasteup_compiler::ops::code::unsupported_in_browser;
use pasteup_compiler::paths;
use pasteup_ir::error::{Place, Problem, Result, Severity};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// The key of the card that shows the graph's outputs, in selections and in the saved layout.
pub const OUTPUTS: &str = "@outputs";

/// Identifies a drag, so that all of its edits make one undo step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct GestureId(pub u64);

const UNDO_STEPS: usize = 500;

pub struct Document {
    graph: Graph,
    checked: Checked,
    /// Problems in the readers' data. A background check follows each edit, and the old ones stay
    /// until it replies.
    data_problems: Vec<Problem>,
    /// The checker's problems, and then `data_problems`.
    problems: Vec<Problem>,
    problems_revision: u64,
    file: Option<PathBuf>,
    /// The graph as it was opened or last saved.
    saved: Graph,
    undo: Vec<Graph>,
    redo: Vec<Graph>,
    /// The drag that made the newest undo step, while it lasts.
    gesture: Option<GestureId>,
    is_dirty: bool,
    revision: u64,
    allows_code: bool,
}

/// Revisions are unique across documents, so that a cache can't mistake one for the other.
fn next_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// Whether the graphs differ at most in their layout. Order counts, as the canvas shows it.
fn equal_ignoring_layout(a: &Graph, b: &Graph) -> bool {
    (a.seed, a.batch_size, &a.folder) == (b.seed, b.batch_size, &b.folder)
        && a.variables.iter().eq(&b.variables)
        && a.nodes.iter().eq(&b.nodes)
        && a.outputs.iter().eq(&b.outputs)
}

/// Runs the checker. In a browser, it adds a warning for each node that can't run there.
fn check(graph: &Graph) -> Checked {
    let mut checked = pasteup_compiler::check::check(graph);
    for (id, node) in graph.nodes.iter().filter(|_| cfg!(target_arch = "wasm32")) {
        checked.problems.extend(unsupported_in_browser(node).map(|lack| Problem {
            severity: Severity::Warning,
            place: Place::Node(id.clone()),
            message: format!(
                "a browser can't run {lack}, so there is no preview from here on; the node is saved \
                 whole, and runs on the desktop"
            ),
        }));
    }
    checked
}

impl Document {
    pub fn new(graph: Graph, file: Option<PathBuf>) -> Self {
        let (checked, saved) = (check(&graph), graph.clone());
        let (undo, redo, revision) = (Vec::new(), Vec::new(), next_revision());
        Self {
            graph,
            data_problems: Vec::new(),
            problems: checked.problems.clone(),
            problems_revision: revision,
            checked,
            file,
            saved,
            undo,
            redo,
            gesture: None,
            is_dirty: false,
            revision,
            allows_code: false,
        }
    }

    /// A number that changes with every edit, except edits of the canvas layout.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Whether the user has let the graph's Python and CUDA code run. That is never saved.
    pub fn allows_code(&self) -> bool {
        self.allows_code
    }

    pub fn allow_code(&mut self) {
        (self.allows_code, self.revision) = (true, next_revision());
    }

    pub fn checked(&self) -> &Checked {
        &self.checked
    }

    /// The problems to show. An empty graph has none.
    pub fn problems(&self) -> &[Problem] {
        if self.graph.nodes.is_empty() { &[] } else { &self.problems }
    }

    /// A number that changes with [`Self::revision`], and also when the data problems change.
    pub fn problems_revision(&self) -> u64 {
        self.problems_revision.max(self.revision)
    }

    pub fn set_data_problems(&mut self, problems: Vec<Problem>) {
        if self.data_problems != problems {
            self.data_problems = problems;
            self.gather_problems();
        }
    }

    fn gather_problems(&mut self) {
        let is_healthy = |id| self.checked.port_names(id).is_some();
        let of_data =
            self.data_problems.iter().filter(|own| own.place.node().is_some_and(is_healthy));
        self.problems = self.checked.problems.iter().chain(of_data).cloned().collect();
        self.problems_revision = next_revision();
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn title(&self) -> String {
        let name = self.file().and_then(Path::file_name);
        name.map_or_else(|| "Untitled".to_owned(), |name| name.to_string_lossy().into_owned())
    }

    pub fn is_dirty(&self) -> bool {
        self.is_dirty
    }

    /// A copy of the document with `edit` applied, without file or history.
    pub fn with(&self, edit: Edit) -> Result<Self, String> {
        let mut edited = self.graph.clone();
        edit.apply(&mut edited)?;
        Ok(Self::new(edited, None))
    }

    /// Makes an edit, or says why not. All edits during one `drag` are one undo step.
    pub fn apply(&mut self, edit: Edit, drag: Option<GestureId>) -> Result<(), String> {
        let mut edited = self.graph.clone();
        edit.apply(&mut edited)?;
        if edited == self.graph {
            return Ok(());
        }
        let continues = drag.is_some() && drag == self.gesture;
        let before = self.replace(edited);
        if !continues {
            self.undo.drain(..self.undo.len().saturating_sub(UNDO_STEPS));
            self.undo.push(before);
        }
        // A drag that is back where it began has nothing to undo.
        let is_back = self.undo.pop_if(|start| continues && *start == self.graph).is_some();
        self.gesture = drag.filter(|_| !is_back);
        self.redo.clear();
        Ok(())
    }

    pub fn end_gesture(&mut self) {
        self.gesture = None;
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn undo(&mut self) {
        if let Some(earlier) = self.undo.pop() {
            let later = self.replace(earlier);
            self.redo.push(later);
        }
    }

    pub fn redo(&mut self) {
        if let Some(later) = self.redo.pop() {
            let earlier = self.replace(later);
            self.undo.push(earlier);
        }
    }

    /// Saves to `file` through `write`, with relative paths rebased to the file's folder.
    pub fn save(
        &mut self,
        file: &Path,
        write: impl FnOnce(&Graph, &Path) -> Result<()>,
    ) -> Result<()> {
        let folder = file.parent().unwrap_or(Path::new(""));
        let mut moved = self.graph.clone();
        paths::rebase(&mut moved, folder);
        write(&moved, file)?;
        for graph in self.undo.iter_mut().chain(&mut self.redo) {
            paths::rebase(graph, folder);
        }
        self.saved = moved.clone();
        self.replace(moved);
        self.file = Some(file.to_owned());
        Ok(())
    }

    fn replace(&mut self, graph: Graph) -> Graph {
        self.gesture = None;
        self.is_dirty = graph != self.saved;
        if !equal_ignoring_layout(&graph, &self.graph) {
            (self.checked, self.revision) = (check(&graph), next_revision());
            self.gather_problems();
        }
        std::mem::replace(&mut self.graph, graph)
    }
}
