//! `pasteup doctor`.

use super::terminal::{self, columns, counted};
use pasteup_ir::error::Result;

pub fn execute() -> Result<()> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let cpu = [
        row("cores", Ok(counted(threads as u64, "thread"))),
        row("SIMD", Ok(pasteup_cpu::simd_name().to_owned())),
    ];
    // Printed first, so that it shows even if a broken driver hangs.
    terminal::print(&format!("CPU\n{}", columns(cpu)))?;
    let cuda =
        pasteup_cuda::diagnose().into_iter().map(|finding| row(finding.part, finding.outcome));
    terminal::print(&format!("CUDA\n{}", columns(cuda)))?;
    let adapter = row("adapter", pasteup_wgpu::Gpu::open().map(|gpu| gpu.to_string()));
    terminal::print(&format!("wgpu\n{}", columns([adapter])))
}

fn row(part: &str, outcome: Result<String>) -> [String; 2] {
    match outcome {
        Ok(found) => [format!("ok  {part}"), found],
        Err(why_not) => [format!("no  {part}"), why_not.to_string()],
    }
}
