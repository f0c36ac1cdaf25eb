//! The CUDA back end.

use crate::error::{Result, fail};
use crate::{plan::Plan, tensor::Tensor};
use std::{sync::Arc, time::Duration};

pub struct Gpu;
pub struct Executor;

/// One line of `pasteup doctor`.
pub struct Finding {
    pub part: &'static str,
    /// What was found, or why not and how to get it.
    pub outcome: Result<String>,
}

pub fn diagnose() -> Vec<Finding> {
    vec![Finding { part: "driver", outcome: Gpu::open().map(|_| String::new()) }]
}

impl Gpu {
    pub fn open() -> Result<Arc<Self>> {
        fail!("no NVIDIA driver was found")
    }

    pub fn jpeg(&self) -> Result<()> {
        Ok(())
    }
}

impl Executor {
    pub fn new(_: Arc<Gpu>, _: bool, _: bool) -> Result<Self> {
        Ok(Self)
    }

    pub fn run(
        &mut self,
        _: &Plan,
        _: &super::cpu::Executor,
        _: &rayon::ThreadPool,
    ) -> Result<(Vec<Vec<Tensor>>, Option<Duration>)> {
        fail!("no NVIDIA driver was found")
    }
}
