//! The window's side of a scan: its progress, findings and cached images.

use super::thumbnail::ImageRequest;
use super::work::{Request, ScanService, Update};
use crate::background::{Poll, Remote, Setup};
use crate::preview::RenderedSample;
use eframe::egui::Context;
use pasteup_document::Document;
use pasteup_ir::annotation::Vocabulary;
use pasteup_runtime::run::Backend;
use pasteup_runtime::scan::{Finding, Scope, Verdict};
use std::collections::HashMap;

/// Above this many cached images, those that aren't visible are evicted.
const MAX_IMAGES: usize = 256;

#[derive(PartialEq)]
pub enum Phase {
    Going,
    Stopping,
    Stopped,
    Finished,
    Failed(String),
}

pub struct Report {
    remote: Remote<ScanService, Update<RenderedSample>>,
    pub phase: Phase,
    pub done: usize,
    /// `None` until the data sets are listed.
    pub total: Option<usize>,
    findings: Vec<Finding>,
    /// Indices into `findings`: the broken ones, and the suspect ones.
    by_verdict: [Vec<usize>; 2],
    /// Each reader's class names.
    pub vocabularies: Vec<Vocabulary>,
    /// The cached images. `None` marks a file that can't be decoded.
    pub images: HashMap<ImageRequest, Option<RenderedSample>>,
    awaited: Vec<ImageRequest>,
    scope: Scope,
    /// The document's revision that `scope` was last compared with, and whether they matched.
    compared: (u64, bool),
    pub has_old_files: bool,
}

impl Report {
    pub fn start(ctx: &Context, document: &Document) -> Self {
        let setup =
            Setup { graph: document.graph().clone(), backend: Backend::Cpu, allows_code: false };
        Self {
            remote: Remote::start(ctx, ScanService(setup), |ctx, news| {
                news.map(|one| one.upload(ctx))
            }),
            phase: Phase::Going,
            done: 0,
            total: None,
            findings: Vec::new(),
            by_verdict: Default::default(),
            vocabularies: Vec::new(),
            images: HashMap::new(),
            awaited: Vec::new(),
            scope: Scope::of(document.checked()),
            compared: (document.revision(), true),
            has_old_files: false,
        }
    }

    pub fn update(&mut self, document: &Document) {
        if self.compared.0 != document.revision() {
            self.compared = (document.revision(), self.scope.holds_for(document.checked()));
        }
        if !self.matches_readers() {
            self.stop();
        }
        while !matches!(self.phase, Phase::Failed(_)) {
            match self.remote.poll() {
                Poll::Waiting => break,
                Poll::Sent(news) => self.take(news),
                Poll::Ended => {
                    self.phase =
                        Phase::Failed("it ended without a word; memory may have run out".into());
                }
            }
        }
    }

    fn take(&mut self, news: Update<RenderedSample>) {
        match news {
            Update::Listed { total, vocabularies } => {
                (self.total, self.vocabularies) = (Some(total), vocabularies);
            }
            Update::Found { done, findings } => {
                self.done = done;
                for finding in findings {
                    self.by_verdict[finding.verdict as usize].push(self.findings.len());
                    self.findings.push(finding);
                }
            }
            Update::Stopped => self.phase = Phase::Stopped,
            Update::Finished => self.phase = Phase::Finished,
            Update::Failed(cause) => self.phase = Phase::Failed(cause),
            Update::Image(wanted, image) => {
                self.awaited.retain(|other| *other != wanted);
                self.images.insert(wanted, image);
            }
        }
    }

    pub fn matches_readers(&self) -> bool {
        self.compared.1
    }

    pub fn is_going(&self) -> bool {
        matches!(self.phase, Phase::Going | Phase::Stopping)
    }

    /// How much is done, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.total.map_or(0.0, |total| self.done as f32 / total.max(1) as f32)
    }

    pub fn stop(&mut self) {
        if self.phase == Phase::Going {
            self.phase = Phase::Stopping;
            self.remote.ask(Request::Stop);
        }
    }

    pub fn resume(&mut self) {
        self.phase = Phase::Going;
        self.remote.ask(Request::Continue);
    }

    /// The number of findings, or of those with one verdict.
    pub fn count(&self, only: Option<Verdict>) -> usize {
        only.map_or(self.findings.len(), |verdict| self.by_verdict[verdict as usize].len())
    }

    pub fn row(&self, only: Option<Verdict>, row: usize) -> Option<&Finding> {
        let index = only.map_or(Some(&row), |verdict| self.by_verdict[verdict as usize].get(row));
        self.findings.get(*index?)
    }

    /// Requests the visible images that aren't cached, in order, and evicts those no longer needed.
    pub fn want(&mut self, mut in_sight: Vec<ImageRequest>) {
        in_sight.dedup();
        let has_room = self.images.len() <= MAX_IMAGES;
        self.images.retain(|kept, _| (has_room && !kept.is_large) || in_sight.contains(kept));
        in_sight.retain(|wanted| !self.images.contains_key(wanted));
        if in_sight.iter().any(|wanted| !self.awaited.contains(wanted)) {
            self.remote.ask(Request::Images(in_sight.clone()));
            self.awaited = in_sight;
        }
    }
}
