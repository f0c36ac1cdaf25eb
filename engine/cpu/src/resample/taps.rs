//! The weights of one axis, as a table.

use pasteup_ir::primitive::Axis;
use std::ops::Range;

struct Span {
    first_input: usize,
    weights: Range<usize>,
}

pub struct Taps<W> {
    spans: Vec<Span>,
    weights: Vec<W>,
}

impl<W> Taps<W> {
    fn with_capacity(outputs: usize) -> Self {
        Self { spans: Vec::with_capacity(outputs), weights: Vec::with_capacity(4 * outputs) }
    }

    fn push(&mut self, first_input: usize, weights: impl Iterator<Item = W>) {
        let start = self.weights.len();
        self.weights.extend(weights);
        self.spans.push(Span { first_input, weights: start..self.weights.len() });
    }

    /// For each output, its first input and the weights from there on: at least one.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[W])> {
        self.part(0..self.spans.len())
    }

    /// Like [`Self::iter`], for a range of the outputs.
    pub fn part(&self, outputs: Range<usize>) -> impl Iterator<Item = (usize, &[W])> {
        self.spans[outputs]
            .iter()
            .map(|span| (span.first_input, &self.weights[span.weights.clone()]))
    }

    /// Returns the inputs that some output takes, and renumbers the taps to count only those.
    pub fn drop_unused(&mut self, inputs: usize) -> Vec<usize> {
        let mut is_used = vec![false; inputs];
        for (first, weights) in self.iter() {
            is_used[first..first + weights.len()].fill(true);
        }
        let used: Vec<usize> = (0..inputs).filter(|&input| is_used[input]).collect();
        if used.len() < inputs {
            for span in &mut self.spans {
                span.first_input = used.partition_point(|&input| input < span.first_input);
            }
        }
        used
    }
}

impl Taps<f32> {
    /// F32 taps. Zero weights are kept, as zero times an infinity changes the sum.
    pub fn float(axis: &Axis, inputs: usize, outputs: usize) -> Self {
        let mut taps = Self::with_capacity(outputs);
        axis.for_each_output(inputs, outputs, |span, weights| {
            taps.push(span.start, weights.iter().map(|&weight| weight as f32));
        });
        taps
    }
}

impl Taps<i32> {
    pub fn fixed_point(axis: &Axis, inputs: usize, outputs: usize) -> Self {
        let mut taps = Self::with_capacity(outputs);
        axis.for_each_output(inputs, outputs, |span, weights| {
            let counts = |&weight: &f64| Axis::fixed_point(weight) != 0;
            let first = weights.iter().position(counts).unwrap_or(0);
            let last = weights.iter().rposition(counts).unwrap_or(0);
            taps.push(
                span.start + first,
                weights[first..=last].iter().copied().map(Axis::fixed_point),
            );
        });
        taps
    }

    /// If the outputs are a run of the inputs, unchanged, where that run starts.
    pub fn as_copy(&self) -> Option<usize> {
        let start = self.spans.first()?.first_input;
        let one = [1 << Axis::FIXED_POINT_BITS];
        self.iter().zip(start..).all(|(taps, input)| taps == (input, &one[..])).then_some(start)
    }
}
