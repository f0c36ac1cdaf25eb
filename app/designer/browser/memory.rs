//! State in the browser's storage: the preferences, and this tab's graph, which survives a reload.

use crate::Designer;
use crate::files::Recovery;
use crate::platform::host;
use crate::preferences::Fields;
use pasteup_assets::FIRST;
use pasteup_compiler::graph::Graph;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const PREFERENCES: &str = "pasteup.preferences";
const WORK: &str = "pasteup.work";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct TabState {
    version: u64,
    graph: String,
    file: Option<PathBuf>,
    example: Option<String>,
    /// The graph's title, if it is unsaved.
    unsaved: Option<String>,
}

fn before_reload() -> Option<Designer> {
    let work: TabState = serde_json::from_str(&host::recall(WORK, true)?).ok()?;
    let graph = work.graph.parse().ok().filter(|_| work.version == VERSION)?;
    let mut designer = Designer::new(graph, work.file);
    match (work.unsaved, work.example) {
        (None, Some(example)) => designer = designer.as_example(&example).with_start_panel(),
        (unsaved, _) => designer.files.source.restored = unsaved,
    }
    Some(designer)
}

#[derive(Default)]
pub struct BrowserStorage {
    preferences: Fields,
    /// The graph that was last stored, and whether it was unsaved.
    kept: Option<(Graph, bool)>,
    has_failed: bool,
}

impl BrowserStorage {
    /// Restores the designer as this tab left it. A new tab without a link resumes a closed tab's
    /// unsaved work, or offers a choice if there are several.
    pub fn recall(has_link: bool) -> pasteup_ir::error::Result<(Self, Designer)> {
        let (mut recovery, mut orphans) = (Recovery::default(), Recovery::find_orphans());
        let mut designer = if let Some(designer) = before_reload() {
            let own = orphans.into_iter().find(|orphan| orphan.graph == *designer.graph());
            if let Some(own) = own.filter(|_| designer.is_unsaved()) {
                recovery.adopt(own.claim, &own.graph);
            }
            designer
        } else if !has_link
            && orphans.len() == 1
            && let Some(only) = orphans.pop()
        {
            recovery.adopt(only.claim, &only.graph);
            let mut designer = Designer::new(only.graph, only.origin.file);
            designer.files.source.restored = Some(only.origin.title);
            designer
        } else {
            if !has_link {
                recovery.offer(orphans);
            }
            Designer::new(pasteup_assets::example(FIRST)?, None)
                .as_example(FIRST)
                .with_start_panel()
        };
        designer.files.recovery = Some(recovery);
        let stored = host::recall(PREFERENCES, false).unwrap_or_default();
        let preferences: Fields = serde_json::from_str(&stored).unwrap_or_default();
        designer.preferences.fields = preferences.clone();
        designer.viewer.set_backend(designer.preferences.backend());
        Ok((Self { preferences, ..Self::default() }, designer))
    }

    /// Stores what has changed. Tells the user once if the browser refuses.
    pub fn update(&mut self, designer: &mut Designer) {
        if self.preferences != designer.preferences.fields {
            self.preferences = designer.preferences.fields.clone();
            host::keep(
                PREFERENCES,
                false,
                serde_json::to_string(&self.preferences).ok().as_deref(),
            );
        }
        let (graph, is_unsaved) = (designer.graph(), designer.is_unsaved());
        if self.kept.as_ref().is_some_and(|(kept, was)| kept == graph && *was == is_unsaved) {
            return;
        }
        let work = TabState {
            version: VERSION,
            graph: graph.to_string(),
            file: designer.document.file().map(PathBuf::from),
            example: designer.files.source.example.map(String::from),
            unsaved: is_unsaved.then(|| designer.title()),
        };
        let text = serde_json::to_string(&work).ok();
        self.kept = Some((graph.clone(), is_unsaved));
        if !host::keep(WORK, true, text.as_deref())
            && !std::mem::replace(&mut self.has_failed, true)
        {
            let text = "This browser keeps nothing for the page, so a reload would lose your work. \
                        Download the graph first.";
            designer.refusal = Some(text.to_owned());
        }
    }
}
