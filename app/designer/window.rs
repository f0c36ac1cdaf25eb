//! The designer in a window of the desktop.

use super::{Designer, install_theme};
use eframe::egui::{Context, Ui, ViewportBuilder};

/// Shows `designer` in a window until it is closed. Preferences and drafts go to the user's config
/// and state folders.
pub fn open(mut designer: Designer) -> Result<(), String> {
    let state = dirs::state_dir().or_else(dirs::data_local_dir);
    if let Some((configuration, state)) = dirs::config_dir().zip(state) {
        designer =
            designer.with_storage_dirs(&configuration.join("pasteup"), &state.join("pasteup"));
    }
    let icon = eframe::icon_data::from_png_bytes(pasteup_assets::ICON);
    let viewport = ViewportBuilder::default()
        .with_title("pasteup")
        .with_app_id("pasteup")
        .with_icon(icon.unwrap_or_default())
        .with_inner_size([1440.0, 860.0])
        .with_min_inner_size([860.0, 540.0]);
    eframe::run_native(
        "pasteup",
        eframe::NativeOptions { viewport, ..Default::default() },
        Box::new(|creation| {
            install_theme(&creation.egui_ctx);
            Ok(Box::new(designer))
        }),
    )
    .map_err(|cause| match cause {
        // winit's own message is mostly a path in its source.
        eframe::Error::WinitEventLoop(_) => {
            "the display can't be reached; check DISPLAY or WAYLAND_DISPLAY".into()
        }
        eframe::Error::Wgpu(cause) => format!(
            "no graphics driver works; install one for Vulkan or OpenGL, such as Mesa's ({cause})"
        ),
        cause => cause.to_string(),
    })
}

impl eframe::App for Designer {
    /// Handles close requests here too, as a minimised window draws no frames but can be closed.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.intercept_close(ctx);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
