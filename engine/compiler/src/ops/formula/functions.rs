//! What a formula's operators and functions compute, and the types that they give.

use ResultType::{Common, Float, Signed, Truth};
use pasteup_ir::primitive::compute::Val;
use pasteup_ir::tensor::DType;
use std::f32::consts::{LOG2_E, LOG10_E};

#[derive(Clone, Copy)]
enum ResultType {
    /// The promoted type of the operands, after skipping this many.
    Common(usize),
    /// The operand's type, promoted to a signed one.
    Signed,
    Float,
    /// 0 or 1, as U8.
    Truth,
}

type Trace = for<'t> fn(&[Val<'t>]) -> Val<'t>;

pub struct Function {
    pub name: &'static str,
    pub operands: usize,
    gives: ResultType,
    pub trace: Trace,
}

const fn function(
    name: &'static str,
    operands: usize,
    gives: ResultType,
    trace: Trace,
) -> Function {
    Function { name, operands, gives, trace }
}

fn not(value: Val<'_>) -> Val<'_> {
    value.equals(0.0)
}

/// `sqrt(1 - side²)`, for `asin` and `acos`.
fn other_side(side: Val<'_>) -> Val<'_> {
    ((1.0 - side) * (1.0 + side)).sqrt()
}

/// The infix operators, each with its precedence.
pub static INFIX: &[(u8, Function)] = &[
    (1, function("or", 2, Truth, |v| 1.0 - not(v[0]) * not(v[1]))),
    (2, function("and", 2, Truth, |v| not(not(v[0]) + not(v[1])))),
    (COMPARISON, function("<", 2, Truth, |v| v[0].below(v[1]))),
    (COMPARISON, function("<=", 2, Truth, |v| v[0].at_most(v[1]))),
    (COMPARISON, function(">", 2, Truth, |v| v[1].below(v[0]))),
    (COMPARISON, function(">=", 2, Truth, |v| v[1].at_most(v[0]))),
    (COMPARISON, function("==", 2, Truth, |v| v[0].equals(v[1]))),
    (COMPARISON, function("!=", 2, Truth, |v| not(v[0].equals(v[1])))),
    (5, function("+", 2, Common(0), |v| v[0] + v[1])),
    (5, function("-", 2, Common(0), |v| v[0] - v[1])),
    (6, function("*", 2, Common(0), |v| v[0] * v[1])),
    (6, function("/", 2, Float, |v| v[0] / v[1])),
    (6, function("//", 2, Common(0), |v| (v[0] / v[1]).floor())),
    (6, function("%", 2, Common(0), |v| v[0] - (v[0] / v[1]).floor() * v[1])),
    (POWER, function("**", 2, Common(0), |v| v[0].pow(v[1]))),
];

pub const COMPARISON: u8 = 4;
pub const POWER: u8 = 8;

pub static PREFIX: &[(u8, Function)] = &[
    (3, function("not", 1, Truth, |v| not(v[0]))),
    (7, function("-", 1, Signed, |v| -v[0])),
    (7, function("+", 1, Common(0), |v| v[0])),
];

/// The powers 2, 3 and 4 as products, which are faster and the same on every back end.
pub static SMALL_POWERS: [Function; 3] = [
    function("**", 2, Common(0), |v| v[0] * v[0]),
    function("**", 2, Common(0), |v| v[0] * v[0] * v[0]),
    function("**", 2, Common(0), |v| (v[0] * v[0]) * (v[0] * v[0])),
];

pub static NAMED: &[Function] = &[
    function("abs", 1, Common(0), |v| v[0].abs()),
    function("floor", 1, Common(0), |v| v[0].floor()),
    function("ceil", 1, Common(0), |v| -(-v[0]).floor()),
    function("round", 1, Common(0), |v| v[0].round_even()),
    function("min", 2, Common(0), |v| v[0].min(v[1])),
    function("max", 2, Common(0), |v| v[0].max(v[1])),
    function("clamp", 3, Common(0), |v| v[0].clamp(v[1], v[2])),
    function("where", 3, Common(1), |v| v[0].select(v[1], v[2])),
    function("pow", 2, Common(0), |v| v[0].pow(v[1])),
    function("sqrt", 1, Float, |v| v[0].sqrt()),
    function("exp", 1, Float, |v| v[0].exp()),
    function("log", 1, Float, |v| v[0].log()),
    function("log2", 1, Float, |v| v[0].log() * LOG2_E),
    function("log10", 1, Float, |v| v[0].log() * LOG10_E),
    function("sin", 1, Float, |v| v[0].sin()),
    function("cos", 1, Float, |v| v[0].cos()),
    function("tan", 1, Float, |v| v[0].sin() / v[0].cos()),
    function("asin", 1, Float, |v| v[0].atan2(other_side(v[0]))),
    function("acos", 1, Float, |v| other_side(v[0]).atan2(v[0])),
    function("atan", 1, Float, |v| v[0].atan2(1.0)),
    function("atan2", 2, Float, |v| v[0].atan2(v[1])),
    function("tanh", 1, Float, |v| 1.0 - 2.0 / ((v[0] * 2.0).exp() + 1.0)),
];

/// Type promotion: the later of the two in `DType`'s order, except that U16 with I16 gives I32, and
/// F16 with BF16 gives F32.
fn common(a: Option<DType>, b: Option<DType>) -> Option<DType> {
    match (a, b) {
        (Some(DType::F32), _) | (_, Some(DType::F32)) => Some(DType::F32),
        (Some(DType::F16), Some(DType::BF16)) | (Some(DType::BF16), Some(DType::F16)) => {
            Some(DType::F32)
        }
        (Some(DType::U16), Some(DType::I16)) | (Some(DType::I16), Some(DType::U16)) => {
            Some(DType::I32)
        }
        _ => Some(std::cmp::max_by_key(a?, b?, |&dtype| dtype as u8)),
    }
}

impl Function {
    pub fn gives_truth(&self) -> bool {
        matches!(self.gives, Truth)
    }

    pub fn gives_float(&self) -> bool {
        matches!(self.gives, Float)
    }

    pub fn dtype(&self, operands: &[Option<DType>]) -> Option<DType> {
        match self.gives {
            Common(skipped) => operands[skipped..].iter().copied().reduce(common)?,
            Signed => common(operands[0], Some(DType::I16)),
            Float => Some(DType::F32),
            Truth => Some(DType::U8),
        }
    }
}
