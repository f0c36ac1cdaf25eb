//! Fields for numbers, text and booleans. Each returns the new value when the user gives one.

use crate::theme;
use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{
    Align2, Color32, DragValue, FontId, Key, KeyboardShortcut, Margin, Modifiers, Rect, RichText,
    Role, Sense, TextEdit, Ui, UiBuilder, WidgetInfo, emath, pos2, vec2,
};

/// A number to drag or type, over a bar that shows its place in the slider's range.
pub struct NumberField<'a> {
    pub name: &'a str,
    pub prefix: &'a str,
    pub whole: bool,
    pub range: (f64, f64),
    pub slider: Option<(f64, f64)>,
    pub dimmed: bool,
}

impl NumberField<'_> {
    pub fn show(&self, ui: &mut Ui, width: f32, value: f64) -> Option<f64> {
        let (rect, _) = ui.allocate_exact_size(vec2(width.max(1.0), theme::ROW), Sense::hover());
        let slider = self.slider.filter(|(low, high)| (0.0..1e6).contains(&(high - low)));
        self.paint_bar(ui, rect, slider.map(|(low, high)| (value - low) / (high - low)));

        let loose_speed = if self.whole { 0.2 } else { 0.01 };
        let speed = slider.map_or(loose_speed, |(low, high)| (high - low) / 240.0);
        let mut edited = value;
        let mut drag = DragValue::new(&mut edited)
            .speed(speed)
            .range(self.range.0..=self.range.1)
            .clamp_existing_to_range(false)
            .update_while_editing(false)
            .min_size(rect.size())
            .custom_formatter(|number, _| shortened(number).to_string());
        if self.whole {
            drag = drag.max_decimals(0);
        }
        if !self.prefix.is_empty() {
            let prefix = RichText::new(format!("{} ", self.prefix));
            drag = drag.prefix(prefix.size(11.0).color(theme::colors().muted));
        }

        let mut inside = ui.new_child(UiBuilder::new().id_salt(self.name).max_rect(rect));
        inside.shrink_clip_rect(rect);
        inside.spacing_mut().button_padding.x = 2.0;
        let visuals = inside.visuals_mut();
        visuals.widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
        visuals.widgets.hovered.weak_bg_fill = theme::colors().text.gamma_multiply(0.05);
        visuals.widgets.active.weak_bg_fill = theme::colors().text.gamma_multiply(0.05);
        visuals.override_text_color = self.dimmed.then_some(theme::colors().faint);
        let response = inside.put(rect, drag).accessible_name(self.name);
        // Dragging is clamped to the slider's range, but typing can go beyond it.
        if let Some((low, high)) = slider.filter(|_| response.dragged()) {
            edited = edited.min(high.max(value)).max(low.min(value));
        }

        let edited = if self.whole && edited != value { edited.round() } else { edited };
        // Leaving an untouched field returns its rounded display value, which is not an edit.
        (edited != value && edited != shortened(value) && edited.is_finite()).then_some(edited)
    }

    fn paint_bar(&self, ui: &Ui, rect: Rect, fraction: Option<f64>) {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::colors().field);
        if let Some(fraction) = fraction.filter(|fraction| *fraction > 0.0) {
            let filled = rect.with_max_x(rect.left() + rect.width() * fraction.min(1.0) as f32);
            let color =
                if self.dimmed { theme::colors().hover } else { theme::colors().accent_fill }
                    .gamma_multiply(0.55);
            ui.painter().with_clip_rect(filled).rect_filled(rect, theme::RADIUS, color);
        }
    }
}

/// Rounds to three decimals for display. Very small and very large numbers are left as they are.
fn shortened(number: f64) -> f64 {
    if (0.1..1e9).contains(&number.abs()) { (number * 1e3).round() / 1e3 } else { number }
}

/// A text field that commits on Enter or on losing focus, and reverts on Escape.
pub struct TextField<'a> {
    pub name: &'a str,
    pub hint: &'a str,
    pub font: FontId,
    pub dimmed: bool,
    /// Whether long text wraps onto more lines, and Shift+Enter starts one.
    pub wraps: bool,
    pub take_focus: bool,
}

impl<'a> TextField<'a> {
    pub fn new(name: &'a str) -> Self {
        let font = theme::regular(13.0);
        Self { name, hint: "", font, dimmed: false, wraps: false, take_focus: false }
    }

    pub fn show(&self, ui: &mut Ui, width: f32, text: &str) -> Option<String> {
        let id = ui.make_persistent_id(self.name);
        let was_focused =
            ui.memory(|memory| memory.has_focus(id) || memory.had_focus_last_frame(id));
        let kept = ui.data_mut(|data| data.remove_temp::<String>(id)).filter(|_| was_focused);
        let mut draft = kept.unwrap_or_else(|| text.to_owned());

        let edit = if self.wraps {
            let new_line = KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter);
            TextEdit::multiline(&mut draft).desired_rows(1).return_key(new_line)
        } else {
            TextEdit::singleline(&mut draft)
        };
        let mut output = edit
            .id(id)
            .font(self.font.clone())
            .hint_text(self.hint.to_owned())
            .text_color(if self.dimmed { theme::colors().faint } else { theme::colors().text })
            .margin(Margin::symmetric(7, 4))
            .align(Align2::LEFT_CENTER)
            .desired_width(width)
            .min_size(vec2(width, theme::ROW))
            .show(ui);
        let response = output.response.response.accessible_name(self.name);

        if self.take_focus {
            response.request_focus();
            let all = CCursorRange::two(CCursor::new(0), CCursor::new(draft.chars().count()));
            output.state.cursor.set_char_range(Some(all));
            output.state.store(ui.ctx(), id);
        } else if response.has_focus()
            && ui.input(|input| input.key_pressed(Key::Enter) && !input.modifiers.shift)
        {
            response.surrender_focus();
        }
        if ui.memory(|memory| memory.has_focus(id)) {
            ui.data_mut(|data| data.insert_temp(id, draft));
            return None;
        }
        let cancelled = ui.input(|input| input.key_pressed(Key::Escape));
        (!cancelled && draft != text && draft.trim() != text).then(|| draft.trim().to_owned())
    }
}

pub fn switch(ui: &mut Ui, name: &str, on: bool, dimmed: bool) -> Option<bool> {
    let (rect, response) = ui.allocate_exact_size(vec2(30.0, theme::ROW), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, on, name));
    let track: Rect = Align2::LEFT_CENTER.align_size_within_rect(vec2(30.0, 16.0), rect);
    let strength = if dimmed { 0.5 } else { 1.0 };
    let fill = if on {
        theme::colors().accent_fill.gamma_multiply(strength)
    } else {
        theme::colors().hover
    };
    let lit = !dimmed || response.hovered() || response.has_focus();
    let travel = ui.ctx().animate_bool_responsive(response.id, on);
    let knob =
        pos2(emath::lerp(track.left() + 8.0..=track.right() - 8.0, travel), track.center().y);
    ui.painter().rect_filled(track, 8, fill);
    ui.painter().circle_filled(
        knob,
        5.5,
        if lit { theme::colors().text } else { theme::colors().faint },
    );
    response.clicked().then_some(!on)
}
