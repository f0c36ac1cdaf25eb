//! The commands on wgpu's software adapter.

use crate::project::{Outcome, Project};
use std::io::Write;

#[test]
fn a_software_adapter_runs_what_is_asked_of_it_but_is_never_picked() {
    let project = Project::new();
    let call = |arguments: &str, adapter: &str| {
        let mut command = project.command(arguments);
        Outcome::of(command.env("WGPU_ADAPTER_NAME", adapter).env("CUDA_VISIBLE_DEVICES", ""))
    };
    if !call("doctor", "llvmpipe").succeeds().stdout.contains("ok  adapter") {
        // The test harness would swallow `eprintln!`.
        return std::io::stderr().write_all(b"SKIPPED (wgpu): there is no lavapipe\n").unwrap();
    }
    call("run graph.ron", "llvmpipe").prints(&["on cpu"]).remarks(&["which is no GPU"]);
    call("run graph.ron --backend wgpu", "llvmpipe").prints(&["5 samples", "on wgpu"]);
    call("run graph.ron --backend wgpu", "abacus").fails(1, &["WGPU_ADAPTER_NAME", "llvmpipe"]);
    call("bench paste4 --backend wgpu --batch-size 1 --seconds 0 --json", "llvmpipe")
        .prints(&[r#""backend":"wgpu""#, "kernel_us"]);
    let plan = call("explain graph.ron --backend wgpu", "llvmpipe").prints(&["on the GPU"]).stdout;
    assert!(!plan.contains("JPEG"), "{plan}");
}
