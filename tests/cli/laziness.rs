//! No GPU library is opened until a run needs it. Decoys stand in for the libraries.

use crate::project::{Outcome, Project};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::Command;

/// A library with no functions. On loading, it records what its process has mapped.
const DECOY: &str = r#"
#[used]
#[link_section = ".init_array"]
static ON_LOAD: extern "C" fn() = record;

extern "C" fn record() {
    std::fs::write("loaded", std::fs::read("/proc/self/maps").unwrap_or_default()).unwrap();
}
"#;

const LIBRARIES: [&str; 10] = [
    "libcuda.so",
    "libcuda.so.1",
    "libnvrtc.so",
    "libnvrtc.so.12",
    "libnvrtc.so.13",
    "libnvjpeg.so",
    "libnvjpeg.so.12",
    "libnvjpeg.so.13",
    "libvulkan.so",
    "libvulkan.so.1",
];

/// Compiles a shared library into a folder of the project.
fn build_library(project: &Project, folder: &str, source: &str) -> Option<PathBuf> {
    project.write(&format!("{folder}/decoy.rs"), source);
    let library = project.path(folder).join("decoy");
    let built = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["--crate-type", "cdylib", "--edition", "2021", "-o"])
        .args([&library, &library.with_extension("rs")])
        .status();
    if built.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        // The test harness would swallow `eprintln!`.
        std::io::stderr().write_all(b"SKIPPED: the decoy libraries need rustc\n").unwrap();
        return None;
    }
    assert!(built.unwrap().success());
    Some(library)
}

struct Decoys(Project);

impl Decoys {
    fn build() -> Option<Self> {
        let project = Project::new();
        let decoy = build_library(&project, "lib", DECOY)?;
        for name in LIBRARIES {
            fs::hard_link(&decoy, decoy.with_file_name(name)).unwrap();
        }
        Some(Self(project))
    }

    /// The call's outcome, and the decoys that it loaded.
    fn call(&self, arguments: &str) -> (Outcome, Vec<&'static str>) {
        let Self(project) = self;
        project.write("loaded", "");
        let mut command = project.command(arguments);
        let outcome = Outcome::of(command.env("LD_LIBRARY_PATH", project.path("lib")));
        let maps = fs::read_to_string(project.path("loaded")).unwrap();
        let is_mapped = |name: &&str| maps.lines().any(|line| line.ends_with(name));
        (outcome, LIBRARIES.into_iter().filter(is_mapped).collect())
    }
}

#[test]
fn work_on_the_cpu_loads_no_gpu_library() {
    let Some(decoys) = Decoys::build() else { return };
    for arguments in [
        "--help",
        "--version",
        "check graph.ron",
        "ops",
        "explain graph.ron --backend cpu",
        "explain graph.ron --backend cuda",
        "explain graph.ron --backend wgpu",
        "run graph.ron --backend cpu --out out",
        "run example:imagenet --backend cpu --batch-size 2 --batches 1",
        "bench paste4 --backend cpu --batch-size 1 --seconds 0",
    ] {
        let (outcome, loaded) = decoys.call(arguments);
        outcome.succeeds();
        assert!(loaded.is_empty(), "`pasteup {arguments}` loaded {loaded:?}");
    }
}

/// The control: it shows that the decoys do record a load.
#[test]
fn asking_for_cuda_loads_the_driver_and_survives_a_broken_one() {
    let Some(decoys) = Decoys::build() else { return };
    let call = |arguments: &str| {
        let (outcome, loaded) = decoys.call(arguments);
        let loaded_driver = loaded.iter().any(|name| name.starts_with("libcuda"));
        assert!(loaded_driver, "`pasteup {arguments}` loaded {loaded:?}: {outcome:?}");
        outcome
    };
    call("run graph.ron --backend cuda").fails(1, &["CUDA doesn't work here", "`cpu`"]);
    call("run graph.ron").prints(&["5 samples", "on cpu"]).remarks(&["running on the CPU"]);
    call("doctor").prints(&["no  driver"]);
}

#[test]
fn a_stubs_folder_does_not_hide_the_driver() {
    let project = Project::new();
    // A toolkit's stub answers 34 to everything. The driver is known by its refusal as too old.
    for (folder, status) in [("stubs", 34), ("driver", 0)] {
        let source = format!(
            "#[no_mangle] extern \"C\" fn cuDriverGetVersion(version: &mut i32) -> i32 {{ *version = 11080; {status} }}"
        );
        let Some(library) = build_library(&project, folder, &source) else { return };
        for name in ["libcuda.so", "libcuda.so.1"] {
            fs::hard_link(&library, library.with_file_name(name)).unwrap();
        }
    }
    let folders = std::env::join_paths(["stubs", "driver"].map(|name| project.path(name))).unwrap();
    Outcome::of(project.command("doctor").env("LD_LIBRARY_PATH", folders)).prints(&["too old"]);
}

#[test]
fn asking_for_wgpu_loads_only_vulkan_and_survives_a_broken_one() {
    let Some(decoys) = Decoys::build() else { return };
    let (outcome, loaded) = decoys.call("run graph.ron --backend wgpu");
    assert_eq!(loaded, ["libvulkan.so.1"]);
    outcome.fails(1, &["wgpu doesn't work here", "no adapter", "`cpu`"]);
    decoys.call("doctor").0.prints(&["no  adapter"]);
}
