//! Carries out actions, and routes each command to the part that runs it.

use super::Designer;
use crate::action::{Action, Actions};
use crate::command::{Command, EditCommand, entries};
use crate::files::Intent;
use crate::palette::Palette;
use eframe::egui::Context;

impl Designer {
    pub(super) fn dispatch_actions(&mut self, ctx: &Context, actions: Actions) {
        let actions = actions.into_vec();
        if actions.iter().any(|action| matches!(action, Action::Command(_))) {
            (self.refusal, self.notice) = (None, None);
        }
        for action in actions {
            self.perform(ctx, action);
            self.prune_selection();
            ctx.request_repaint();
        }
    }

    fn perform(&mut self, ctx: &Context, action: Action) {
        match action {
            Action::Edit(edit) => self.edit(ctx, edit),
            Action::Command(command) => self.run(ctx, command),
            Action::Select(selection) => self.selection = selection,
            Action::Reveal(key) => self.reveal(key),
            Action::OfferNodes(placement) => self.offer_nodes(placement),
            Action::InspectLayout(opening) => {
                self.selection = vec![opening.node.clone()];
                self.viewer.inspect_layout(ctx, opening);
            }
            Action::Browse(target) => self.files.browse(ctx, &self.document, target),
            Action::EditCode(language) => self.code.open(language),
            Action::AllowCode => self.document.allow_code(),
            Action::ShowNotice(text) => self.show_notice(ctx, text),
            Action::Refuse(reason) => self.refusal = Some(reason),
        }
    }

    pub(super) fn disabled_commands(&self) -> Vec<Command> {
        entries().map(|entry| entry.command).filter(|&command| !self.is_enabled(command)).collect()
    }

    fn is_enabled(&self, command: Command) -> bool {
        let Self { document, selection, viewer, debugger, .. } = self;
        match command {
            Command::Edit(command) => self.can_edit(command),
            Command::View(command) => {
                viewer.can_run(command, document, selection, debugger.is_open())
            }
            Command::Debug(command) => debugger.can_run(command, document, selection),
            _ => true,
        }
    }

    pub(super) fn run(&mut self, ctx: &Context, command: Command) {
        if !self.is_enabled(command) {
            return;
        }
        // The list of problems is in the inspector, which the start panel covers.
        self.start.is_open &= command != Command::Edit(EditCommand::ShowProblems);
        match command {
            Command::Edit(command) => self.run_edit(ctx, command),
            Command::View(command) => {
                if let Some(action) = self.viewer.run(ctx, command, &self.document, &self.selection)
                {
                    self.perform(ctx, action);
                }
            }
            Command::Debug(command) => {
                let backend = self.viewer.backend();
                self.debugger.run(ctx, command, &self.document, &self.selection, backend);
            }
            Command::New => self.files.request(Intent::New),
            Command::Open => self.files.request(Intent::Open),
            Command::OpenExample(name) => self.files.request(Intent::OpenExample(name)),
            Command::OpenRecent(index) => {
                if let Some(file) = self.preferences.recent().nth(index) {
                    self.files.request(Intent::OpenFile(file.to_owned()));
                }
            }
            Command::OpenData => self.files.request(Intent::OpenData),
            Command::OpenLabels => self.files.request(Intent::OpenLabels),
            Command::Save => self.files.request(Intent::Save),
            Command::SaveAs => self.files.request(Intent::SaveAs),
            Command::CopyLink => {
                #[cfg(target_arch = "wasm32")]
                self.copy_link(ctx);
            }
            Command::Export => self.files.request(Intent::Export),
            Command::Quit => self.files.request(Intent::Quit),
            Command::Start => {
                self.start.is_open ^= true;
                self.selection.clear();
            }
            Command::Run => self.runner.show_run(),
            Command::Palette => self.palette = Some(Palette::default()),
            Command::Help => self.shows_help = true,
            Command::Theme(theme) => {
                ctx.set_theme(theme);
                self.preferences.set_theme(theme);
            }
        }
    }
}
