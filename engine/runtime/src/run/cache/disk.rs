//! Cached samples on disk, which processes share: a file each, named by its key.
//!
//! A file is renamed into place and ends in a checksum, so neither a kill nor a loss of power leaves
//! a wrong sample. A disk that fails costs only time.

use super::keys::digest;
use pasteup_compiler::check::Checked;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::tensor::{Tensor, TensorInfo, with_element, zeroed};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

/// The file with the bytes that all processes have stored, which is locked to change it.
const SIZE_FILE: &str = "size";
const DRAFTS: &str = "drafts";
/// An older draft is that of a process that was killed.
const MAX_DRAFT_AGE: Duration = Duration::from_secs(3600);

pub struct DiskStore {
    folder: PathBuf,
    /// The size file's number, when it was last seen.
    bytes: AtomicU64,
    /// Set by a failed write, as on a full disk, after which no sample is computed for storing.
    is_unwritable: AtomicBool,
}

impl DiskStore {
    /// Each chain of steps has a folder, so that an edited graph starts with its whole budget.
    pub fn open(checked: &Checked, node: usize) -> Result<Self> {
        let root = match (checked.nodes[node].args.path("cache_dir"), dirs::cache_dir()) {
            // The name is hidden, so that no reader takes it for a class.
            (Some(folder), _) if folder.is_dir() => folder.join(".pasteup-cache"),
            (Some(folder), _) => {
                fail!("`cache_dir` is {}, which is no folder; create it", folder.escaped())
            }
            (None, Some(folder)) => folder.join("pasteup").join("samples"),
            (None, None) => fail!("this user has no cache folder; set `cache_dir`"),
        };
        let before = checked.nodes.iter().zip(checked.upstream_of(&checked.nodes[node].upstream));
        let steps = Vec::from_iter(
            before.filter(|&(_, is_before)| is_before).map(|(step, _)| step.listing()),
        );
        let folder =
            root.join(format!("{:016x}", digest((env!("CARGO_PKG_VERSION"), steps)) as u64));
        let store = Self { folder, bytes: 0.into(), is_unwritable: false.into() };
        match store.prepare() {
            Ok(()) => Ok(store),
            Err(cause) => {
                fail!("cannot keep samples in {}: {cause}; set `cache_dir`", root.escaped())
            }
        }
    }

    /// Also makes the folder again if the user has cleared the cache.
    fn drafts(&self) -> io::Result<PathBuf> {
        let (mut folders, drafts) = (fs::DirBuilder::new(), self.folder.join(DRAFTS));
        // The samples may be private data.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(&drafts).map(|()| drafts)
    }

    fn prepare(&self) -> io::Result<()> {
        for draft in fs::read_dir(self.drafts()?)?.flatten() {
            let age = draft
                .metadata()
                .and_then(|own| own.modified())
                .ok()
                .and_then(|at| at.elapsed().ok());
            if age > Some(MAX_DRAFT_AGE) {
                // Another rank may have removed it.
                let _ = fs::remove_file(draft.path());
            }
        }
        self.resize(Some).map(drop)
    }

    pub fn free_without_itself(&self) -> u64 {
        fs4::available_space(&self.folder).unwrap_or(0) + self.bytes()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    pub fn is_writable(&self) -> bool {
        !self.is_unwritable.load(Relaxed)
    }

    /// Changes the shared size, unless `change` gives `None`. Returns whether it did.
    fn resize(&self, change: impl FnOnce(u64) -> Option<u64>) -> io::Result<bool> {
        let mut options = File::options();
        let mut file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.folder.join(SIZE_FILE))?;
        file.lock()?;
        let mut stored = [0; 8];
        let before = file.read_exact(&mut stored).map_or(0, |()| u64::from_le_bytes(stored));
        let after = change(before);
        self.bytes.store(after.unwrap_or(before), Relaxed);
        file.rewind()?;
        file.write_all(&after.unwrap_or(before).to_le_bytes()).map(|()| after.is_some())
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{:02x}/{key:032x}", key as u8))
    }

    pub fn get(&self, key: u128, info: &TensorInfo) -> Option<Tensor> {
        let mut file = File::open(self.path(key)).ok()?;
        with_element!(info.dtype, T => {
            let (mut values, mut checksum) = (zeroed::<T>(info.elements()).ok()?, [0; 8]);
            let bytes = bytemuck::cast_slice_mut(&mut values);
            let read = file.read_exact(bytes).and_then(|()| file.read_exact(&mut checksum));
            if read.is_ok() && xxh3_64(bytes).to_le_bytes() == checksum {
                return Some(Tensor::from_vec(info.clone(), values));
            }
        });
        let _ = fs::remove_file(self.path(key))
            .and_then(|()| self.resize(|size| Some(size.saturating_sub(info.byte_len() as u64))));
        None
    }

    pub fn put(&self, key: u128, bytes: &[u8], max_bytes: u64) {
        let (path, len) = (self.path(key), bytes.len() as u64);
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(self.drafts()?)?;
            draft.write_all(bytes)?;
            draft.write_all(&xxh3_64(bytes).to_le_bytes())?;
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            // The rename comes under the lock, so that two ranks count one sample once.
            let mut outcome = Ok(());
            self.resize(|size| {
                let is_wanted = !path.exists() && size.saturating_add(len) <= max_bytes;
                outcome = if is_wanted { draft.persist(&path).map(drop) } else { Ok(()) };
                (is_wanted && outcome.is_ok()).then(|| size + len)
            })?;
            outcome.map_err(io::Error::from)
        };
        let is_lasting = |cause: io::Error| cause.kind() != io::ErrorKind::NotFound;
        self.is_unwritable.fetch_or(write().is_err_and(is_lasting), Relaxed);
    }
}
