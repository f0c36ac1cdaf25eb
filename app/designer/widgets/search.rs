//! A search field that filters a list, with arrow keys that move the list's highlight.

use eframe::egui::{Id, Key, Margin, Modifiers, TextEdit, Ui};

/// A search field's input in this frame.
pub struct SearchInput {
    pub is_changed: bool,
    pub is_entered: bool,
    down: isize,
}

/// Shows a search field, which always keeps the keyboard focus.
pub fn search_field(
    ui: &mut Ui,
    id: Id,
    (name, hint): (&str, &str),
    query: &mut String,
) -> SearchInput {
    let [up, down, is_entered] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
        .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
    let field = TextEdit::singleline(query).id(id).hint_text(hint).margin(Margin::symmetric(9, 7));
    let field = ui.add(field.desired_width(f32::INFINITY)).accessible_name(name);
    if !field.has_focus() {
        field.request_focus();
    }
    SearchInput {
        is_changed: field.changed(),
        is_entered,
        down: isize::from(down) - isize::from(up),
    }
}

impl SearchInput {
    /// The row to highlight in a list of `len` rows, given the previous highlight `last`.
    pub fn highlighted(&self, last: usize, len: usize) -> usize {
        let moved = last.saturating_add_signed(self.down).min(len.saturating_sub(1));
        if self.is_changed { 0 } else { moved }
    }

    /// Whether the highlight may have moved, so that the list should scroll to it.
    pub fn has_moved(&self) -> bool {
        self.is_changed || self.down != 0
    }
}
