//! Translates subscripts, such as `x[10:20, :, 0]`, into Slice and Reshape nodes.

use super::Builder;
use pasteup_compiler::graph::{Node, Value};
use pasteup_ir::error::{Error, Result};

/// The longest that an axis can be.
const MAX_AXIS_LEN: i64 = 1 << 24;

/// One axis of a subscript: a single index `at`, or a range.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub at: Option<Value>,
    pub start: Option<Value>,
    pub end: Option<Value>,
    pub step: Option<Value>,
}

impl Index {
    fn values(&self) -> impl Iterator<Item = &Value> {
        [&self.at, &self.start, &self.end].into_iter().flatten()
    }
}

impl Builder {
    /// Adds the nodes for `input[indices]`. If any index removes an axis, every axis needs an
    /// index, unless `input` is a constant.
    pub fn subscript(&mut self, input: Value, indices: &[Index]) -> Result<Value> {
        if indices.iter().filter_map(|index| index.step.as_ref()).any(|step| *step != 1.into()) {
            return Err(Error::invalid("an index can't have a step; use Flip or SelectChannels"));
        }
        if let Some(picked) = self.pick(&input, indices) {
            return self.as_wire(picked);
        }
        if indices.iter().flat_map(Index::values).any(|value| matches!(value, Value::Int(..0))) {
            return Err(Error::invalid(
                "an index can't count from the end; use SampleInfo's sizes",
            ));
        }
        let (mut axes, mut starts, mut ends, mut kept) = (vec![], vec![], vec![], vec![]);
        for (axis, index) in indices.iter().enumerate() {
            kept.extend(index.at.is_none().then_some(axis));
            if index.values().next().is_some() {
                axes.push(axis);
                starts.push(index.at.clone().or(index.start.clone()).unwrap_or(0.into()));
                ends.push(match &index.at {
                    Some(Value::Int(at)) => at.saturating_add(1).into(),
                    Some(at) => self.formula("{0} + 1", std::slice::from_ref(at), None)?,
                    None => index.end.clone().unwrap_or(MAX_AXIS_LEN.into()),
                });
            }
        }
        if axes.is_empty() {
            return Ok(input);
        }
        let keeps_axes = kept.len() == indices.len();
        let levels = std::iter::successors(self.inlined(&input), |list| list.children().first());
        kept.extend(indices.len()..levels.filter(|level| matches!(level, Value::List(_))).count());
        let slice = Node::new("Slice").with("input", input).with("axes", axes);
        let slice = slice.with("start", starts).with("end", ends);
        let sliced = self.wire(slice.with("out_of_bounds_policy", Value::name("TrimToShape")))?;
        if keeps_axes {
            return Ok(sliced);
        }
        let is_plane = kept == [0, 1] && indices.len() == 3;
        let reshape = Node::new("Reshape").with("input", sliced).with("src_dims", kept);
        self.wire(if is_plane { reshape.with("layout", "HW") } else { reshape })
    }

    /// Indexes a constant list at build time, if the index is a literal too.
    fn pick(&self, input: &Value, indices: &[Index]) -> Option<Value> {
        let (Value::List(items), [index]) = (self.inlined(input)?, indices) else { return None };
        let place = |value: &Option<Value>, default: usize| match *value {
            None => Some(default),
            Some(Value::Int(at @ ..0)) => items.len().checked_add_signed(at.try_into().ok()?),
            Some(Value::Int(at)) => Some(items.len().min(at.try_into().ok()?)),
            Some(_) => None,
        };
        match index.at {
            Some(_) => items.get(place(&index.at, 0)?).cloned(),
            None => items
                .get(place(&index.start, 0)?..place(&index.end, items.len())?)
                .map(|part| Value::List(part.into())),
        }
    }
}
