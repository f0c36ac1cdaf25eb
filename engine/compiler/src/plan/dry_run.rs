//! Plans a batch without data, to see what the optimiser makes of it.

use super::{CompiledGraph, Planner, Stage};
use crate::ops::{LowerContext, PlannedTensor, PortValue, WireType};
use indexmap::IndexSet;
use pasteup_data::sampler::{Epoch, LastBatch, Shard};
use pasteup_ir::error::Result;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Primitive, Rearrange};
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor, TensorInfo, ValueRange};

/// The placeholder for an image side that depends on the data.
const SIDE: usize = 1024;

/// The runs of nodes that are fused for some sample, in running order. None is part of another.
pub fn fused_runs(compiled: &CompiledGraph) -> Vec<Vec<usize>> {
    let batch_size = compiled.checked.batch_size;
    let epoch = Epoch {
        len: batch_size as u64,
        batch_size,
        shard: Shard::default(),
        last_batch: LastBatch::Partial,
    };
    let mut runs: Vec<IndexSet<(usize, usize)>> = Vec::new();
    let mut note_runs = |mut plan: Plan| {
        plan.prune();
        plan.fuse(|before, after| {
            let mut run = IndexSet::from([before, after].map(|job| (job.node, job.slot)));
            for earlier in
                runs.extract_if(.., |earlier| !earlier.is_disjoint(&run)).collect::<Vec<_>>()
            {
                run.extend(earlier);
            }
            runs.push(run);
        });
    };
    let spec = epoch.batch(0, 0);
    let mut planner = Planner::new(compiled, &spec, &[]).in_dry_run();
    loop {
        match planner.advance() {
            Ok(Stage::Early(stage)) => {
                let jobs = stage.outputs.iter().flat_map(|output| &output.jobs);
                planner
                    .supply(vec![jobs.map(|&job| dummy_tensor(&stage.jobs[job].output)).collect()]);
                note_runs(stage);
            }
            Ok(Stage::Last(plan)) => break note_runs(plan),
            Err(_) => return Vec::new(),
        }
    }
    let nodes = |run: IndexSet<(usize, usize)>| run.into_iter().map(|(node, _)| node).collect();
    let runs: IndexSet<std::collections::BTreeSet<usize>> = runs.into_iter().map(nodes).collect();
    let is_longest = |run: &&_| !runs.iter().any(|other| other != *run && other.is_superset(run));
    let mut runs: Vec<Vec<usize>> =
        runs.iter().filter(is_longest).map(|run| run.iter().copied().collect()).collect();
    runs.retain(|run| run.len() > 1);
    runs.sort();
    runs
}

/// A dummy tensor. Numbers are all 1; an image has no memory, so reading it is an error.
fn dummy_tensor(info: &TensorInfo) -> Tensor {
    if info.layout != Layout::Plain {
        return Tensor::new(info.clone(), std::sync::Arc::new(Vec::<u8>::new()), 0);
    }
    Tensor::from_numbers(info.clone(), std::iter::repeat_n(1.0, info.elements()))
}

/// A placeholder value for a port whose node can't be planned without data.
pub(super) fn placeholder_value(
    cx: &mut LowerContext<'_>,
    carried: &WireType,
) -> Result<PortValue> {
    let dtype = carried.dtype.unwrap_or(DType::U8);
    if carried.is_file {
        return Ok(PortValue::Absent);
    }
    if carried.layout == Some(Layout::Plain) {
        let shape: Vec<usize> =
            carried.shape.iter().flatten().map(|side| side.unwrap_or(0)).collect();
        let info = TensorInfo::plain(dtype, &shape);
        info.check_size()?;
        return cx.emit_tensor(dummy_tensor(&info));
    }
    let [height, width, channels] = carried.sides();
    let extent = Extent {
        height: height.unwrap_or(SIDE),
        width: width.unwrap_or(SIDE),
        channels: channels.unwrap_or(3),
    };
    let info = TensorInfo::image(dtype, carried.layout.unwrap_or(Layout::Hwc), extent);
    let job = cx.emit(Primitive::Rearrange(Rearrange::default()), info)?;
    cx.jobs.own_mut(job).range = match &carried.range {
        ValueRange::Undecided => ValueRange::Assumed(dtype.white()),
        range => range.clone(),
    };
    Ok(PlannedTensor { job, annotations: None }.into())
}
