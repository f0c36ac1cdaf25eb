//! A few values that a drawn argument can take, picked as the likeliest to be invalid.

use super::{Distribution, Expr, Numbers};
use pasteup_ir::error::Result;

/// Bounds the checker's work for a long `Choice` or `Schedule`.
const MAX_PROBES: usize = 256;

#[derive(Clone, Copy)]
pub struct Probing {
    /// Whether the argument rounds what is drawn.
    pub is_whole: bool,
    /// How many standard deviations from its mean a `Normal` is probed.
    pub deviations: f64,
}

impl Expr {
    /// The values to try, or none if they come from a wire. Fails if a distribution's parameters
    /// are themselves drawn and can be invalid.
    pub fn probes(&self, probing: Probing) -> Result<Vec<Numbers>> {
        // All schedules follow the same epoch, so each epoch in which one steps is probed
        // separately.
        let mut epochs = vec![0.0];
        self.visit(&mut |expr| {
            if let Self::Schedule(steps) = expr {
                epochs.extend(steps.iter().map(|&(epoch, _)| epoch).filter(|&epoch| epoch > 0.0));
            }
        });
        let mut probes = Vec::new();
        for epoch in epochs.into_iter().take(MAX_PROBES) {
            probes.extend(self.probes_in(epoch, probing)?);
        }
        probes.dedup();
        probes.truncate(MAX_PROBES);
        Ok(probes)
    }

    pub fn has_normal(&self) -> bool {
        let mut found = false;
        self.visit(&mut |expr| found |= matches!(expr, Self::Draw(Distribution::Normal, ..)));
        found
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Self)) {
        visitor(self);
        match self {
            Self::Constant(_) | Self::Wire(..) => {}
            Self::List(items) | Self::Choice(items, _) | Self::Draw(_, items, _) => {
                items.iter().for_each(|item| item.visit(visitor));
            }
            Self::PerBatch(draw) => draw.visit(visitor),
            Self::Schedule(steps) => steps.iter().for_each(|(_, value)| value.visit(visitor)),
        }
    }

    fn probes_in(&self, epoch: f64, probing: Probing) -> Result<Vec<Numbers>> {
        let each = |items: &[Self], probing| {
            items.iter().map(|item| item.probes_in(epoch, probing)).collect::<Result<Vec<_>>>()
        };
        let mut probes = match self {
            Self::Constant(numbers) => vec![numbers.clone()],
            Self::Wire(..) => Vec::new(),
            Self::PerBatch(draw) => draw.probes_in(epoch, probing)?,
            Self::Schedule(steps) => Self::step_of(steps, epoch).probes_in(epoch, probing)?,
            Self::Choice(options, _) => each(options, probing)?.concat(),
            Self::List(items) => lists(&each(items, probing)?)?,
            Self::Draw(distribution, params, _) => {
                let mut values = Vec::new();
                for params in lists(&each(params, Probing { is_whole: false, ..probing })?)? {
                    let params = [0, 1].map(|at| params.values.get(at).copied().unwrap_or(0.0));
                    distribution.validate(params)?;
                    values.extend(distribution.probes(params, probing));
                }
                values.sort_by(f64::total_cmp);
                values.dedup();
                values.into_iter().map(Numbers::scalar).collect()
            }
        };
        probes.truncate(MAX_PROBES);
        Ok(probes)
    }
}

/// Combines the items' probes into lists that cover each probe, plus one list of alternating maxima
/// and minima, to catch a backwards range.
fn lists(items: &[Vec<Numbers>]) -> Result<Vec<Numbers>> {
    if items.iter().any(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let most = items.iter().map(Vec::len).max().unwrap_or(0);
    let nth = |n: usize| Numbers::stack(items.iter().map(|own| Ok(own[n % own.len()].clone())));
    let crossed = items.iter().enumerate().filter_map(|(at, own)| {
        let order = |a: &&Numbers, b: &&Numbers| {
            a.values.partial_cmp(&b.values).unwrap_or(std::cmp::Ordering::Equal)
        };
        if at % 2 == 0 { own.iter().max_by(order) } else { own.iter().min_by(order) }
    });
    [Numbers::stack(crossed.cloned().map(Ok))].into_iter().chain((0..most).map(nth)).collect()
}

impl Distribution {
    /// The distribution's ends and, for integers, also 0 and both an odd and an even value.
    fn probes(self, [a, b]: [f64; 2], probing: Probing) -> Vec<f64> {
        let [low, high] = match self {
            Self::Coin if a == 0.0 || a == 1.0 => return vec![a],
            Self::Coin => return vec![0.0, 1.0],
            Self::Beta => [0.0, 1.0],
            Self::Uniform => [a, b],
            Self::Integer => [a.ceil(), b.floor()],
            Self::Normal => [a - probing.deviations * b, a + probing.deviations * b],
        };
        if probing.is_whole || self == Self::Integer {
            let inner = [low + 1.0, 0.0].into_iter().filter(|inner| (low..high).contains(inner));
            return inner.chain([low, high]).collect();
        }
        // Zero is special to many arguments, and a continuous draw never gives exactly that.
        let off_zero = |end: f64, other: f64| if end == 0.0 { other * 1e-6 } else { end };
        vec![off_zero(low, high), off_zero(high, low)]
    }
}
