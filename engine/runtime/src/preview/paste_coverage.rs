//! Coverage statistics of a paste node over many samples. They are only planned, so no pixel is
//! computed.

use super::picks::groups;
use super::{GraphText, Place, Planned, Previewer};
use pasteup_compiler::graph::PortRef;
use pasteup_ir::annotation::{Annotations, Loss};
use pasteup_ir::error::Result;
use pasteup_ir::tensor::Extent;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PasteCoverage {
    pub samples: usize,
    /// How many of the samples the node pasted. The fields below cover only those.
    pub pasted: usize,
    /// The height and width of the last canvas.
    pub size: [i64; 2],
    /// The mean number of pastes over each cell of a [`Self::SIDE`]² grid on the canvas, row by
    /// row.
    pub depth: Vec<f32>,
    /// The mean fraction of the canvas that no paste covers.
    pub unfilled: f64,
    pub kept_instances: usize,
    pub lost_instances: Vec<(Loss, usize)>,
}

impl PasteCoverage {
    pub const SIDE: usize = 96;

    /// The fraction of the pasted images' instances that were lost, if they had any.
    pub fn lost_fraction(&self) -> Option<f64> {
        let lost: usize = self.lost_instances.iter().map(|(_, count)| count).sum();
        let all = lost + self.kept_instances;
        (all > 0).then(|| lost as f64 / all as f64)
    }

    fn add(&mut self, annotations: &Annotations, canvas: Extent) {
        let Some(paste) = &annotations.paste else { return };
        self.pasted += 1;
        self.size = [canvas.height as i64, canvas.width as i64];
        // The first cell whose centre is at or past a position.
        let spot = |position: usize, len: usize| {
            ((position as f64 / len as f64 * Self::SIDE as f64 - 0.5).ceil() as usize)
                .min(Self::SIDE)
        };
        let kept: Vec<_> = paste.patches.iter().filter_map(|patch| patch.kept).collect();
        for rect in &kept {
            let columns = spot(rect.x, canvas.width)..spot(rect.x + rect.width, canvas.width);
            for row in spot(rect.y, canvas.height)..spot(rect.y + rect.height, canvas.height) {
                let row = &mut self.depth[row * Self::SIDE..];
                row[columns.clone()].iter_mut().for_each(|depth| *depth += 1.0);
            }
        }
        let owned = paste.grid.rects(kept.len());
        let filled: usize = owned.iter().flatten().map(|rect| rect.height * rect.width).sum();
        self.unfilled += 1.0 - filled as f64 / (canvas.height * canvas.width) as f64;

        self.kept_instances += annotations.instances.len();
        for &(_, loss) in &annotations.lost {
            match self.lost_instances.iter_mut().find(|(known, _)| *known == loss) {
                Some((_, count)) => *count += 1,
                None => self.lost_instances.push((loss, 1)),
            }
        }
    }
}

impl Previewer {
    /// Measures a paste node's coverage over the first `samples` of an epoch.
    pub async fn paste_coverage(
        &mut self,
        graph: &GraphText,
        node: &str,
        epoch: u32,
        samples: usize,
    ) -> Result<PasteCoverage> {
        let parsed = self.parse(graph)?;
        let prepared = self
            .prepare_to_show(&parsed.checked, parsed.port(&PortRef::first(node))?, true)
            .await?;
        let places = (0..samples.min(prepared.epoch_len())).map(|number| Place { epoch, number });
        let mut paste_coverage = PasteCoverage {
            depth: vec![0.0; PasteCoverage::SIDE * PasteCoverage::SIDE],
            ..PasteCoverage::default()
        };
        for group in groups(&prepared.epoch, places) {
            let Planned { plan, wanted, .. } = self.plan(&prepared.compiled, group).await?;
            paste_coverage.samples += wanted.len();
            let Some(output) = plan.outputs.first() else { continue };
            for slot in wanted {
                if let Some(annotations) = &output.annotations[slot] {
                    paste_coverage.add(annotations, plan.jobs[output.jobs[slot]].output.extent());
                }
            }
        }
        let pasted = paste_coverage.pasted.max(1);
        paste_coverage.depth.iter_mut().for_each(|depth| *depth /= pasted as f32);
        paste_coverage.unfilled /= pasted as f64;
        Ok(paste_coverage)
    }
}
