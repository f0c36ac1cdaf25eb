//! Formulas on the host, where whole numbers are exact. Pixel programs compute in F32.

use super::Formula;
use super::functions::Function;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::tensor::DType;
use smallvec::SmallVec;

/// F32 holds every whole number up to this.
pub const MAX_EXACT_F32: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Wider than any element type, so that only a formula's final result has to fit.
    Whole(i128),
    Float(f64),
}

impl Number {
    pub fn whole(self) -> Option<i128> {
        if let Self::Whole(value) = self { Some(value) } else { None }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
        }
    }
}

/// The minimum and maximum of an integer value. `None` stands for a float.
pub type Bounds = Option<[f64; 2]>;

pub fn bounds_of_type(dtype: DType) -> Bounds {
    (!dtype.is_float()).then(|| dtype.limits())
}

fn magnitude([low, high]: [f64; 2]) -> f64 {
    low.abs().max(high.abs())
}

impl Formula {
    pub fn evaluate(&self, inputs: &[Number]) -> Result<Number> {
        let inputs: SmallVec<[Result<Number>; 8]> = inputs.iter().copied().map(Ok).collect();
        self.fold(
            &inputs,
            |at, _| Ok(self.literals[at]),
            |function, operands| {
                // An error in the branch that `where` doesn't take is ignored.
                if let ("where", [condition, then, otherwise]) = (function.name, operands) {
                    return if condition.clone()?.to_f64() != 0.0 { then } else { otherwise }
                        .clone();
                }
                function.evaluate(&operands.iter().cloned().collect::<Result<SmallVec<[_; 3]>>>()?)
            },
        )
    }

    /// The bounds of the result, and whether F32 may round a whole number on the way to it.
    pub fn bounds(&self, inputs: &[Bounds]) -> (Bounds, bool) {
        let rounds = std::cell::Cell::new(false);
        let is_large = |bounds: &Bounds| bounds.is_some_and(|ends| magnitude(ends) > MAX_EXACT_F32);
        let literal =
            |at: usize, dtype: DType| (!dtype.is_float()).then(|| [self.literals[at].to_f64(); 2]);
        let result = self.fold(inputs, literal, |function, operands| {
            let result = function.bounds(operands);
            // Rounding keeps the order, so a comparison with a small number is exact.
            let may_round = match function.gives_truth() {
                true => operands
                    .iter()
                    .all(|of| of.is_some_and(|ends| magnitude(ends) >= MAX_EXACT_F32)),
                false => result.is_some() && operands.iter().chain([&result]).any(is_large),
            };
            rounds.set(rounds.get() || may_round);
            result
        });
        (result, rounds.get() || is_large(&result))
    }
}

impl Function {
    fn evaluate(&self, operands: &[Number]) -> Result<Number> {
        if let Some(wholes) =
            operands.iter().map(|operand| operand.whole()).collect::<Option<SmallVec<[_; 3]>>>()
            && let Some(result) = self.of_wholes(&wholes)?
        {
            return Ok(Number::Whole(result));
        }
        let result =
            self.of_floats(&operands.iter().map(|of| of.to_f64()).collect::<SmallVec<[_; 3]>>());
        Ok(if self.gives_truth() { Number::Whole(result as i128) } else { Number::Float(result) })
    }

