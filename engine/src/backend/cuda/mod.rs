//! The CUDA back end. No NVIDIA library is opened before [`Gpu::open`] or [`diagnose`] is called.

mod driver;
mod executor;
mod generate;
mod jpeg;
mod launch;
mod libraries;
mod modules;
mod nvrtc;
mod script;

pub use driver::is_inherited;
pub use executor::Executor;
pub use script::mistakes;

use crate::error::Result;
use crate::parallel::lock;
use driver::Context;
use jpeg::engines::Engines;
use jpeg::nvjpeg::NvJpeg;
use modules::Modules;
use nvrtc::Nvrtc;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

/// A GPU, with what has been loaded for it. The process has one of these for each.
pub struct Gpu {
    context: Arc<Context>,
    modules: Modules,
    jpeg: OnceLock<Result<Engines>>,
}

impl Gpu {
    /// The first visible GPU. An error completes "running on the CPU, as …".
    pub fn open() -> Result<Arc<Self>> {
        Self::open_numbered(0)
    }

    pub fn open_numbered(ordinal: u16) -> Result<Arc<Self>> {
        // A failure is not kept, as a GPU that is full now may have room later.
        static OPENED: Mutex<BTreeMap<u16, Arc<Gpu>>> = Mutex::new(BTreeMap::new());
        let mut opened = lock(&OPENED);
        if let Some(gpu) = opened.get(&ordinal) {
            return Ok(gpu.clone());
        }
        let context = Context::open(ordinal)?;
        let modules = Modules::new(context.clone(), Nvrtc::load(context.cuda_major())?)?;
        let gpu = Arc::new(Self { context, modules, jpeg: OnceLock::new() });
        Ok(opened.entry(ordinal).or_insert(gpu).clone())
    }

    pub(crate) fn jpeg(&self) -> Result<&Engines> {
        self.jpeg
            .get_or_init(|| Engines::start(self.context.clone()))
            .as_ref()
            .map_err(Clone::clone)
    }
}

/// One line of `pasteup doctor`.
pub struct Finding {
    pub part: &'static str,
    /// What was found, or why not and how to get it.
    pub outcome: Result<String>,
}

pub fn diagnose() -> Vec<Finding> {
    let context = Context::open(0);
    let major = context.as_ref().map_or(u32::MAX, |context| context.cuda_major());
    let mut findings = vec![
        Finding { part: "driver", outcome: context.clone().map(|context| context.to_string()) },
        Finding { part: "NVRTC", outcome: Nvrtc::load(major).map(|nvrtc| nvrtc.to_string()) },
    ];
    if let Ok(context) = context {
        findings.push(Finding {
            part: "nvJPEG",
            outcome: NvJpeg::load(context).map(|jpeg| jpeg.to_string()),
        });
    }
    findings
}

/// Says straight to the terminal, past the test harness, that a test lacks what it needs.
#[cfg(test)]
fn skip(line: std::fmt::Arguments<'_>) {
    use std::io::Write;
    writeln!(std::io::stderr(), "{line}").unwrap();
}
