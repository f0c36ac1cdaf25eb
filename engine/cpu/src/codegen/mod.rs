//! What the JIT compilers of pixel programs and of median networks share: an assembler for AVX2 and
//! AVX-512, a register allocator, and executable memory.
#![allow(unsafe_code)]

pub mod assembler;
pub mod registers;

use memmap2::{Mmap, MmapMut};
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{LazyLock, PoisonError, RwLock};

/// A function from [`assembler::Assembler::loop_function`]. [`assembler::Base`] names its arguments.
pub type Loop = unsafe extern "sysv64" fn(*mut u8, *const u8, *const u8, *mut u8);

/// Machine code in executable memory, which is kept for the life of the process.
#[derive(Clone, Copy)]
pub struct Executable(&'static Mmap);

impl Executable {
    /// `None` if there is no code, or the system refuses. The memory is never writable and
    /// executable at once.
    pub fn new(code: &[u8]) -> Option<Self> {
        let mut memory = MmapMut::map_anon(Some(code.len()).filter(|&len| len > 0)?).ok()?;
        memory.copy_from_slice(code);
        Some(Self(Box::leak(Box::new(memory.make_exec().ok()?))))
    }

    /// The function that starts at this offset.
    pub fn entry(self, start: usize) -> Loop {
        // SAFETY: the pointer isn't null, and its memory is never unmapped. Calling it is unsafe.
        unsafe { std::mem::transmute::<*const u8, Loop>(self.0[start..].as_ptr()) }
    }
}

/// What has been compiled so far, shared by all threads.
pub struct Cache<K, V>(LazyLock<RwLock<HashMap<K, V>>>);

impl<K: Eq + Hash, V: Copy> Cache<K, V> {
    pub const fn new() -> Self {
        Self(LazyLock::new(RwLock::default))
    }

    pub fn get(&self, key: K, compile: impl FnOnce() -> V) -> V {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        known.unwrap_or_else(|| {
            let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
            *all.entry(key).or_insert_with(compile)
        })
    }
}
