//! Finds the driver's library, and binds the functions that pasteup calls.
//!
//! cudarc would open `libcuda.so` first, which in a toolkit's `stubs` folder is no driver.

use libloading::Library;
use pasteup_ir::error::{Error, Result, fail};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, ptr};

/// The oldest driver, as CUDA version times 1000.
const OLDEST_DRIVER: c_int = 12_000;
const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// Where distributions, containers, WSL and NixOS keep the driver.
const DRIVER_FOLDERS: [&str; 7] = [
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/nvidia/lib64",
    "/usr/lib/wsl/lib",
    "/run/opengl-driver/lib",
];

/// A context, stream, event, module or function.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: the driver takes its handles from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// As a stream, the legacy default stream.
    pub const NULL: Self = Self(ptr::null_mut());
}

/// `CUresult`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(c_int);

impl Status {
    pub const SUCCESS: Self = Self(0);
    const OUT_OF_MEMORY: Self = Self(2);
    const STUB_LIBRARY: Self = Self(34);
    pub const NOT_READY: Self = Self(600);

    pub fn result(self) -> Result<()> {
        match self {
            Self::SUCCESS => Ok(()),
            Self::OUT_OF_MEMORY => {
                fail!("CUDA is out of memory; lower the batch size, or free some GPU memory")
            }
            _ => {
                let api = Api::load()?;
                let [name, cause] = [api.cuGetErrorName, api.cuGetErrorString].map(|describe| {
                    let mut text = ptr::null();
                    // SAFETY: on success the driver gives a static string.
                    unsafe {
                        match describe(self, &mut text) {
                            Self::SUCCESS => CStr::from_ptr(text).to_string_lossy(),
                            _ => format!("error {}", self.0).into(),
                        }
                    }
                });
                fail!("the CUDA driver reports {name}: {cause}")
            }
        }
    }
}

macro_rules! api {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            /// The newest CUDA version that the driver runs, times 1000.
            pub version: c_int,
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        impl Api {
            fn bind(library: &'static Library, version: c_int) -> Result<Self> {
                let lacks = |name| Error::failed(format!("the NVIDIA driver lacks `{name}`; reinstall it"));
                Ok(Self {
                    version,
                    // SAFETY: the types are those of cuda.h, and the library is never unloaded.
                    $($name: *unsafe { library.get(stringify!($name)) }
                        .map_err(|_| lacks(stringify!($name)))?,)*
                })
            }
        }
    };
}

api! {
    cuInit(c_uint);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut u8, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxSetCurrent(Handle);
    cuThreadExchangeStreamCaptureMode(*mut c_int);
    cuModuleLoadData(*mut Handle, *const u8);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void);
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemFreeAsync(u64, Handle);
    cuMemHostAlloc(*mut *mut u8, usize, c_uint);
    cuMemFreeHost(*mut u8);
    cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle);
    cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle);
    cuMemsetD8Async(u64, u8, usize, Handle);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamDestroy_v2(Handle);
    cuStreamIsCapturing(Handle, *mut c_int);
    cuStreamSynchronize(Handle);
    cuStreamWaitEvent(Handle, Handle, c_uint);
    cuEventCreate(*mut Handle, c_uint);
    cuEventDestroy_v2(Handle);
    cuEventElapsedTime(*mut f32, Handle, Handle);
    cuEventQuery(Handle);
    cuEventRecord(Handle, Handle);
    cuEventSynchronize(Handle);
}

/// The driver, and the process that loaded it.
static LOADED: OnceLock<(Api, u32)> = OnceLock::new();

/// Whether this process was forked from one that had called the driver, which then doesn't work.
pub fn is_inherited() -> bool {
    LOADED.get().is_some_and(|&(_, process)| process != std::process::id())
}

/// The mode in which a thread may allocate and wait while another captures a CUDA graph. In the
/// default mode, such a call fails and ruins the capture.
pub const RELAXED_CAPTURE_MODE: c_int = 2;

/// Sets this thread's capture mode, and gives the one before. Until the driver is loaded it does nothing.
pub fn swap_capture_mode(mut mode: c_int) -> Option<c_int> {
    let (api, _) = LOADED.get().filter(|_| !is_inherited())?;
    // SAFETY: it swaps one int.
    let status = unsafe { (api.cuThreadExchangeStreamCaptureMode)(&mut mode) };
    (status == Status::SUCCESS).then_some(mode)
}

impl Api {
    pub fn load() -> Result<&'static Self> {
        if let Some((api, _)) = LOADED.get() {
            return Ok(api);
        }
        let Some((library, version)) = find() else {
            fail!(
                "no NVIDIA driver was found (it needs an NVIDIA GPU and a driver for CUDA 12 or later)"
            );
        };
        if version < OLDEST_DRIVER {
            fail!("the NVIDIA driver is too old (install one for CUDA 12 or later)");
        }
        let api = Self::bind(library, version)?;
        Ok(&LOADED.get_or_init(|| (api, std::process::id())).0)
    }
}

/// The driver and its version. Only if the system finds a stub are other folders tried.
fn find() -> Option<(&'static Library, c_int)> {
    // SAFETY: loading runs the library's initialisers, which NVIDIA's make safe to run.
    let open = |path: &Path| unsafe { Library::new(path) }.ok();
    let listed = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&listed).chain(DRIVER_FOLDERS.map(PathBuf::from));
    let others = folders.filter_map(|folder| open(&folder.join(FILE)));
    for library in [open(Path::new(FILE))?].into_iter().chain(others) {
        let mut version = 0;
        // SAFETY: the type is that of cuda.h. It writes one int, and needs no initialisation.
        let status = unsafe {
            let get =
                library.get::<unsafe extern "C" fn(*mut c_int) -> Status>("cuDriverGetVersion");
            get.map(|get| get(&mut version)).ok()
        };
        // A stub is unloaded, or other libraries would get it by the driver's name.
        if status != Some(Status::STUB_LIBRARY) {
            let library = &*Box::leak(Box::new(library));
            return (status == Some(Status::SUCCESS)).then_some((library, version));
        }
    }
    None
}
