//! A profile in plain words: what limits the graph, and what to change.

use super::{Profile, Step};
use crate::run::{Bottleneck, brief_size};
use std::time::Duration;

/// A Cache is suggested if it would save this share of the bottleneck's time.
const WORTH_CACHING: f64 = 0.5;

pub struct Verdict<'a> {
    pub bottleneck: Bottleneck,
    /// The node that takes most of the bottleneck's time.
    pub step: Option<&'a Step>,
    pub headline: String,
    pub advice: String,
    /// What the Cache nodes hold, or where one would pay.
    pub caching: Option<String>,
}

impl Profile {
    pub fn verdict(&self) -> Verdict<'_> {
        // Without timestamps, all computing but decoding counts as the GPU's.
        let kernels = |step: &Step| match self.fused_kernels {
            None if self.backend != "cpu" && step.operator != "Decode" => step.computing,
            _ => step.kernels,
        };
        let kernel_time = self.fused_kernels.unwrap_or_else(|| {
            let unfused: Duration = self.steps.iter().map(kernels).sum();
            self.fused.mul_f64(share(unfused, self.total()))
        });
        let gpu_share = self.throughput.gpu_share(kernel_time, self.batch_len);
        let bottleneck = self.throughput.bottleneck(gpu_share);
        let cost = |step: &Step| match bottleneck {
            Bottleneck::Disk => step.reading,
            Bottleneck::Host => step.time().saturating_sub(kernels(step)),
            Bottleneck::Gpu => kernels(step),
        };
        let step = self.steps.iter().max_by_key(|step| cost(step));
        let advice = step.map(|step| {
            let percent = 100.0 * share(cost(step), self.steps.iter().map(cost).sum());
            let takes = format!("{} ({}) takes {percent:.0}% of its time.", step.node, step.operator);
            match bottleneck {
                Bottleneck::Disk => format!(
                    "The run waits for files {:.0}% of the time. Copy them to a faster disk, or save \
                     them nearer to the size that the graph needs.",
                    100.0 * self.throughput.disk_share
                ),
                Bottleneck::Host => format!("{takes} {}", self.host_advice(step)),
                Bottleneck::Gpu => format!("{takes} {}", gpu_advice(step)),
            }
        });
        let limit = match bottleneck {
            Bottleneck::Disk => "The disk",
            Bottleneck::Host if self.backend == "cpu" => "The CPU",
            Bottleneck::Host => "The host's CPU",
            Bottleneck::Gpu => "The GPU",
        };
        let rate = rate_text(self.throughput.images_per_second);
        let headline = format!("{limit} limits this graph to {rate} images a second.");
        Verdict {
            bottleneck,
            step,
            headline,
            advice: advice.unwrap_or_default(),
            caching: self.caching(cost),
        }
    }

    fn caching(&self, cost: impl Fn(&Step) -> Duration) -> Option<String> {
        let held = Vec::from_iter(self.caches.iter().map(|cache| format!("Cache {cache}.")));
        if !held.is_empty() {
            return Some(held.join(" ") + " The bars show the steps without caching.");
        }
        let site = self.cache_site.as_ref().filter(|_| !self.draws_scenes)?;
        let saved = self.steps.iter().zip(&site.saves).filter(|(_, saves)| **saves);
        let saved =
            share(saved.map(|(step, _)| cost(step)).sum(), self.steps.iter().map(&cost).sum());
        (saved >= WORTH_CACHING).then(|| {
            let (node, percent, size) = (&site.node, 100.0 * saved, brief_size(site.bytes));
            format!("A Cache after {node} would save up to {percent:.0}% of that from the second epoch on, and hold about {size}.")
        })
    }

    fn host_advice(&self, step: &Step) -> &'static str {
        let computing = step.computing.saturating_sub(step.kernels);
        match (step.operator.as_str(), self.backend.as_str()) {
            ("ExternalSource", _) => {
                "Its code runs on one thread; a reader of the same files uses all."
            }
            (operator, _) if operator.ends_with("PythonFunction") => {
                "Its calls run one at a time; set batch_processing, or use an operator or a kernel."
            }
            _ if step.reading > step.planning + computing && self.draws_scenes => {
                "That is drawing the built-in scenes, each once; profile your own data instead."
            }
            _ if step.reading > step.planning + computing => {
                "That is copying files from memory; use more threads, or save the files smaller."
            }
            _ if step.planning > computing => {
                "That is planning, which grows with the samples and their labels; use more threads."
            }
            ("Decode", "cuda") => {
                "Only baseline JPEG is decoded on the GPU; save the images so, or smaller, or use more threads."
            }
            ("Decode", _) => {
                "Save the images smaller, use more threads, or run on CUDA, which decodes JPEG on the GPU."
            }
            ("Crop" | "RandomResizedCrop" | "Resize", "cpu") => {
                "Use more threads, or run on a GPU."
            }
            (_, "cpu") => "Crop or resize before it, use more threads, or run on a GPU.",
            _ => {
                "That is copies, launches and work on the host; raise the batch size, or use more threads."
            }
        }
    }
}

