//! A layout and a partly known shape, so that one shape rule serves both the checker and the
//! planner.

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct PartialShape {
    pub layout: Layout,
    pub shape: SmallVec<[Side; 3]>,
}

impl PartialShape {
    pub fn of(info: &TensorInfo) -> Self {
        Self { layout: info.layout, shape: info.shape.iter().copied().map(Some).collect() }
    }

    /// The form of a wire. `None` if its layout or rank depends on the data.
    pub fn of_wire(carried: &WireType) -> Option<Self> {
        Some(Self { layout: carried.layout?, shape: carried.shape.clone()? })
    }

    /// The forms of all of a node's inputs, unless any is unknown.
    pub fn of_inputs(cx: &CheckContext<'_>) -> Option<Vec<Self>> {
        cx.args.all_inputs().map(|port| Self::of_wire(&cx.types[port])).collect()
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// Converts to a [`TensorInfo`]. Only for planning, when every length is known.
    pub fn info(&self, dtype: DType) -> TensorInfo {
        TensorInfo {
            dtype,
            layout: self.layout,
            shape: self.shape.iter().flatten().copied().collect(),
        }
    }

    /// What a node's port carries, given the form that the checker found, if it found one.
    pub fn port(
        form: Option<Result<Self>>,
        dtype: Option<DType>,
        cx: &CheckContext<'_>,
    ) -> Result<Ports<WireType>, CheckError> {
        let Some(Self { layout, shape }) = form.transpose().or_else(CheckError::node)? else {
            return Ok(one(WireType { dtype, early: true, ..WireType::default() }));
        };
        let early =
            layout == Layout::Plain && cx.args.all_inputs().all(|port| cx.types[port].early);
        Ok(one(WireType {
            dtype,
            layout: Some(layout),
            shape: Some(shape),
            early,
            ..WireType::default()
        }))
    }
}

impl std::fmt::Display for PartialShape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (layout, shape) = (Some(self.layout), Some(self.shape.clone()));
        WireType { layout, shape, ..WireType::default() }.fmt(f)
    }
}
