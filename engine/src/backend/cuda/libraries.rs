//! Finds NVIDIA's libraries where a toolkit, pip or conda puts them.

#![allow(unsafe_code)]

use crate::error::{Error, Result};
use crate::escape::Escape;
use libloading::Library;
use std::env;
use std::path::{Path, PathBuf};

/// One of the libraries that come apart from the driver.
pub struct Wanted {
    pub title: &'static str,
    /// As in `libnvrtc.so`.
    pub stem: &'static str,
    /// What follows the CUDA version in the name of its DLL.
    pub dll_suffix: &'static str,
    /// Its name on PyPI.
    pub wheel: &'static str,
}

/// A library that stays loaded, and where it was found.
pub struct Loaded {
    library: &'static Library,
    pub path: PathBuf,
}

impl Loaded {
    /// # Safety
    /// `F` must be the type of the function of that name.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let symbol = unsafe { self.library.get::<F>(name) };
        symbol.map(|symbol| *symbol).map_err(|_| {
            Error::failed(format!("{} lacks `{name}`; install a newer one", self.path.escaped()))
        })
    }
}

/// Opens the newest version that a driver for CUDA `newest_major` can run.
pub fn open(wanted: &Wanted, newest_major: u32) -> Result<Loaded> {
    let Wanted { title, stem, dll_suffix, wheel } = wanted;
    let folders = folders(wheel);
    for major in [13, 12].into_iter().filter(|&major| major <= newest_major) {
        let name = if cfg!(windows) {
            format!("{stem}64_{major}{dll_suffix}.dll")
        } else {
            format!("lib{stem}.so.{major}")
        };
        let in_folders =
            folders.iter().map(|folder| folder.join(&name)).filter(|path| path.is_file());
        for path in [PathBuf::from(&name)].into_iter().chain(in_folders) {
            // SAFETY: loading runs the library's initialisers, which NVIDIA's make safe to run.
            if let Ok(library) = unsafe { Library::new(&path) } {
                open_builtins(&path, stem);
                return Ok(Loaded { library: Box::leak(Box::new(library)), path });
            }
        }
    }
    let suffix = if newest_major == 12 { "-cu12" } else { "" };
    Err(Error::failed(format!(
        "{title} was not found (run `pip install {wheel}{suffix}`, or install the CUDA toolkit and set CUDA_PATH)"
    )))
}

/// NVRTC opens its second half by name alone, and some wheels' builds don't look beside themselves.
fn open_builtins(library: &Path, stem: &str) {
    let starts = [format!("lib{stem}-builtins.so."), format!("{stem}-builtins64_")];
    let beside = library.parent().and_then(|folder| folder.read_dir().ok());
    for entry in beside.into_iter().flatten().flatten() {
        if starts.iter().any(|start| entry.file_name().to_string_lossy().starts_with(start)) {
            // SAFETY: as for the library itself.
            std::mem::forget(unsafe { Library::new(entry.path()) });
        }
    }
}

/// Where to look after the system's own search path.
fn folders(wheel: &str) -> Vec<PathBuf> {
    let variable = |name: &str| env::var_os(name).map(PathBuf::from);
    let list = |name: &str| {
        env::var_os(name)
            .map(|paths| env::split_paths(&paths).collect::<Vec<_>>())
            .unwrap_or_default()
    };

    let mut prefixes: Vec<PathBuf> = ["CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(variable)
        .collect();
    let pythons = list("PATH").into_iter().filter(|folder| folder.join("python3").is_file());
    prefixes.extend(pythons.filter_map(|folder| Some(folder.parent()?.to_owned())));
    prefixes.extend(dirs::home_dir().map(|home| home.join(".local")));
    prefixes.extend(["/usr/local", "/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));

    let mut sites = list("PYTHONPATH");
    for prefix in &prefixes {
        let inside = std::fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
        let versions =
            inside.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"));
        sites.extend(versions.flat_map(|entry| {
            ["site-packages", "dist-packages"].map(|site| entry.path().join(site))
        }));
        sites.push(prefix.join("Lib/site-packages"));
    }
    // CUDA 13's wheels share a folder; CUDA 12's have one each.
    let own = wheel.trim_start_matches("nvidia-").replace('-', "_");
    prefixes.extend(
        sites
            .iter()
            .flat_map(|site| ["cu13", &own].map(|package| site.join("nvidia").join(package))),
    );
    let inside = if cfg!(windows) { ["bin", "bin/x64"] } else { ["lib64", "lib"] };
    prefixes.iter().flat_map(|prefix| inside.map(|folder| prefix.join(folder))).collect()
}
