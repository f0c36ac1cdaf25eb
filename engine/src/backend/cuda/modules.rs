//! Kernels, compiled when first needed and kept in memory and on disk.

use super::driver::{Context, Function};
use super::launch::Variant;
use super::nvrtc::Nvrtc;
use crate::error::Result;
use crate::parallel::lock;
use pasteup_kernels::Kernel;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub struct Modules {
    context: Arc<Context>,
    nvrtc: Nvrtc,
    cache: Option<PathBuf>,
    /// A slot of its own lets one kernel compile while others are launched.
    loaded: Mutex<HashMap<Variant, Arc<OnceLock<Result<Function>>>>>,
}

impl Modules {
    /// Fails now, rather than in the first batch, if this NVRTC can't serve this GPU.
    pub fn new(context: Arc<Context>, nvrtc: Nvrtc) -> Result<Self> {
        let cache = dirs::cache_dir().map(|folder| folder.join("pasteup").join("kernels"));
        let modules = Self { context, nvrtc, cache, loaded: Mutex::default() };
        modules.get(Variant::plain(Kernel::Paste))?;
        Ok(modules)
    }

    pub fn get(&self, kernel: Variant) -> Result<Function> {
        let slot = lock(&self.loaded).entry(kernel).or_default().clone();
        // A failure may pass, as a lack of memory does.
        let function = slot.get_or_init(|| self.load(kernel)).clone();
        function.inspect_err(|_| drop(lock(&self.loaded).remove(&kernel)))
    }

    fn load(&self, kernel: Variant) -> Result<Function> {
        let (source, arch) = (kernel.source(), self.context.arch);
        let name = format!(
            "{:016x}.cubin",
            digest(&(&source, arch, self.nvrtc.version, env!("CARGO_PKG_VERSION")))
        );
        let path = self.cache.as_ref().map(|folder| folder.join(name));
        let cubin = match path.as_deref().and_then(read_cached) {
            Some(cubin) => cubin,
            None => {
                let cubin = match kernel.script {
                    Some(script) => super::script::compile(&self.nvrtc, script, arch)?
                        .map_err(|mistakes| script.refusal(&mistakes))?,
                    None => self.nvrtc.compile(&source, arch)?,
                };
                // A cache that can't be written costs only time.
                let _ = path.map(|path| write_cached(&path, &cubin));
                cubin
            }
        };
        self.context.load(&cubin, pasteup_kernels::ENTRY)
    }
}

fn digest(value: &(impl Hash + ?Sized)) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The driver trusts a cubin's own sizes, so a checksum keeps a damaged or half-written one from it.
fn read_cached(path: &Path) -> Option<Vec<u8>> {
    let bytes = std::fs::read(path).ok()?;
    let (cubin, checksum) = bytes.split_last_chunk()?;
    (digest(cubin).to_le_bytes() == *checksum).then(|| cubin.to_vec())
}

fn write_cached(path: &Path, cubin: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, [cubin, &digest(cubin).to_le_bytes()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_cache_file_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernels/a.cubin");
        write_cached(&path, b"some machine code").unwrap();
        assert_eq!(read_cached(&path).unwrap(), b"some machine code");
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() - 3]).unwrap();
        assert_eq!(read_cached(&path), None);
    }
}
