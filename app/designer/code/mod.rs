//! The editor for a graph's kernel code, and the prompt that allows code to run.

mod compiling;
mod editor;
mod highlight;
mod permission;

pub use permission::ask_permission;

use crate::action::{Actions, selected_node};
use crate::context::PanelContext;
use crate::{IN_BROWSER, theme, widgets};
use compiling::Compiler;
use eframe::egui::{Align, Frame, Id, Layout, Margin, Panel, ScrollArea, Ui};
use lucide_icons::Icon;
use pasteup_compiler::graph::{Node, Value};
use pasteup_compiler::ops;
use pasteup_document::{Document, Edit};
use pasteup_ir::error::Place;
use pasteup_ir::primitive::kernel::{Diagnostic, Language};
use std::time::Duration;

/// The debounce: how long typing must pause before the text goes to the graph and the preview.
const PAUSE_SECONDS: f64 = 0.4;
const MARGIN: Margin = Margin::symmetric(10, 6);

/// The panel beside the canvas, with the selected kernel's source.
#[derive(Default)]
pub struct CodePanel {
    /// The tab that was last chosen.
    language: Option<Language>,
    is_closed: bool,
    is_shown: bool,
    draft: Option<Draft>,
    compiler: Compiler,
}

/// Edited source that is not yet committed to the graph.
struct Draft {
    node: String,
    language: Language,
    source: String,
    due: f64,
}

fn title(language: Language) -> &'static str {
    match language {
        Language::Cuda => "CUDA",
        Language::Wgsl => "WGSL",
    }
}

fn source_of(node: &Node, language: Language) -> Option<&str> {
    match node.arguments.get(language.argument()) {
        Some(Value::Text(source)) => Some(source),
        _ => None,
    }
}

impl CodePanel {
    pub fn show(&mut self, ui: &mut Ui, context: &PanelContext<'_>, actions: &mut Actions) {
        let document = context.document;
        let selected = selected_node(context.selection)
            .and_then(|id| document.graph().nodes.get_key_value(id))
            .filter(|(_, node)| ops::schema(&node.operator).is_some() && !self.is_closed);
        let sources = selected.into_iter().flat_map(|(_, node)| {
            Language::ALL.into_iter().filter(move |&language| source_of(node, language).is_some())
        });
        let languages: Vec<Language> = sources.collect();
        let chosen = self.language.filter(|language| languages.contains(language));
        // Opening the panel narrows the canvas, so it waits until no card is being dragged.
        let may_show = self.is_shown || !ui.input(|input| input.pointer.any_down());
        let shown = selected.zip(chosen.or(languages.first().copied())).filter(|_| may_show);
        self.is_shown = shown.is_some();
        let mut is_typing = false;
        if let Some(((id, node), language)) = shown {
            let width = ui.available_width();
            Panel::right("code")
                .frame(Frame::new().fill(theme::colors().well))
                .default_size((width / 2.0).min(520.0))
                .size_range(200.0..=(width - 120.0).max(200.0))
                .show(ui, |ui| {
                    self.show_tabs(ui, &languages, language);
                    is_typing = self.show_source(ui, document, (id, node), language);
                });
        }
        let now = ui.ctx().time();
        if let Some(draft) = self.draft.take_if(|draft| !is_typing || draft.due <= now) {
            let (name, value) = (draft.language.argument().into(), Some(draft.source.into()));
            actions.edit(Edit::SetArgument { node: draft.node, name, value });
        }
        if let Some(draft) = &self.draft {
            ui.ctx().request_repaint_after(Duration::from_secs_f64(draft.due - now));
        }
    }

    pub fn open(&mut self, language: Language) {
        (self.language, self.is_closed) = (Some(language), false);
    }

