//! Unicode normalisation of file names. macOS spells `é` as two characters (NFD), and other systems
//! as one (NFC), so a data set that has moved between them may spell one name in both ways.

use crate::Storage;
use crate::files::exists;
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// A path in NFC, so that both spellings compare equal.
pub fn nfc_path(path: &Path) -> PathBuf {
    let text = path.to_str().filter(|text| !text.is_ascii());
    text.map_or_else(|| path.to_owned(), |text| String::from_iter(text.nfc()).into())
}

/// The other spelling of a path under `root`, if only that one exists.
pub async fn as_stored(storage: &dyn Storage, root: &Path, path: &Path) -> Option<PathBuf> {
    let text = path.to_str().filter(|text| !text.is_ascii())?;
    for other in [nfc_path(path), String::from_iter(text.nfd()).into()] {
        if other != path && exists(storage, &root.join(&other)).await {
            return (!exists(storage, &root.join(path)).await).then_some(other);
        }
    }
    None
}

/// Whether a file exists in either spelling.
pub async fn is_stored(storage: &dyn Storage, root: &Path, path: &Path) -> bool {
    exists(storage, &root.join(path)).await || as_stored(storage, root, path).await.is_some()
}
