//! Noticing that another program has changed the open file.

use crate::background::{Poll, Task};
use eframe::egui::{Context, Event};
#[cfg(not(target_arch = "wasm32"))]
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// The delay before reading a changed file. Editors save in several steps, between which the file
/// is missing or empty.
const DEBOUNCE: Duration = Duration::from_millis(100);

/// A file's contents, or `None` if it is missing.
type Text = Option<String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Rewritten,
    Removed,
}

pub struct Watched {
    file: PathBuf,
    /// What the file held when it was opened or saved.
    known: Text,
    latest: Text,
    /// Whether the user has dismissed the change in `latest`, to keep the window's graph.
    is_overruled: bool,
    may_have_changed: Arc<AtomicBool>,
    /// The watcher starts in the first frame. It fails on some file systems.
    #[cfg(not(target_arch = "wasm32"))]
    watcher: Option<notify::Result<RecommendedWatcher>>,
    reading: Option<Task<Text>>,
}

pub fn text_of(file: &Path) -> Text {
    // Opening a pipe would wait for its writer.
    let bytes = file.is_file().then(|| std::fs::read(file).ok())??;
    // A file that is not text counts as empty, and so as changed. Opening it gives the error.
    Some(pasteup_data::text::text_of(&bytes).unwrap_or_default().into_owned())
}

impl Watched {
    pub fn new(file: &Path, known: Text) -> Self {
        Self {
            file: file.to_owned(),
            latest: known.clone(),
            known,
            is_overruled: false,
            may_have_changed: Arc::new(true.into()),
            #[cfg(not(target_arch = "wasm32"))]
            watcher: None,
            reading: None,
        }
    }

    pub fn known_text(&self) -> Text {
        self.known.clone()
    }

    /// Whether another program has rewritten the file. Reads it now, as no event may have come yet.
    pub fn was_rewritten(&self) -> bool {
        text_of(&self.file).is_some_and(|text| Some(text) != self.known)
    }

    /// The change that the user has yet to answer.
    pub fn change(&self) -> Option<Change> {
        let change = if self.latest.is_some() { Change::Rewritten } else { Change::Removed };
        (self.latest != self.known && !self.is_overruled).then_some(change)
    }

    pub fn overrule(&mut self) {
        self.is_overruled = true;
    }

    /// Whether the window has the only copy of a graph that the user may want.
    pub fn is_only_copy(&self) -> bool {
        self.latest != self.known && (self.is_overruled || self.latest.is_none())
    }

    pub fn update(&mut self, ctx: &Context) {
        #[cfg(not(target_arch = "wasm32"))]
        if self.watcher.is_none() {
            self.watcher = Some(self.watch(ctx.clone()));
        }
        match self.reading.as_ref().map(Task::poll) {
            Some(Poll::Waiting) => return,
            Some(Poll::Sent(text)) => {
                self.is_overruled &= text == self.latest;
                self.latest = text;
            }
            Some(Poll::Ended) | None => {}
        }
        // Also reread on regaining focus, as network file systems send no events.
        let is_back = ctx.input(|input| input.events.contains(&Event::WindowFocused(true)));
        self.reading =
            (self.may_have_changed.swap(false, Ordering::Relaxed) || is_back).then(|| {
                let file = self.file.clone();
                Task::once(ctx, "watch", move || {
                    std::thread::sleep(DEBOUNCE);
                    text_of(&file)
                })
            });
    }

    /// Watches the parent folder, as a watch on the file itself is lost when an editor replaces it.
    #[cfg(not(target_arch = "wasm32"))]
    fn watch(&self, ctx: Context) -> notify::Result<RecommendedWatcher> {
        let file = self.file.canonicalize().or_else(|_| std::path::absolute(&self.file))?;
        let (name, flag) = (file.file_name().map(Box::from), self.may_have_changed.clone());
        let is_ours = move |path: &PathBuf| path.file_name() == name.as_deref();
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                if event
                    .is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(&is_ours))
                {
                    flag.store(true, Ordering::Relaxed);
                    ctx.request_repaint();
                }
            })?;
        watcher.watch(file.parent().unwrap_or(&file), RecursiveMode::NonRecursive)?;
        Ok(watcher)
    }
}
