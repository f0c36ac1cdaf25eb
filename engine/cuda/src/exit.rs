//! Keeps `exit` from destroying NVRTC's static objects under a thread that is compiling.
//!
//! `exit` runs the latest handler first, so each guard registers one. NVRTC registers its last ones during
//! its first compilation, which must therefore be over before any starts in the background.
//!
//! Windows needs none of it, as it ends the other threads before it unloads libraries.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static GUARDS: AtomicUsize = AtomicUsize::new(0);
/// The process that has the guards' threads. One that is forked from it has only their count.
static PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn has_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// While one lives, `exit` waits.
pub struct ExitGuard(());

impl ExitGuard {
    /// `None` once the process is ending.
    pub fn new() -> Option<Self> {
        let _ = PROCESS.compare_exchange(0, std::process::id(), SeqCst, SeqCst);
        go_first();
        GUARDS.fetch_add(1, SeqCst);
        Some(Self(())).filter(|_| !has_begun())
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, SeqCst);
    }
}

/// Has `exit` wait before it runs any handler that was registered so far.
fn go_first() {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    if cfg!(unix) && !has_begun() {
        // SAFETY: the type is that of stdlib.h, and the handler touches only atomics.
        unsafe { atexit(wait_for_guards) };
    }
}

extern "C" fn wait_for_guards() {
    HAS_BEGUN.store(true, SeqCst);
    while GUARDS.load(SeqCst) > 0 && PROCESS.load(SeqCst) == std::process::id() {
        std::thread::sleep(Duration::from_millis(1));
    }
}
