//! Arrays of numbers, wherever they are stored.

mod dtype;
mod host;
mod pool;
mod value_range;

pub use dtype::{DType, Element, with_element};
pub use half::{bf16, f16};
pub use host::{HostBlock, out_of_memory, zeroed};
pub use pool::{Block, Pool, Pooled};
pub use value_range::ValueRange;

use crate::error::{Error, Result, fail};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::{any::Any, borrow::Cow, fmt, sync::Arc};

/// The largest sample, in bytes. Kernels rely on it to index with 32 bits.
pub const MAX_SAMPLE_BYTES: usize = (1 << 31) - 1024;

pub type Shape = SmallVec<[usize; 3]>;

/// The number of elements of a shape, saturating on overflow.
pub fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &axis| count.saturating_mul(axis))
}

/// What the axes of a sample mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Layout {
    Hwc,
    Chw,
    /// One channel, without an axis for it.
    Hw,
    /// Not an image.
    Plain,
}

impl Layout {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hwc => "HWC",
            Self::Chw => "CHW",
            Self::Hw => "HW",
            Self::Plain => "",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Hwc, Self::Chw, Self::Hw].into_iter().find(|layout| layout.name() == name)
    }

    /// The layout of an external array: the one `stated` by `argument`, or else a guess from its
    /// rank.
    pub fn of_array(axes: usize, stated: Option<Self>, argument: &str) -> Result<Self> {
        Ok(match (stated, axes) {
            (Some(layout), _) if layout == Self::Plain || layout.name().len() == axes => layout,
            (Some(layout), _) => {
                fail!("it has {axes} axes, which `{argument}: {:?}` doesn't fit", layout.name())
            }
            (None, 3) => Self::Hwc,
            (None, 2) => Self::Hw,
            (None, _) => Self::Plain,
        })
    }

    /// The nearest layout that can hold this many channels: HW becomes HWC for more than one.
    pub fn holding(self, channels: usize) -> Self {
        if self == Self::Hw && channels > 1 { Self::Hwc } else { self }
    }

    /// The nearest layout that keeps a pixel's channels together.
    pub fn interleaved(self) -> Self {
        if self == Self::Chw { Self::Hwc } else { self }
    }

    /// The axes of an image in this layout's order.
    pub fn arrange<T>(self, height: T, width: T, channels: T) -> SmallVec<[T; 3]> {
        match self {
            Self::Hwc | Self::Plain => [height, width, channels].into(),
            Self::Chw => [channels, height, width].into(),
            Self::Hw => [height, width].into_iter().collect(),
        }
    }
}

/// The size of an image, whatever its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

/// A sample's element type, layout and shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TensorInfo {
    pub dtype: DType,
    pub layout: Layout,
    pub shape: Shape,
}

impl TensorInfo {
    pub fn image(dtype: DType, layout: Layout, extent: Extent) -> Self {
        Self { dtype, layout, shape: layout.arrange(extent.height, extent.width, extent.channels) }
    }

    pub fn plain(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, layout: Layout::Plain, shape: shape.into() }
    }

    /// The image's size. A plain array counts as one row of one channel.
    pub fn extent(&self) -> Extent {
        match (self.layout, self.shape.as_slice()) {
            (Layout::Hwc, &[height, width, channels])
            | (Layout::Chw, &[channels, height, width]) => Extent { height, width, channels },
            (Layout::Hw, &[height, width]) => Extent { height, width, channels: 1 },
            // No catch-all: a new layout must say here what its image is.
            (Layout::Plain | Layout::Hwc | Layout::Chw | Layout::Hw, _) => {
                debug_assert_eq!(self.layout, Layout::Plain, "{:?} has other axes", self.shape);
                Extent { height: 1, width: self.elements(), channels: 1 }
            }
        }
    }

    /// The distance in elements between neighbouring rows, columns and channels.
    pub fn strides(&self) -> [usize; 3] {
        let Extent { height, width, channels } = self.extent();
        match self.layout {
            Layout::Chw => [width, 1, height * width],
            Layout::Hwc | Layout::Hw | Layout::Plain => [width * channels, channels, 1],
        }
    }

    pub fn elements(&self) -> usize {
        count(&self.shape)
    }

    pub fn byte_len(&self) -> usize {
        self.elements().saturating_mul(self.dtype.size())
    }

    /// Refuses a sample past [`MAX_SAMPLE_BYTES`], before anything is allocated for it.
    pub fn check_size(&self) -> Result<()> {
        if self.byte_len() > MAX_SAMPLE_BYTES {
            fail!("a sample of {self} is past the limit of 2 GiB; use a smaller size");
        }
        Ok(())
    }
}

