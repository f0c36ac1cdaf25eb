//! Augmentation spaces, which map a strength to each step's amount.

use super::Op;
use pasteup_ir::tensor::Extent;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// The space of torchvision's RandAugment and AutoAugment.
    Torchvision,
    /// The space of torchvision's TrivialAugmentWide.
    Wide,
    /// timm's default space, in which some steps weaken as the strength grows, or are neutral half
    /// way.
    Timm,
    TimmIncreasing,
}

impl Space {
    pub fn is_timm(self) -> bool {
        matches!(self, Self::Timm | Self::TimmIncreasing)
    }

    pub fn ops(self) -> &'static [Op] {
        if self.is_timm() { &Op::ALL[1..] } else { &Op::ALL[..Op::ALL.len() - 2] }
    }

    /// A [`super::Step`]'s amount. `strength` is from 0 to 1, and `sign` is 1 or −1.
    pub fn amount(self, op: Op, strength: f64, sign: f64, size: Extent) -> f64 {
        let either_way =
            |usual: f64, wide: f64| sign * strength * if self == Self::Wide { wide } else { usual };
        let whole = |most: f64| (strength * most).floor();
        match op {
            Op::ShearX | Op::ShearY => either_way(0.3, 0.99),
            Op::Rotate => either_way(30.0, 135.0),
            Op::TranslateX | Op::TranslateY => {
                let side = if op == Op::TranslateX { size.width } else { size.height } as f64;
                if self.is_timm() {
                    sign * strength * 0.45 * side
                } else {
                    either_way(150.0 / 331.0 * side, 32.0).trunc()
                }
            }
            Op::Brightness | Op::Color | Op::Contrast | Op::Sharpness => match self {
                Self::Timm => 0.1 + 1.8 * strength,
                _ => 1.0 + either_way(0.9, 0.99),
            },
            Op::Posterize => match self {
                Self::Torchvision => 8.0 - (4.0 * strength).round_ties_even(),
                Self::Wide => 8.0 - (6.0 * strength).round_ties_even(),
                Self::Timm => whole(4.0),
                Self::TimmIncreasing => 4.0 - whole(4.0),
            },
            Op::Solarize => match self {
                Self::Timm => whole(256.0),
                Self::TimmIncreasing => 256.0 - whole(256.0),
                _ => 255.0 * (1.0 - strength),
            },
            Op::SolarizeAdd => whole(110.0),
            Op::Identity | Op::AutoContrast | Op::Equalize | Op::Invert => 0.0,
        }
    }
}
