//! The entry point of a web worker.

use crate::background::web_worker::{Job, job};
use crate::preview::browser_engine;
use crate::{debugger, running, start, viewer};
use wasm_bindgen::prelude::wasm_bindgen;

/// Runs the job that the page has named.
#[wasm_bindgen]
pub async fn work(name: String) {
    let jobs: [Job; _] = [
        (browser_engine::JOB, || Box::pin(browser_engine::serve())),
        job::<debugger::DebugService>(),
        job::<debugger::Profiler>(),
        job::<running::RunService>(),
        job::<start::ExampleRenderer>(),
        job::<start::DatasetDetector>(),
        job::<viewer::ScanService>(),
    ];
    if let Some((_, run)) = jobs.into_iter().find(|(known, _)| *known == name) {
        run().await;
    }
}
