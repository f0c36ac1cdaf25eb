//! A numeric argument as a tree of constants, wires and draws.

use super::{Numbers, PortId};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::tensor::Shape;

/// All that a draw depends on, besides its key.
#[derive(Clone, Copy, Debug)]
pub struct RngCounter {
    pub epoch: u32,
    /// The batch's number in its epoch.
    pub batch: u64,
    /// The sample's position in the epoch's order, before sharding.
    pub position: u64,
}

impl RngCounter {
    pub fn stream(self, key: Key) -> Stream {
        Stream::new(key, self.epoch, self.position)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    Uniform,
    Integer,
    Normal,
    Beta,
    Coin,
}

impl Distribution {
    /// Fails if the parameters are invalid for this distribution. `Coin` ignores the second.
    pub fn validate(self, [a, b]: [f64; 2]) -> Result<()> {
        match self {
            _ if !(a as f32).is_finite() || !(b as f32).is_finite() => {
                fail!("{self:?} needs finite numbers")
            }
            Self::Uniform if a > b => {
                fail!("Uniform({a}, {b}) is backwards; put the low end first")
            }
            Self::Integer if a.ceil() > b.floor() => {
                fail!("Integer({a}, {b}) has no whole number to draw; put the low end first")
            }
            Self::Integer if a.abs().max(b.abs()) > (1u64 << 52) as f64 => {
                fail!("Integer({a:e}, {b:e}) is too wide; keep both ends within ±2^52")
            }
            Self::Normal if b < 0.0 => fail!("Normal's standard deviation, {b}, is negative"),
            Self::Beta if a as f32 <= 0.0 || b as f32 <= 0.0 => {
                fail!("Beta({a}, {b}) needs two numbers above 0")
            }
            Self::Coin if !(0.0..=1.0).contains(&a) => {
                fail!("Coin({a}) needs a probability from 0 to 1")
            }
            _ => Ok(()),
        }
    }

    /// Draws a value. The parameters must have passed [`Self::validate`].
    pub fn draw(self, [a, b]: [f64; 2], stream: &mut Stream) -> f64 {
        match self {
            Self::Uniform => stream.uniform(a, b),
            Self::Integer => a.ceil() + stream.below((b.floor() - a.ceil() + 1.0) as usize) as f64,
            Self::Normal => stream.normal(a, b),
            Self::Beta => stream.beta(a, b),
            Self::Coin => f64::from(stream.coin(a)),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Numbers),
    /// A wire, with its shape if that is the same for all samples.
    Wire(PortId, Option<Shape>),
    List(Vec<Expr>),
    Draw(Distribution, Vec<Expr>, Key),
    /// A uniform choice among one or more options.
    Choice(Vec<Expr>, Key),
    PerBatch(Box<Expr>),
    /// At least one step, each with its first epoch, in rising order.
    Schedule(Vec<(f64, Expr)>),
}

impl Expr {
    pub fn evaluate(
        &self,
        at: RngCounter,
        wire: &dyn Fn(PortId) -> Result<Numbers>,
    ) -> Result<Numbers> {
        match self {
            Self::Constant(numbers) => Ok(numbers.clone()),
            Self::Wire(port, _) => wire(*port),
            Self::List(items) => Numbers::stack(items.iter().map(|item| item.evaluate(at, wire))),
            Self::Draw(distribution, params, key) => {
                let mut values = [0.0; 2];
                for (value, param) in values.iter_mut().zip(params) {
                    let &[single] = param.evaluate(at, wire)?.values.as_slice() else {
                        fail!("{distribution:?} takes single numbers, not lists");
                    };
                    *value = single;
                }
                distribution.validate(values)?;
                Ok(Numbers::scalar(distribution.draw(values, &mut at.stream(*key))))
            }
            Self::Choice(options, key) => {
                options[at.stream(*key).below(options.len())].evaluate(at, wire)
            }
            Self::PerBatch(draw) => draw.evaluate(RngCounter { position: at.batch, ..at }, wire),
            Self::Schedule(steps) => Self::step_of(steps, at.epoch.into()).evaluate(at, wire),
        }
    }

    /// A schedule's value in an epoch.
    pub(super) fn step_of(steps: &[(f64, Self)], epoch: f64) -> &Self {
        let begun = steps.partition_point(|&(from, _)| from <= epoch);
        &steps[begun.saturating_sub(1)].1
    }

    /// The ports that it takes wires from.
    pub fn wires(&self) -> Vec<PortId> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Wire(port, _) => vec![*port],
            Self::List(items) | Self::Choice(items, _) | Self::Draw(_, items, _) => {
                items.iter().flat_map(Self::wires).collect()
            }
            Self::PerBatch(draw) => draw.wires(),
            Self::Schedule(steps) => steps.iter().flat_map(|(_, value)| value.wires()).collect(),
        }
    }

    /// The shapes that the value is known to take. Empty if they depend on the data.
    pub fn shapes(&self) -> Vec<Shape> {
        match self {
            Self::Constant(numbers) => vec![numbers.shape.clone()],
            Self::Wire(_, shape) => shape.iter().cloned().collect(),
            Self::Draw(..) => vec![Shape::new()],
            Self::List(items) => {
                let item = items.iter().flat_map(Self::shapes).next();
                item.map(|item| [items.len()].into_iter().chain(item).collect())
                    .into_iter()
                    .collect()
            }
            Self::Choice(options, _) => options.iter().flat_map(Self::shapes).collect(),
            Self::PerBatch(draw) => draw.shapes(),
            Self::Schedule(steps) => steps.iter().flat_map(|(_, value)| value.shapes()).collect(),
        }
    }

    /// The extreme values that it is known to reach. Wires and `Normal` add none.
    pub fn extremes(&self) -> Vec<f64> {
        match self {
            Self::Constant(numbers) => numbers.values.to_vec(),
            Self::Wire(..) | Self::Draw(Distribution::Normal, ..) => Vec::new(),
            Self::Draw(Distribution::Beta | Distribution::Coin, ..) => vec![0.0, 1.0],
            Self::Draw(Distribution::Integer, ends, _) => {
                let inwards = ends.iter().zip([f64::ceil, f64::floor] as [fn(f64) -> f64; 2]);
                inwards.flat_map(|(end, round)| end.extremes().into_iter().map(round)).collect()
            }
            Self::List(items) | Self::Choice(items, _) | Self::Draw(_, items, _) => {
                items.iter().flat_map(Self::extremes).collect()
            }
            Self::PerBatch(draw) => draw.extremes(),
            Self::Schedule(steps) => steps.iter().flat_map(|(_, value)| value.extremes()).collect(),
        }
    }
}
