//! Cutting, copying, pasting and duplicating. The system's clipboard holds RON text.

use super::Designer;
use crate::action::Actions;
use crate::canvas::{self, Scene, placing};
use crate::command::{Command, EditCommand};
use eframe::egui::{Context, Event, Pos2, Rect, ViewportCommand};
use pasteup_compiler::graph::Graph;
use pasteup_document::{Document, Edit, fragment};

/// Asks for the clipboard's text, which comes as an event in a later frame.
pub fn ask_for_text(ctx: &Context) {
    ctx.send_viewport_cmd(ViewportCommand::RequestPaste);
}

impl Designer {
    /// Handles cut, copy and paste, which a window gets as events and not as keys.
    pub(super) fn take_clipboard_events(&mut self, ctx: &Context, actions: &mut Actions) {
        if ctx.text_edit_focused() || ctx.memory(|memory| memory.top_modal_layer().is_some()) {
            return;
        }
        for event in ctx.input(|input| input.events.clone()) {
            match event {
                Event::Cut => actions.command(Command::Edit(EditCommand::Cut)),
                Event::Copy => actions.command(Command::Edit(EditCommand::Copy)),
                Event::Paste(text) => self.paste(ctx, &text),
                Event::PasteImage(_) => self.paste(ctx, ""),
                _ => {}
            }
        }
    }

    /// The keys of the selection, and of everything inside its frames.
    fn copied_keys(&mut self) -> Vec<String> {
        self.editor.canvas.scene(&self.document).with_contents(&self.selection)
    }

    pub(super) fn copy(&mut self, ctx: &Context, cuts: bool) {
        let keys = self.copied_keys();
        ctx.copy_text(fragment::copied(self.graph(), &keys).to_string());
        if cuts {
            self.edit(ctx, self.document.removal(&keys, true));
        }
    }

    pub(super) fn duplicate(&mut self, ctx: &Context) {
        let keys = self.copied_keys();
        self.refusal = self.add_fragment(ctx, fragment::copied(self.graph(), &keys), None).err();
    }

    fn paste(&mut self, ctx: &Context, text: &str) {
        if self.can_edit(EditCommand::Paste) {
            let center = self.insertion_point(ctx);
            let added = fragment::parse(text).and_then(|part| {
                self.add_fragment(ctx, canvas::with_positions(part), Some(center))
            });
            self.refusal = added.err();
            ctx.request_repaint();
        }
    }

    /// Adds a fragment at `center`, or else at its original position, moved down to avoid overlaps.
    fn add_fragment(
        &mut self,
        ctx: &Context,
        part: Graph,
        center: Option<Pos2>,
    ) -> Result<(), String> {
        let (addition, keys) = fragment::pasted(part, self.graph())?;
        let grown: Document = self.document.with(addition.clone())?;
        let scene = Scene::of(&grown, self.editor.canvas.shows_thumbnails());
        let Some(bounds) = scene.bounds_of(&keys) else { return Ok(()) };
        let (new, old): (Vec<_>, Vec<_>) = scene.items().partition(|(key, _)| keys.contains(key));

        // A frame is no obstacle to nodes, which may be meant to go into it.
        let has_frame = keys.iter().any(|key| scene.is_frame(key));
        let obstacles = old.into_iter().filter(|(key, _)| has_frame || !scene.is_frame(key));
        let taken: Vec<Rect> = obstacles.map(|(_, rect)| rect).collect();
        let wish =
            center.map_or(bounds, |center| placing::moved_to(bounds, center - bounds.size() / 2.0));
        let shift = placing::free_place(wish, &taken).min - bounds.min;
        let moves = (new.into_iter()).map(|(key, rect)| Edit::Move {
            card: key.clone(),
            position: (rect.min + shift).into(),
        });
        self.edit(ctx, Edit::Several([addition].into_iter().chain(moves).collect()));
        self.select_and_reveal(keys);
        Ok(())
    }
}