fn gpu_advice(step: &Step) -> &'static str {
    match step.operator.as_str() {
        "Decode" => {
            "Save the images nearer to the size that the graph needs. More threads won't help."
        }
        _ => {
            "Give it fewer pixels or fewer samples: crop or resize first, or lower its probability. More threads won't help."
        }
    }
}

fn share(part: Duration, whole: Duration) -> f64 {
    part.div_duration_f64(whole.max(Duration::from_nanos(1)))
}

/// Two significant digits, as a run of half a second is no more exact than that.
fn rate_text(rate: f64) -> String {
    let rounded: f64 = format!("{rate:.1e}").parse().unwrap_or(rate);
    match rounded as u64 {
        whole @ 1_000_000.. => format!("{} million", whole as f64 / 1e6),
        whole @ 1000.. => format!("{},{:03}", whole / 1000, whole % 1000),
        _ => rounded.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::debug::profile::CacheSite;
    use crate::run::Throughput;

    /// 100 images in 10 ms, with a Decode that is mostly the host's and a blur that is the GPU's.
    fn profile(kernel_millis: u64, disk_share: f64) -> Profile {
        let step = |operator: &str, [reading, computing, kernels]: [u64; 3]| Step {
            node: operator.to_lowercase(),
            operator: operator.to_owned(),
            reading: Duration::from_millis(reading),
            planning: Duration::ZERO,
            computing: Duration::from_millis(computing),
            kernels: Duration::from_millis(kernels),
        };
        Profile {
            steps: vec![
                step("FileReader", [2, 0, 0]),
                step("Decode", [0, 7, 1]),
                step("GaussianBlur", [0, 9, 9]),
            ],
            fused: Duration::from_millis(15),
            fused_kernels: Some(Duration::from_millis(kernel_millis)),
            throughput: Throughput { images_per_second: 10_040.0, disk_share, starved_share: 0.0 },
            caches: Vec::new(),
            cache_site: Some(CacheSite {
                node: "decode".to_owned(),
                saves: vec![true, true, false],
                bytes: 12_300_000_000,
            }),
            draws_scenes: false,
            batches: 3,
            batch_len: 100,
            backend: "cuda".to_owned(),
            threads: 4,
        }
    }

    #[test]
    fn the_verdict_names_the_limit_and_the_node_that_loads_it() {
        for (profile, limit, advice) in [
            (profile(9, 0.9), "The GPU", "gaussianblur (GaussianBlur) takes 90% of its time."),
            (profile(3, 0.9), "The disk", "The run waits for files 90% of the time."),
            (
                profile(3, 0.1),
                "The host's CPU",
                "decode (Decode) takes 75% of its time. Only baseline",
            ),
        ] {
            let verdict = profile.verdict();
            assert_eq!(
                verdict.headline,
                format!("{limit} limits this graph to 10,000 images a second.")
            );
            assert!(verdict.advice.starts_with(advice), "{}", verdict.advice);
        }
    }

    #[test]
    fn a_gpu_that_waits_for_plans_is_not_the_limit() {
        let mut profile = profile(12, 0.0);
        profile.throughput.starved_share = 0.4;
        assert_eq!(profile.verdict().bottleneck, Bottleneck::Host);
    }

    #[test]
    fn a_cache_is_suggested_only_where_it_relieves_the_bottleneck() {
        assert_eq!(profile(9, 0.0).verdict().caching, None);
        let caching = profile(3, 0.0).verdict().caching.unwrap();
        assert!(
            caching.contains("after decode would save up to 100%") && caching.contains("12.3 GB")
        );
    }

    #[test]
    fn rates_have_two_digits() {
        assert_eq!(
            [0.316, 94.9, 996.0, 216_400.0, 1.26e6].map(rate_text),
            ["0.32", "95", "1,000", "220,000", "1.3 million"]
        );
    }
}
