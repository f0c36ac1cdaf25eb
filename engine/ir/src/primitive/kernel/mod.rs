//! The user's own function of a pixel, which a GPU back end runs as it runs a pixel program.

mod wgsl;

use super::JobId;
use super::compute::Place;
use crate::error::{Error, Result};
use crate::parallel::lock;
use crate::tensor::DType;
use foldhash::HashSet;
use smallvec::SmallVec;
use std::fmt;
use std::sync::{LazyLock, Mutex};

/// The output has the channels and the type of the script's kept result, in any layout.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub script: &'static Script,
    /// No input image is empty.
    pub inputs: SmallVec<[JobId; 2]>,
    pub params: Vec<f32>,
}

impl Kernel {
    pub fn operands(&self) -> impl Iterator<Item = (JobId, Place)> {
        self.inputs.iter().map(|&input| (input, Place::SAME))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Cuda,
    Wgsl,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::Wgsl, Self::Cuda];

    /// The name of the node's argument that holds source in this language.
    pub fn argument(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Wgsl => "wgsl",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub dtype: DType,
    pub channels: usize,
}

/// A kernel's source, with everything else that determines its machine code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Script {
    pub language: Language,
    pub source: String,
    pub inputs: Vec<Operand>,
    /// At least one.
    pub outputs: Vec<(String, Operand)>,
    pub parameters: Vec<String>,
    /// The index of the output to store. Each output has its own kernel, in which the others are
    /// dead code.
    pub kept: usize,
}

/// A compiler diagnostic for a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The line number, counted from 1.
    pub line: Option<usize>,
    pub message: String,
}

pub const INPUT_NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
const SIDES: [&str; 3] = ["height", "width", "channels"];

impl Script {
    /// Whether a name is reserved, because generated code defines it or may do so.
    pub fn defines(name: &str) -> bool {
        let (input, side) = name.split_once('_').unwrap_or((name, SIDES[0]));
        INPUT_NAMES.contains(&input) && SIDES.contains(&side)
            || SIDES.contains(&name)
            || ["pixel", "x", "y"].contains(&name)
            // In WGSL, a variable would hide these from the code that pasteup adds.
            || ["abs", "clamp", "floor", "max", "min", "round", "select"].contains(&name)
            || input == "pasteup"
    }

    /// Each input's number and name.
    pub fn named_inputs(&self) -> impl Iterator<Item = (usize, &'static str, Operand)> {
        (0..).zip(INPUT_NAMES).zip(&self.inputs).map(|((at, name), &input)| (at, name, input))
    }

    pub fn kept(&self) -> &(String, Operand) {
        &self.outputs[self.kept]
    }

    /// Whether [`Self::check`] finds all errors. Otherwise only the back end's compiler can.
    pub fn is_checked(&self) -> bool {
        self.language == Language::Wgsl && cfg!(not(target_arch = "wasm32"))
    }

    /// Validates the source as far as is possible without a GPU's libraries, and runs nothing.
    pub fn check(&self) -> Result<(), Vec<Diagnostic>> {
        match self.language {
            Language::Wgsl => self.validate_wgsl().map_err(|mistake| vec![mistake]),
            Language::Cuda => Ok(()),
        }
    }

    /// Checks and interns the script. Like its kernel it is never freed, as a process has few.
    pub fn intern(self) -> Result<&'static Self> {
        static KNOWN: LazyLock<Mutex<HashSet<&Script>>> = LazyLock::new(Mutex::default);
        let mut known = lock(&KNOWN);
        if let Some(script) = known.get(&self) {
            return Ok(script);
        }
        self.check().map_err(|mistakes| self.refusal(&mistakes))?;
        let script = Box::leak(self.into());
        known.insert(script);
        Ok(script)
    }

    pub fn refusal(&self, mistakes: &[Diagnostic]) -> Error {
        Error::failed(Diagnostic::all(mistakes)).in_argument(self.language.argument())
    }

    /// A diagnostic for the generated text, which starts with the user's source. Line numbers past
    /// that source are dropped.
    pub fn mistake(&self, line: Option<usize>, message: impl Into<String>) -> Diagnostic {
        let lines = 1..=self.source.lines().count();
        Diagnostic { line: line.filter(|line| lines.contains(line)), message: message.into() }
    }
}

impl Diagnostic {
    /// Formats diagnostics, one on each line.
    pub fn all(mistakes: &[Self]) -> String {
        mistakes.iter().map(Self::to_string).collect::<Vec<_>>().join("\n")
    }

    /// The reverse of [`Self::all`].
    pub fn parse(all: &str) -> Vec<Self> {
        let placed = |text: &str| {
            let (line, message) = text.strip_prefix("line ")?.split_once(": ")?;
            Some(Self { line: Some(line.parse().ok()?), message: message.into() })
        };
        all.lines()
            .map(|text| placed(text).unwrap_or(Self { line: None, message: text.into() }))
            .collect()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        f.write_str(&self.message)
    }
}
