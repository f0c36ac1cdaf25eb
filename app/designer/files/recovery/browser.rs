//! Drafts in the browser's local storage. `drafts.js` gives this tab's key, and finds the drafts of
//! closed tabs.

use super::{Origin, Orphan, VERSION, now};
use crate::platform::host;
use eframe::egui::Context;
use pasteup_compiler::graph::Graph;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
struct Draft {
    version: u64,
    /// When the draft was written, in Unix seconds.
    written: Option<u64>,
    #[serde(rename = "unsaved")]
    title: String,
    file: Option<PathBuf>,
    graph: String,
}

/// A draft's key in local storage.
pub struct Claim(String);

impl Claim {
    fn discard(self) {
        host::keep(&self.0, false, None);
    }
}

#[derive(Default)]
pub struct Recovery {
    /// Orphaned drafts that are yet to be offered to the user.
    offered: Option<Vec<Orphan>>,
    drafted: Option<Graph>,
    /// The restored draft of a closed tab. It is deleted only once this tab's own draft is written.
    adopted: Option<Claim>,
    has_failed: bool,
    has_reported_failure: bool,
}

impl Recovery {
    /// The drafts of closed tabs, newest first. Unreadable drafts are skipped, not deleted.
    pub fn find_orphans() -> Vec<Orphan> {
        let read = |key: String| {
            let draft: Draft = serde_json::from_str(&host::recall(&key, false)?).ok()?;
            Some(Orphan {
                graph: draft.graph.parse().ok().filter(|_| draft.version == VERSION)?,
                origin: Origin { title: draft.title, file: draft.file, known_text: None },
                seconds_old: draft.written.map(|written| now().as_secs().saturating_sub(written)),
                claim: Claim(key),
            })
        };
        let mut orphans: Vec<_> = host::orphaned_drafts().into_iter().filter_map(read).collect();
        orphans.sort_by_key(|orphan| orphan.seconds_old.unwrap_or(u64::MAX));
        orphans
    }

    pub fn offer(&mut self, orphans: Vec<Orphan>) {
        self.offered = Some(orphans);
    }

    /// Returns a storage failure only once, as full storage would fail again after every edit.
    pub fn failure(&mut self) -> Option<io::Error> {
        let is_news = self.has_failed && !std::mem::replace(&mut self.has_reported_failure, true);
        is_news.then(|| io::Error::other("this browser has no room for it; download the graph"))
    }

    pub fn orphans(&mut self, _: &Context) -> Option<Vec<Orphan>> {
        self.offered.take()
    }

    /// Makes `graph` this tab's draft.
    pub fn keep(&mut self, graph: &Graph, origin: impl FnOnce() -> Origin) {
        if self.drafted.as_ref() == Some(graph) {
            return;
        }
        self.drafted = Some(graph.clone());
        let (Origin { title, file, .. }, written) = (origin(), Some(now().as_secs()));
        let draft = Draft { version: VERSION, written, title, file, graph: graph.to_string() };
        let text = serde_json::to_string(&draft);
        if text.is_ok_and(|text| host::keep(&host::own_draft(), false, Some(&text))) {
            self.adopted.take().into_iter().for_each(Claim::discard);
        } else {
            self.has_failed = true;
        }
    }

    /// Removes this tab's draft.
    pub fn clear(&mut self) {
        let own = self.drafted.take().map(|_| Claim(host::own_draft()));
        own.into_iter().chain(self.adopted.take()).for_each(Claim::discard);
    }

    /// Takes over the draft of the graph that has just been restored.
    pub fn adopt(&mut self, adopted: Claim, _: &Graph) {
        (self.adopted, self.drafted) = (Some(adopted), None);
    }

    pub fn discard(&self, orphan: Orphan) {
        orphan.claim.discard();
    }
}
