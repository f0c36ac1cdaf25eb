//! Finds NVIDIA's libraries where a toolkit, pip or conda puts them.

#![allow(unsafe_code)]

use libloading::Library;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// CUDA 13 dropped the cards before this compute capability.
const OLDEST_ARCH_OF_13: u32 = 75;
/// Where a prefix keeps libraries: toolkits and wheels on Linux and on Windows, and conda on Windows.
const LIBRARY_FOLDERS: [&str; 6] = ["lib64", "lib", "bin", "bin/x64", "bin/x86_64", "Library/bin"];

/// The environment of the Python that runs pasteup.
#[derive(Default)]
pub struct PythonEnvironment {
    /// `sys.prefix` and `sys.base_prefix`.
    pub prefixes: Vec<PathBuf>,
    /// `sys.path`.
    pub sites: Vec<PathBuf>,
}

static PYTHON: OnceLock<PythonEnvironment> = OnceLock::new();

impl PythonEnvironment {
    /// Has libraries looked for there. No variable names an environment that isn't activated.
    pub fn search(self) {
        PYTHON.get_or_init(|| self);
    }
}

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

impl Wanted {
    /// How to get a version for a driver for CUDA `driver_major` and a card of compute capability `arch`.
    pub fn advice(&self, driver_major: u32, arch: u32) -> String {
        let needs_12 = driver_major == 12 || arch < OLDEST_ARCH_OF_13;
        let (suffix, version) = if needs_12 { ("-cu12", " 12") } else { ("", "") };
        format!(
            "run `pip install -U {}{suffix}`, or install the CUDA{version} toolkit and set CUDA_PATH",
            self.wheel
        )
    }

    pub fn not_found(&self, driver_major: u32, arch: u32) -> Error {
        Error::failed(format!("{} was not found ({})", self.title, self.advice(driver_major, arch)))
    }

    /// Opens one installed copy after another that the driver can run, the newest major version first.
    pub fn copies(&self, driver_major: u32) -> impl Iterator<Item = Loaded> {
        let Self { stem, dll_suffix, wheel, .. } = *self;
        let folders = folders(wheel);
        let majors = [13, 12].into_iter().filter(move |&major| major <= driver_major);
        let paths = majors.flat_map(move |major| {
            let name = if cfg!(windows) {
                format!("{stem}64_{major}{dll_suffix}.dll")
            } else {
                format!("lib{stem}.so.{major}")
            };
            let in_folders =
                folders.iter().map(|folder| folder.join(&name)).filter(|path| path.is_file());
            Vec::from_iter([PathBuf::from(&name)].into_iter().chain(in_folders))
        });
        paths.filter_map(move |path| {
            // SAFETY: loading runs the library's initialisers, which NVIDIA's make safe to run.
            let library = unsafe { Library::new(&path) }.ok()?;
            open_builtins(&path, stem);
            Some(Loaded { library: Box::leak(Box::new(library)), path })
        })
    }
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
    // The running Python's copy comes first, as PyTorch would get whichever is loaded by that name.
    let own = PYTHON.get().map(|python| inside(&python.prefixes, &python.sites, wheel));
    own.into_iter().flatten().chain(inside(&prefixes, &sites, wheel)).collect()
}

/// The folders of libraries under some prefixes, and in the wheels in some `site-packages`.
fn inside(prefixes: &[PathBuf], sites: &[PathBuf], wheel: &str) -> Vec<PathBuf> {
    // CUDA 13's wheels share a folder; CUDA 12's have one each.
    let own = wheel.trim_start_matches("nvidia-").replace('-', "_");
    let packages = sites
        .iter()
        .flat_map(|site| ["cu13", &own].map(|package| site.join("nvidia").join(package)));
    let roots = prefixes.iter().cloned().chain(packages);
    roots.flat_map(|root| LIBRARY_FOLDERS.map(|folder| root.join(folder))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folders_of_the_wheels_for_linux_and_windows_are_searched() {
        let folders = inside(&[], &["site".into()], "nvidia-cuda-nvrtc");
        for folder in ["cu13/lib", "cu13/bin/x86_64", "cuda_nvrtc/lib", "cuda_nvrtc/bin"] {
            assert!(folders.contains(&Path::new("site/nvidia").join(folder)), "{folder}");
        }
    }
}
