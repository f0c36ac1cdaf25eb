//! Replacing one of the user's files whole or not at all.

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
    // The permissions of any new file, rather than those of a private one.
    #[cfg(unix)]
    draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = target.parent().unwrap_or(&target);
    let mut draft = draft.suffix(".saving").tempfile_in(folder)?;
    draft.as_file_mut().write_all(bytes)?;
    if let Ok(old) = target.metadata() {
        // Some file systems have no permissions to set.
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    // Or a power cut could leave the new name on an empty file.
    draft.as_file().sync_all()?;
    Ok(draft.persist(&target).map(drop)?)
}
