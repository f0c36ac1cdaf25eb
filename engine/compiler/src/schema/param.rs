//! One argument of an operator.

use super::Carries;
use pasteup_ir::tensor::DType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A wire that brings the operator its data.
    Input(Carries),
    Bool,
    Int,
    Float,
    Path,
    /// One of these bare names.
    Choice(&'static [&'static str]),
    /// One of these strings, or any string if there are none.
    Text(&'static [&'static str]),
}

/// How many values an argument holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    /// Two, with these meanings. A single value stands for both.
    Pair([&'static str; 2]),
    /// Any number. A single value stands for a list of one.
    List,
    /// A list of pairs. A single pair stands for a list of one.
    Pairs([&'static str; 2]),
    /// A number, or lists nested to any depth.
    Any,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: Kind,
    pub arity: Arity,
    /// The default value, as RON. An argument with none that is not `required` may be left out.
    pub default: Option<&'static str>,
    pub required: bool,
    /// The values allowed, ends included.
    pub range: (f64, f64),
    /// The values that a slider offers.
    pub slider: Option<(f64, f64)>,
    /// Whether it is the same for all samples, and so takes no draw and no wire.
    pub fixed: bool,
    /// Whether it is seldom needed, so that the inspector folds it away.
    pub advanced: bool,
    /// Whether a path is that of a file, not a folder.
    pub names_file: bool,
    /// Whether a text is source code, in the language that the argument is named after.
    pub is_source: bool,
    /// Whether it is a fill value, which is written into the result and so must fit its type and
    /// range.
    pub is_fill: bool,
    /// Whether it is a window size, which must be odd or 0.
    pub is_odd: bool,
}

/// The longest side of an image, and the furthest that an anchor may be from it.
pub const MAX_SIDE: f64 = (1 << 24) as f64;

impl Param {
    const fn new(name: &'static str, kind: Kind) -> Self {
        Self {
            name,
            summary: "",
            kind,
            arity: Arity::One,
            default: None,
            required: false,
            range: (f32::MIN as f64, f32::MAX as f64),
            slider: None,
            fixed: false,
            advanced: false,
            names_file: false,
            is_source: false,
            is_fill: false,
            is_odd: false,
        }
    }

    pub const fn input(name: &'static str, carries: Carries) -> Self {
        Self::new(name, Kind::Input(carries))
    }

    pub const fn bool(name: &'static str) -> Self {
        Self::new(name, Kind::Bool)
    }

    pub const fn int(name: &'static str) -> Self {
        Self::new(name, Kind::Int)
    }

    pub const fn float(name: &'static str) -> Self {
        Self::new(name, Kind::Float)
    }

    pub const fn folder(name: &'static str) -> Self {
        Self::new(name, Kind::Path).fixed()
    }

    pub const fn file(name: &'static str) -> Self {
        Self { names_file: true, ..Self::folder(name) }
    }

    pub const fn choice(name: &'static str, names: &'static [&'static str]) -> Self {
        Self::new(name, Kind::Choice(names))
    }

    pub const fn text(name: &'static str, texts: &'static [&'static str]) -> Self {
        Self::new(name, Kind::Text(texts)).fixed()
    }

    pub const fn source(language: &'static str) -> Self {
        Self { is_source: true, ..Self::text(language, &[]) }
    }

    pub const fn dtype() -> Self {
        Self::choice("dtype", DType::NAMES).fixed()
    }

    pub const fn about(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub const fn default(self, ron: &'static str) -> Self {
        Self { default: Some(ron), ..self }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn fixed(self) -> Self {
        Self { fixed: true, ..self }
    }

    pub const fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    pub const fn odd(self) -> Self {
        Self { is_odd: true, ..self }
    }

    pub const fn arity(self, arity: Arity) -> Self {
        Self { arity, ..self }
    }

    /// Sets the values allowed, and offers all of them on the slider.
    pub const fn range(self, low: f64, high: f64) -> Self {
        Self { range: (low, high), slider: Some((low, high)), ..self }
    }

    pub(crate) const fn at_least(self, low: f64) -> Self {
        Self { range: (low, self.range.1), ..self }
    }

    pub const fn slider(self, low: f64, high: f64) -> Self {
        Self { slider: Some((low, high)), ..self }
    }

    pub const fn fill(self) -> Self {
        Self { is_fill: true, ..self.slider(0.0, 255.0) }
    }

    /// A length in pixels, from `low` up.
    pub const fn pixels(self, low: f64) -> Self {
        self.range(low, MAX_SIDE).slider(low.max(0.0), 1024.0)
    }

    /// A position in pixels, or a length whose sign has a meaning.
    pub(crate) const fn signed_pixels(self) -> Self {
        self.pixels(-MAX_SIDE)
    }

    pub(crate) fn out_of_range(&self, value: f64) -> String {
        let shown = match value {
            _ if value.abs() >= 1e9 => format!("{value:e}"),
            _ if value.fract() == 0.0 => value.to_string(),
            _ => (value as f32).to_string(),
        };
        match self.range {
            _ if !value.is_finite() => format!("{value} is not a finite number"),
            (low, _) if value < low => format!("{shown} is too small; the least is {}", low as f32),
            (_, high) => format!("{shown} is too large; the most is {}", high as f32),
        }
    }
}

impl Arity {
    pub const SIZE: Self = Self::Pair(["height", "width"]);
    pub(crate) const POINT: Self = Self::Pair(["y", "x"]);
    pub(crate) const RANGE: Self = Self::Pair(["low", "high"]);
}
