//! The background service that runs a scan. Between steps it renders the images that the window
//! requests.

use super::thumbnail::ImageRequest;
use crate::background::{Service, ServiceEndpoint, Setup};
use crate::platform::storage;
use crate::preview::RawRenderedSample;
use pasteup_compiler::graph::Graph;
use pasteup_data::Storage;
use pasteup_ir::annotation::Vocabulary;
use pasteup_ir::error::Result;
use pasteup_runtime::scan::{Finding, Scan};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::time::Duration;
use web_time::Instant;

/// The target duration of a step. Requests wait for the step's end, and the window repaints once
/// per step.
const STEP_TIME: Duration = Duration::from_millis(150);

#[derive(Serialize, Deserialize)]
pub struct ScanService(pub Setup);

#[derive(Serialize, Deserialize)]
pub enum Request {
    Stop,
    Continue,
    /// The images to make, in place of any that are still queued.
    Images(Vec<ImageRequest>),
}

#[derive(Serialize, Deserialize)]
pub enum Update<Image> {
    Listed {
        total: usize,
        vocabularies: Vec<Vocabulary>,
    },
    Found {
        done: usize,
        findings: Vec<Finding>,
    },
    Stopped,
    Finished,
    Failed(String),
    /// A requested image, or `None` if its file can't be decoded.
    Image(ImageRequest, Option<Image>),
}

impl<T> Update<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Update<U> {
        match self {
            Self::Listed { total, vocabularies } => Update::Listed { total, vocabularies },
            Self::Found { done, findings } => Update::Found { done, findings },
            Self::Stopped => Update::Stopped,
            Self::Finished => Update::Finished,
            Self::Failed(cause) => Update::Failed(cause),
            Self::Image(wanted, image) => Update::Image(wanted, image.map(change)),
        }
    }
}

impl Service for ScanService {
    type Request = Request;
    type Reply = Update<RawRenderedSample>;

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>) {
        if let Err(error) = scan(&self.0.graph, endpoint).await {
            endpoint.send(Update::Failed(error.to_string()));
        }
    }
}

async fn scan(graph: &Graph, endpoint: &ServiceEndpoint<'_, ScanService>) -> Result<()> {
    let storage = storage();
    let mut scan = Scan::open(graph, &Default::default(), &*storage).await?;
    let vocabularies = scan.vocabularies().cloned().collect();
    let mut news = Update::Listed { total: scan.total(), vocabularies };
    let (mut stepper, mut images, mut is_going) = (Stepper::new(), VecDeque::new(), true);
    while endpoint.send(news) {
        news = loop {
            let is_idle = !is_going && images.is_empty();
            match if is_idle { endpoint.next().await } else { endpoint.try_next().await } {
                Some(Request::Images(wanted)) => images = wanted.into(),
                Some(Request::Continue) => is_going = true,
                Some(Request::Stop) if std::mem::take(&mut is_going) => break Update::Stopped,
                Some(Request::Stop) => {}
                None if is_idle => return Ok(()),
                None => {
                    if let Some(wanted) = images.pop_front() {
                        let sample = scan.image(&*storage, wanted.sample).await.ok();
                        break Update::Image(
                            wanted,
                            sample.map(|one| RawRenderedSample::of(one, wanted.side())),
                        );
                    }
                    let findings = stepper.step(&mut scan, &*storage).await?;
                    is_going = findings.is_some();
                    let done = scan.done();
                    break findings
                        .map_or(Update::Finished, |findings| Update::Found { done, findings });
                }
            }
        };
    }
    Ok(())
}

struct Stepper {
    /// Samples in the next step.
    count: usize,
    /// The scan's own threads, one fewer than the cores, so that previews don't queue behind it.
    #[cfg(not(target_arch = "wasm32"))]
    threads: Option<rayon::ThreadPool>,
}

impl Stepper {
    fn new() -> Self {
        Self {
            count: 1,
            #[cfg(not(target_arch = "wasm32"))]
            threads: rayon::ThreadPoolBuilder::new()
                .num_threads(rayon::current_num_threads().saturating_sub(1).max(1))
                .build()
                .ok(),
        }
    }

    async fn step(&mut self, scan: &mut Scan, files: &dyn Storage) -> Result<Option<Vec<Finding>>> {
        let (started, before) = (Instant::now(), scan.done());
        let findings = self.take(scan, files).await;
        let fraction = STEP_TIME.div_duration_f64(started.elapsed());
        let fitting = (scan.done() - before) as f64 * fraction;
        self.count = (fitting as usize).clamp(1, self.count.saturating_mul(4));
        findings
    }

    async fn take(&self, scan: &mut Scan, files: &dyn Storage) -> Result<Option<Vec<Finding>>> {
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(threads) = &self.threads {
            let count = self.count.max(threads.current_num_threads());
            return threads.install(|| pollster::block_on(scan.step(files, count)));
        }
        scan.step(files, self.count).await
    }
}
