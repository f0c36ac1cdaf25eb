//! The frames of panels, floating tool bars and menus.

use crate::theme;
use eframe::egui::containers::menu::SubMenuButton;
use eframe::egui::{Button, Frame, Margin, Stroke, Ui};
use lucide_icons::Icon;

const MENU_WIDTH: f32 = 220.0;

pub fn panel_frame(margin_x: i8, margin_y: i8) -> Frame {
    Frame::new().fill(theme::colors().panel).inner_margin(Margin::symmetric(margin_x, margin_y))
}

pub fn floating() -> Frame {
    Frame::new()
        .fill(theme::colors().panel)
        .stroke(Stroke::new(1.0, theme::colors().line))
        .corner_radius(8)
        .inner_margin(3)
}

pub fn style_menu(ui: &mut Ui) {
    ui.set_min_width(MENU_WIDTH);
    ui.spacing_mut().button_padding.x = 7.0;
    ui.spacing_mut().item_spacing.y = 2.0;
}

pub fn submenu(ui: &mut Ui, icon: Icon, label: &str, content: impl FnOnce(&mut Ui)) {
    let arrow = SubMenuButton::arrow_atom(Some(theme::colors().faint));
    let button = Button::new((super::icon(icon), label)).gap(7.0).right_text(arrow);
    let (response, _) = SubMenuButton::from_button(button).ui(ui, |ui| {
        style_menu(ui);
        content(ui);
    });
    response.accessible_name(label);
}
