//! Runs plans on one back end, for runs, previews and debug mode alike.

use pasteup_compiler::plan::Run;
use pasteup_ir::error::Result;
use pasteup_ir::executor::{Executed, Executor, Host};
use pasteup_ir::parallel::Threads;
use pasteup_ir::plan::Plan;
use pasteup_ir::tensor::Tensor;
use std::sync::Arc;
use std::time::Duration;
use tracing::Instrument;

/// How often work is begun again on a new device. Work that always loses the device must fail.
const MAX_RECOVERIES: usize = 3;

/// An executor, with the CPU back end and the threads that do its work on the host.
pub struct PlanRunner {
    pub executor: Box<dyn Executor>,
    pub cpu: pasteup_cpu::Executor,
    threads: Arc<Threads>,
    /// The kernels' time since this was last taken, if the executor times them.
    pub kernel_time: Option<Duration>,
}

impl PlanRunner {
    /// Without a `gpu`, all jobs run on `cpu`.
    pub fn new(
        gpu: Option<Box<dyn Executor>>,
        cpu: pasteup_cpu::Executor,
        threads: Arc<Threads>,
    ) -> Self {
        let executor = gpu.unwrap_or_else(|| Box::new(cpu.clone()));
        Self { executor, cpu, threads, kernel_time: None }
    }

    /// See [`Executor::run`].
    pub async fn execute(&mut self, plan: &Plan, gathers: bool) -> Result<Executed> {
        let host = Host { cpu: &self.cpu, threads: &self.threads };
        let executor = &mut self.executor;
        let span = tracing::info_span!("execute", jobs = plan.jobs.len());
        let executed = async { executor.run(plan, host, gathers).await }.instrument(span).await?;
        if let Some(time) = executed.kernel_time {
            *self.kernel_time.get_or_insert_default() += time;
        }
        Ok(executed)
    }

    /// Does `work`, and begins it again on a new device if it failed because the device was lost.
    pub async fn recovering<T>(
        &mut self,
        mut work: impl AsyncFnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..MAX_RECOVERIES {
            let outcome = work(self).await;
            if outcome.is_ok() || !self.executor.recover().await? {
                return outcome;
            }
        }
        work(self).await
    }
}

impl Run for PlanRunner {
    async fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        self.recovering(async |own| Ok(own.execute(plan, false).await?.outputs)).await
    }
}
