//! One sample's paste layout, and derived facts such as what is visible. Pairs are `[y, x]`.

use super::annotations::percent;
use super::bitmaps::{self, Bitmap, sides};
use super::color::Color;
use super::geometry::Frame;
use super::shape::BitmapId;
use pasteup_ir::annotation::Vocabulary;
use pasteup_ir::primitive::{Grid, Rect};
use pasteup_runtime::preview::{PatchView, Preview, PreviewAnnotations};

#[derive(Clone)]
pub struct Source {
    pub name: String,
    /// The source's index in the batch.
    pub index: usize,
    pub size: [i64; 2],
}

#[derive(Clone)]
pub struct View {
    pub sample: usize,
    pub name: String,
    pub size: [i64; 2],
    pub patches: Vec<PatchView>,
    pub sources: Vec<Source>,
    pub grid: Grid,
    /// For each paste, the parts of the canvas that show it.
    pub seen: Vec<Vec<Rect>>,
    pub unfilled: Vec<Rect>,
    /// The output's annotations. `None` after an edit or a replay, when the canvas is drawn from
    /// its sources instead.
    pub annotations: Option<PreviewAnnotations>,
    pub vocabulary: Vocabulary,
}

/// The display options that the designer and the command line can set.
#[derive(Clone, Copy, Debug, Default)]
pub struct DisplayOptions {
    pub annotations: bool,
    pub cells: bool,
    pub focus: Option<Focus>,
}

/// The highlighted item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Paste(usize),
    Source(usize),
    /// An index into the lost instances.
    Lost(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PasteOutcome {
    Shown,
    Covered,
    Empty,
    OutsideSource,
    OutsideCanvas,
}

impl PasteOutcome {
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Shown => None,
            Self::Covered => Some("covered by later pastes"),
            Self::Empty => Some("dropped: it has no area"),
            Self::OutsideSource => Some("dropped: outside its source"),
            Self::OutsideCanvas => Some("dropped: outside the canvas"),
        }
    }
}

fn area(rects: &[Rect]) -> f64 {
    rects.iter().fold(0.0, |sum, rect| sum + (rect.height * rect.width) as f64)
}

impl View {
    /// The layout of the preview's first sample with its bitmaps, if it was pasted.
    pub fn of(preview: &Preview) -> Option<(Self, Vec<(BitmapId, Bitmap)>)> {
        let sample = preview.samples.first()?;
        let (layout, annotations) = (sample.layout.as_ref()?, sample.annotations.as_ref()?);
        let sources = layout.sources.iter().map(|source| Source {
            name: source.name.clone(),
            index: source.index,
            size: sides(&source.pixels.info),
        });
        let view = Self {
            sample: sample.number,
            name: sample.source.clone(),
            size: sides(&sample.info),
            patches: layout.patches.clone(),
            sources: sources.collect(),
            grid: layout.grid.clone(),
            seen: Vec::new(),
            unfilled: Vec::new(),
            annotations: Some(annotations.clone()),
            vocabulary: preview.vocabulary.clone(),
        };

        let arrays =
            layout.sources.iter().map(|source| (&source.pixels.info, &*source.pixels.bytes));
        let sources = bitmaps::of_arrays(&arrays.collect::<Vec<_>>(), &sample.levels);
        let output = bitmaps::of_samples(std::slice::from_ref(sample)).named_bitmaps;
        let named_bitmaps = ((0..sources.len()).map(BitmapId::Source).zip(sources))
            .filter_map(|(sheet, bitmap)| Some((sheet, bitmap?)))
            .chain(output.into_iter().flatten());
        Some((view.with_owners(), named_bitmaps.collect()))
    }

    fn with_owners(mut self) -> Self {
        let kept = self.patches.iter().filter(|patch| patch.kept.is_some()).count();
        // The fill counts as one more owner, after the pastes.
        let mut owned = self.grid.rects(kept + 1).into_iter();
        let seen = |patch: &PatchView| patch.kept.and_then(|_| owned.next()).unwrap_or_default();
        self.seen = self.patches.iter().map(seen).collect();
        self.unfilled = owned.next().unwrap_or_default();
        self
    }

    /// A copy with other pastes, laid out here so that an edit need not wait for the engine.
    #[must_use]
    pub fn rearranged(&self, mut patches: Vec<PatchView>) -> Self {
        for patch in &mut patches {
            let source = self.source(patch).size;
            patch.kept = Rect::pasted(patch.size, (patch.from, source), (patch.to, self.size));
        }
        let kept: Vec<Rect> = patches.iter().filter_map(|patch| patch.kept).collect();
        let grid = Grid::sweep(self.size[0] as usize, self.size[1] as usize, &kept);
        Self { patches, grid, annotations: None, ..self.clone() }.with_owners()
    }

