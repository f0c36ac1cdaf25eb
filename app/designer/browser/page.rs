//! The designer on a page's canvas, and what passes between it and the browser.

use super::memory::BrowserStorage;
use crate::background::Task;
use crate::command::entries;
use crate::platform::host;
use crate::preview::Engine;
use crate::{Designer, install_theme};
use eframe::egui::{
    Context, Event, FontData, FontFamily, FullOutput, Key, RawInput, Ui, ViewportCommand,
};
use eframe::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use pasteup_compiler::link;
use wasm_bindgen::prelude::*;

struct Page {
    designer: Designer,
    memory: BrowserStorage,
    drops: Task<String>,
    fragments: Task<String>,
    /// A pending read of the clipboard. It gives `None` if the browser denies access.
    pasted: Option<Task<Option<String>>>,
    /// A counter that rises whenever the user brings in files.
    files_version: u32,
}

/// Shows the designer on a canvas.
#[wasm_bindgen]
pub async fn show(canvas: JsValue) -> Result<(), JsValue> {
    Engine::warm_up();
    let shortcuts = entries().flat_map(|entry| entry.shortcuts).map(|(modifiers, key)| {
        let held = [(modifiers.command, "Ctrl+"), (modifiers.shift, "Shift+")];
        held.iter()
            .filter(|(is_held, _)| *is_held)
            .map(|(_, name)| *name)
            .chain([key.name()])
            .collect()
    });
    host::claim_keys(shortcuts.collect());
    // Dithering would change the pixels of a preview.
    let options = eframe::WebOptions { dithering: false, ..Default::default() };
    let create: eframe::AppCreator<'_> =
        Box::new(|creation| Ok(Box::new(Page::new(&creation.egui_ctx)?)));
    eframe::WebRunner::new().start(canvas.unchecked_into(), options, create).await
}

/// A task that forwards each text that `next` gives.
fn listen(ctx: &Context, next: fn() -> js_sys::Promise) -> Task<String> {
    Task::spawn(ctx, "page", async move |mailbox| {
        while let Some(text) = host::text_of(next()).await {
            mailbox.send(text);
        }
    })
}

impl Page {
    fn new(ctx: &Context) -> pasteup_ir::error::Result<Self> {
        install_theme(ctx);
        // egui's other fonts are left out of the download, as the browser draws what Inter lacks.
        let family =
            InsertFontFamily { family: FontFamily::Monospace, priority: FontPriority::Highest };
        let hack = FontData::from_static(epaint_default_fonts::HACK_REGULAR);
        ctx.add_font(FontInsert::new("Hack", hack, vec![family]));
        let fragment = host::take_fragment();
        let (memory, mut designer) =
            BrowserStorage::recall(matches!(link::graph_in(&fragment), Ok(Some(_))))?;
        designer.follow_link(&fragment);
        let (drops, fragments) = (listen(ctx, host::next_drop), listen(ctx, host::next_fragment));
        Ok(Self { designer, memory, drops, fragments, pasted: None, files_version: 0 })
    }

    /// Describes the window's state for screen readers, which can't see into a canvas.
    fn describe(&self) {
        let designer @ Designer { viewer, debugger, runner, start, .. } = &self.designer;
        let view = debugger.summary().unwrap_or_else(|| viewer.summary());
        let notice = designer.notice.as_ref().map(|(text, _)| text.clone());
        let message = runner.verdict().or(designer.refusal.clone()).or(notice);
        let message =
            message.or_else(|| designer.document.problems().first().map(ToString::to_string));
        let is_busy = !viewer.is_idle()
            || designer.is_debugger_busy()
            || runner.is_running()
            || start.recognizing().is_some();
        host::describe(&view, &message.unwrap_or_default(), is_busy);
        host::ask_before_leaving(designer.is_unsaved() || runner.is_running());
    }
}

impl eframe::App for Page {
    fn raw_input_hook(&mut self, ctx: &Context, input: &mut RawInput) {
        // egui's dropped files lack their folders, so `drops` is used in their place.
        input.dropped_files.clear();
        // These keys also come as the clipboard's events, and would act twice.
        input.events.retain(|event| {
            !matches!(event, Event::Key { key: Key::X | Key::C | Key::V, modifiers, .. } if modifiers.command)
        });
        for text in self.pasted.iter().flat_map(Task::messages) {
            match text {
                Some(text) => input.events.push(Event::Paste(text)),
                None => self
                    .designer
                    .show_notice(ctx, "This browser pastes only from the keyboard.".to_owned()),
            }
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let (ctx, designer) = (ui.ctx().clone(), &mut self.designer);
        if std::mem::replace(&mut self.files_version, host::files_version()) != self.files_version {
            designer.viewer.reload();
        }
        self.drops.messages().for_each(|path| designer.start.recognize(&ctx, vec![path.into()]));
        self.fragments.messages().for_each(|fragment| designer.follow_link(&fragment));
        designer.show(ui);
        if ctx.dragged_id().is_none() {
            self.memory.update(designer);
        }
        self.describe();
    }

    fn output_hook(&mut self, ctx: &Context, output: &mut FullOutput) {
        for command in output.viewport_output.values().flat_map(|viewport| &viewport.commands) {
            match command {
                ViewportCommand::Title(title) => host::set_title(title),
                ViewportCommand::RequestPaste => {
                    let text = host::read_clipboard();
                    self.pasted = Some(Task::spawn(ctx, "page", async |mailbox| {
                        mailbox.send(host::text_of(text).await);
                    }));
                }
                _ => {}
            }
        }
    }
}
