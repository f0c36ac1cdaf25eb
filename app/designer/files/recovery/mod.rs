//! Drafts of unsaved work, which outlive a crash or a closed tab. Each window has its own.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod disk;

#[cfg(target_arch = "wasm32")]
pub use browser::{Claim, Recovery};
#[cfg(not(target_arch = "wasm32"))]
pub use disk::{Claim, Recovery};

use pasteup_compiler::graph::Graph;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;
use web_time::{SystemTime, UNIX_EPOCH};

const VERSION: u64 = 1;

/// A draft's metadata: its title, and the file that its graph came from.
#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    pub title: String,
    pub file: Option<PathBuf>,
    /// What `file` held when it was last opened or saved.
    pub known_text: Option<String>,
}

/// A draft whose window crashed or whose tab was closed.
pub struct Orphan {
    pub graph: Graph,
    pub origin: Origin,
    /// The draft's age. Some browser drafts have no timestamp.
    pub seconds_old: Option<u64>,
    pub claim: Claim,
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