    /// Applies the function to integers. `None` if it has no integer form for these operands.
    fn of_wholes(&self, operands: &[i128]) -> Result<Option<i128>> {
        // `//` rounds down, as in Python.
        let floor_div = |a: i128, b: i128| {
            Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)))
        };
        let result = match (self.name, operands) {
            ("+", &[a, b]) => a.checked_add(b),
            ("-", &[a, b]) => a.checked_sub(b),
            ("*", &[a, b]) => a.checked_mul(b),
            ("//" | "%", &[a, 0]) => {
                fail!("it divides {a} by zero; guard the division with `where`")
            }
            ("//", &[a, b]) => floor_div(a, b),
            ("%", &[a, b]) => {
                floor_div(a, b).and_then(|times| a.checked_sub(times.checked_mul(b)?))
            }
            ("**" | "pow", &[a, b @ (0..)]) => u32::try_from(b).ok().and_then(|b| a.checked_pow(b)),
            ("-", &[a]) => a.checked_neg(),
            ("abs", &[a]) => a.checked_abs(),
            ("+" | "floor" | "ceil" | "round", &[a]) => Some(a),
            ("min", &[a, b]) => Some(a.min(b)),
            ("max", &[a, b]) => Some(a.max(b)),
            ("clamp", &[a, low, high]) => Some(a.max(low).min(high)),
            (_, &[a, b]) if let Some(holds) = compare(self.name, a, b) => Some(holds.into()),
            _ => return Ok(None),
        };
        if result.is_none() {
            fail!(
                "`{}` overflows 128 bits; write one operand as a float, such as `1.0 * a`",
                self.name
            );
        }
        Ok(result)
    }

    fn of_floats(&self, operands: &[f64]) -> f64 {
        match (self.name, operands) {
            ("or", &[a, b]) => f64::from(a != 0.0 || b != 0.0),
            ("and", &[a, b]) => f64::from(a != 0.0 && b != 0.0),
            ("not", &[a]) => f64::from(a == 0.0),
            (_, &[a, b]) if let Some(holds) = compare(self.name, a, b) => holds.into(),
            ("+", &[a, b]) => a + b,
            ("-", &[a, b]) => a - b,
            ("*", &[a, b]) => a * b,
            ("/", &[a, b]) => a / b,
            ("//", &[a, b]) => (a / b).floor(),
            ("%", &[a, b]) => a - (a / b).floor() * b,
            ("**" | "pow", &[a, b]) => libm::pow(a, b),
            ("+", &[a]) => a,
            ("-", &[a]) => -a,
            ("abs", &[a]) => a.abs(),
            ("floor", &[a]) => a.floor(),
            ("ceil", &[a]) => a.ceil(),
            ("round", &[a]) => a.round_ties_even(),
            ("min", &[a, b]) => a.min(b),
            ("max", &[a, b]) => a.max(b),
            ("clamp", &[a, low, high]) => a.max(low).min(high),
            ("sqrt", &[a]) => a.sqrt(),
            ("exp", &[a]) => libm::exp(a),
            ("log", &[a]) => libm::log(a),
            ("log2", &[a]) => libm::log2(a),
            ("log10", &[a]) => libm::log10(a),
            ("sin", &[a]) => libm::sin(a),
            ("cos", &[a]) => libm::cos(a),
            ("tan", &[a]) => libm::tan(a),
            ("asin", &[a]) => libm::asin(a),
            ("acos", &[a]) => libm::acos(a),
            ("atan", &[a]) => libm::atan(a),
            ("atan2", &[a, b]) => libm::atan2(a, b),
            ("tanh", &[a]) => libm::tanh(a),
            _ => f64::NAN,
        }
    }

    /// Bounds the result by interval arithmetic, which may overestimate.
    fn bounds(&self, operands: &[Bounds]) -> Bounds {
        let hull = |values: &[f64]| {
            let ends = |[low, high]: [f64; 2], &value: &f64| [low.min(value), high.max(value)];
            values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], ends)
        };
        Some(match (self.name, operands) {
            _ if self.gives_truth() => [0.0, 1.0],
            ("+", &[Some(a), Some(b)]) => [a[0] + b[0], a[1] + b[1]],
            ("-", &[Some(a), Some(b)]) => [a[0] - b[1], a[1] - b[0]],
            ("*", &[Some(a), Some(b)]) => {
                hull(&[a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]])
            }
            ("//", &[Some(a), Some(b)]) if a[0] >= 0.0 && b[0] >= 0.0 => {
                [0.0, a[1] / b[0].max(1.0)]
            }
            ("//", &[Some(a), Some(_)]) => [-magnitude(a), magnitude(a)],
            ("%", &[Some(_), Some(b)]) => hull(&[0.0, b[0] + 1.0, b[1] - 1.0]),
            ("**" | "pow", &[Some(a), Some(b)]) => {
                let most = libm::pow(magnitude(a), b[1]).max(1.0);
                [if a[0] < 0.0 { -most } else { 0.0 }, most]
            }
            ("-", &[Some(a)]) => [-a[1], -a[0]],
            ("abs", &[Some(a)]) => [0.0, magnitude(a)],
            ("+" | "floor" | "ceil" | "round", &[Some(a)]) => a,
            ("min", &[Some(a), Some(b)]) => [a[0].min(b[0]), a[1].min(b[1])],
            ("max", &[Some(a), Some(b)]) => [a[0].max(b[0]), a[1].max(b[1])],
            ("clamp", &[Some(a), Some(low), Some(high)]) => {
                [0, 1].map(|end| a[end].max(low[end]).min(high[end]))
            }
            ("where", &[_, Some(a), Some(b)]) => hull([a, b].as_flattened()),
            _ => return None,
        })
    }
}

/// Applies a comparison operator. `None` if `sign` is not one.
fn compare<T: PartialOrd>(sign: &str, a: T, b: T) -> Option<bool> {
    Some(match sign {
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        ">=" => a >= b,
        "==" => a == b,
        "!=" => a != b,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::functions::{INFIX, NAMED, PREFIX};
    use super::*;
    use pasteup_ir::primitive::compute::Tracer;

    #[test]
    fn each_function_gives_what_its_pixel_program_does_within_its_bounds() {
        let signs = INFIX.iter().chain(PREFIX).map(|(_, function)| function);
        for function in signs.chain(NAMED).filter(|function| function.name != "where") {
            for values in [
                [0.25, 0.5, 2.0],
                [7.0, 2.0, 5.0],
                [-7.0, 3.0, 4.0],
                [7.0, -2.0, 0.0],
                [0.0, 1.0, 1.0],
            ] {
                let (tracer, values) = (Tracer::default(), &values[..function.operands]);
                let traced: Vec<_> = values.iter().map(|&value| tracer.param(value)).collect();
                let program = tracer.finish(&[(function.trace)(&traced)], DType::F32);
                let expected = f64::from(program.evaluate([0, 0], &[], |_, _| 0.0)[0]);
                let is_whole = values[0].fract() == 0.0;
                let number =
                    |&n: &f64| if is_whole { Number::Whole(n as i128) } else { Number::Float(n) };
                let got =
                    function.evaluate(&Vec::from_iter(values.iter().map(number))).unwrap().to_f64();
                let case = format!("{} of {values:?} is {got}, not {expected}", function.name);
                let is_close =
                    got == expected || (got - expected).abs() <= 1e-5 * got.abs().max(1.0);
                assert!(is_close || got.is_nan() && expected.is_nan(), "{case}");
                let bounds = Vec::from_iter(values.iter().map(|&n| is_whole.then_some([n; 2])));
                assert!(
                    function.bounds(&bounds).is_none_or(|[low, high]| (low..=high).contains(&got)),
                    "{case}"
                );
            }
        }
    }
}
