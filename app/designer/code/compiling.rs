//! Compiles a kernel's source in the background, for the errors that the checker can't find.

use crate::background::{Poll, Task};
use eframe::egui::Context;
use pasteup_ir::primitive::kernel::{Diagnostic, Script};

/// The compile errors, or why no compiler is available.
pub type CompileResult = Result<Vec<Diagnostic>, String>;

#[derive(Default)]
pub struct Compiler {
    /// The script that is being compiled.
    running: Option<(Script, Task<CompileResult>)>,
    latest: Option<(Script, CompileResult)>,
}

impl Compiler {
    /// The result of compiling `script`, or `None` until it is known. Only one compile runs at a
    /// time, so that typing doesn't queue them up.
    pub fn verdict(&mut self, ctx: &Context, script: Script) -> Option<&CompileResult> {
        if let Some((compiled, task)) = self.running.take() {
            match task.poll() {
                Poll::Waiting => self.running = Some((compiled, task)),
                Poll::Sent(verdict) => self.latest = Some((compiled, verdict)),
                Poll::Ended => self.latest = Some((compiled, Err("the compiler stopped".into()))),
            }
        }
        let known = self.latest.as_ref().filter(|(compiled, _)| *compiled == script);
        if known.is_none() && self.running.is_none() {
            self.running = Some((script.clone(), start(ctx, script)));
        }
        known.map(|(_, verdict)| verdict)
    }
}

#[cfg(target_arch = "wasm32")]
fn start(ctx: &Context, script: Script) -> Task<CompileResult> {
    Task::spawn(ctx, "compiler", async move |mailbox| {
        let mistakes = match pasteup_wgpu::Gpu::shared(true).await {
            Ok(gpu) => gpu.mistakes(&script).await,
            Err(error) => Err(error),
        };
        mailbox.send(mistakes.map_err(|error| error.to_string()));
    })
}

#[cfg(not(target_arch = "wasm32"))]
fn start(ctx: &Context, script: Script) -> Task<CompileResult> {
    Task::once(ctx, "compiler", move || {
        pasteup_cuda::mistakes(&script).map_err(|error| error.to_string())
    })
}
