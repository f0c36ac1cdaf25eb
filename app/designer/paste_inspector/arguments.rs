//! Writing pastes back into a MultiPaste's arguments.

use pasteup_compiler::graph::{Node, Value};
use pasteup_document::Edit;
use pasteup_overlay::view::View;
use pasteup_runtime::preview::PatchView;

pub const OPERATOR: &str = "MultiPaste";

/// An edited paste, with the index of the original paste whose source and unchanged numbers it
/// keeps.
pub type EditedPaste = (usize, PatchView);

/// A MultiPaste argument that has one row for each paste.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    From,
    Size,
    To,
}

const COLUMNS: [Column; 3] = [Column::From, Column::Size, Column::To];

impl Column {
    /// The argument's two names: in pixels, and in fractions.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::From => ["in_anchors", "in_anchors_rel"],
            Self::Size => ["shapes", "shapes_rel"],
            Self::To => ["out_anchors", "out_anchors_rel"],
        }
    }

    fn of(self, patch: &PatchView) -> [i64; 2] {
        match self {
            Self::From => patch.from,
            Self::Size => patch.size.map(|side| side.max(0)),
            Self::To => patch.to,
        }
    }

    /// The shortest fraction of `whole` that MultiPaste rounds to `pixels`.
    fn fraction(self, pixels: i64, whole: i64) -> f64 {
        let (round, inwards): (fn(f32) -> f32, f64) =
            if self == Self::Size { (f32::ceil, -0.5) } else { (f32::floor, 0.5) };
        let middle = (pixels as f64 + inwards) / whole as f64;
        let mut shortened =
            (0..8).map(|digits| 10f64.powi(digits)).map(|ten| (middle * ten).round() / ten);
        shortened
            .find(|&fraction| round(fraction as f32 * whole as f32) as i64 == pixels)
            .unwrap_or(middle)
    }
}

/// Broadcasts `value` to one `[y, x]` row for each paste. `None` unless it holds only literal
/// numbers.
fn literal_rows(value: &Value, pastes: usize) -> Option<Vec<Value>> {
    let leaves: Vec<_> = value.walk().filter(|part| !matches!(part, Value::List(_))).collect();
    if !leaves.iter().all(|leaf| matches!(leaf, Value::Int(_) | Value::Float(_))) {
        return None;
    }
    let row = |paste: usize| match leaves.len() {
        1 => Some([leaves[0].clone(), leaves[0].clone()].into()),
        2 => Some([leaves[0].clone(), leaves[1].clone()].into()),
        len if len == 2 * pastes => {
            Some([leaves[2 * paste].clone(), leaves[2 * paste + 1].clone()].into())
        }
        _ => None,
    };
    (0..pastes).map(row).collect()
}

/// Splits `value` into one source for each paste. A source may be a draw or a wire.
pub fn source_rows(value: &Value, pastes: usize) -> Option<Vec<Value>> {
    match value {
        Value::List(items) => (items.len() == pastes).then(|| items.clone()),
        Value::Var(_) => None,
        only => (pastes == 1).then(|| vec![only.clone()]),
    }
}

/// A MultiPaste whose pastes can be edited by hand, with the layout that it gives.
#[derive(Clone)]
pub struct LiteralPastes {
    id: String,
    node: Node,
    pub view: View,
}

impl LiteralPastes {
    pub fn is(node: &Node, view: &View) -> bool {
        let pastes = view.patches.len();
        let reads = |name: &str, rows: fn(&Value, usize) -> Option<Vec<Value>>| {
            node.arguments.get(name).is_none_or(|value| rows(value, pastes).is_some())
        };
        node.operator == OPERATOR
            && COLUMNS
                .iter()
                .flat_map(|column| column.names())
                .all(|name| reads(name, literal_rows))
            && ["in_ids", "inputs"].iter().all(|name| reads(name, source_rows))
    }

    pub fn new(id: &str, node: &Node, view: &View) -> Option<Self> {
        Self::is(node, view).then(|| Self {
            id: id.to_owned(),
            node: node.clone(),
            view: view.clone(),
        })
    }

    pub fn unchanged(&self) -> Vec<EditedPaste> {
        self.view.patches.iter().cloned().enumerate().collect()
    }

