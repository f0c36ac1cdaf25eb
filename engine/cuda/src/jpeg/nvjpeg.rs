//! The part of nvJPEG that decodes batches on a card's JPEG engines.

#![allow(unsafe_code)]

use crate::driver::{Context, Stream};
use crate::libraries::Wanted;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::file::File;
use pasteup_ir::primitive::Rect;
use std::ffi::{c_int, c_uint, c_void};
use std::{fmt, path::PathBuf, ptr, sync::Arc};

const WANTED: Wanted =
    Wanted { title: "nvJPEG", stem: "nvjpeg", dll_suffix: "", wheel: "nvidia-nvjpeg" };

const BACKEND_HARDWARE: c_int = 3;
const UPSAMPLING_WITH_INTERPOLATION: c_uint = 1 << 5;
const ALLOCATOR_FAILURE: c_int = 5;
const OUTPUT_Y: c_int = 2;
const OUTPUT_RGBI: c_int = 5;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(Handle, *mut Handle) -> c_int;
type Destroy = unsafe extern "C" fn(Handle) -> c_int;

#[repr(C)]
struct Planes {
    addresses: [u64; 4],
    pitches: [usize; 4],
}

pub struct NvJpeg {
    context: Arc<Context>,
    path: PathBuf,
    handle: Handle,
    destroy: Destroy,
    state: (Create, Destroy),
    params: (Create, Destroy),
    set_format: unsafe extern "C" fn(Handle, c_int) -> c_int,
    set_window: unsafe extern "C" fn(Handle, c_int, c_int, c_int, c_int) -> c_int,
    initialize: unsafe extern "C" fn(Handle, Handle, c_int, c_int, c_int) -> c_int,
    decode: unsafe extern "C" fn(
        Handle,
        Handle,
        *const *const u8,
        *const usize,
        *mut Planes,
        *mut Handle,
        *mut c_void,
    ) -> c_int,
}

// SAFETY: nvJPEG's handle may be shared between threads; only its states may not.
unsafe impl Send for NvJpeg {}
// SAFETY: as above.
unsafe impl Sync for NvJpeg {}

fn check(status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        ALLOCATOR_FAILURE => {
            fail!("nvJPEG is out of memory; lower the batch size, or free some GPU memory")
        }
        _ => fail!("nvJPEG failed with status {status}"),
    }
}

impl NvJpeg {
    pub fn load(context: Arc<Context>) -> Result<Self> {
        type Open =
            unsafe extern "C" fn(c_int, *mut c_void, *mut c_void, c_uint, *mut Handle) -> c_int;
        let [major, _] = context.cuda_version();
        let library =
            WANTED.copies(major).next().ok_or_else(|| WANTED.not_found(major, context.arch))?;
        context.enter()?;
        // SAFETY: the types are those of nvjpeg.h, and null allocators ask for the default ones.
        unsafe {
            let open: Open = library.function("nvjpegCreateEx")?;
            let mut jpeg = Self {
                handle: ptr::null_mut(),
                destroy: library.function("nvjpegDestroy")?,
                state: (
                    library.function("nvjpegJpegStateCreate")?,
                    library.function("nvjpegJpegStateDestroy")?,
                ),
                params: (
                    library.function("nvjpegDecodeParamsCreate")?,
                    library.function("nvjpegDecodeParamsDestroy")?,
                ),
                set_format: library.function("nvjpegDecodeParamsSetOutputFormat")?,
                set_window: library.function("nvjpegDecodeParamsSetROI")?,
                initialize: library.function("nvjpegDecodeBatchedInitialize")?,
                decode: library.function("nvjpegDecodeBatchedEx")?,
                path: library.path,
                context,
            };
            let mut handle = ptr::null_mut();
            let (none, flags) = (ptr::null_mut(), UPSAMPLING_WITH_INTERPOLATION);
            match open(BACKEND_HARDWARE, none, none, flags, &mut handle) {
                0 => {}
                ALLOCATOR_FAILURE => check(ALLOCATOR_FAILURE)?,
                _ => fail!("nvJPEG finds no JPEG engines on this card"),
            }
            jpeg.handle = handle;
            Ok(jpeg)
        }
    }
}

