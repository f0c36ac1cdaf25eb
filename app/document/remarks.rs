//! Frames and notes, and the key prefixes that distinguish them from nodes in a selection.

use super::OUTPUTS;
use pasteup_compiler::graph::{CanvasNote, Graph};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    Frame,
    Note,
}

impl RemarkKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Frame => "Frame",
            Self::Note => "Note",
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Frame => "@frame ",
            Self::Note => "@note ",
        }
    }

    /// The kind and the id that a key stands for, if it is a frame's or a note's.
    fn of(key: &str) -> Option<(Self, &str)> {
        let split = |kind: Self| Some((kind, key.strip_prefix(kind.prefix())?));
        split(Self::Frame).or_else(|| split(Self::Note))
    }

    /// A key for a new frame or note.
    pub fn unused_key(self, graph: &Graph) -> String {
        let stem = format!("{}{}", self.prefix(), self.noun().to_lowercase());
        super::unused_name(&stem, |key| remark(graph, key).is_some())
    }
}

pub fn is_node_key(key: &str) -> bool {
    key != OUTPUTS && RemarkKind::of(key).is_none()
}

pub fn remark<'a>(graph: &'a Graph, key: &str) -> Option<(RemarkKind, &'a CanvasNote)> {
    let (kind, id) = RemarkKind::of(key)?;
    let all =
        if kind == RemarkKind::Frame { &graph.layout.frames } else { &graph.layout.sticky_notes };
    Some((kind, all.get(id)?))
}

/// The frames, then the notes, with their keys.
pub fn remarks(graph: &Graph) -> impl Iterator<Item = (String, RemarkKind, &CanvasNote)> {
    [(RemarkKind::Frame, &graph.layout.frames), (RemarkKind::Note, &graph.layout.sticky_notes)]
        .into_iter()
        .flat_map(|(kind, all)| {
            all.iter().map(move |(id, remark)| (format!("{}{id}", kind.prefix()), kind, remark))
        })
}

pub(super) fn set(graph: &mut Graph, key: &str, remark: Option<CanvasNote>) {
    let Some((kind, id)) = RemarkKind::of(key) else { return };
    let layout = &mut graph.layout;
    let all = if kind == RemarkKind::Frame { &mut layout.frames } else { &mut layout.sticky_notes };
    match remark {
        Some(remark) => all.insert(id.to_owned(), remark),
        None => all.shift_remove(id),
    };
}
