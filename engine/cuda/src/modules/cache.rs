//! Machine code, from the user's cache folder or else from NVRTC.

use crate::launch::Variant;
use crate::nvrtc::{Nvrtc, Target};
use pasteup_ir::error::Result;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

pub struct Cache {
    nvrtc: Nvrtc,
    target: Target,
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn new(nvrtc: Nvrtc, target: Target) -> Self {
        let folder = dirs::cache_dir().map(|folder| folder.join("pasteup").join("kernels"));
        Self { nvrtc, target, folder }
    }

    pub fn read(&self, kernel: Variant) -> Option<Vec<u8>> {
        read_cached(&self.path(&kernel.source())?)
    }

    pub fn read_or_compile(&self, kernel: Variant) -> Result<Vec<u8>> {
        let source = kernel.source();
        let path = self.path(&source);
        if let Some(image) = path.as_deref().and_then(read_cached) {
            return Ok(image);
        }
        let _span = tracing::info_span!("compile", kernel = ?kernel.kernel).entered();
        let image = match kernel.script {
            Some(script) => crate::script::compile(&self.nvrtc, script, self.target)?
                .map_err(|mistakes| script.refusal(&mistakes))?,
            None => self.nvrtc.compile(&source, self.target)?,
        };
        // A cache that can't be written costs only time.
        let _ = path.map(|path| write_cached(&path, &image));
        Ok(image)
    }

    fn path(&self, source: &str) -> Option<PathBuf> {
        let key = digest(&(source, self.target, self.nvrtc.version, env!("CARGO_PKG_VERSION")));
        Some(self.folder.as_ref()?.join(format!("{key:016x}.bin")))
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
