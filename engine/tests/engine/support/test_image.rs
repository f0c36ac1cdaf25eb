//! Images as plain `f64`s, for naive references to work on.

use super::TestRng;
use half::{bf16, f16};
use pasteup_ir::tensor::{DType, Element, Extent, Layout, Tensor, TensorInfo};

pub const DTYPES: [DType; 8] = [
    DType::U8,
    DType::U16,
    DType::I16,
    DType::I32,
    DType::I64,
    DType::F16,
    DType::F32,
    DType::BF16,
];

/// The documented type conversion, implemented independently of the engine's.
pub fn convert(value: f64, dtype: DType) -> f64 {
    let whole =
        |low: f64, high: f64| if value.is_nan() { 0.0 } else { value.round().clamp(low, high) };
    match dtype {
        DType::U8 => whole(0.0, 255.0),
        DType::U16 => whole(0.0, 65535.0),
        DType::I16 => whole(-32768.0, 32767.0),
        DType::I32 => whole(i32::MIN.into(), i32::MAX.into()),
        DType::I64 => whole(i64::MIN as f64, i64::MAX as f64),
        DType::F16 => f16::from_f32(value.clamp(-65504.0, 65504.0) as f32).into(),
        DType::BF16 => {
            let (single, most) = (f64::from(value as f32), 255.0 * 2f64.powi(120));
            let step = 2f64.powf(single.abs().clamp(2f64.powi(-126), most).log2().floor() - 7.0);
            ((single / step).round_ties_even() * step).clamp(-most, most)
        }
        _ => (value as f32).into(),
    }
}

/// A tensor's elements in the order that it stores them.
pub fn values(tensor: &Tensor) -> Vec<f64> {
    fn widen<T: Element>(tensor: &Tensor, widen: fn(T) -> f64) -> Vec<f64> {
        tensor.to_vec::<T>().unwrap().into_iter().map(widen).collect()
    }
    match tensor.dtype() {
        DType::U8 => widen::<u8>(tensor, f64::from),
        DType::U16 => widen::<u16>(tensor, f64::from),
        DType::I16 => widen::<i16>(tensor, f64::from),
        DType::I32 => widen::<i32>(tensor, f64::from),
        DType::I64 => widen::<i64>(tensor, |value| value as f64),
        DType::F16 => widen::<f16>(tensor, f64::from),
        DType::BF16 => widen::<bf16>(tensor, f64::from),
        _ => widen::<f32>(tensor, f64::from),
    }
}

#[derive(Clone)]
pub struct TestImage {
    pub dtype: DType,
    pub layout: Layout,
    /// Height, width and channels.
    pub size: [usize; 3],
    /// In HWC order, whatever the layout.
    pub values: Vec<f64>,
}

impl TestImage {
    pub fn from_fn(
        dtype: DType,
        layout: Layout,
        size: [usize; 3],
        mut value: impl FnMut(usize, usize, usize) -> f64,
    ) -> Self {
        let [height, width, channels] = size;
        let mut values = Vec::with_capacity(height * width * channels);
        for y in 0..height {
            for x in 0..width {
                values.extend((0..channels).map(|c| convert(value(y, x, c), dtype)));
            }
        }
        Self { dtype, layout, size, values }
    }

    /// Noise over the type's range, with small values, ties and integers that F32 can't hold.
    pub fn noise(rng: &mut TestRng, dtype: DType, layout: Layout, size: [usize; 3]) -> Self {
        Self::from_fn(dtype, layout, size, |_, _, _| {
            let bits = rng.bits();
            let wide = (bits >> 32) as i32;
            match dtype {
                DType::U8 => f64::from(wide as u8),
                _ if bits & 1 == 0 => f64::from(wide % 1200) / 4.0,
                DType::U16 => f64::from(wide as u16),
                DType::I16 | DType::F16 | DType::BF16 => f64::from(wide as i16),
                DType::I32 => f64::from(wide),
                _ => f64::from(wide) * 3.0,
            }
        })
    }

    pub fn of(tensor: &Tensor) -> Self {
        let (layout, size) = match (tensor.layout(), tensor.shape()) {
            ("HWC", &[h, w, c]) => (Layout::Hwc, [h, w, c]),
            ("CHW", &[c, h, w]) => (Layout::Chw, [h, w, c]),
            ("HW", &[h, w]) => (Layout::Hw, [h, w, 1]),
            _ => panic!("{tensor:?} is not an image"),
        };
        let mut values = values(tensor);
        if layout == Layout::Chw {
            let plane = size[0] * size[1];
            values = (0..values.len()).map(|i| values[i % size[2] * plane + i / size[2]]).collect();
        }
        Self { dtype: tensor.dtype(), layout, size, values }
    }

    pub fn tensor(&self) -> Tensor {
        let [height, width, channels] = self.size;
        let info = TensorInfo::image(self.dtype, self.layout, Extent { height, width, channels });
        let plane = height * width;
        let stored =
            |i| if self.layout == Layout::Chw { i % plane * channels + i / plane } else { i };
        Tensor::from_numbers(info, (0..self.values.len()).map(|i| self.values[stored(i)]))
    }

    pub fn at(&self, y: usize, x: usize, c: usize) -> f64 {
        self.values[(y * self.size[1] + x) * self.size[2] + c]
    }

    /// The value at a position, or `None` outside the image.
    pub fn get(&self, y: i64, x: i64, c: usize) -> Option<f64> {
        let inside = |at: i64, len: usize| usize::try_from(at).ok().filter(|&at| at < len);
        let (y, x) = (inside(y, self.size[0])?, inside(x, self.size[1])?);
        (c < self.size[2]).then(|| self.at(y, x, c))
    }

    pub fn window(&self, [top, left]: [usize; 2], [height, width]: [usize; 2]) -> Self {
        let size = [height, width, self.size[2]];
        Self::from_fn(self.dtype, self.layout, size, |y, x, c| self.at(top + y, left + x, c))
    }

    pub fn mirrored(&self, vertically: bool, horizontally: bool) -> Self {
        let [height, width, _] = self.size;
        Self::from_fn(self.dtype, self.layout, self.size, |y, x, c| {
            let y = if vertically { height - 1 - y } else { y };
            self.at(y, if horizontally { width - 1 - x } else { x }, c)
        })
    }

    #[track_caller]
    pub fn assert_is(&self, expected: &Self, case: &str) {
        self.assert_between(expected, expected, case);
    }

    #[track_caller]
    pub fn assert_between(&self, low: &Self, high: &Self, case: &str) {
        let form = |image: &Self| (image.dtype, image.layout, image.size);
        assert_eq!(form(self), form(low), "{case}");
        let [_, width, channels] = self.size;
        for (i, &value) in self.values.iter().enumerate() {
            let (low, high) = (low.values[i], high.values[i]);
            assert!(
                (low..=high).contains(&value) || (value.is_nan() && low.is_nan()),
                "{case}: {:?} has {value} at {:?}, not {low} to {high}",
                form(self),
                [i / channels / width, i / channels % width, i % channels],
            );
        }
    }
}
