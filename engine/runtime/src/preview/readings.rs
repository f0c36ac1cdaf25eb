//! The output and the run time of each of many nodes, for one sample. The result cache is bypassed,
//! since a cached result has no time to report.

use super::picks::{Group, groups};
use super::{GraphText, Pick, Pixels, PreviewSample, Previewer, gather};
use crate::debug::Walk;
use pasteup_compiler::argument::PortId;
use pasteup_compiler::check::Checked;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::ops::{AnnotationLevel, PortValue};
use pasteup_compiler::plan::{CompiledGraph, Run};
use pasteup_ir::error::Result;
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{Device, JobId};
use pasteup_ir::tensor::Tensor;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadingRequest {
    pub nodes: Vec<String>,
    pub pick: Pick,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeReading {
    pub node: String,
    /// The value on the node's first port.
    pub given: NodeOutput,
    pub is_on_gpu: bool,
    /// The time to plan and compute this sample, unfused. A reader and a bypassed node have none.
    pub time: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeOutput {
    /// A file that is read in windows has no `bytes`.
    File {
        name: String,
        bytes: Option<usize>,
    },
    Array(Box<PreviewSample>),
}

/// [`PreviewSample::levels`] for each output. The walk has run nothing yet, so its plan is whole.
fn levels(walk: &Walk, compiled: &CompiledGraph, slot: usize) -> HashMap<JobId, Vec<[f32; 2]>> {
    let job = |&port: &PortId| match walk.datum(port, slot)? {
        PortValue::Array(image) => Some(image.job),
        _ => None,
    };
    let jobs: Vec<JobId> = compiled.outputs().iter().filter_map(job).collect();
    let plan = walk.plan_for(
        compiled,
        vec![Output { device: Device::Cpu, jobs: jobs.clone(), annotations: Vec::new() }],
    );
    let in_plan = plan.outputs.iter().flat_map(|output| &output.jobs);
    jobs.into_iter().zip(in_plan.map(|&job| gather::levels(&plan.jobs, job))).collect()
}

impl Run for &Previewer {
    async fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        self.executor.run(plan, &*self.cache.storage).await
    }
}

impl Previewer {
    /// Measures each requested node. A node that is broken, or comes after one, has no reading.
    pub async fn read_nodes(
        &mut self,
        graph: &GraphText,
        request: &ReadingRequest,
    ) -> Result<Vec<NodeReading>> {
        let checked = &self.parse(graph)?.checked;
        let nodes: Vec<_> = request
            .nodes
            .iter()
            .filter_map(|id| Some((id, checked.port(&PortRef::first(id))?)))
            .collect();
        if let Ok(readings) = self.read_together(checked, &nodes, &request.pick).await {
            return Ok(readings);
        }
        // One node failed the whole batch, such as a reader without its folder, so try each alone.
        let mut readings = Vec::new();
        for node in nodes {
            readings.extend(
                self.read_together(checked, &[node], &request.pick).await.unwrap_or_default(),
            );
        }
        Ok(readings)
    }

    async fn read_together(
        &mut self,
        checked: &Checked,
        nodes: &[(&String, PortId)],
        pick: &Pick,
    ) -> Result<Vec<NodeReading>> {
        let ports = nodes.iter().map(|&(_, port)| port).collect();
        let mut prepared = self.prepare(checked, ports, AnnotationLevel::Nothing).await?;
        prepared.compiled.tolerate_failures();
        let (compiled, place) = (&prepared.compiled, prepared.find(pick, &mut self.hint));
        let Some(group) = groups(&prepared.epoch, place).pop() else { return Ok(Vec::new()) };
        let Group { spec, wanted } = group.narrowed(compiled);
        let slot = wanted.first().copied().unwrap_or_default();

        let files = compiled.read_files(&*self.cache.storage, &spec, None).await?;
        let run = &mut &*self;
        let mut walk = Walk::new(compiled, &spec, &files, run).await;
        if let Some((_, error)) = walk.failure() {
            return Err(error.clone());
        }
        walk.only(slot);
        let levels = levels(&walk, compiled, slot);
        let mut times = vec![None; checked.nodes.len()];
        for &node in compiled.order() {
            let planning = walk.planning_time(node) / spec.slots.len() as u32;
            times[node] =
                walk.run(compiled, node, run).await.ok().map(|computing| planning + computing);
        }

        let read = |&(id, port): &(&String, PortId)| {
            let node = checked.owner(port);
            let (given, time) = match walk.datum(port, slot)? {
                PortValue::File(encoded) => {
                    let name = encoded.file.path.file_name()?.to_string_lossy().into_owned();
                    let bytes = &encoded.file.bytes;
                    let bytes = bytes.sparse().is_none().then(|| bytes.len());
                    (NodeOutput::File { name, bytes }, None)
                }
                PortValue::Array(image) => {
                    let Pixels { info, bytes } = Pixels::of(walk.tensor(image.job)?).ok()?;
                    let levels = levels.get(&image.job).cloned().unwrap_or_default();
                    let sample = PreviewSample { levels, ..PreviewSample::of(info, bytes) };
                    (
                        NodeOutput::Array(sample.into()),
                        times[node].filter(|_| checked.nodes[node].id == *id),
                    )
                }
                PortValue::Absent | PortValue::Failed(_) => return None,
            };
            let is_on_gpu = compiled.device(node) == Device::Gpu;
            Some(NodeReading { node: id.clone(), given, is_on_gpu, time })
        };
        Ok(nodes.iter().filter_map(read).collect())
    }
}
