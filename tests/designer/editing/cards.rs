//! What cards and wires show of the preview and of debug mode.

use super::LONG;
use crate::user::User;
use eframe::egui::PointerButton;
use std::io::Write;

impl User {
    fn wait_for_readings(&mut self) {
        (0..4).for_each(|_| drop(self.preview()));
    }
}

#[test]
fn a_card_shows_its_result_without_changing_its_size() {
    let mut user = User::with_scenes(LONG);
    let before = user.card("small");
    user.wait_for_readings();
    assert!(user.paints("32×32×3 U8") && user.paints("CPU "), "{:?}", user.painted_text());
    assert_eq!(user.card("small"), before);
}

#[test]
fn wires_between_devices_are_marked_as_copies() {
    if let Err(reason) = pasteup_wgpu::Gpu::open() {
        return writeln!(std::io::stderr(), "SKIPPED (wgpu): {reason}").unwrap();
    }
    let placed = (LONG.replace(r#"From("files"))"#, r#"From("files"), device: Cpu)"#))
        .replace(r#"From("coin"))"#, r#"From("coin"), device: Cpu)"#);
    let mut user = User::with_scenes(&placed);
    let marks = |user: &mut User, backend: &str| {
        user.wait_for_readings();
        let status = ["the CPU", "CUDA", "wgpu"].map(|name| format!("Preview on {name}"));
        user.click(status.iter().find(|status| user.sees(status)).unwrap());
        user.wait_for_readings();
        user.click(&format!("Use {backend}"));
        user.wait_for_readings();
        Vec::from_iter(user.painted_text().into_iter().filter(|text| text.starts_with('→')))
    };
    assert_eq!(marks(&mut user, "wgpu"), ["→GPU", "→CPU"]);
    assert_eq!(marks(&mut user, "CPU"), [""; 0]);
}

#[test]
fn the_dot_and_the_menu_switch_a_breakpoint() {
    let mut user = User::with_text(LONG);
    user.click("Breakpoint at small");
    user.click_at(user.card("small").center(), PointerButton::Secondary, false);
    user.click("Remove breakpoint");
    user.click_at(user.card("small").center(), PointerButton::Secondary, false);
    assert!(user.sees("Add breakpoint"));
}
