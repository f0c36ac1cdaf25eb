//! Which of an image's values are black and white.

use super::DType;
use std::fmt;
use std::sync::Arc;

/// Values that differ by less than this fraction of the range are the same level.
const TOLERANCE: f64 = 0.005;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ValueRange {
    /// The range depends on the data, so the planner decides for each sample.
    #[default]
    Undecided,
    /// From black at 0 to this white.
    Levels(f64),
    /// Like `Levels`, but only assumed from the element type's convention.
    Assumed(f64),
    /// The black and white of each channel, or of all. It is empty where they aren't known.
    Normalized(Arc<[[f64; 2]]>),
    /// The values are not known to be levels: class numbers, measurements or a formula's result.
    Unknown,
}

impl ValueRange {
    /// The range with this black and white for each channel, or for all.
    pub fn of_ends(ends: Vec<[f64; 2]>) -> Self {
        match ends.first() {
            Some(&[_, white]) if white > 0.0 && ends.iter().all(|&of| agree(of, [0.0, white])) => {
                // A rescale and its inverse leave rounding errors.
                let usual = [1.0, 255.0, 65535.0].into_iter();
                Self::Levels(usual.fold(white, |own, usual| {
                    if (own / usual - 1.0).abs() < 1e-5 { usual } else { own }
                }))
            }
            _ => Self::Normalized(ends.into()),
        }
    }

    pub fn white(&self) -> Option<f64> {
        match *self {
            Self::Levels(white) | Self::Assumed(white) => Some(white),
            Self::Undecided | Self::Normalized(_) | Self::Unknown => None,
        }
    }

    /// The black and white of each of `channels`, as far as they are known.
    pub fn ends(&self, channels: usize) -> Vec<[f64; 2]> {
        match self {
            &Self::Levels(white) | &Self::Assumed(white) => vec![[0.0, white]; channels],
            Self::Normalized(ends) if ends.len() == 1 => vec![ends[0]; channels],
            Self::Normalized(ends) => ends.to_vec(),
            Self::Undecided | Self::Unknown => Vec::new(),
        }
    }

    /// Whether one value is known to mean different levels in the two.
    pub fn clashes_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undecided | Self::Unknown, _) | (_, Self::Undecided | Self::Unknown) => false,
            (Self::Normalized(own), Self::Normalized(other)) => {
                let pairs = own.iter().cycle().zip(other.iter().cycle());
                pairs.take(own.len().max(other.len())).any(|(&a, &b)| !agree(a, b))
            }
            _ => self.white().zip(other.white()).is_none_or(|(a, b)| !agree([0.0, a], [0.0, b])),
        }
    }

    /// The error message for mixing images whose ranges clash.
    pub fn clash_with(&self, other: &Self) -> String {
        let other = match (self, other) {
            (Self::Normalized(_), Self::Normalized(_)) => "normalised differently".to_owned(),
            _ => other.to_string(),
        };
        format!(
            "one image is {self} and another {other}; bring them to one range first, as with \
             Cast(dtype: F32, rescale: true)"
        )
    }

    /// The range of a value that may come from either of two ranges.
    pub fn either(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Undecided, _) | (_, Self::Undecided) => Self::Undecided,
            (Self::Normalized(_), Self::Normalized(_)) if self != other => {
                Self::Normalized(Arc::default())
            }
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ if self.clashes_with(other) => Self::Unknown,
            (_, Self::Assumed(_)) => other.clone(),
            _ => self.clone(),
        }
    }

    /// The range of the same values in another type. A U8 image always runs from 0 to 255.
    pub fn converted(self, dtype: DType) -> Self {
        let most = dtype.limits()[1];
        match self {
            _ if dtype == DType::U8 => Self::Levels(most),
            Self::Levels(white) => Self::Levels(white.min(most)),
            Self::Assumed(white) => Self::Assumed(white.min(most)),
            other => other,
        }
    }
}

fn agree(a: [f64; 2], b: [f64; 2]) -> bool {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs()) <= TOLERANCE * (a[1] - a[0]).abs()
}

impl fmt::Display for ValueRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            &Self::Levels(white) | &Self::Assumed(white) => write!(f, "0 to {}", white as f32),
            Self::Normalized(_) => f.write_str("normalised"),
            Self::Undecided | Self::Unknown => f.write_str("of unknown range"),
        }
    }
}