impl fmt::Display for TensorInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        let shape = if axes.is_empty() { "scalar".to_owned() } else { axes.join("×") };
        f.write_str(format!("{} {shape} {}", self.dtype, self.layout.name()).trim_end())
    }
}

/// Where a tensor's bytes are.
pub enum Location<'a> {
    Host(&'a [u8]),
    /// An address in a CUDA device's memory.
    Cuda(u64),
    /// A buffer on a wgpu device, which that back end downcasts.
    Wgpu(&'a dyn Any),
}

/// Storage that tensors share. It never changes while a tensor points into it.
pub trait Memory: Send + Sync {
    fn location(&self) -> Location<'_>;

    /// Copies bytes to the host, starting at `offset`.
    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()>;

    /// Makes the memory's next user wait for a fence, which the memory's back end downcasts.
    fn delay_reuse_until(&self, _fence: &dyn Any) {}
}

/// One sample's array, on the host or on a GPU. Cloning shares the memory.
///
/// A tensor that you keep is never overwritten.
#[derive(Clone)]
pub struct Tensor {
    info: TensorInfo,
    memory: Arc<dyn Memory>,
    offset: usize,
}

impl Tensor {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.info.dtype
    }

    /// The length of each axis; empty for a scalar.
    pub fn shape(&self) -> &[usize] {
        &self.info.shape
    }

    /// `"HWC"`, `"CHW"` or `"HW"` for an image, and `""` for anything else.
    pub fn layout(&self) -> &'static str {
        self.info.layout.name()
    }

    /// The elements in row-major order, as native-endian bytes. Copies them if they are on a GPU.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        if let Some(bytes) = self.host_bytes() {
            return Ok(Cow::Borrowed(bytes));
        }
        let mut bytes = zeroed::<u8>(self.info.byte_len())?;
        self.memory.read(self.offset, &mut bytes)?;
        Ok(Cow::Owned(bytes))
    }

    /// A copy of the elements in row-major order. `T` must match [`Self::dtype`].
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if T::DTYPE != self.dtype() {
            fail!("the tensor holds {}, not {}", self.dtype(), T::DTYPE);
        }
        let mut values = zeroed::<T>(self.info.elements())?;
        self.memory.read(self.offset, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// The address of the first element in CUDA device memory, or `None` for a tensor elsewhere.
    ///
    /// The values are complete, and the address is valid until the last clone is dropped.
    pub fn cuda_address(&self) -> Option<u64> {
        match self.memory.location() {
            Location::Cuda(address) => Some(address + self.offset as u64),
            Location::Host(_) | Location::Wgpu(_) => None,
        }
    }

    /// The buffer and the offset in it, for a tensor on a wgpu device.
    pub fn wgpu_place(&self) -> Option<(&dyn Any, usize)> {
        match self.memory.location() {
            Location::Wgpu(buffer) => Some((buffer, self.offset)),
            Location::Host(_) | Location::Cuda(_) => None,
        }
    }

    /// A view of `memory`. `offset` is a multiple of the element size, and the sample fits after
    /// it.
    pub fn new(info: TensorInfo, memory: Arc<dyn Memory>, offset: usize) -> Self {
        Self { info, memory, offset }
    }

    /// A tensor on the host. The count and type of `values` must match `info`.
    pub fn from_vec<T: Element>(info: TensorInfo, values: Vec<T>) -> Self {
        debug_assert!(info.dtype == T::DTYPE && info.elements() == values.len());
        Self::new(info, Arc::new(values), 0)
    }

    /// A plain array on the host, of these elements in row-major order.
    pub fn from_array<T: Element>(shape: &[usize], values: Vec<T>) -> Result<Self> {
        let info = TensorInfo::plain(T::DTYPE, shape);
        if info.elements() != values.len() {
            let message = format!("{} values don't make an array of {info}", values.len());
            return Err(Error::invalid(message));
        }
        Ok(Self::from_vec(info, values))
    }

    /// A tensor on the host, with a copy of `bytes`, whose length must match `info`.
    pub fn from_bytes(info: TensorInfo, bytes: &[u8]) -> Self {
        with_element!(info.dtype, T => Self::from_vec(info, bytemuck::pod_collect_to_vec::<u8, T>(bytes)))
    }

    /// A tensor on the host, with `values` converted to the type that `info` says.
    pub fn from_numbers(info: TensorInfo, values: impl Iterator<Item = f64>) -> Self {
        with_element!(info.dtype, T => Self::from_vec(info, values.map(<T as Element>::from_f64).collect()))
    }

    pub fn info(&self) -> &TensorInfo {
        &self.info
    }

    /// Relabels the axes without moving data. `layout` has as many axes as the tensor.
    pub fn with_layout(mut self, layout: Layout) -> Self {
        self.info.layout = layout;
        self
    }

    pub fn host_bytes(&self) -> Option<&[u8]> {
        match self.memory.location() {
            Location::Host(bytes) => bytes.get(self.offset..self.offset + self.info.byte_len()),
            Location::Cuda(_) | Location::Wgpu(_) => None,
        }
    }

    /// Copies the tensor's bytes to `into`, which has the same length.
    pub fn read(&self, into: &mut [u8]) -> Result<()> {
        self.memory.read(self.offset, into)
    }

    /// One flat tensor for each run of samples that are contiguous in memory and of one type.
    pub fn joined(samples: &[Self]) -> Vec<Self> {
        let follows = |a: &Self, b: &Self| {
            Arc::ptr_eq(&a.memory, &b.memory)
                && a.dtype() == b.dtype()
                && a.offset + a.info.byte_len() == b.offset
        };
        let join = |run: &[Self]| {
            let len = run.iter().map(|sample| sample.info.elements()).sum();
            Self { info: TensorInfo::plain(run[0].dtype(), &[len]), ..run[0].clone() }
        };
        samples.chunk_by(follows).map(join).collect()
    }

    /// Delays reuse of the memory until `fence`. Call it before dropping a tensor that another
    /// library's kernels may still be using.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn delay_reuse_until(&self, fence: &dyn Any) {
        self.memory.delay_reuse_until(fence);
    }

    /// A tensor of BF16 as F32 on the host, for NumPy, which has no such type.
    pub fn bf16_as_f32(&self) -> Result<Self> {
        let values = self.to_vec::<half::bf16>()?.into_iter().map(f32::from).collect();
        Ok(Self::from_vec(TensorInfo { dtype: DType::F32, ..self.info.clone() }, values))
    }

    /// The tensor on the host, copied only if it is on a GPU.
    pub fn to_host(&self) -> Result<Self> {
        if self.host_bytes().is_some() {
            return Ok(self.clone());
        }
        self.copy_on_host()
    }

    pub fn copy_on_host(&self) -> Result<Self> {
        with_element!(self.dtype(), T => Ok(Self::from_vec(self.info.clone(), self.to_vec::<T>()?)))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match self.memory.location() {
            Location::Host(_) => "the host",
            Location::Cuda(_) => "CUDA",
            Location::Wgpu(_) => "wgpu",
        };
        write!(f, "Tensor({} on {place})", self.info)
    }
}
