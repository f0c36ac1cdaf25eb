//! The value of a numeric argument for one sample.

use crate::schema::{Arity, Kind, Param};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::tensor::{DType, Element, Shape, Tensor, with_element};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Numbers {
    pub shape: Shape,
    pub values: SmallVec<[f64; 8]>,
}

impl Numbers {
    pub fn scalar(value: f64) -> Self {
        Self { shape: Shape::new(), values: smallvec![value] }
    }

    pub fn from_tensor(tensor: &Tensor) -> Result<Self> {
        let bytes = tensor.bytes()?;
        let values = with_element!(tensor.dtype(), T => bytes
            .chunks_exact(size_of::<T>())
            .map(|value| Element::to_f64(bytemuck::pod_read_unaligned::<T>(value)))
            .collect());
        Ok(Self { shape: tensor.shape().into(), values })
    }

    /// Converts an integer to the `f64` that arguments hold. Fails if that would round it.
    pub fn exact(whole: i64) -> Result<f64> {
        if whole as f64 as i128 != whole.into() {
            fail!(
                "an argument would round {whole}, which is past 2^53; an Expression's formula and \
                 inputs keep it exact"
            );
        }
        Ok(whole as f64)
    }

    /// The values of a wire, for an argument.
    pub fn from_wire(tensor: &Tensor) -> Result<Self> {
        if tensor.dtype() != DType::I64 {
            return Self::from_tensor(tensor);
        }
        let values = tensor.to_vec()?.into_iter().map(Self::exact).collect::<Result<_>>()?;
        Ok(Self { shape: tensor.shape().into(), values })
    }

    /// A list of equally shaped items.
    pub fn stack(items: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let mut stack = Self { shape: smallvec![0], values: SmallVec::new() };
        for item in items {
            let item = item?;
            if stack.shape[0] == 0 {
                stack.shape.extend_from_slice(&item.shape);
            } else if stack.shape[1..] != *item.shape {
                fail!(
                    "the list mixes {} with {}",
                    describe(&stack.shape[1..]),
                    describe(&item.shape)
                );
            }
            stack.shape[0] += 1;
            stack.values.extend_from_slice(&item.values);
        }
        Ok(stack)
    }

    /// Broadcasts and rounds the values for `param`, and checks their shape and range.
    pub fn conform(&mut self, param: &Param) -> Result<()> {
        conform_shape(&self.shape, param.arity)?;
        if let (Arity::Pair(_), &[both]) = (param.arity, self.values.as_slice()) {
            self.values.push(both);
        }
        let (low, high) = param.range;
        for value in &mut self.values {
            match param.kind {
                Kind::Int if value.is_finite() => *value = i64::from_f64(*value) as f64,
                Kind::Bool => *value = f64::from(*value != 0.0),
                _ => {}
            }
            if !(low..=high).contains(value) {
                fail!("{}", param.out_of_range(*value));
            }
            if param.is_odd && *value > 0.0 && *value % 2.0 == 0.0 {
                fail!(
                    "a window of {value} has no middle; give an odd `{}`, or draw one with Choice([3, 5, 7])",
                    param.name
                );
            }
        }
        if let (Arity::RANGE, &[low, high]) = (param.arity, self.values.as_slice()) {
            in_order([low, high])?;
        }
        Ok(())
    }
}

/// Refuses a range that is backwards.
pub fn in_order([low, high]: [f64; 2]) -> Result<[f64; 2]> {
    if low > high {
        fail!("[{low}, {high}] is backwards; put the low end first");
    }
    Ok([low, high])
}

/// Whether an array of this shape can be an argument of this arity.
pub fn conform_shape(shape: &[usize], arity: Arity) -> Result<()> {
    match (arity, shape) {
        (Arity::Any, _)
        | (Arity::One, [] | [1])
        | (Arity::Pair(_), [] | [1 | 2])
        | (Arity::List, [] | [_])
        | (Arity::Pairs(_), [0 | 2] | [_, 2]) => Ok(()),
        (Arity::One, _) => fail!("expected one value, not {}", describe(shape)),
        (Arity::Pair([a, b]), _) => fail!("expected [{a}, {b}], not {}", describe(shape)),
        (Arity::List, _) => fail!("expected a list of numbers, not {}", describe(shape)),
        (Arity::Pairs([a, b]), _) => fail!("expected [[{a}, {b}], ..], not {}", describe(shape)),
    }
}

fn describe(shape: &[usize]) -> String {
    match shape {
        [] => "a single number".to_owned(),
        [len] => format!("a list of {len}"),
        _ => format!("an array of shape {shape:?}"),
    }
}
