//! The table beside the stage: each paste's outcome, and why each lost instance was dropped.

use super::annotations::{class_name, percent};
use super::color::Color;
use super::font;
use super::geometry::Frame;
use super::shape::{Drawing, Pen};
use super::view::{Focus, View};
use pasteup_runtime::preview::{PasteCoverage, PreviewAnnotations};

pub enum Row {
    Heading(String),
    Entry { about: Option<(Focus, Color)>, label: String, remark: String, tone: Color },
}

fn fact(label: &str, remark: String) -> Row {
    Row::Entry { about: None, label: label.to_owned(), remark, tone: Color::TEXT }
}

fn paste_row(view: &View, paste: usize) -> Row {
    let fractions = view.hidden_fractions(paste).into_iter().zip(["clipped", "covered"]);
    let hidden: Vec<_> = (fractions.filter(|&(fraction, _)| fraction > 0.0))
        .map(|(fraction, how)| format!("{} {how}", percent(fraction)))
        .collect();
    let (remark, tone) = match view.fate(paste).reason() {
        Some(reason) => (reason.to_owned(), Color::WARNING),
        None if hidden.is_empty() => ("whole".to_owned(), Color::FAINT),
        None => (hidden.join(", "), Color::MUTED),
    };
    let [height, width] = view.patches[paste].size;
    Row::Entry {
        about: Some((Focus::Paste(paste), view.color(paste))),
        label: format!("{height}×{width}"),
        remark,
        tone,
    }
}

/// Lines of text with an image's instance count, then the instances that its last node dropped, by
/// reason.
pub fn tally(annotations: &PreviewAnnotations) -> Vec<String> {
    let mut reasons: Vec<_> = annotations.lost.iter().map(|(_, loss)| loss.reason()).collect();
    reasons.sort_unstable();
    let line = |same: &[&str]| format!("Lost in the last step: {} ({})", same.len(), same[0]);
    let kept = annotations.instances.len();
    let total = (kept + annotations.lost.len() > 0).then(|| format!("Instances: {kept}"));
    total.into_iter().chain(reasons.chunk_by(PartialEq::eq).map(line)).collect()
}

pub fn rows(view: &View) -> Vec<Row> {
    let mut rows = vec![Row::Heading("Pastes, first to last".to_owned())];
    rows.extend((0..view.patches.len()).map(|paste| paste_row(view, paste)));
    let Some(annotations) = &view.annotations else { return rows };
    let (kept, lost) = (annotations.instances.len(), annotations.lost.len());
    if kept + lost > 0 {
        rows.push(Row::Heading(format!("Instances: {kept} kept, {lost} lost")));
    }
    rows.extend(annotations.lost.iter().enumerate().map(|(index, (instance, loss))| Row::Entry {
        about: Some((Focus::Lost(index), Color::LOST)),
        label: class_name(&view.vocabulary, instance.class),
        remark: loss.reason().to_owned(),
        tone: Color::MUTED,
    }));
    rows
}

pub fn coverage_rows(paste_coverage: &PasteCoverage) -> Vec<Row> {
    let mut rows = vec![
        Row::Heading(format!("Over {} samples", paste_coverage.samples)),
        fact(
            "Samples pasted",
            percent(paste_coverage.pasted as f64 / paste_coverage.samples.max(1) as f64),
        ),
        fact("Canvas unfilled", percent(paste_coverage.unfilled)),
    ];
    if let Some(fraction) = paste_coverage.lost_fraction() {
        let lost: usize = paste_coverage.lost_instances.iter().map(|(_, count)| count).sum();
        let all = lost + paste_coverage.kept_instances;
        rows.push(fact("Instances lost", format!("{} of {all}", percent(fraction))));
        rows.extend(paste_coverage.lost_instances.iter().map(|&(loss, count)| {
            fact(&format!("    {}", loss.reason()), percent(count as f64 / all as f64))
        }));
    }
    rows
}

impl Row {
    pub fn height(&self) -> f32 {
        if matches!(self, Self::Heading(_)) { 30.0 } else { 22.0 }
    }

    pub fn about(&self) -> Option<Focus> {
        match self {
            Self::Heading(_) => None,
            Self::Entry { about, .. } => about.map(|(focus, _)| focus),
        }
    }

    /// The row as plain text, for screen readers.
    pub fn text(&self) -> String {
        match self {
            Self::Heading(text) => text.clone(),
            Self::Entry { about: Some((Focus::Paste(paste), _)), label, remark, .. } => {
                format!("Paste {paste}: {label}, {remark}")
            }
            Self::Entry { label, remark, .. } => format!("{label}: {remark}"),
        }
    }

    pub fn draw(&self, drawing: &mut Drawing, frame: Frame) {
        let y = frame.bottom() - 11.0;
        match self {
            Self::Heading(text) => {
                drawing.text([frame.x, y], text, 12.0, Color::FAINT, frame.width);
            }
            Self::Entry { about, label, remark, tone } => {
                let indent = match *about {
                    Some((Focus::Paste(paste), color)) => {
                        drawing.badge([frame.x, y - 7.5], paste, 11.0, color).width + 8.0
                    }
                    Some((_, color)) => {
                        drawing.border(
                            Frame::around([frame.x + 7.5, y], 5.5),
                            Pen::dashed(1.0, color),
                        );
                        23.0
                    }
                    None => 0.0,
                };
                let width = font::width(remark, 12.0).min(frame.width * 0.68);
                drawing.text([frame.right() - width, y], remark, 12.0, *tone, width);
                let room = frame.width - width - indent - 8.0;
                drawing.text([frame.x + indent, y], label, 12.0, Color::TEXT, room);
            }
        }
    }
}