impl Drop for NvJpeg {
    fn drop(&mut self) {
        if !self.handle.is_null() && self.context.enter().is_ok() {
            // SAFETY: every decoder holds this alive, so none is left.
            unsafe { (self.destroy)(self.handle) };
        }
    }
}

impl fmt::Display for NvJpeg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "decodes on the card's JPEG engines ({})", self.path.escaped())
    }
}

/// One file to decode.
pub struct Request {
    pub file: Arc<File>,
    pub window: Rect,
    /// Device memory for the window's pixels, which nothing else uses.
    pub target: u64,
}

/// The state for files of one kind. A change of kind would make it allocate anew.
pub struct Decoder {
    library: Arc<NvJpeg>,
    state: Handle,
    params: Vec<Handle>,
    /// The batch size and output format that the state is set up for.
    prepared: Option<(usize, c_int)>,
}

// SAFETY: a state may move between threads, and `&mut self` keeps it to one at a time.
unsafe impl Send for Decoder {}

impl Decoder {
    pub fn new(library: Arc<NvJpeg>) -> Result<Self> {
        let mut state = ptr::null_mut();
        // SAFETY: the handle is alive, and the call writes one pointer.
        check(unsafe { library.state.0(library.handle, &mut state) })?;
        Ok(Self { library, state, params: Vec::new(), prepared: None })
    }

    /// Queues the decoding of windows with 1 or 3 channels. The stream has been waited for since
    /// the last call, and the files live until it is again. Gives `false` if nvJPEG refuses one of them.
    pub fn decode(
        &mut self,
        requests: &[&Request],
        channels: usize,
        stream: &mut Stream,
    ) -> Result<bool> {
        let library = &*self.library;
        let format = if channels == 1 { OUTPUT_Y } else { OUTPUT_RGBI };
        let files: Vec<*const u8> =
            requests.iter().map(|request| request.file.bytes.as_ptr()).collect();
        let lens: Vec<usize> = requests.iter().map(|request| request.file.bytes.len()).collect();
        let planes = |request: &&Request| Planes {
            addresses: [request.target, 0, 0, 0],
            pitches: [request.window.width * channels, 0, 0, 0],
        };
        let mut targets: Vec<Planes> = requests.iter().map(planes).collect();
        // SAFETY: the handles are alive, and each array has one entry for each request.
        let status = unsafe {
            while self.params.len() < requests.len() {
                let mut params = ptr::null_mut();
                check(library.params.0(library.handle, &mut params))?;
                self.params.push(params);
            }
            for (&params, Request { window, .. }) in self.params.iter().zip(requests) {
                check((library.set_format)(params, format))?;
                let [x, y, width, height] =
                    [window.x, window.y, window.width, window.height].map(|n| n as c_int);
                check((library.set_window)(params, x, y, width, height))?;
            }
            if self.prepared.take() != Some((requests.len(), format)) {
                check((library.initialize)(
                    library.handle,
                    self.state,
                    requests.len() as c_int,
                    1,
                    format,
                ))?;
            }
            (library.decode)(
                library.handle,
                self.state,
                files.as_ptr(),
                lens.as_ptr(),
                targets.as_mut_ptr(),
                self.params.as_mut_ptr(),
                stream.raw(),
            )
        };
        // A want of memory is no fault of the files, and must not change which decoder they get.
        if status == ALLOCATOR_FAILURE {
            check(status)?;
        }
        // After a refusal the state must be set up again.
        self.prepared = (status == 0).then_some((requests.len(), format));
        Ok(status == 0)
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        if self.library.context.enter().is_ok() {
            // SAFETY: the state and the parameters are this decoder's, and are not used again.
            unsafe {
                self.params.iter().for_each(|&params| _ = self.library.params.1(params));
                self.library.state.1(self.state);
            }
        }
    }
}
