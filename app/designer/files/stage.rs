//! The state machine that takes a request to open, save or quit through its dialogs.

use super::Picker;
use super::recovery::Orphan;
use crate::action::PathTarget;
use std::path::PathBuf;

pub enum Intent {
    New,
    Open,
    OpenFile(PathBuf),
    OpenExample(&'static str),
    #[cfg(target_arch = "wasm32")]
    OpenLink(Box<pasteup_compiler::graph::Graph>),
    OpenData,
    OpenLabels,
    Reload,
    Restore(Box<Orphan>),
    Save,
    SaveAs,
    /// Saves, and then shows how to run the file.
    Export,
    ShowExport,
    Quit,
}

/// What a path is picked for.
pub enum Purpose {
    Open,
    Data,
    /// Holds the intent to go on with after saving.
    Save(Option<Intent>),
    Fill(PathTarget),
}

#[derive(Default)]
pub enum Stage {
    #[default]
    Idle,
    Requested(Intent),
    AskingToSave(Intent),
    AskingToOverwrite(PathBuf, Option<Intent>),
    Picking(Box<Picker>, Purpose),
    Quitting,
}
