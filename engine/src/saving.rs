//! Replacing one of the user's files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub fn save_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming over a symbolic link would replace the link, not the file behind it.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Renaming would replace a device or a pipe too, and heeds only the folder's permissions.
    match target.symlink_metadata() {
        Ok(old) if !old.is_file() => return Err(io::Error::other("it is not a plain file")),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        _ => {}
    }
    let mut draft = target.clone().into_os_string();
    #[cfg(not(target_arch = "wasm32"))]
    draft.push(format!(".{}", std::process::id()));
    draft.push(".saving");
    let write = |mut file: File| {
        file.write_all(bytes)?;
        if let Ok(old) = target.metadata() {
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(old.permissions());
        }
        // Or a power cut could leave the new name on an empty file.
        file.sync_all()
    };
    let saved = File::create(&draft).and_then(write).and_then(|()| fs::rename(&draft, &target));
    saved.inspect_err(|_| drop(fs::remove_file(&draft)))
}
