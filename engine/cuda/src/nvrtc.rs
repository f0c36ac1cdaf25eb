//! CUDA C++ to machine code. It needs neither a GPU nor a driver.

#![allow(unsafe_code)]

use super::exit::{self, ExitGuard};
use super::libraries::{Loaded, Wanted};
use pasteup_ir::error::{Error, Result, fail};
use std::ffi::{CString, c_char, c_int, c_void};
use std::{fmt, path::PathBuf, ptr};

const WANTED: Wanted =
    Wanted { title: "NVRTC", stem: "nvrtc", dll_suffix: "0_0", wheel: "nvidia-cuda-nvrtc" };

type Program = *mut c_void;
type Texts = *const *const c_char;
type Cancels = extern "C" fn(*mut c_void, *mut c_void) -> c_int;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Program, *mut u8) -> c_int;

/// What NVRTC is asked to make, each for a compute capability such as 90.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    /// The driver compiles it further, for that card or any later one.
    Ptx(u32),
    Cubin(u32),
}

impl Target {
    /// The best that an NVRTC of this `version`, which knows `archs`, can make for a card and its driver.
    fn best(version: [u32; 2], archs: &[u32], driver: [u32; 2], arch: u32) -> Option<Self> {
        // With this variable, the driver refuses cubins.
        let forces_ptx = std::env::var_os("CUDA_FORCE_PTX_JIT").is_some_and(|value| value == "1");
        let nearest = archs.iter().copied().filter(|&known| known <= arch).max()?;
        if nearest == arch && !forces_ptx {
            return Some(Self::Cubin(arch));
        }
        // A driver runs the cubins of a later minor version, but can't read its PTX.
        (version <= driver).then_some(Self::Ptx(nearest))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ptx(arch) => write!(f, "compute_{arch}"),
            Self::Cubin(arch) => write!(f, "sm_{arch}"),
        }
    }
}

pub struct Nvrtc {
    path: PathBuf,
    pub version: [u32; 2],
    /// The compute capabilities that it knows.
    archs: Vec<u32>,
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
    /// NVRTC has it from 12.8 on.
    set_callback: Option<unsafe extern "C" fn(Program, Cancels, *mut c_void) -> c_int>,
    cubin: (GetSize, GetBytes),
    ptx: (GetSize, GetBytes),
    log: (GetSize, GetBytes),
}

impl Nvrtc {
    /// The first copy that makes machine code for the card, or else the one with the newest PTX.
    pub fn for_card(driver: [u32; 2], arch: u32) -> Result<(Self, Target)> {
        let (mut best, mut unfit) = (None::<(Self, Target)>, None);
        for library in WANTED.copies(driver[0]) {
            let fit = Self::bind(library).and_then(|nvrtc| {
                let target = Target::best(nvrtc.version, &nvrtc.archs, driver, arch);
                let why = format!("NVRTC {nvrtc} cannot compile for this GPU (sm_{arch})");
                let advice = WANTED.advice(driver[0], arch);
                Ok((nvrtc, target.ok_or_else(|| Error::failed(format!("{why}; {advice}")))?))
            });
            match fit {
                Ok(fit @ (_, Target::Cubin(_))) => return Ok(fit),
                Ok(fit) => best = [fit].into_iter().chain(best).max_by_key(|&(_, target)| target),
                Err(error) => unfit = unfit.or(Some(error)),
            }
        }
        best.ok_or_else(|| unfit.unwrap_or_else(|| WANTED.not_found(driver[0], arch)))
    }

    /// A copy for checking sources without a GPU. Every version knows the A100.
    pub fn any() -> Result<(Self, Target)> {
        Self::for_card([u32::MAX; 2], 80)
    }

    /// The card with the fewest instructions.
    #[cfg(test)]
    pub fn oldest_target(&self) -> Option<Target> {
        self.archs.iter().copied().min().map(Target::Cubin)
    }

    fn bind(library: Loaded) -> Result<Self> {
        type GetInts = unsafe extern "C" fn(*mut u32) -> c_int;
        // SAFETY: the types are those of nvrtc.h, whose ints here are never negative. The list has
        // room for as many as NVRTC counted, and each other pointer takes one.
        unsafe {
            let [mut major, mut minor, mut count] = [0; 3];
            library
                .function::<unsafe extern "C" fn(*mut u32, *mut u32) -> c_int>("nvrtcVersion")?(
                &mut major, &mut minor,
            );
            library.function::<GetInts>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut archs = vec![0; count as usize];
            library.function::<GetInts>("nvrtcGetSupportedArchs")?(archs.as_mut_ptr());
            Ok(Self {
                version: [major, minor],
                archs,
                create: library.function("nvrtcCreateProgram")?,
                compile: library.function("nvrtcCompileProgram")?,
                destroy: library.function("nvrtcDestroyProgram")?,
                set_callback: library.function("nvrtcSetFlowCallback").ok(),
                cubin: (library.function("nvrtcGetCUBINSize")?, library.function("nvrtcGetCUBIN")?),
                ptx: (library.function("nvrtcGetPTXSize")?, library.function("nvrtcGetPTX")?),
                log: (
                    library.function("nvrtcGetProgramLogSize")?,
                    library.function("nvrtcGetProgramLog")?,
                ),
                path: library.path,
            })
        }
    }

