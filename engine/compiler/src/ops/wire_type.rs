//! What the checker knows about a wire before any file is read.

use crate::schema::Carries;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::tensor::{DType, Layout, MAX_SAMPLE_BYTES, Shape, ValueRange};
use smallvec::SmallVec;
use std::fmt;

/// The length of an axis, if it is the same for all samples.
pub type Side = Option<usize>;

/// Whether both are known, and differ.
pub fn clash<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.is_some() && b.is_some() && a != b
}

/// The inferred type of a wire. `None` in a field means that it depends on the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WireType {
    pub is_file: bool,
    pub dtype: Option<DType>,
    pub layout: Option<Layout>,
    /// The axes' lengths. If the layout is unknown, they are height, width and unknown channels.
    pub shape: Option<SmallVec<[Side; 3]>>,
    /// Whether the values are known while planning. If the layout is unknown, whether they may be.
    pub early: bool,
    /// The checker sets it after an operator's own check, by the operator's rule in `ranges`.
    pub range: ValueRange,
}

impl WireType {
    pub fn file() -> Self {
        Self { is_file: true, ..Self::default() }
    }

    pub fn scalar(dtype: DType) -> Self {
        let (layout, shape) = (Some(Layout::Plain), Some(SmallVec::new()));
        Self { dtype: Some(dtype), layout, shape, early: true, ..Self::default() }
    }

    pub fn image(dtype: Option<DType>, layout: Option<Layout>, [h, w, c]: [Side; 3]) -> Self {
        let shape = match layout {
            Some(layout) => Some(layout.arrange(h, w, c)),
            None => h.or(w).map(|_| [h, w, None].into()),
        };
        Self { dtype, layout, shape, ..Self::default() }
    }

    /// An image's element type. `None` for plain numbers, and if it depends on the data.
    pub fn image_dtype(&self) -> Option<DType> {
        self.dtype.filter(|_| self.layout != Some(Layout::Plain))
    }

    /// Which values are black and white, as far as the checker can tell.
    pub fn range(&self) -> &ValueRange {
        &self.range
    }

    /// Height, width and channels.
    pub fn sides(&self) -> [Side; 3] {
        match (self.layout, self.shape.as_deref()) {
            (Some(Layout::Hwc) | None, Some(&[h, w, c]))
            | (Some(Layout::Chw), Some(&[c, h, w])) => [h, w, c],
            (Some(Layout::Hw), Some(&[h, w])) => [h, w, Some(1)],
            _ => [None; 3],
        }
    }

    /// This image type at another size, and with another element type if one is given.
    pub fn resized(&self, [height, width]: [Side; 2], dtype: Option<DType>) -> Self {
        Self::image(dtype.or(self.dtype), self.layout, [height, width, self.sides()[2]])
    }

    /// The type of a sample that may have either type. Their element types and layouts must not
    /// clash.
    pub fn either(&self, other: &Self) -> Self {
        let shapes = self.shape.as_ref().zip(other.shape.as_ref());
        let shapes = shapes.filter(|(a, b)| a.len() == b.len() && self.layout == other.layout);
        Self {
            is_file: false,
            dtype: other.dtype.and(self.dtype),
            layout: other.layout.and(self.layout),
            shape: shapes
                .map(|(a, b)| a.iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect()),
            early: self.early && other.early,
            range: self.range.either(&other.range),
        }
    }

    pub fn fixed_shape(&self) -> Option<Shape> {
        self.shape.as_ref()?.iter().copied().collect()
    }

    /// Fails if a sample is too large even with every unknown length taken as 1.
    pub fn check_size(&self) -> Result<()> {
        let axes = self.shape.iter().flatten().map(|side| side.unwrap_or(1));
        let bytes = axes.fold(self.dtype.map_or(1, DType::size), usize::saturating_mul);
        if bytes > MAX_SAMPLE_BYTES {
            fail!("a sample of {self} is past the limit of 2 GiB; use a smaller size");
        }
        Ok(())
    }

    pub fn carries(&self) -> Carries {
        match self.layout {
            _ if self.is_file => Carries::File,
            Some(Layout::Plain) => Carries::Numbers,
            Some(_) => Carries::Image,
            None if self.early => Carries::Array,
            None => Carries::Image,
        }
    }
}

impl fmt::Display for WireType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = |side: &Side| side.map_or_else(|| "?".to_owned(), |len| len.to_string());
        let shape = match self.shape.as_deref() {
            _ if self.is_file => "file".to_owned(),
            None => "array".to_owned(),
            Some([]) => "scalar".to_owned(),
            Some(axes) => axes.iter().map(side).collect::<Vec<_>>().join("×"),
        };
        let dtype = self.dtype.map(|dtype| dtype.to_string()).unwrap_or_default();
        f.write_str(format!("{dtype} {shape} {}", self.layout.map_or("", Layout::name)).trim())
    }
}
