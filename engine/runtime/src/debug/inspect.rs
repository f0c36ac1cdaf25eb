//! Reading the values and the draws of a paused batch.

use super::{Debugger, Draw, Summary, Walk};
use pasteup_compiler::argument::PortId;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::ops::PortValue;
use pasteup_ir::annotation::{Annotations, Layer};
use pasteup_ir::error::{Error, Result, suggestion};
use pasteup_ir::primitive::{Device, Job, JobId};
use pasteup_ir::tensor::Tensor;

impl Debugger {
    /// The run's warnings; see [`crate::run::Pipeline::notes`].
    pub fn notes(&self) -> &[String] {
        self.pipeline().notes()
    }

    /// What a wire holds for a sample, on the device that made it. `None` where a run computes
    /// nothing either, as on a branch that the sample doesn't take.
    pub fn value(&self, wire: &str, sample: usize) -> Result<Option<Tensor>> {
        let (walk, port) = self.reached(wire)?;
        match datum(walk, port, sample)? {
            PortValue::File(_) => Err(Error::invalid(format!(
                "{wire:?} is a file, not an array; look at the Decode node after it"
            ))),
            _ => Ok(walk.value(port, sample).cloned()),
        }
    }

    /// What a node drew for a sample, or will draw when it runs.
    pub async fn draws(&mut self, node: &str, sample: usize) -> Result<Vec<Draw>> {
        let (_, node) = self.find(node)?;
        check_sample(sample, self.compiled().slots(&self.spec).len())?;
        Ok(self.planned().await?.0.walk.draws(node, sample).to_vec())
    }

    /// Summarises each used output port of a node that has run.
    pub fn summaries(&self, node: &str) -> Result<Vec<Summary>> {
        let (compiled, (_, index)) = (self.compiled(), self.find(node)?);
        let (walk, first) = self.reached(node)?;
        let names = compiled.checked.ports_of(index).zip(&compiled.checked.nodes[index].ports);
        let summary = |(port, name): (PortId, &String)| {
            let wire = PortRef::at(node, port - first, name).to_string();
            if compiled.checked.types[port].is_file {
                return Ok(Summary { wire, dtype: Summary::FILE.to_owned(), ..Summary::default() });
            }
            let value = |slot| Some((slot, walk.value(port, slot)?));
            let values = (0..walk.data(port).len()).filter_map(value).collect();
            let mut summary = self.shared.threads.install(|| Summary::of(wire, values))?;
            // A browser reads every value back to the host, so go by the node's placement.
            summary.is_on_gpu |=
                cfg!(target_arch = "wasm32") && compiled.device(index) == Device::Gpu;
            Ok(summary)
        };
        names.filter(|&(port, _)| compiled.is_wanted(port)).map(summary).collect()
    }

    /// The files of the partner samples that mixing nodes draw from the data set. Their sample
    /// indices follow the batch's own.
    pub fn partners(&self) -> Vec<String> {
        let slots = self.compiled().slots(&self.spec).into_iter().skip(self.spec.slots.len());
        slots.map(|slot| self.compiled().source(self.spec.epoch, &slot)).collect()
    }

    /// A value's annotations and semantic mask, if the options ask for annotations.
    pub async fn annotations(
        &mut self,
        wire: &str,
        sample: usize,
    ) -> Result<Option<(Annotations, Option<Tensor>)>> {
        let (walk, port) = self.reached(wire)?;
        let PortValue::Array(image) = datum(walk, port, sample)? else { return Ok(None) };
        let Some(annotations) = image.annotations.as_deref().cloned() else { return Ok(None) };
        let mask = annotations.layer(Layer::SEGMENTATION);
        let (mask, shared) = (mask.map(|layer| layer.job), self.shared.clone());
        let (planned, driver) = self.planned().await?;
        planned.walk.compute(&shared.compiled, mask.as_slice(), driver).await?;
        Ok(Some((annotations, mask.and_then(|job| planned.walk.tensor(job).cloned()))))
    }

    /// The batch's jobs, and the id of the job that computes a sample's array on `wire`.
    pub fn making(&self, wire: &str, sample: usize) -> Option<(&[Job], JobId)> {
        let (walk, port) = self.reached(wire).ok()?;
        Some((walk.jobs(), walk.datum(port, sample)?.job()?))
    }

    /// The port of a wire whose node has run.
    pub(super) fn reached(&self, wire: &str) -> Result<(&Walk, PortId)> {
        let checked = &self.compiled().checked;
        let Some(port) = checked.port(&wire.into()) else {
            let (node, name) = wire.rsplit_once('.').unwrap_or((wire, ""));
            let ports = checked.nodes[self.find(node)?.1].ports.iter().map(String::as_str);
            let hint = suggestion(name, ports);
            return Err(Error::invalid(format!("node {node:?} has no port `{name}`{hint}")));
        };
        let node = &checked.nodes[checked.owner(port)].id;
        match (&self.planned, self.find(node)?) {
            (Some(planned), (place, _)) if place < self.steps.len() => Ok((&planned.walk, port)),
            _ => Err(Error::invalid(format!("node {node:?} has not run yet; step past it first"))),
        }
    }
}

pub(super) fn datum(walk: &Walk, port: PortId, sample: usize) -> Result<&PortValue> {
    check_sample(sample, walk.data(port).len()).map(|()| &walk.data(port)[sample])
}

pub(super) fn check_sample(sample: usize, count: usize) -> Result<()> {
    if sample < count {
        return Ok(());
    }
    let last = count.saturating_sub(1);
    Err(Error::invalid(format!("there is no sample {sample}; the batch's are 0 to {last}")))
}
