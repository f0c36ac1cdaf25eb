//! Reductions and histogram equalisation.

use super::JobId;

/// One statistic over some axes, as F32. The output holds the other axes in the input's order.
///
/// Back ends sum in different orders, so a mean or a deviation differs in its last bits.
#[derive(Clone, Debug, Hash)]
pub struct Reduce {
    /// The input has at least one element.
    pub input: JobId,
    /// Whether to reduce over `[rows, columns, channels]`.
    pub axes: [bool; 3],
    pub statistic: Statistic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Statistic {
    Mean,
    /// `Min` and `Max` ignore NaN.
    Min,
    Max,
    /// The population standard deviation.
    Deviation,
}

impl Reduce {
    /// The lengths and strides of the kept axes and of the reduced axes, outermost first. Both
    /// lists have three axes, with a length of 1 for those of the other list.
    pub fn split(&self, input: &crate::tensor::TensorInfo) -> [[(usize, usize); 3]; 2] {
        let (extent, strides) = (input.extent(), input.strides());
        let lens = [extent.height, extent.width, extent.channels];
        let order = if input.layout == crate::tensor::Layout::Chw { [2, 0, 1] } else { [0, 1, 2] };
        [false, true].map(|over| {
            order.map(|axis| (if self.axes[axis] == over { lens[axis] } else { 1 }, strides[axis]))
        })
    }
}

/// For each tile and channel of a U8 image, the table of levels that flattens its histogram.
///
/// The output is U8 HWC, with a row of 256 for each tile, left to right and then down.
#[derive(Clone, Debug, Hash)]
pub struct Equalize {
    pub input: JobId,
    /// The number of tiles `[down, across]`.
    pub tiles: [usize; 2],
    /// A tile's height and width. Past its edges the image is mirrored as by [`super::reflect`].
    pub tile: [usize; 2],
    pub rule: EqualizeRule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EqualizeRule {
    /// The formula of Pillow and torchvision.
    Stepped,
    /// The formula of OpenCV and DALI, in which the darkest level becomes 0.
    Stretched,
    /// CLAHE: a bin's count above this clip limit is redistributed over all bins.
    Limited(u32),
}

impl EqualizeRule {
    /// The lookup table for a histogram that isn't all 0. The kernels do the same arithmetic.
    pub fn table(self, mut counts: [u32; 256]) -> [u8; 256] {
        let total: u32 = counts.iter().sum();
        let mut present = counts.iter().copied().filter(|&count| count > 0);
        let darkest = present.next().unwrap_or(0);
        let step = (total - present.next_back().unwrap_or(darkest)) / 255;
        if let Self::Limited(limit) = self {
            let excess: u32 = counts.iter().map(|count| count.saturating_sub(limit)).sum();
            counts = counts.map(|count| count.min(limit) + excess / 256);
            let left = excess as usize % 256;
            counts.iter_mut().step_by(256 / left.max(1)).take(left).for_each(|count| *count += 1);
        }
        let scaled = |sum: u32, of: u32| (sum as f32 * (255.0 / of as f32)).round_ties_even() as u8;
        let mut sum = 0;
        std::array::from_fn(|level| {
            let below = sum;
            sum += counts[level];
            match self {
                Self::Stepped if step > 0 => ((below + step / 2) / step).min(255) as u8,
                Self::Stretched if darkest < total => {
                    scaled(sum.saturating_sub(darkest), total - darkest)
                }
                Self::Limited(_) => scaled(sum, total),
                _ => level as u8,
            }
        })
    }
}
