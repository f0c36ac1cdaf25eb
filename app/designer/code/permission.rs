//! The bar that asks whether a graph's Python and CUDA code may run.

use crate::action::{Action, Actions};
use crate::context::PanelContext;
use crate::{IN_BROWSER, widgets};
use eframe::egui::Ui;
use lucide_icons::Icon;
use pasteup_compiler::ops::code::guarded_language;

/// Shows the bar until code is allowed. It can't be dismissed, as the preview is blank downstream
/// of a node with code until then.
pub fn ask_permission(ui: &mut Ui, context: &PanelContext<'_>, actions: &mut Actions) {
    // A browser can run neither language.
    if context.document.allows_code() || IN_BROWSER {
        return;
    }
    let nodes = context.document.graph().nodes.iter();
    let guarded: Vec<_> =
        nodes.filter_map(|(id, node)| Some((id, guarded_language(node)?))).collect();
    let Some(&(first, language)) = guarded.first() else { return };
    let is_mixed = guarded.iter().any(|&(_, other)| other != language);
    let text = format!(
        "This graph has {} code in {}. It can do whatever your own programs can.",
        if is_mixed { "Python and CUDA" } else { language },
        match guarded.len() {
            1 => format!("“{first}”"),
            count => widgets::counted(count, "node"),
        }
    );
    // Each press of "Show me" goes to the next node that has code.
    let shown = guarded.iter().position(|(id, _)| context.selection.last() == Some(id));
    let next = shown.and_then(|at| guarded.get(at + 1)).map_or(first, |&(id, _)| id).clone();
    let answers = ["Allow it to run", "Show me"];
    match widgets::question_bar(ui, "code permission", Icon::ShieldAlert, &text, answers) {
        Some(true) => actions.push(Action::AllowCode),
        Some(false) => actions.push(Action::Reveal(next)),
        None => {}
    }
}
