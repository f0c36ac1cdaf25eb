//! A graph's layout on the designer's canvas. It never changes a result.

use indexmap::IndexMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CanvasLayout {
    /// The top left corner of each node, as `[x, y]`.
    pub positions: IndexMap<String, [f32; 2]>,
    /// A frame groups whatever lies inside it.
    pub frames: IndexMap<String, CanvasNote>,
    pub sticky_notes: IndexMap<String, CanvasNote>,
}

/// A frame or a note.
#[derive(Clone, Debug, PartialEq)]
pub struct CanvasNote {
    pub text: String,
    /// The top left corner, as `[x, y]`.
    pub position: [f32; 2],
    /// Width and height.
    pub size: [f32; 2],
    /// A colour's name. One that the designer doesn't know is shown as grey.
    pub color: String,
}
