//! The confirmation dialogs that protect unsaved work.

use super::recovery::Orphan;
use super::watch::Change;
use crate::widgets::{self, button_row, counted, dialog};
use crate::{desktop_or_browser, theme};
use eframe::egui::{Align, Context, Label, Layout, RichText, ScrollArea, Ui};
use lucide_icons::Icon;

#[derive(Clone, Copy)]
pub enum Confirmation {
    /// The answer that loses nothing.
    Safe,
    Destructive,
    Cancel,
}

/// Shows a confirmation dialog. Enter chooses the safe answer.
fn ask(
    ctx: &Context,
    title: &str,
    text: &str,
    [safe, destructive]: [&str; 2],
) -> Option<Confirmation> {
    let question = dialog(ctx, title, |ui| {
        ui.label(text);
        button_row(ui, |ui| {
            let safe = widgets::primary_button(ui, safe);
            if ui.memory(|memory| memory.focused().is_none()) {
                safe.request_focus();
            }
            let safe = safe.clicked().then_some(Confirmation::Safe);
            let cancel = ui.button("Cancel").clicked().then_some(Confirmation::Cancel);
            safe.or(cancel)
                .or(ui.button(destructive).clicked().then_some(Confirmation::Destructive))
        })
    });
    let dismissed = question.should_close().then_some(Confirmation::Cancel);
    question.inner.or(dismissed)
}

pub fn ask_to_save(ctx: &Context, title: &str) -> Option<Confirmation> {
    let text = format!("“{title}” has changes that will be lost otherwise.");
    ask(ctx, "Save your changes?", &text, ["Save changes", "Discard changes"])
}

pub fn ask_to_overwrite(ctx: &Context, title: &str) -> Option<Confirmation> {
    let text = format!(
        "Another program has changed “{title}” since you opened or saved it. Overwriting it loses \
         those changes."
    );
    ask(ctx, "Overwrite the newer file?", &text, ["Save under another name…", "Overwrite"])
}

#[cfg(not(target_arch = "wasm32"))]
pub fn ask_to_replace(ctx: &Context, name: &str) -> Option<Confirmation> {
    let text = format!("“{name}” is there already. Replacing it loses what it holds.");
    ask(ctx, "Replace the file?", &text, ["Choose another name", "Replace"])
}

pub enum Offer {
    Restore(usize),
    Discard(usize),
    Later,
}

pub fn offer_to_restore(ctx: &Context, orphans: &[Orphan]) -> Option<Offer> {
    let question = dialog(ctx, "Restore unsaved work?", |ui| {
        ui.label(desktop_or_browser(
            "pasteup stopped before this was saved.",
            "These tabs were closed before their work was downloaded.",
        ));
        let mut offer = None;
        ScrollArea::vertical().max_height(280.0).show(ui, |ui| {
            for (index, orphan) in orphans.iter().enumerate() {
                offer = orphan_row(ui, index, orphan).or(offer.take());
            }
        });
        let later = button_row(ui, |ui| ui.button("Ask me next time").clicked());
        offer.or(later.then_some(Offer::Later))
    });
    let dismissed = question.should_close().then_some(Offer::Later);
    question.inner.or(dismissed)
}

fn orphan_row(ui: &mut Ui, index: usize, orphan: &Orphan) -> Option<Offer> {
    let row = |ui: &mut Ui| {
        let restore = widgets::primary_button(ui, "Restore").clicked();
        let discard = ui.button("Discard").clicked();
        ui.with_layout(Layout::top_down(Align::Min), |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let title = RichText::new(&orphan.origin.title).font(theme::strong(13.0));
            let title = ui.add(Label::new(title).truncate());
            if let Some(file) = &orphan.origin.file {
                title.on_hover_text(file.display().to_string());
            }
            let nodes = counted(orphan.graph.nodes.len(), "node");
            let edited = orphan.seconds_old.map(|old| format!(", last edited {}", age(old)));
            widgets::note(ui, &(nodes + &edited.unwrap_or_default()));
        });
        restore.then_some(Offer::Restore(index)).or(discard.then_some(Offer::Discard(index)))
    };
    let laid_out = |ui: &mut Ui| {
        let size = [ui.available_width(), 34.0].into();
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), row).inner
    };
    widgets::well().show(ui, laid_out).inner
}

fn age(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    match units.into_iter().find(|&(length, _)| seconds >= length) {
        Some((length, unit)) => format!("{} ago", counted((seconds / length) as usize, unit)),
        None => "a moment ago".to_owned(),
    }
}

/// The bar that reports an outside change to the file. Returns `Some(true)` to reload or save
/// again, and `Some(false)` to dismiss.
pub fn show_change_bar(ui: &mut Ui, change: Change, title: &str, is_edited: bool) -> Option<bool> {
    let (what, answers) = match change {
        Change::Removed => ("was moved or removed.", ["Save it again", "Dismiss"]),
        Change::Rewritten if is_edited => {
            ("has changed on disk. Reloading drops your own changes.", ["Reload", "Keep mine"])
        }
        Change::Rewritten => ("has changed on disk.", ["Reload", "Keep mine"]),
    };
    let text = format!("“{title}” {what}");
    widgets::question_bar(ui, "changed on disk", Icon::TriangleAlert, &text, answers)
}
