//! Changing a MultiPaste's pastes by hand.

use super::arguments::{EditedPaste, LiteralPastes};
use super::gesture::{Gesture, Grip};
use crate::action::{Action, Actions};
use eframe::egui::{CursorIcon, Response, Ui};
use pasteup_compiler::graph::Node;
use pasteup_overlay::view::View;
use pasteup_runtime::preview::PatchView;

/// An edit that takes one click or one key.
#[derive(Clone, Copy, PartialEq)]
pub enum PasteEdit {
    Add,
    Delete,
    /// Moves a paste by this many places in the order.
    Reorder(isize),
    Nudge([i64; 2]),
}

/// The inspected node and its layout, for one UI frame.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub id: &'a str,
    pub node: &'a Node,
    pub view: &'a View,
    pub batch_size: usize,
    pub is_literal: bool,
    /// Whether the view shows the node as it is now, so that an edit can start from it.
    pub is_current: bool,
}

impl Subject<'_> {
    fn literal(&self) -> Option<LiteralPastes> {
        LiteralPastes::new(self.id, self.node, self.view)
            .filter(|_| self.is_literal && self.is_current)
    }
}

#[derive(Default)]
pub struct Editor {
    pub selected: Option<usize>,
    pub gesture: Option<Gesture>,
    /// The layout with the latest edit applied, shown until the engine's preview catches up.
    pub draft: Option<View>,
}

impl Editor {
    pub fn can(&self, step: PasteEdit, view: &View) -> bool {
        let pastes = view.patches.len();
        match (step, self.selected.filter(|&paste| paste < pastes)) {
            (PasteEdit::Add, _) => pastes > 0,
            (_, None) => false,
            (PasteEdit::Delete, _) => pastes > 1,
            (PasteEdit::Reorder(by), Some(paste)) => {
                by != 0 && paste.checked_add_signed(by).is_some_and(|place| place < pastes)
            }
            (PasteEdit::Nudge(_), _) => true,
        }
    }

    pub fn step(&mut self, step: PasteEdit, subject: Subject<'_>, actions: &mut Actions) {
        let is_allowed = self.gesture.is_none() && self.can(step, subject.view);
        let Some(before) = subject.literal().filter(|_| is_allowed) else { return };
        let mut pastes = before.unchanged();
        let last = pastes.len() - 1;
        let paste = self.selected.map_or(last, |paste| paste.min(last));
        self.selected = match step {
            PasteEdit::Add => {
                pastes.push((paste, centred(subject.view, &pastes[paste].1)));
                Some(last + 1)
            }
            PasteEdit::Delete => {
                pastes.remove(paste);
                None
            }
            PasteEdit::Reorder(by) => {
                let (place, moved) = (paste.saturating_add_signed(by), pastes.remove(paste));
                pastes.insert(place, moved);
                Some(place)
            }
            PasteEdit::Nudge([down, across]) => {
                let to = &mut pastes[paste].1.to;
                *to = [to[0] + down, to[1] + across];
                Some(paste)
            }
        };
        self.draft = Some(revise(&before, pastes, actions));
    }

    /// Selects the `paste` of a row in the list, or drags it to the row under the pointer.
    pub fn handle_row(
        &mut self,
        ui: &Ui,
        row: &Response,
        paste: usize,
        subject: Subject<'_>,
        actions: &mut Actions,
    ) {
        if row.clicked() || row.drag_started() {
            self.selected = Some(paste);
        }
        let pointer = row.interact_pointer_pos().filter(|_| row.dragged() && subject.is_literal);
        if let (Some(pointer), Some(held)) = (pointer, self.selected) {
            let rows_down = ((pointer.y - row.rect.top()) / row.rect.height()).floor() as isize;
            let place = paste.saturating_add_signed(rows_down).min(subject.view.patches.len() - 1);
            self.step(PasteEdit::Reorder(place as isize - held as isize), subject, actions);
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        }
    }

    /// Handles clicks and drags on the canvas or a source image. `grab` hit-tests a point, and
    /// gives the paste, the grip and the image's scale.
    pub fn handle(
        &mut self,
        ui: &Ui,
        response: &Response,
        subject: Subject<'_>,
        grab: impl Fn([f32; 2]) -> Option<(usize, Grip, f32)>,
        actions: &mut Actions,
    ) {
        let hovered = response.hover_pos().and_then(|pointer| grab(pointer.into()));
        if response.clicked() {
            self.selected = response
                .interact_pointer_pos()
                .and_then(|at| grab(at.into()))
                .map(|(paste, ..)| paste);
        }
        if response.drag_started()
            && let Some(start) = ui.input(|input| input.pointer.press_origin()).map(Into::into)
            && let Some((paste, grip, scale)) = grab(start)
        {
            self.selected = Some(paste);
            let gesture = |before| Gesture { before, paste, grip, start, scale, guides: [None; 2] };
            self.gesture = subject.literal().map(gesture);
        }
        if (response.dragged() || response.drag_stopped())
            && let (Some(gesture), Some(pointer)) =
                (&mut self.gesture, response.interact_pointer_pos())
        {
            let patch = gesture.follow(pointer.into(), !ui.input(|input| input.modifiers.alt));
            let shown = subject.view.patches.get(gesture.paste);
            if shown.is_none_or(|old| {
                (old.from, old.size, old.to) != (patch.from, patch.size, patch.to)
            }) {
                let mut pastes = gesture.before.unchanged();
                pastes[gesture.paste].1 = patch;
                self.draft = Some(revise(&gesture.before, pastes, actions));
            }
        }
        let held = self.gesture.as_ref().map(|gesture| gesture.grip);
        if let Some(grip) = held.or(hovered.map(|(_, grip, _)| grip)).filter(|_| subject.is_literal)
        {
            ui.ctx().set_cursor_icon(grip.cursor());
        }
    }
}

fn revise(before: &LiteralPastes, pastes: Vec<EditedPaste>, actions: &mut Actions) -> View {
    actions.edit(before.edit(&pastes));
    if (0..pastes.len()).any(|place| before.would_redraw(&pastes, place)) {
        let text =
            "To keep their images, the pastes that moved now have fixed sources in “in_ids”.";
        actions.push(Action::ShowNotice(text.to_owned()));
    }
    before.view.rearranged(pastes.into_iter().map(|(_, patch)| patch).collect())
}

/// A new paste, from the centre of `like`'s source to the centre of the canvas.
fn centred(view: &View, like: &PatchView) -> PatchView {
    let source = view.source(like).size;
    let size = [0, 1].map(|axis| (view.size[axis] / 3).min(source[axis]).max(1));
    let middle = |whole: [i64; 2]| [0, 1].map(|axis| (whole[axis] - size[axis]) / 2);
    PatchView { from: middle(source), size, to: middle(view.size), ..like.clone() }
}
