//! Collects the random draws that led to one sample.

use super::Pixels;
use pasteup_compiler::argument::{Draw, DrawForm, DrawLog};
use pasteup_compiler::ops::Role;
use pasteup_compiler::plan::CompiledGraph;
use pasteup_compiler::schema::Category;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Job, JobId, Primitive};
use serde::{Deserialize, Serialize};

/// The most values shown for a random node. A larger array is noise, which nobody reads.
const MAX_VALUES: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeDraws {
    pub node: String,
    pub draws: Vec<Draw>,
}

/// By node, whether it has work for this slot and none of that leads to `result`: a branch not taken.
fn untaken_branches(
    compiled: &CompiledGraph,
    plan: &Plan,
    slot: usize,
    result: JobId,
) -> Vec<bool> {
    let mut is_passed_over = vec![false; compiled.checked.nodes.len()];
    let is_computed = |job: &Job| !matches!(job.work, Primitive::Constant(_));
    // Labels and earlier stages' results are constants, whose dependencies are unknown.
    if !compiled.has_one_stage() || !is_computed(&plan.jobs[result]) {
        return is_passed_over;
    }
    let (mut is_needed, mut is_used) = (vec![false; plan.jobs.len()], is_passed_over.clone());
    is_needed[result] = true;
    for (id, job) in plan.jobs.iter().enumerate().rev() {
        if is_needed[id] {
            job.work.inputs().iter().for_each(|&input| is_needed[input] = true);
        }
        if job.slot == slot && is_computed(job) {
            is_used[job.node] |= is_needed[id];
            is_passed_over[job.node] = !is_used[job.node];
        }
    }
    is_passed_over
}

/// A random number node's output, as a draw.
fn given(compiled: &CompiledGraph, job: &Job) -> Option<Draw> {
    let (Primitive::Constant(tensor), node) = (&job.work, &compiled.checked.nodes[job.node]) else {
        return None;
    };
    let is_random = node.operator.schema.category == Category::Numbers
        && matches!(node.operator.role, Role::Host)
        && node.args.main_input().is_none();
    let count = Some(job.output.elements()).filter(|&count| is_random && count <= MAX_VALUES)?;
    let pixels = Pixels::of(tensor).ok()?;
    let values = (0..count).map(|index| pixels.values().element(index)).collect();
    Some(Draw { name: "value".to_owned(), values, form: DrawForm::Numbers })
}

/// The draws for one slot, of each node that drew anything, in running order.
pub fn of_sample(
    compiled: &CompiledGraph,
    plan: &Plan,
    log: &DrawLog,
    slot: usize,
    result: JobId,
) -> Vec<NodeDraws> {
    let is_passed_over = untaken_branches(compiled, plan, slot, result);
    let mut values = vec![None; is_passed_over.len()];
    for job in plan.jobs.iter().filter(|job| job.slot == slot) {
        values[job.node] = given(compiled, job);
    }
    let of_node = |&node: &usize| {
        let draws: Vec<_> = log.of(node, slot).into_iter().chain(values[node].take()).collect();
        let is_listed = !draws.is_empty() && !is_passed_over[node];
        is_listed.then(|| NodeDraws { node: compiled.checked.nodes[node].id.clone(), draws })
    };
    compiled.order().iter().filter_map(of_node).collect()
}