    fn show_tabs(&mut self, ui: &mut Ui, languages: &[Language], shown: Language) {
        let frame = Frame::new().fill(theme::colors().panel).inner_margin(MARGIN);
        Panel::top("code tabs").frame(frame).show(ui, |ui| {
            ui.horizontal(|ui| {
                for &language in languages {
                    if widgets::tab(ui, language == shown, title(language)).clicked() {
                        self.language = Some(language);
                    }
                }
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.is_closed |= widgets::icon_button(ui, Icon::X, "Close the code").clicked();
                    ui.label(widgets::icon(Icon::Info).size(13.0)).on_hover_text(HELP);
                });
            });
        });
    }

    /// Shows the editor. Returns whether the user may still be typing the draft.
    fn show_source(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        (id, node): (&String, &Node),
        language: Language,
    ) -> bool {
        let is_here = |draft: &&Draft| draft.node == *id && draft.language == language;
        let typed = self.draft.as_ref().filter(is_here).map(|draft| draft.source.as_str());
        let is_stray = self.draft.is_some() && typed.is_none();
        let mut source = typed.or(source_of(node, language)).unwrap_or_default().to_owned();
        let mistakes = self.show_verdict(ui, document, id, language);
        let lists = ["outputs", "parameter_names"].map(|name| node.arguments.get(name));
        let names =
            lists.iter().flatten().flat_map(|list| list.walk()).filter_map(|name| match name {
                Value::Text(name) => Some(name.as_str()),
                _ => None,
            });
        let declared: Vec<&str> = names.chain(lists[0].is_none().then_some("output")).collect();
        let key = Id::unique(("source", id, language.argument()));
        let response = editor::show(ui, key, &mut source, &declared, &mistakes);
        if response.changed() && !is_stray {
            let due = ui.ctx().time() + PAUSE_SECONDS;
            self.draft = Some(Draft { node: id.clone(), language, source, due });
        }
        ui.memory(|memory| memory.has_focus(key)) && !is_stray
    }

    /// Shows the compile status below the source, and returns the errors.
    fn show_verdict(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        id: &str,
        language: Language,
    ) -> Vec<Diagnostic> {
        let colors = theme::colors();
        let unknown = |text: &str| (Vec::new(), (colors.faint, Icon::Info), text.to_owned());
        let judged = |mistakes: Vec<Diagnostic>| match Diagnostic::all(&mistakes) {
            text if text.is_empty() => {
                (mistakes, (colors.good, Icon::Check), "It compiles.".into())
            }
            text => (mistakes, (colors.error, Icon::CircleAlert), text),
        };
        let here = Place::Value(id.into(), language.argument().into());
        let problem = document.problems().iter().find(|problem| problem.place == here);
        let (mistakes, look, text) = match (problem, document.checked().script(id, language)) {
            (Some(problem), _) => judged(Diagnostic::parse(&problem.message)),
            (None, None) => unknown("It is compiled once the node's other problems are mended."),
            (None, Some(script)) if script.is_checked() => judged(Vec::new()),
            (None, Some(_)) if language == Language::Cuda && IN_BROWSER => {
                unknown("A browser can't compile CUDA. It is saved as you write it.")
            }
            (None, Some(_)) if language == Language::Cuda && !document.allows_code() => {
                unknown("It is compiled once you allow it to run.")
            }
            (None, Some(script)) => match self.compiler.verdict(ui.ctx(), script) {
                Some(Ok(mistakes)) => judged(mistakes.clone()),
                Some(Err(cause)) => unknown(&format!("It can't be compiled here: {cause}")),
                None => unknown("Compiling…"),
            },
        };
        let frame = Frame::new().fill(colors.panel).inner_margin(MARGIN);
        Panel::bottom("code verdict").frame(frame).show(ui, |ui| {
            let list = ScrollArea::vertical().max_height(64.0).min_scrolled_height(64.0);
            list.auto_shrink([false, true]).show(ui, |ui| widgets::message(ui, look, &text));
        });
        mistakes
    }
}

const HELP: &str = "pixel(y, x) is called for each pixel of the result.\n\n\
    a(y, x, channel) reads the first input, b the second, and so on. Past an edge they give the nearest value.\n\n\
    output[channel] is the pixel to fill. It starts at 0, and is rounded to its type afterwards.\n\n\
    height, width and channels are the result's, and a_height, a_width and a_channels an input's. \
    Each of parameter_names is a float.";
