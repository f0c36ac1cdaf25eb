//! Drafts in files.
//!
//! A window holds a lock on a file beside its draft. The OS releases the lock when the process
//! dies, so a draft that can be locked is an orphan.

use super::{Origin, Orphan, VERSION, now};
use crate::background::{BackgroundWriter, Task};
use crate::platform::write_file;
use eframe::egui::Context;
use pasteup_compiler::graph::Graph;
use pasteup_document::folder_of;
use serde::{Deserialize, Serialize};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A process that was killed a moment ago may hold its lock for this long.
const LOCK_RELEASE_DELAY: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
struct Draft {
    version: u64,
    /// When the draft was written, in Unix seconds.
    written: u64,
    #[serde(flatten)]
    origin: Origin,
    /// The base folder of the graph's relative paths.
    folder: PathBuf,
    graph: String,
}

/// Exclusive ownership of a draft, through its lock file.
pub struct Claim {
    draft: PathBuf,
    lock: File,
}

impl Claim {
    /// Locks a draft. `None` if a running window holds it.
    fn take(draft: PathBuf) -> io::Result<Option<Self>> {
        let lock = draft.with_extension("lock");
        let lock = File::options().create(true).truncate(false).write(true).open(lock)?;
        // Where the file system has no locks, every draft is offered, which is better than losing one.
        let is_held = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
        Ok((!is_held).then(|| Self { draft, lock }))
    }

    fn discard(self) -> io::Result<()> {
        match fs::remove_file(&self.draft) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => Ok(()),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.draft.exists() {
            let _ = fs::remove_file(self.draft.with_extension("lock"));
        }
        // Unlock explicitly: closing isn't enough while a newly forked child shares the descriptor.
        let _ = self.lock.unlock();
    }
}

pub struct Recovery {
    folder: PathBuf,
    /// Holds the claim to this window's draft, while there is one.
    writer: BackgroundWriter<Option<Claim>>,
    drafted: Option<Graph>,
    search: Option<Task<Vec<Orphan>>>,
}

impl Recovery {
    pub fn stored_at(folder: PathBuf) -> Self {
        Self {
            folder,
            writer: BackgroundWriter::start("recovery", None),
            drafted: None,
            search: None,
        }
    }

    pub fn failure(&self) -> Option<io::Error> {
        self.writer.failure()
    }

    /// Polls the search for orphaned drafts, which the first call starts. Each draft is returned
    /// once, newest first.
    pub fn orphans(&mut self, ctx: &Context) -> Option<Vec<Orphan>> {
        let search = self.search.get_or_insert_with(|| {
            let folder = self.folder.clone();
            Task::spawn(ctx, "drafts", async move |mailbox| {
                let (found, held) = orphans(drafts_in(&folder));
                if mailbox.send(found) && !held.is_empty() {
                    std::thread::sleep(LOCK_RELEASE_DELAY);
                    mailbox.send(orphans(held).0);
                }
            })
        });
        search.messages().next()
    }

    /// Makes `graph` this window's draft.
    pub fn keep(&mut self, graph: &Graph, origin: impl FnOnce() -> Origin) {
        if self.drafted.as_ref() == Some(graph) {
            return;
        }
        self.drafted = Some(graph.clone());
        let (graph, origin, folder) = (graph.clone(), origin(), self.folder.clone());
        self.writer.ask(move |claim| {
            if claim.is_none() {
                let name = format!("{}-{}.json", now().as_nanos(), std::process::id());
                let taken =
                    fs::create_dir_all(&folder).and_then(|()| Claim::take(folder.join(name)));
                *claim = taken.map_err(|cause| {
                    io::Error::other(format!("cannot write to {}: {cause}", folder.display()))
                })?;
            }
            let Some(claim) = claim else { return Ok(()) };
            let (written, folder) = (now().as_secs(), folder_of(&graph));
            let draft =
                Draft { version: VERSION, written, origin, folder, graph: graph.to_string() };
            write_file(&claim.draft, &serde_json::to_vec_pretty(&draft)?)
        });
    }

    /// Removes this window's draft.
    pub fn clear(&mut self) {
        if self.drafted.take().is_some() {
            self.writer.ask(|claim| claim.take().map_or(Ok(()), Claim::discard));
        }
    }

    /// Takes over a restored graph's draft, so that the work is never without one.
    pub fn adopt(&mut self, adopted: Claim, graph: &Graph) {
        self.drafted = Some(graph.clone());
        self.writer.ask(|claim| claim.replace(adopted).map_or(Ok(()), Claim::discard));
    }

    pub fn discard(&self, orphan: Orphan) {
        self.writer.ask(|_| orphan.claim.discard());
    }
}

fn drafts_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|suffix| suffix == "json")).collect()
}

/// The orphaned drafts, and the paths of the drafts that are locked. Unreadable drafts, such as a
/// later release's, are skipped, not deleted.
fn orphans(drafts: Vec<PathBuf>) -> (Vec<Orphan>, Vec<PathBuf>) {
    let read = |claim: Claim| {
        let draft: Draft = serde_json::from_slice(&fs::read(&claim.draft).ok()?).ok()?;
        let mut graph: Graph = draft.graph.parse().ok().filter(|_| draft.version == VERSION)?;
        graph.folder = draft.folder;
        let seconds_old = Some(now().as_secs().saturating_sub(draft.written));
        Some(Orphan { graph, origin: draft.origin, seconds_old, claim })
    };
    let (mut orphans, mut held) = (Vec::new(), Vec::new());
    for draft in drafts {
        match Claim::take(draft.clone()) {
            Ok(Some(claim)) => orphans.extend(read(claim)),
            Ok(None) => held.push(draft),
            Err(_) => {}
        }
    }
    orphans.sort_by_key(|orphan| orphan.seconds_old);
    (orphans, held)
}
