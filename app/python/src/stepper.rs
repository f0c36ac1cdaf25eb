//! The engine's debugger, which computes the values of a function that runs eagerly.

use crate::draft::Graph;
use crate::run::{RawBatch, Settings, drop_with_timeout, hand_over, refuse_fork};
use crate::run_info::RunInfo;
use crate::{background, raise};
use bytemuck::TransparentWrapper;
use pasteup_codec::npy;
use pasteup_data::sampler::Position;
use pasteup_runtime::debug::{Debugger, Replacement};
use pasteup_runtime::run::Batch;
use pollster::block_on;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::sync::{Arc, Mutex, PoisonError};

/// A replacement: a node's id, a sample's index, and the new value as an npy file.
type Replaced = (String, usize, PyBackedBytes);

#[pyclass(frozen)]
pub struct Stepper {
    /// `None` only while it is dropped.
    debugger: Option<Arc<Mutex<Debugger>>>,
    process: u32,
    cuda_ordinal: u16,
    #[pyo3(get)]
    facts: RunInfo,
}

async fn compute(
    debugger: &mut Debugger,
    (epoch, sample): (u32, u64),
    replaced: &[Replaced],
) -> pasteup_ir::error::Result<Batch> {
    let position = Position { epoch, sample };
    debugger.seek_position(position);
    // Replace in running order, since a replacement undoes those at later nodes.
    for node in debugger.nodes().map(String::from).collect::<Vec<_>>() {
        for (_, sample, file) in replaced.iter().filter(|(own, ..)| *own == node) {
            debugger.run_through(&node).await?;
            // On a branch that the sample doesn't take, there is nothing to replace.
            if debugger.value(&node, *sample)?.is_some() {
                debugger
                    .replace(&node, Some(*sample), &Replacement::Tensor(npy::read(file)?))
                    .await?;
            }
        }
    }
    let batch = debugger.finish().await;
    // This frees the batch's other values.
    debugger.seek_position(position);
    batch
}

#[pymethods]
impl Stepper {
    #[new]
    fn new(py: Python<'_>, graph: &Graph, settings: Settings) -> PyResult<Self> {
        let cuda_ordinal = settings.cuda_ordinal;
        let debugger = settings.start(py, graph, |graph, options| {
            Ok(block_on(Debugger::new(
                pasteup::Graph::peel_ref(graph),
                pasteup::Options::peel(options),
            ))?)
        })?;
        let facts = RunInfo::of(pasteup::Pipeline::wrap_ref(debugger.pipeline()));
        let debugger = Some(Arc::new(Mutex::new(debugger)));
        Ok(Self { debugger, process: std::process::id(), cuda_ordinal, facts })
    }

    /// Computes the batch that starts at `place`: an epoch, and an offset into it in samples.
    fn batch<'py>(
        &self,
        py: Python<'py>,
        place: (u32, u64),
        replaced: Vec<Replaced>,
        stacked: Vec<String>,
    ) -> PyResult<RawBatch<'py>> {
        refuse_fork(self.process)?;
        let debugger = self.debugger.clone().ok_or_else(crate::run::closed)?;
        let batch = background::run(py, move || {
            let mut debugger = debugger.lock().unwrap_or_else(PoisonError::into_inner);
            block_on(compute(&mut debugger, place, &replaced)).map_err(raise)
        })?;
        hand_over(py, &batch, &stacked, self.cuda_ordinal)
    }
}

impl Drop for Stepper {
    fn drop(&mut self) {
        drop_with_timeout(self.debugger.take(), self.process);
    }
}