    /// A copy with only the first `pastes` pastes.
    #[must_use]
    pub fn replayed(&self, pastes: usize) -> Self {
        self.rearranged(self.patches.iter().take(pastes).cloned().collect())
    }

    pub fn source(&self, patch: &PatchView) -> &Source {
        &self.sources[patch.source]
    }

    pub fn color(&self, paste: usize) -> Color {
        Color::of_source(self.patches[paste].source)
    }

    /// Whether there are so many pastes that their hidden parts are outlined only when highlighted.
    pub fn is_crowded(&self) -> bool {
        self.patches.len() > 12
    }

    /// Whether `focus` highlights a paste, directly or through its source.
    pub fn is_highlighted(&self, paste: usize, focus: Option<Focus>) -> bool {
        focus == Some(Focus::Paste(paste))
            || focus == Some(Focus::Source(self.patches[paste].source))
    }

    /// A paste's requested source region, clipped to the source image.
    pub fn available(&self, patch: &PatchView) -> Option<Frame> {
        Frame::of_pairs(patch.from, patch.size)
            .within(Frame::of_pairs([0; 2], self.source(patch).size))
    }

    pub fn fate(&self, paste: usize) -> PasteOutcome {
        let patch = &self.patches[paste];
        match patch.kept {
            Some(_) if self.seen[paste].is_empty() => PasteOutcome::Covered,
            Some(_) => PasteOutcome::Shown,
            None if patch.size.iter().any(|&side| side <= 0) => PasteOutcome::Empty,
            None if self.available(patch).is_none() => PasteOutcome::OutsideSource,
            None => PasteOutcome::OutsideCanvas,
        }
    }

    /// The fractions of a paste that were clipped away, and that later pastes cover.
    pub fn hidden_fractions(&self, paste: usize) -> [f64; 2] {
        let patch = &self.patches[paste];
        let asked = patch.size.iter().map(|&side| side.max(1) as f64).product::<f64>();
        let kept = area(patch.kept.as_slice());
        [1.0 - kept / asked, (kept - area(&self.seen[paste])) / asked]
    }

    pub fn unfilled_fraction(&self) -> f64 {
        area(&self.unfilled) / (self.size[0] as f64 * self.size[1] as f64)
    }

    /// The pastes over a pixel of the canvas, its owner first.
    pub fn pastes_at(&self, [y, x]: [i64; 2]) -> Vec<usize> {
        let covers = |rect: Rect| Frame::from(rect).holds([x as f32, y as f32]);
        let pastes = (0..self.patches.len()).rev();
        pastes.filter(|&paste| self.patches[paste].kept.is_some_and(covers)).collect()
    }

    /// The pixel of its source that a paste puts at a pixel of the canvas.
    pub fn source_pixel(&self, paste: usize, pixel: [i64; 2]) -> [i64; 2] {
        let PatchView { from, to, .. } = self.patches[paste];
        [0, 1].map(|axis| pixel[axis] - to[axis] + from[axis])
    }

    pub fn summary(&self) -> String {
        let ([height, width], cells) = (self.size, self.grid.cells.len());
        let ending = if cells == 1 { "" } else { "s" };
        let unfilled = percent(self.unfilled_fraction());
        format!("{height}×{width}  ·  {cells} cell{ending}  ·  {unfilled} unfilled")
    }

    /// What a paste takes and where it goes, in words.
    pub fn describe_paste(&self, paste: usize) -> Option<String> {
        let patch @ PatchView { from, size: [height, width], to, .. } = self.patches.get(paste)?;
        let source = self.source(patch).title();
        Some(format!("paste {paste}  ·  {height}×{width} at {from:?} of {source}, to {to:?}"))
    }

    /// What is at a pixel of the canvas, in words.
    pub fn describe(&self, pixel: [i64; 2]) -> String {
        let place = format!("y {}, x {}", pixel[0], pixel[1]);
        let pastes = self.pastes_at(pixel);
        let Some((&owner, beneath)) = pastes.split_first() else {
            return format!("{place}  ·  unfilled");
        };
        let (source, [y, x]) = (self.source(&self.patches[owner]), self.source_pixel(owner, pixel));
        let mut text = format!("{place}  ·  paste {owner} from {} at y {y}, x {x}", source.title());
        if !beneath.is_empty() {
            let numbers: Vec<_> = beneath.iter().map(usize::to_string).collect();
            text += &format!("  ·  hides {}", numbers.join(", "));
        }
        text
    }
}

impl Source {
    pub fn describe(&self) -> String {
        format!("{}  ·  {}×{}", self.title(), self.size[0], self.size[1])
    }

    pub fn title(&self) -> String {
        if self.name.is_empty() { format!("sample {}", self.index) } else { self.name.clone() }
    }
}
