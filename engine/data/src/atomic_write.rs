//! Replaces a file atomically, through a temporary file and a rename.

use std::io::{self, Write};
use std::path::Path;

pub fn atomic_write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming over a symbolic link would replace the link, not the file behind it.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Renaming would replace a device or a pipe too, and heeds only the folder's permissions.
    match target.symlink_metadata() {
        Ok(old) if !old.is_file() => return Err(io::Error::other("it is not a plain file")),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        _ => {}
    }
    let mut draft = tempfile::Builder::new();
    // Use an ordinary new file's permissions, not `tempfile`'s private default.
    #[cfg(unix)]
    draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = target.parent().unwrap_or(&target);
    let mut draft = draft.suffix(".saving").tempfile_in(folder)?;
    draft.as_file_mut().write_all(bytes)?;
    if let Ok(old) = target.metadata() {
        // Some file systems have no permissions to set.
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    // Sync first, or a power cut could leave an empty file under the new name.
    draft.as_file().sync_all()?;
    Ok(draft.persist(&target).map(drop)?)
}
