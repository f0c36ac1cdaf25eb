//! The colours of sources, classes and the heat map.

/// RGBA, not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub [u8; 4]);

const SOURCES: [u32; 9] =
    [0x5cb3ff, 0xffb347, 0xff7ab8, 0x5fdba0, 0xb69cff, 0xf2e35c, 0x55dde0, 0xff8a6b, 0xb5d96a];
const CLASSES: [u32; 12] = [
    0xffe14d, 0x4df0ff, 0xff6ee6, 0x8cff66, 0xff9d3d, 0xc2a6ff, 0x66ffc7, 0xff8f9e, 0x8fc2ff,
    0xe0ff8a, 0xffcfa3, 0xf0c4ff,
];
/// The heat map's colour stops. Lightness rises steadily, so that the scale works in greyscale.
const HEAT: [u32; 5] = [0x14122b, 0x512a7a, 0xb8437a, 0xf58b55, 0xfcf0b0];

impl Color {
    pub const BLACK: Self = Self::rgb(0);
    pub const WHITE: Self = Self::rgb(0xffffff);
    pub const BACKDROP: Self = Self::rgb(0x111317);
    pub const PANEL: Self = Self::rgb(0x1a1d23);
    pub const TEXT: Self = Self::rgb(0xe6e9ef);
    pub const MUTED: Self = Self::rgb(0xa6aebd);
    pub const FAINT: Self = Self::rgb(0x7f8899);
    pub const WARNING: Self = Self::rgb(0xf0be5a);
    pub const LOST: Self = Self::rgb(0xff6561);

    const fn rgb(hex: u32) -> Self {
        let [_, red, green, blue] = hex.to_be_bytes();
        Self([red, green, blue, 255])
    }

    #[must_use]
    pub fn alpha(self, alpha: u8) -> Self {
        let [red, green, blue, _] = self.0;
        Self([red, green, blue, alpha])
    }

    pub fn of_source(source: usize) -> Self {
        Self::rgb(SOURCES[source % SOURCES.len()])
    }

    pub fn of_class(class: u32) -> Self {
        Self::rgb(CLASSES[class as usize % CLASSES.len()])
    }

    /// The heat map's colour for a `level` from 0 to 1.
    pub fn of_heat(level: f32) -> Self {
        let place = level.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32;
        let below = (place as usize).min(HEAT.len() - 2);
        let [low, high] = [below, below + 1].map(|stop| Self::rgb(HEAT[stop]).0.map(f32::from));
        let fraction = place - below as f32;
        Self(std::array::from_fn(|at| (low[at] + (high[at] - low[at]) * fraction).round() as u8))
    }
}
