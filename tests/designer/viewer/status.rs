//! The back end, and an idle window.

use super::Project;
use eframe::egui::ViewportId;
use pasteup_runtime::run::Backend;
use std::io::Write;
use std::time::Duration;

#[test]
fn each_back_end_can_be_chosen_or_says_why_not() {
    let project = Project::new();
    let mut user = project.open();
    let on_the_cpu = user.look();
    assert!(on_the_cpu.ran_on == Backend::Cpu && user.sees("Preview on the CPU"));
    let devices = [
        ("CUDA", Backend::Cuda, pasteup_cuda::Gpu::open().map(drop)),
        ("wgpu", Backend::Wgpu, pasteup_wgpu::Gpu::open().map(drop)),
    ];
    for (name, device, opened) in devices {
        user.open_back_ends();
        if let Err(reason) = opened {
            assert!(user.sees(&format!("Not here, as {reason}")));
            writeln!(std::io::stderr(), "SKIPPED ({name}): {reason}").unwrap();
            user.click("Use CPU");
            continue;
        }
        user.click(&format!("Use {name}"));
        let preview = user.look();
        assert!(preview.ran_on == device && user.sees(&format!("Preview on {name}")));
        for (own, cpu) in preview.samples.iter().zip(&on_the_cpu.samples) {
            assert!(
                own.info == cpu.info
                    && own.bytes.iter().zip(&cpu.bytes).all(|(a, b)| a.abs_diff(*b) <= 1)
            );
        }
    }
}

#[test]
fn every_view_comes_to_rest() {
    let project = Project::new();
    let mut user = project.open();
    for view in ["Variations", "Compare", "Pixels", "Files", "Statistics", "Batch"] {
        user.open_view(view);
        user.window.remove_cursor();
        user.look();
        let delay = user.window.output().viewport_output[&ViewportId::ROOT].repaint_delay;
        assert_eq!(delay, Duration::MAX, "{view}: {:?}", user.window.ctx.repaint_causes());
    }
}
