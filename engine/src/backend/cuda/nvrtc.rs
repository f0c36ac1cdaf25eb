//! CUDA C++ to machine code. It needs neither a GPU nor a driver.
//!
//! cudarc's own binding opens only what is on the system's search path, and panics otherwise.

#![allow(unsafe_code)]

use super::libraries::{self, Wanted};
use crate::error::{Result, fail};
use std::ffi::{CString, c_char, c_int, c_void};
use std::{fmt, path::PathBuf, ptr};

const WANTED: Wanted =
    Wanted { title: "NVRTC", stem: "nvrtc", dll_suffix: "0_0", wheel: "nvidia-cuda-nvrtc" };

type Program = *mut c_void;
type Texts = *const *const c_char;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Program, *mut u8) -> c_int;

pub struct Nvrtc {
    path: PathBuf,
    pub version: [c_int; 2],
    create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Texts,
        Texts,
    ) -> c_int,
    compile: unsafe extern "C" fn(Program, c_int, Texts) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    cubin: (GetSize, GetBytes),
    log: (GetSize, GetBytes),
}

impl Nvrtc {
    pub fn load(newest_major: u32) -> Result<Self> {
        let library = libraries::open(&WANTED, newest_major)?;
        // SAFETY: the types are those of nvrtc.h, and `nvrtcVersion` writes one int to each pointer.
        unsafe {
            let [mut major, mut minor] = [0; 2];
            library.function::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>(
                "nvrtcVersion",
            )?(&mut major, &mut minor);
            Ok(Self {
                version: [major, minor],
                create: library.function("nvrtcCreateProgram")?,
                compile: library.function("nvrtcCompileProgram")?,
                destroy: library.function("nvrtcDestroyProgram")?,
                cubin: (library.function("nvrtcGetCUBINSize")?, library.function("nvrtcGetCUBIN")?),
                log: (
                    library.function("nvrtcGetProgramLogSize")?,
                    library.function("nvrtcGetProgramLog")?,
                ),
                path: library.path,
            })
        }
    }

    /// A cubin for compute capability `arch`, such as 90.
    pub fn compile(&self, source: &str, arch: u32) -> Result<Vec<u8>> {
        self.compile_or_log(source, arch)?.or_else(|log| self.cannot_compile(arch, &log))
    }

    pub fn cannot_compile<T>(&self, arch: u32, log: &str) -> Result<T> {
        fail!("NVRTC {self} cannot compile for this GPU (sm_{arch}): {log}")
    }

    /// The cubin, or else what the compiler said.
    pub fn compile_or_log(&self, source: &str, arch: u32) -> Result<Result<Vec<u8>, String>> {
        let (Ok(source), Ok(target)) =
            (CString::new(source), CString::new(format!("--gpu-architecture=sm_{arch}")))
        else {
            fail!("a kernel's source holds a zero byte");
        };
        // A fused multiply-add rounds once where the CPU rounds twice.
        let options = [target.as_ptr(), c"--std=c++17".as_ptr(), c"--fmad=false".as_ptr()];
        let mut program: Program = ptr::null_mut();
        // SAFETY: the strings outlive the calls, each buffer has the size that NVRTC asked for, and
        // the program is used only between its creation and its destruction.
        let (compiled, bytes) = unsafe {
            if (self.create)(
                &mut program,
                source.as_ptr(),
                c"kernel.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            ) != 0
            {
                fail!("NVRTC could not start");
            }
            let compiled = (self.compile)(program, options.len() as c_int, options.as_ptr()) == 0;
            let (get_size, get_bytes) = if compiled { self.cubin } else { self.log };
            let mut size = 0;
            get_size(program, &mut size);
            let mut bytes = vec![0; size];
            get_bytes(program, bytes.as_mut_ptr());
            (self.destroy)(&mut program);
            (compiled, bytes)
        };
        if !compiled {
            return Ok(Err(String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n']).into()));
        }
        Ok(Ok(bytes))
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} ({})", self.version[0], self.version[1], self.path.display())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::cuda::launch::Variant;
    use crate::primitive::compute::every_step;
    use pasteup_kernels::Kernel;

    #[test]
    fn every_kernel_compiles_for_every_type() {
        let nvrtc = match Nvrtc::load(u32::MAX) {
            Ok(nvrtc) => nvrtc,
            Err(error) => return super::super::skip(format_args!("SKIPPED: {error}")),
        };
        let types = ["u8", "u16", "i16", "i32", "i64", "f16", "f32"];
        let mut kernels = vec![
            Kernel::Paste,
            Kernel::Equalize,
            Kernel::Huffman,
            Kernel::Idct,
            Kernel::YCbCr,
            Kernel::JpegPlanes,
            Kernel::Median { element: "u8", network: None },
            Kernel::Resample { input: "u8", output: "u8", nearest: false, lanes: 3 },
        ];
        for (index, input) in (0..).zip(types) {
            let output = types[(index as usize + 3) % types.len()];
            kernels.push(Kernel::ConvertingPaste { input, output });
            kernels.extend([
                Kernel::Convolve { input, output },
                Kernel::ConvolveLine {
                    input,
                    output,
                    vertical: index == 4,
                    channels: 1 + index % 4,
                },
                Kernel::Median { element: input, network: (index % 2 == 0).then_some([1, 1]) },
                Kernel::Rearrange(input),
            ]);
            kernels.push(Kernel::Reduce { input, statistic: index % 4 });
            for flag in [false, true] {
                let (channels, through_paste) = (index % 5, index % 2 == 1 && index != 5);
                kernels.push(Kernel::Warp {
                    element: input,
                    linear: flag,
                    channels,
                    through_paste,
                });
                kernels.push(Kernel::Map {
                    input,
                    output,
                    normalize: flag,
                    channels: index % 2 * 3,
                });
                kernels.push(Kernel::Resample {
                    input,
                    output,
                    nearest: flag,
                    lanes: 1 + index % 4,
                });
            }
        }
        let mut variants: Vec<_> = kernels.into_iter().map(Variant::plain).collect();
        let (element, code) = ("u8", Some(every_step().code));
        let heads = [
            Kernel::Compute,
            Kernel::Pointwise { channels: 3 },
            Kernel::Warp { element, linear: true, channels: 3, through_paste: true },
            Kernel::Resample { input: element, output: element, nearest: false, lanes: 3 },
        ];
        variants.extend(heads.map(|kernel| Variant { kernel, code, script: None }));
        for variant in variants {
            let cubin = nvrtc.compile(&variant.source(), 90).unwrap();
            assert!(cubin.starts_with(b"\x7fELF"), "{variant:?}");
        }
        let error = nvrtc.compile("not C++", 90).unwrap_err().to_string();
        assert!(error.contains("cannot compile") && error.contains("kernel.cu(1)"), "{error}");
    }
}
