//! What `pasteup doctor` says of CUDA.

use super::driver::{Context, DeviceBlock, Stream};
use super::jpeg::nvjpeg::NvJpeg;
use super::nvrtc::{Nvrtc, Target};
use bytemuck::Zeroable;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::tensor::{DType, Pool, Tensor, TensorInfo};
use pasteup_kernels::{ENTRY, Launch};
use std::sync::Arc;

/// One line of `pasteup doctor`.
pub struct Finding {
    pub part: &'static str,
    /// What was found, or why not and how to get it.
    pub outcome: Result<String>,
}

pub fn diagnose() -> Vec<Finding> {
    let context = Context::open(0);
    let compiler = match &context {
        Ok(context) => Nvrtc::for_card(context.cuda_version(), context.arch),
        Err(_) => Nvrtc::any(),
    };
    let nvrtc = compiler.as_ref().map(|(nvrtc, _)| nvrtc.to_string()).map_err(Clone::clone);
    let mut findings = vec![
        Finding { part: "driver", outcome: context.clone().map(|context| context.to_string()) },
        Finding { part: "NVRTC", outcome: nvrtc },
    ];
    let Ok(context) = context else { return findings };
    if let Ok((nvrtc, target)) = compiler {
        findings.push(Finding { part: "kernels", outcome: try_kernel(&context, &nvrtc, target) });
    }
    let nvjpeg = NvJpeg::load(context).map(|nvjpeg| nvjpeg.to_string());
    findings.push(Finding { part: "nvJPEG", outcome: nvjpeg });
    findings
}

/// Compiles a kernel that squares numbers, without the cache, and checks what it gives.
fn try_kernel(context: &Arc<Context>, nvrtc: &Nvrtc, target: Target) -> Result<String> {
    const THREADS: u32 = 64;
    let source = format!(
        "extern \"C\" __global__ void {}(int* out) {{ out[threadIdx.x] = threadIdx.x * threadIdx.x; }}",
        ENTRY.to_string_lossy()
    );
    let function = context.load(&nvrtc.compile(&source, target)?, ENTRY)?;
    let mut stream = Stream::new(context.clone())?;
    let info = TensorInfo::plain(DType::I32, &[THREADS as usize]);
    let block = Pool::default().take(info.byte_len(), |len| DeviceBlock::allocate(&stream, len))?;
    stream.launch(function, [1, THREADS], block.address(), Launch::zeroed())?;
    stream.wait()?;
    let squares = Tensor::new(info, Arc::new(block), 0).to_vec::<i32>()?;
    if !squares.into_iter().eq((0..THREADS as i32).map(|number| number * number)) {
        fail!("a kernel gave wrong numbers; reinstall the NVIDIA driver");
    }
    Ok(format!("compiled one for {target} and ran it"))
}
