//! Plans a batch as a run does, and keeps what every node gave. Debug mode steps through that.

use super::Planner;
use crate::argument::PortId;
use crate::ops::{PlannedTensor, PortValue};
use pasteup_ir::annotation::Annotations;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::file::File;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Job, JobId, Primitive};
use pasteup_ir::tensor::Tensor;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use web_time::Instant;

/// Runs a trace's early stages on a back end. It is async for the browser's sake.
#[expect(async_fn_in_trait, reason = "its futures never change threads")]
pub trait Run {
    /// Runs a plan without optimising it, and gives each output's samples.
    async fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>>;
}

/// What takes the place of a node's result.
#[derive(Clone)]
pub enum Substitute {
    File(Arc<File>),
    Array(Tensor, Option<Arc<Annotations>>),
}

/// Replacements for nodes' results, by port and slot.
pub type Substitutes = BTreeMap<(PortId, usize), Substitute>;

pub struct Trace {
    /// All jobs, node by node. Those of early stages keep their primitives instead of becoming
    /// constants.
    pub jobs: Vec<Job>,
    /// The jobs whose results the early stages computed.
    pub staged: Vec<JobId>,
    /// The planned values, by port and then by slot. Empty for a node that was not planned.
    pub data: Vec<Vec<PortValue>>,
    /// By node, how long it took to plan on one thread.
    pub times: Vec<Duration>,
    /// The node at which planning stopped, and why.
    pub failure: Option<(usize, Error)>,
}

impl Planner<'_> {
    /// Plans the batch, keeping every node's values. The planner must not be [`Self::in_parallel`],
    /// so that there is one list of jobs.
    pub async fn trace(mut self, substitutes: &Substitutes, run: &mut impl Run) -> Trace {
        let compiled = self.compiled();
        let mut times = vec![Duration::ZERO; compiled.checked.nodes.len()];
        let (mut staged, mut failure) = (Vec::new(), None);
        for &node in &compiled.running {
            let plan = async {
                while let Some(stage) = self.early_stage(node) {
                    let outputs = run.run(&stage).await?;
                    staged.extend(self.awaited.iter().map(|&job| (job, self.job(job).clone())));
                    self.supply(outputs);
                }
                let start = Instant::now();
                self.plan_node(node).map(|()| times[node] = start.elapsed())
            };
            if let Err(error) = plan.await {
                self.data[compiled.checked.ports_of(node)].iter_mut().for_each(Vec::clear);
                failure = Some((node, error));
                break;
            }
            self.substitute(node, substitutes);
            self.done += 1;
        }
        let mut jobs = self.lists.concat();
        staged.iter().for_each(|(id, job)| jobs[*id] = job.clone());
        let staged = staged.into_iter().map(|(id, _)| id).collect();
        Trace { jobs, staged, data: self.data, times, failure }
    }

    fn substitute(&mut self, node: usize, substitutes: &Substitutes) {
        let (ports, device) =
            (self.compiled().checked.ports_of(node), self.compiled().devices[node]);
        for (&(port, slot), substitute) in substitutes.range((ports.start, 0)..(ports.end, 0)) {
            match (substitute, &mut self.data[port][slot]) {
                (Substitute::File(file), PortValue::File(encoded)) => encoded.file = file.clone(),
                (Substitute::File(_), _) => {}
                (Substitute::Array(tensor, annotations), datum) => {
                    let (work, output) =
                        (Primitive::Constant(tensor.clone()), tensor.info().clone());
                    // A replacement is assumed to have the value range of what it replaces.
                    let old = datum.job().map(|job| self.lists[0][job].range.clone());
                    let range = old.unwrap_or_default().converted(output.dtype);
                    *datum = PlannedTensor {
                        job: self.lists[0].len(),
                        annotations: annotations.clone(),
                    }
                    .into();
                    self.lists[0].push(Job {
                        work,
                        output,
                        range,
                        device,
                        node,
                        slot,
                        is_fused: false,
                    });
                }
            }
        }
    }
}
