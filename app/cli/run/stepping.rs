//! A run that goes node by node: `--debug`, `--dump` and `--sample`.

use super::dump::Dump;
use super::table::Table;
use crate::cli::terminal::{self, counted};
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use pasteup_runtime::debug::{Debugger, Summary};
use pasteup_runtime::out_folder::perform::Source;
use pasteup_runtime::run::{Batch, Options, Pipeline, Sample};
use pollster::block_on;

const SLOWER: &str = "debug mode runs one node at a time: it gives the same results as a normal \
    run, but it is slower, and its times are of unfused steps";

pub struct Stepping {
    pub prints: bool,
    pub dump: Option<Dump>,
    pub sample: Option<u64>,
    /// Whether `--epochs` or `--batches` is given. If not, `sample` may be in any epoch.
    pub has_stated_length: bool,
    /// Whether padding samples get a number, as they do in the npy format.
    pub counts_padding: bool,
}

pub struct SteppedRun {
    asked: Stepping,
    debugger: Debugger,
    /// The slot of the one sample that is made, if not all are.
    only: Option<usize>,
    /// The run's number of the next batch, and of its first sample.
    batch: u64,
    next_sample: u64,
    /// How many samples are left to make, padding included.
    samples_left: u64,
    has_named_nan: bool,
}

/// A sample of the batch that has a number in the run.
pub struct Numbered {
    pub slot: usize,
    pub n: u64,
    pub sample: Sample,
}

impl Stepping {
    pub fn start(self, graph: &Graph, options: Options) -> Result<SteppedRun> {
        let mut debugger = block_on(Debugger::new(graph, options.clone()))?;
        self.dump.iter().try_for_each(|dump| {
            dump.refuse_overwriting_inputs(graph, &options, debugger.pipeline())
        })?;
        let only = self.sample.map(|n| debugger.seek_sample(n, self.counts_padding)).transpose()?;
        let (pipeline, (epoch, index)) = (debugger.pipeline(), debugger.place());
        let batch = u64::from(epoch).saturating_mul(pipeline.batches_per_epoch()) + index;
        if let Some(n) =
            self.sample.filter(|_| self.has_stated_length && batch >= pipeline.total_batches())
        {
            return Err(Error::invalid(format!(
                "sample {n} is in batch {index} of epoch {epoch}, past the end of this run; \
                 leave out --epochs and --batches"
            )));
        }
        Ok(SteppedRun {
            only,
            batch,
            next_sample: self.sample.unwrap_or(0),
            samples_left: if only.is_some() { 1 } else { pipeline.total_samples() },
            has_named_nan: false,
            asked: self,
            debugger,
        })
    }
}

impl SteppedRun {
    fn next_batch(&mut self) -> Result<Batch> {
        if self.only.is_none() {
            let each = self.pipeline().batches_per_epoch();
            self.debugger.seek((self.batch / each) as u32, self.batch % each)?;
        }
        let samples = self.debugger.samples().into_iter().enumerate().filter(|(slot, sample)| {
            self.only.map_or(self.asked.counts_padding || !sample.padding, |only| only == *slot)
        });
        let numbered = samples.zip(self.next_sample..=u64::MAX);
        let numbered: Vec<_> =
            numbered.map(|((slot, sample), n)| Numbered { slot, n, sample }).collect();
        let (mut table, mut first_nan) = (Table::default(), None);
        let stepped = self.step_through(&numbered, &mut table, &mut first_nan);
        if self.asked.prints {
            terminal::print(&format!("{}\n{table}", self.heading(&numbered)))?;
            first_nan.iter().try_for_each(|line| terminal::print(line))?;
        }
        stepped?;
        self.batch += 1;
        self.next_sample = self.next_sample.saturating_add(numbered.len() as u64);
        block_on(self.debugger.finish())
    }

    fn step_through(
        &mut self,
        numbered: &[Numbered],
        table: &mut Table,
        first_nan: &mut Option<String>,
    ) -> Result<()> {
        if !self.asked.prints && self.asked.dump.is_none() {
            return Ok(());
        }
        let mut wires = 0;
        while let Some(step) = block_on(self.debugger.step())?.cloned() {
            let summaries = self.debugger.summaries(&step.node)?;
            table.add(&step, &summaries);
            if let Some(slot) = self.only {
                table.add_draws(&block_on(self.debugger.draws(&step.node, slot))?);
            }
            for summary in &summaries {
                if let Some(line) = self.nan_line(&step.node, summary, numbered) {
                    (*first_nan, self.has_named_nan) = (Some(line), true);
                }
                if let Some(dump) = self.asked.dump.as_mut().filter(|_| !summary.is_file()) {
                    dump.write(&self.debugger, wires, &summary.wire, numbered)?;
                    wires += 1;
                }
            }
        }
        Ok(())
    }

    fn heading(&self, numbered: &[Numbered]) -> String {
        let (epoch, batch) = self.debugger.place();
        let samples = match numbered {
            [] => "padding only".to_owned(),
            [only] => name(only),
            [first, .., last] => format!("samples {} to {}", first.n, last.n),
        };
        format!("epoch {epoch}, batch {batch}: {samples}")
    }

    /// The message about the run's first NaN, if this wire has it.
    fn nan_line(&self, node: &str, summary: &Summary, numbered: &[Numbered]) -> Option<String> {
        let &slot = summary.with_nan.first().filter(|_| !self.has_named_nan)?;
        let first = match numbered.iter().find(|sample| sample.slot == slot) {
            Some(sample) => name(sample),
            None => {
                let own = self.debugger.samples().into_iter().map(|sample| sample.source);
                own.chain(self.debugger.partners()).nth(slot)?.escaped().to_string()
            }
        };
        let count = counted(summary.with_nan.len() as u64, "sample");
        Some(format!(
            "node {node:?} is the first to make a NaN, in {count} of this batch; the first is {first}"
        ))
    }
}

fn name(Numbered { n, sample, .. }: &Numbered) -> String {
    match sample.source.as_str() {
        "" => format!("sample {n}"),
        source => format!("sample {n} ({})", source.escaped()),
    }
}

impl Iterator for SteppedRun {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        let batch = (self.samples_left > 0).then(|| self.next_batch())?;
        let made = batch.as_ref().map_or(u64::MAX, |batch| batch.samples().len() as u64);
        self.samples_left = self.samples_left.saturating_sub(made);
        Some(batch)
    }
}

impl Source for SteppedRun {
    fn pipeline(&self) -> &Pipeline {
        self.debugger.pipeline()
    }

    fn samples(&self) -> (u64, u64) {
        (self.next_sample, self.samples_left)
    }

    fn notes(&self) -> Vec<String> {
        let is_slower = self.asked.prints || self.asked.dump.is_some();
        self.pipeline()
            .notes()
            .iter()
            .cloned()
            .chain(is_slower.then(|| SLOWER.to_owned()))
            .collect()
    }
}
