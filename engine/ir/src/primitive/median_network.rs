//! Median selection networks of min and max steps, which vectorise. Vertically adjacent outputs
//! share most of their windows, so one network computes several and sorts the shared rows once.
//!
//! The CPU runs a network over chunks of a row, and CUDA compiles one for windows of up to 81 pixels. Larger
//! windows there, and all on wgpu, find the median bit by bit.

use super::Median;
use indexmap::IndexSet;
use std::ops::Range;
use std::sync::OnceLock;

/// The index of an earlier step, which also names its value.
type Value = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A pixel, counted from the top left of the first output's window.
    Load {
        row: usize,
        column: usize,
    },
    Min(Value, Value),
    Max(Value, Value),
}

impl Step {
    /// This step with each operand mapped through `new`.
    #[must_use]
    pub fn with_operands(self, mut new: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Load { .. } => self,
            Self::Min(a, b) => Self::Min(new(a), new(b)),
            Self::Max(a, b) => Self::Max(new(a), new(b)),
        }
    }
}

pub struct MedianNetwork {
    /// Each step with the register that it writes. Here its operands are registers too.
    pub steps: Vec<(usize, Step)>,
    pub registers: usize,
    /// The registers that end up with the medians, from the top down.
    pub medians: Vec<usize>,
}

impl MedianNetwork {
    pub const OUTPUTS: usize = 8;

    /// The cached network for a window. Neither radius may exceed [`Median::MAX_RADIUS`].
    pub fn of(radius: [usize; 2]) -> &'static Self {
        const RADII: usize = Median::MAX_RADIUS + 1;
        static KNOWN: [OnceLock<MedianNetwork>; RADII * RADII] = [const { OnceLock::new() }; _];
        KNOWN[radius[0] * RADII + radius[1]].get_or_init(|| {
            let [height, width] = radius.map(|reach| 2 * reach + 1);
            let mut builder = Builder { steps: IndexSet::new(), height, width };
            let medians = builder.medians(0..Self::OUTPUTS, 0..0, &[], height * width / 2);
            Self::with_registers(&builder.steps, &medians)
        })
    }

    /// Drops dead steps and allocates registers. Going backwards, a value takes a register at its
    /// last use and frees it at its definition.
    fn with_registers(all: &IndexSet<Step>, medians: &[Value]) -> Self {
        let (mut homes, mut free, mut registers) = (vec![None; all.len()], Vec::new(), 0);
        let mut home_of = |home: &mut Option<usize>, free: &mut Vec<usize>| {
            *home.get_or_insert_with(|| {
                free.pop().unwrap_or_else(|| {
                    registers += 1;
                    registers - 1
                })
            })
        };
        let medians = medians.iter().map(|&value| home_of(&mut homes[value], &mut free)).collect();
        let mut steps = Vec::new();
        for (value, step) in all.iter().enumerate().rev() {
            let Some(home) = homes[value] else { continue };
            free.push(home);
            steps.push((home, step.with_operands(|value| home_of(&mut homes[value], &mut free))));
        }
        steps.reverse();
        Self { steps, registers, medians }
    }
}

struct Builder {
    /// A set, so that a repeated step is computed once.
    steps: IndexSet<Step>,
    /// The window's size.
    height: usize,
    width: usize,
}

impl Builder {
    fn push(&mut self, step: Step) -> Value {
        self.steps.insert_full(step).0
    }

    /// The medians of some outputs. `candidates` are those values of the `merged` rows that can still
    /// be one, sorted, and `rank` is the median's among them and the rest of a window.
    fn medians(
        &mut self,
        outputs: Range<usize>,
        merged: Range<usize>,
        candidates: &[Value],
        rank: usize,
    ) -> Vec<Value> {
        let shared = outputs.end - 1..outputs.start + self.height;
        let new_rows: Vec<_> = shared.clone().filter(|row| !merged.contains(row)).collect();
        let new = self.sorted_rows(&new_rows);
        let sorted = self.merge(candidates, &new);
        let unseen = (self.height - shared.len()) * self.width;
        let too_low = rank.saturating_sub(unseen);
        let candidates = &sorted[too_low..sorted.len().min(rank + 1)];
        if outputs.len() == 1 {
            return candidates.to_vec();
        }
        let middle = outputs.start.midpoint(outputs.end);
        [outputs.start..middle, middle..outputs.end]
            .map(|half| self.medians(half, shared.clone(), candidates, rank - too_low))
            .concat()
    }

    fn sorted_rows(&mut self, rows: &[usize]) -> Vec<Value> {
        match *rows {
            [] => Vec::new(),
            [row] => self.sorted_row(row, 0..self.width),
            _ => {
                let (upper, lower) = rows.split_at(rows.len().next_power_of_two() / 2);
                let (upper, lower) = (self.sorted_rows(upper), self.sorted_rows(lower));
                self.merge(&upper, &lower)
            }
        }
    }

    fn sorted_row(&mut self, row: usize, columns: Range<usize>) -> Vec<Value> {
        if columns.len() == 1 {
            return vec![self.push(Step::Load { row, column: columns.start })];
        }
        let middle = columns.start.midpoint(columns.end);
        let [left, right] =
            [columns.start..middle, middle..columns.end].map(|half| self.sorted_row(row, half));
        self.merge(&left, &right)
    }

    /// Batcher's odd-even merge of two sorted lists.
    fn merge(&mut self, a: &[Value], b: &[Value]) -> Vec<Value> {
        match (a, b) {
            ([], only) | (only, []) => only.to_vec(),
            (&[a], &[b]) => vec![self.push(Step::Min(a, b)), self.push(Step::Max(a, b))],
            _ => {
                let [even, odd] = [0, 1].map(|first| {
                    let [a, b] = [a, b]
                        .map(|list| Vec::from_iter(list.iter().copied().skip(first).step_by(2)));
                    self.merge(&a, &b)
                });
                let mut merged = vec![even[0]];
                for at in 0..even.len() {
                    let [a, b] = [odd.get(at), even.get(at + 1)].map(Option::<&Value>::copied);
                    merged.extend(self.merge(a.as_slice(), b.as_slice()));
                }
                merged
            }
        }
    }
}
