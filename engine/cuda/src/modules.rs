//! Kernels, compiled when first needed and kept in memory and on disk.

use super::driver::{Context, Function};
use super::launch::Variant;
use super::nvrtc::{Nvrtc, Target};
use pasteup_ir::error::Result;
use pasteup_ir::parallel::lock;
use pasteup_kernels::Kernel;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub struct Modules {
    context: Arc<Context>,
    nvrtc: Nvrtc,
    target: Target,
    cache: Option<PathBuf>,
    /// A slot of its own lets one kernel compile while others are launched.
    loaded: Mutex<HashMap<Variant, Arc<OnceLock<Result<Function>>>>>,
}

impl Modules {
    /// Fails now, rather than in the first batch, if this NVRTC can't serve this GPU.
    pub fn new(context: Arc<Context>, nvrtc: Nvrtc, target: Target) -> Result<Self> {
        let cache = dirs::cache_dir().map(|folder| folder.join("pasteup").join("kernels"));
        let modules = Self { context, nvrtc, target, cache, loaded: Mutex::default() };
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
        let (source, target) = (kernel.source(), self.target);
        let name = format!(
            "{:016x}.bin",
            digest(&(&source, target, self.nvrtc.version, env!("CARGO_PKG_VERSION")))
        );
        let path = self.cache.as_ref().map(|folder| folder.join(name));
        let image = match path.as_deref().and_then(read_cached) {
            Some(image) => image,
            None => {
                let image = match kernel.script {
                    Some(script) => super::script::compile(&self.nvrtc, script, target)?
                        .map_err(|mistakes| script.refusal(&mistakes))?,
                    None => self.nvrtc.compile(&source, target)?,
                };
                // A cache that can't be written costs only time.
                let _ = path.map(|path| write_cached(&path, &image));
                image
            }
        };
        self.context.load(&image, pasteup_kernels::ENTRY)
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
    let (image, checksum) = bytes.split_last_chunk()?;
    (digest(image).to_le_bytes() == *checksum).then(|| image.to_vec())
}

fn write_cached(path: &Path, image: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, [image, &digest(image).to_le_bytes()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_cache_file_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernels/a.bin");
        write_cached(&path, b"some machine code").unwrap();
        assert_eq!(read_cached(&path).unwrap(), b"some machine code");
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() - 3]).unwrap();
        assert_eq!(read_cached(&path), None);
    }
}
