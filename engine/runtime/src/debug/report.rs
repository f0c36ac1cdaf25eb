//! Debug mode's reports. They serialise, because the designer gets them from a worker.

use super::format_number;
use pasteup_ir::error::Result;
use pasteup_ir::tensor::{Element, Tensor, TensorInfo, with_element};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A node that has run for the whole batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The node's id.
    pub node: String,
    /// Its operator's name.
    pub operator: String,
    pub reading: Duration,
    pub planning: Duration,
    pub computing: Duration,
    /// The part of `computing` that GPU kernels took. Only a profile times them.
    pub kernels: Duration,
}

impl Step {
    /// How long it took to plan and to compute, unfused. The first reader's includes reading all files.
    pub fn time(&self) -> Duration {
        self.reading + self.planning + self.computing
    }
}

/// The values on one wire, over the samples that have one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// `node` for a first port, and `node.port` for the others.
    pub wire: String,
    /// `file` for files. Empty, like the shape, if no sample has a value.
    pub dtype: String,
    /// An axis that varies shows its minimum and maximum, as in `[333–500]×500×3 HWC`.
    pub shape: String,
    pub is_on_gpu: bool,
    /// The minimum and maximum of the values that are not NaN.
    pub range: Option<[f64; 2]>,
    /// The samples that have a NaN.
    pub with_nan: Vec<usize>,
}

impl Summary {
    pub(super) const FILE: &str = "file";

    pub fn is_file(&self) -> bool {
        self.dtype == Self::FILE
    }

    pub fn range_text(&self) -> String {
        match self.range {
            Some([least, most]) if least == most => format_number(least),
            Some([least, most]) => format!("{} to {}", format_number(least), format_number(most)),
            None => String::new(),
        }
    }

    /// `"GPU"` or `"CPU"`; empty if no sample has a value.
    pub fn device(&self) -> &'static str {
        match self.is_on_gpu {
            _ if self.dtype.is_empty() => "",
            true => "GPU",
            false => "CPU",
        }
    }

    /// Summarises a wire's `values`, each paired with its sample index.
    pub(super) fn of(wire: String, values: Vec<(usize, &Tensor)>) -> Result<Self> {
        let infos: Vec<&TensorInfo> = values.iter().map(|(_, tensor)| tensor.info()).collect();
        let mut dtypes: Vec<String> = infos.iter().map(|info| info.dtype.to_string()).collect();
        dtypes.sort();
        dtypes.dedup();
        let mut summary = Self {
            wire,
            dtype: dtypes.join(", "),
            shape: shape_text(&infos),
            is_on_gpu: values.iter().any(|(_, tensor)| tensor.host_bytes().is_none()),
            ..Self::default()
        };
        let measure = |(sample, tensor): (usize, &Tensor)| Ok((sample, extremes(tensor)?));
        for (sample, ([least, most], has_nan)) in
            pasteup_ir::parallel::map_in_parallel(values, measure)?
        {
            summary.with_nan.extend(has_nan.then_some(sample));
            if least <= most {
                let [low, high] = summary.range.unwrap_or([least, most]);
                summary.range = Some([low.min(least), high.max(most)]);
            }
        }
        Ok(summary)
    }
}

/// A tensor's minimum and maximum, ignoring NaN, and whether it has a NaN.
fn extremes(tensor: &Tensor) -> Result<([f64; 2], bool)> {
    let (mut least, mut most, mut has_nan) = (f64::INFINITY, f64::NEG_INFINITY, false);
    with_element!(tensor.dtype(), T => for value in tensor.to_vec::<T>()? {
        let value = Element::to_f64(value);
        (least, most, has_nan) = (least.min(value), most.max(value), has_nan | value.is_nan());
    });
    Ok(([least, most], has_nan))
}

fn shape_text(infos: &[&TensorInfo]) -> String {
    let Some(first) = infos.first() else { return String::new() };
    if infos.iter().any(|info| (info.layout, info.shape.len()) != (first.layout, first.shape.len()))
    {
        return "various".to_owned();
    }
    let axis = |axis: usize| {
        let lens = infos.iter().map(|info| info.shape[axis]);
        match (lens.clone().min().unwrap_or(0), lens.max().unwrap_or(0)) {
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("[{least}–{most}]"),
        }
    };
    let axes: Vec<String> = (0..first.shape.len()).map(axis).collect();
    let axes = if axes.is_empty() { "scalar".to_owned() } else { axes.join("×") };
    format!("{axes} {}", first.layout.name()).trim_end().to_owned()
}

/// Formats a duration, such as `12 µs`, `3.4 ms` or `1.25 s`.
pub fn brief_time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 0.0009995 => format!("{:.0} µs", seconds * 1e6),
        seconds if seconds < 0.09995 => format!("{:.1} ms", seconds * 1e3),
        seconds if seconds < 0.9995 => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}
