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

/// `None` stands for what only the data can tell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WireType {
    pub is_file: bool,
    pub dtype: Option<DType>,
    pub layout: Option<Layout>,
    /// Without a layout, it is height, width and an unknown number of channels.
    pub shape: Option<SmallVec<[Side; 3]>>,
    /// Whether the values exist while planning, or may where only the data can tell the layout.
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

    /// The type of an image's values. `None` for anything else, and where only the data can tell.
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

    /// The image that comes of this one at another size, and of another type if one is given.
    pub fn resized(&self, [height, width]: [Side; 2], dtype: Option<DType>) -> Self {
        Self::image(dtype.or(self.dtype), self.layout, [height, width, self.sides()[2]])
    }

    /// What is known of a sample that may be of either. Their types and layouts don't clash.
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

    /// Refuses a sample that is too large even with the least that the data can make of it.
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