    /// Compiles a tiny kernel, for which NVRTC makes the last of its static objects. See [`exit`].
    pub fn warm_up(&self, target: Target) -> Result<Vec<u8>> {
        let entry = pasteup_kernels::ENTRY.to_string_lossy();
        self.compile(
            &format!("extern \"C\" __global__ void {entry}(float* x) {{ *x = powf(x[0], x[1]); }}"),
            target,
        )
    }

    /// A cubin, or PTX with a final zero.
    pub fn compile(&self, source: &str, target: Target) -> Result<Vec<u8>> {
        self.compile_or_log(source, target)?.or_else(|log| self.cannot_compile(target, &log))
    }

    pub fn cannot_compile<T>(&self, target: Target, log: &str) -> Result<T> {
        fail!("NVRTC {self} cannot compile for this GPU ({target}): {log}")
    }

    /// The code, or else what the compiler said.
    pub fn compile_or_log(&self, source: &str, target: Target) -> Result<Result<Vec<u8>, String>> {
        let (Ok(source), Ok(arch)) =
            (CString::new(source), CString::new(format!("--gpu-architecture={target}")))
        else {
            fail!("a kernel's source holds a zero byte");
        };
        let Some(_guard) = ExitGuard::new() else { fail!("the process is ending") };
        // A fused multiply-add rounds once where the CPU rounds twice.
        let mut options = vec![arch.as_ptr(), c"--std=c++17".as_ptr(), c"--fmad=false".as_ptr()];
        // NVRTC's own cache would call the driver, and could skip the warm-up.
        options.extend((self.version >= [12, 9]).then_some(c"--no-cache".as_ptr()));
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
            if let Some(set_callback) = self.set_callback {
                set_callback(program, cancels, ptr::null_mut());
            }
            let compiled = (self.compile)(program, options.len() as c_int, options.as_ptr()) == 0;
            let (get_size, get_bytes) = match target {
                _ if !compiled => self.log,
                Target::Cubin(_) => self.cubin,
                Target::Ptx(_) => self.ptx,
            };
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

/// NVRTC asks now and then whether to give up.
extern "C" fn cancels(_: *mut c_void, _: *mut c_void) -> c_int {
    exit::has_begun().into()
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} ({})", self.version[0], self.version[1], self.path.display())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Variant;
    use pasteup_kernels::Kernel;

    #[test]
    fn a_card_gets_machine_code_or_else_ptx_that_its_driver_reads() {
        let (of_12_6, of_13) = ([50, 70, 75, 80, 89, 90], [75, 80, 90, 100, 120]);
        assert_eq!(Target::best([13, 0], &of_13, [13, 0], 70), None);
        assert_eq!(Target::best([12, 6], &of_12_6, [13, 0], 70), Some(Target::Cubin(70)));
        assert_eq!(Target::best([12, 6], &of_12_6, [12, 2], 90), Some(Target::Cubin(90)));
        assert_eq!(Target::best([12, 6], &of_12_6, [12, 8], 120), Some(Target::Ptx(90)));
        assert_eq!(Target::best([13, 1], &of_13, [13, 0], 121), None);
    }

    #[test]
    fn a_card_that_is_too_new_gets_ptx_and_one_that_is_too_old_gets_advice() {
        let (nvrtc, target) = match Nvrtc::for_card([u32::MAX; 2], 990) {
            Ok(found) => found,
            Err(error) => return super::super::skip(format_args!("SKIPPED: {error}")),
        };
        let ptx = nvrtc.compile(&Variant::plain(Kernel::Paste).source(), target).unwrap();
        let ptx = std::ffi::CStr::from_bytes_with_nul(&ptx).unwrap().to_string_lossy();
        assert!(matches!(target, Target::Ptx(90..)) && ptx.contains(".entry run"), "{ptx}");
        let error = Nvrtc::for_card([13, 0], 35).map(drop).unwrap_err().to_string();
        assert!(error.contains("(sm_35); run `pip install -U nvidia-cuda-nvrtc-cu12`"), "{error}");
    }

    #[test]
    fn a_mistake_comes_with_its_line() {
        let (nvrtc, target) = match Nvrtc::any() {
            Ok(found) => found,
            Err(error) => return super::super::skip(format_args!("SKIPPED: {error}")),
        };
        let error = nvrtc.compile("not C++", target).unwrap_err().to_string();
        assert!(error.contains("cannot compile") && error.contains("kernel.cu(1)"), "{error}");
    }
}
