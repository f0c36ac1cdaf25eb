//! Resolves the paths that the user writes: relative, under `~`, or `builtin:`.

use std::path::{Path, PathBuf};

/// Whether a path starts at some folder, and not at the root, at home or in the built-in data.
pub fn is_relative(path: &Path) -> bool {
    path.is_relative() && !path.starts_with("~") && !is_builtin(path)
}

/// Resolves a path against `folder`, and expands `~`, as no shell has for a graph or a dialog.
pub fn resolve(folder: &Path, path: &Path) -> PathBuf {
    if is_relative(path) {
        return folder.join(path);
    }
    let at_home =
        path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    at_home.unwrap_or_else(|| path.to_owned())
}

/// Whether a path names built-in data, and so starts at no folder.
pub fn is_builtin(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(b"builtin:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_relative_paths_start_at_the_folder() {
        let from_graphs = |path: &str| resolve(Path::new("graphs"), Path::new(path));
        assert_eq!(from_graphs("photos"), Path::new("graphs/photos"));
        assert_eq!(from_graphs("~old"), Path::new("graphs/~old"));
        assert_eq!(from_graphs("builtin:scenes"), Path::new("builtin:scenes"));
        assert_eq!(from_graphs("~/photos"), std::env::home_dir().unwrap().join("photos"));
    }
}