    /// The edit that writes `pastes` to the node. It sets every list, so that dragging back to the
    /// start restores the original arguments.
    pub fn edit(&self, pastes: &[EditedPaste]) -> Edit {
        let count = self.view.patches.len();
        let is_in_order = pastes.iter().map(|&(old, _)| old).eq(0..count);
        let mut edits: Vec<_> =
            COLUMNS.iter().map(|&column| self.column(column, pastes, is_in_order)).collect();
        for name in ["in_ids", "inputs"].into_iter().filter(|_| !is_in_order) {
            if let Some(rows) =
                self.node.arguments.get(name).and_then(|ids| source_rows(ids, count))
            {
                let row = |(place, (old, patch)): (usize, &EditedPaste)| match name == "in_ids"
                    && self.would_redraw(pastes, place)
                {
                    true => self.view.source(patch).index.into(),
                    false => rows[*old].clone(),
                };
                let rows: Vec<Value> = pastes.iter().enumerate().map(row).collect();
                edits.push(set(&self.id, name, Some(rows.into())));
            }
        }
        Edit::Several(edits)
    }

    /// Whether the paste that moves to index `place` would draw a different source there, as a draw
    /// depends on its index in the list. Such a paste has its shown source frozen as a number. A
    /// new paste keeps its draw.
    pub fn would_redraw(&self, pastes: &[EditedPaste], place: usize) -> bool {
        let (old, count) = (pastes[place].0, self.view.patches.len());
        let (source, has_moved) = match self.node.arguments.get("in_ids") {
            Some(Value::List(rows)) => (rows.get(old), old != place),
            only => (only, pastes.len() != count),
        };
        let may_draw = |part: &Value| matches!(part, Value::Draw(..) | Value::Var(_));
        let is_added = place >= count;
        has_moved && !is_added && source.is_some_and(|source| source.walk().any(may_draw))
    }

    fn column(&self, column: Column, pastes: &[EditedPaste], is_in_order: bool) -> Edit {
        let (before, [pixels, fractions]) = (&self.view.patches, column.names());
        let name = if self.node.arguments.contains_key(fractions) { fractions } else { pixels };
        let given = self.node.arguments.get(name);
        let differs = |column: Column| {
            pastes.iter().any(|(old, new)| column.of(new) != column.of(&before[*old]))
        };
        let is_needed = match column {
            _ if given.is_some() => !is_in_order,
            Column::From => false,
            // An omitted size means the rest of the source, so it would change with the anchor.
            Column::Size => differs(Column::From),
            // At least one list must give the new number of pastes.
            Column::To => pastes.len() != before.len(),
        };
        if !is_needed && !differs(column) {
            return set(&self.id, name, given.cloned());
        }
        let rows = given.and_then(|value| literal_rows(value, before.len()));
        let row = |(old, new): &EditedPaste| match &rows {
            Some(rows) if column.of(new) == column.of(&before[*old]) => rows[*old].clone(),
            _ if name == fractions => {
                let whole =
                    if column == Column::To { self.view.size } else { self.view.source(new).size };
                [0, 1].map(|axis| column.fraction(column.of(new)[axis], whole[axis])).into()
            }
            _ => column.of(new).into(),
        };
        set(&self.id, name, Some(pastes.iter().map(row).collect::<Vec<Value>>().into()))
    }
}

pub fn set(node: &str, name: &str, value: Option<Value>) -> Edit {
    Edit::SetArgument { node: node.to_owned(), name: name.to_owned(), value }
}

/// The edit that replaces the draws, wires and variables that place the pastes with this sample's
/// numbers.
pub fn freeze(id: &str, node: &Node, view: &View) -> Edit {
    let (mut edits, pastes) = (Vec::new(), view.patches.len());
    for column in COLUMNS {
        let [pixels, fractions] = column.names();
        let given = node.arguments.get(pixels).or(node.arguments.get(fractions));
        if given.is_some_and(|value| literal_rows(value, pastes).is_none()) {
            let rows: Vec<_> = view.patches.iter().map(|patch| column.of(patch)).collect();
            edits.extend([set(id, fractions, None), set(id, pixels, Some(rows.into()))]);
        }
    }
    if node.arguments.get("in_ids").is_some_and(|ids| source_rows(ids, pastes).is_none()) {
        let ids: Vec<_> = view.patches.iter().map(|patch| view.source(patch).index).collect();
        edits.push(set(id, "in_ids", Some(ids.into())));
    }
    Edit::Several(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_short_and_rounds_back_to_its_pixels() {
        assert_eq!(Column::To.fraction(160, 320), 0.5);
        for pixels in -700..700 {
            assert_eq!((Column::To.fraction(pixels, 333) as f32 * 333.0).floor() as i64, pixels);
            assert_eq!((Column::Size.fraction(pixels, 333) as f32 * 333.0).ceil() as i64, pixels);
        }
    }
}
