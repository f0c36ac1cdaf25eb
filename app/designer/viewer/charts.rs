//! The Statistics view's charts: classes, box sizes and image sizes, before and after the graph.

use crate::preview::{inside, plots};
use crate::{theme, widgets};
use eframe::egui::{
    Align2, Color32, Label, Rect, RichText, Role, ScrollArea, Sense, Stroke, Ui, Vec2, WidgetInfo,
    vec2,
};
use egui_plot::{
    AxisHints, Bar, BarChart, GridInput, GridMark, Plot, PlotPoint, Points, VPlacement,
};
use pasteup_overlay::annotations::class_name;
use pasteup_runtime::preview::{DatasetStats, Tally};
use std::collections::BTreeSet;

const MAX_CLASSES: usize = 100;
const MAX_LETTERS: usize = 16;
/// The minimum and maximum row height of a pair of horizontal bars.
const LIST_ROW: [f32; 2] = [17.0, 36.0];
const MAX_POINTS: usize = 1500;
const GAP: f32 = 16.0;
const SIDES: [&str; 2] = ["Before", "After"];

fn inks() -> [Color32; 2] {
    [theme::colors().faint, theme::colors().accent]
}

/// A pair of bars, for before and after.
struct Pair {
    label: String,
    /// The full name of the class or bin, for the tooltip.
    name: String,
    counts: [f64; 2],
}

struct Bars {
    title: String,
    pairs: Vec<Pair>,
    totals: [f64; 2],
    /// Whether the bars are horizontal, beside their names.
    is_list: bool,
}

/// `DatasetStats`, prepared for plotting.
pub struct Charts {
    classes: Bars,
    boxes: Bars,
    /// Width and height, and how many images have them, before and after.
    sizes: [Vec<([f64; 2], usize)>; 2],
    size_summary: String,
}

fn classes(dataset_stats: &DatasetStats) -> Bars {
    let tallies = [&dataset_stats.before, &dataset_stats.after];
    let all: BTreeSet<u32> =
        tallies.iter().flat_map(|tally| tally.classes.keys().copied()).collect();
    let counts = |class| tallies.map(|tally| tally.classes.get(&class).copied().unwrap_or(0.0));
    let mut all: Vec<_> = all.into_iter().map(|class| (class, counts(class))).collect();
    all.sort_by(|(_, a), (_, b)| b[0].total_cmp(&a[0]));
    let unit = if dataset_stats.before.boxes.is_empty() { "Images" } else { "Objects" };
    let title = match all.len() {
        ..=MAX_CLASSES => format!("{unit} by class"),
        count => format!("{unit} by class, top {MAX_CLASSES} of {count}"),
    };
    let pair = |&(class, counts): &(u32, [f64; 2])| {
        let name = class_name(&dataset_stats.vocabulary, class);
        let label = match name.chars().count() {
            ..=MAX_LETTERS => name.clone(),
            _ => name.chars().take(MAX_LETTERS - 1).chain(['…']).collect(),
        };
        Pair { label, name, counts }
    };
    let totals = tallies.map(|tally| tally.classes.values().sum());
    Bars { title, pairs: all.iter().take(MAX_CLASSES).map(pair).collect(), totals, is_list: true }
}

fn boxes(dataset_stats: &DatasetStats) -> Bars {
    let tallies = [&dataset_stats.before, &dataset_stats.after];
    let bins = || tallies.iter().flat_map(|tally| tally.boxes.keys().copied());
    let start = |bin: u32| (f64::from(bin) / Tally::BINS_PER_OCTAVE).exp2();
    let pair = |bin: u32| Pair {
        label: if start(bin).fract() == 0.0 { start(bin).to_string() } else { String::new() },
        name: format!("{:.1} to {:.1} px", if bin == 0 { 0.0 } else { start(bin) }, start(bin + 1)),
        counts: tallies.map(|tally| tally.boxes.get(&bin).copied().unwrap_or(0) as f64),
    };
    let range = bins().min().zip(bins().max()).into_iter().flat_map(|(first, last)| first..=last);
    let totals = tallies.map(|tally| tally.boxes.values().sum::<usize>() as f64);
    let title = "Box sizes, √area in px".to_owned();
    Bars { title, pairs: range.map(pair).collect(), totals, is_list: false }
}

impl Charts {
    pub fn of(dataset_stats: &DatasetStats) -> Self {
        let tallies = [&dataset_stats.before, &dataset_stats.after];
        let points = |tally: &Tally| {
            let all = tally.sizes.iter().step_by(tally.sizes.len().div_ceil(MAX_POINTS).max(1));
            all.map(|(&[height, width], &count)| ([width as f64, height as f64], count)).collect()
        };
        let [before, after] = tallies.map(|tally| match tally.sizes.first_key_value() {
            Some(([height, width], _)) if tally.sizes.len() == 1 => format!("all {height}×{width}"),
            _ => widgets::counted(tally.sizes.len(), "size"),
        });
        let size_summary = format!("{before} → {after}");
        Self {
            classes: classes(dataset_stats),
            boxes: boxes(dataset_stats),
            sizes: tallies.map(points),
            size_summary,
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        let all = ui.max_rect();
        let bars = [&self.classes, &self.boxes].into_iter().filter(|bars| !bars.pairs.is_empty());
        let count = bars.clone().count() + 1;
        // If the panel is tall enough, the class chart gets a column to itself.
        let mut rooms = match columns(all, 2)[..] {
            [left, right] if count == 3 && all.height() > 0.4 * all.width() => {
                let (top, bottom) = right.split_top_bottom_at_fraction(0.5);
                vec![left, top.with_max_y(top.bottom() - GAP), bottom]
            }
            _ => columns(all, count),
        }
        .into_iter();
        for (bars, room) in bars.zip(rooms.by_ref()) {
            bars.show(&mut inside(ui, &bars.title, room));
        }
        if let Some(room) = rooms.next() {
            self.show_sizes(&mut inside(ui, "sizes", room));
        }
    }

    fn show_sizes(&self, ui: &mut Ui) {
        heading(ui, "Image sizes", &self.size_summary);
        let plot = plots::plot(ui, "sizes")
            .x_grid_spacer(plots::round_marks(40.0, true))
            .include_x(0.0)
            .set_margin_fraction(vec2(0.06, 0.08));
        let shown = plot.show(ui, |plot| {
            for ((sizes, ink), side) in self.sizes.iter().zip(inks()).zip(SIDES) {
                let radius = if sizes.len() < 4 { 4.5 } else { 2.2 };
                let points: Vec<[f64; 2]> = sizes.iter().map(|&(size, _)| size).collect();
                plot.points(
                    Points::new(side, points)
                        .color(ink.gamma_multiply(0.85))
                        .radius(radius)
                        .allow_hover(false),
                );
            }
        });
        widgets::name(&shown.response, Role::Image, "Image sizes");
        let (frame, ink, font) =
            (shown.response.rect.shrink(3.0), theme::colors().faint, theme::regular(10.5));
        widgets::paint_line(ui.painter(), frame, Align2::LEFT_TOP, "height", font.clone(), ink);
        widgets::paint_line(
            ui.painter(),
            frame.with_max_y(frame.bottom() - 8.0),
            Align2::RIGHT_BOTTOM,
            "width",
            font,
            ink,
        );
        let Some(pointer) = shown.response.hover_pos() else { return };
        let distance = |[x, y]: [f64; 2]| {
            shown.transform.position_from_point(&PlotPoint::new(x, y)).distance(pointer)
        };
        let all = self
            .sizes
            .iter()
            .zip(SIDES)
            .flat_map(|(sizes, side)| sizes.iter().map(move |size| (size, side)));
        let nearest = all
            .filter(|((size, _), _)| distance(*size) < 10.0)
            .min_by(|(a, _), (b, _)| distance(a.0).total_cmp(&distance(b.0)));
        if let Some((&([width, height], count), side)) = nearest {
            let text = format!("{side}: {} of {height}×{width}", widgets::counted(count, "image"));
            shown.response.on_hover_text_at_pointer(text);
        }
    }
}

fn columns(room: Rect, count: usize) -> Vec<Rect> {
    let width = ((room.width() + GAP) / count as f32 - GAP).max(1.0);
    let column = |index: usize| {
        Rect::from_min_size(
            room.min + vec2(index as f32 * (width + GAP), 0.0),
            vec2(width, room.height()),
        )
    };
    (0..count).map(column).collect()
}

fn heading(ui: &mut Ui, title: &str, remark: &str) {
    ui.spacing_mut().interact_size.y = 16.0;
    ui.horizontal(|ui| {
        ui.label(RichText::new(title).font(theme::strong(12.0)));
        ui.add(
            Label::new(RichText::new(remark).size(11.5).color(theme::colors().faint)).truncate(),
        );
    });
}

pub fn legend(ui: &mut Ui) {
    let helps = ["As the files are read.", "At the wire that is previewed."];
    for ((side, ink), help) in SIDES.into_iter().zip(inks()).zip(helps) {
        let (rect, _) = ui.allocate_exact_size(Vec2::splat(9.0), Sense::hover());
        ui.painter().rect_filled(rect, 2, ink);
        ui.label(RichText::new(side).size(12.0).color(theme::colors().muted)).on_hover_text(help);
        ui.add_space(6.0);
    }
}

fn rounded(count: f64) -> f64 {
    (count * 10.0).round() / 10.0
}

impl Pair {
    fn describe(&self) -> String {
        let [before, after] = self.counts.map(rounded);
        format!("{}: {before} before, {after} after", self.name)
    }
}

impl Bars {
    fn show(&self, ui: &mut Ui) {
        let [before, after] = self.totals.map(rounded);
        heading(ui, &self.title, &format!("{before} → {after}"));
        if !self.is_list {
            let plot =
                plots::plot(ui, "bars").x_grid_spacer(self.marks(26.0)).show_grid([false, true]);
            let axis = self.labels(AxisHints::new_x());
            return self.draw(ui, plot.custom_x_axes(vec![axis]));
        }
        let (rows, room) = (self.pairs.len() as f32, ui.available_size());
        let height = room.y.clamp(rows * LIST_ROW[0], rows * LIST_ROW[1] + 16.0);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let counts = plots::axis(AxisHints::new_x()).placement(VPlacement::Top);
            let plot =
                (plots::plot(ui, "bars").width((room.x - 8.0).max(1.0)).height(height.floor()))
                    .invert_y(true)
                    .include_x(0.0)
                    .set_margin_fraction(vec2(0.03, 0.15 / rows))
                    .x_grid_spacer(plots::round_marks(40.0, true))
                    .y_grid_spacer(self.marks(0.0))
                    .show_grid([true, false])
                    .custom_x_axes(vec![counts])
                    .custom_y_axes(vec![self.labels(AxisHints::new_y()).min_thickness(40.0)]);
            self.draw(ui, plot);
        });
    }

    /// Axis ticks at the labelled pairs, thinned to be at least `points` apart.
    fn marks(&self, points: f64) -> impl Fn(GridInput) -> Vec<GridMark> {
        let named = || (0..).zip(&self.pairs).filter(|(_, pair)| !pair.label.is_empty());
        move |input| {
            let pitch = self.pairs.len().div_ceil(named().count().max(1)) as f64;
            let every = (points * input.base_step_size / pitch).ceil().max(1.0);
            let mark = |(at, _): (u32, _)| GridMark { value: at.into(), step_size: pitch * every };
            named().step_by(every as usize).map(mark).collect()
        }
    }

    fn labels<'a>(&'a self, hints: AxisHints<'a>) -> AxisHints<'a> {
        let label = |mark: GridMark, _: &_| {
            self.pairs.get(mark.value as usize).map(|pair| pair.label.clone()).unwrap_or_default()
        };
        plots::axis(hints).tick_label_color(theme::colors().muted).formatter(label)
    }

    fn draw<'a>(&'a self, ui: &mut Ui, plot: Plot<'a>) {
        let shown = plot.show(ui, |plot| {
            for (side, ink) in inks().into_iter().enumerate() {
                let bar = |(at, pair): (usize, &Pair)| {
                    let bar = Bar::new(at as f64 + 0.36 * side as f64 - 0.18, pair.counts[side]);
                    bar.width(0.36).fill(ink).stroke(Stroke::NONE)
                };
                let chart =
                    BarChart::new(SIDES[side], self.pairs.iter().enumerate().map(bar).collect());
                plot.bar_chart(
                    if self.is_list { chart.horizontal() } else { chart }.allow_hover(false),
                );
            }
            plot.pointer_coordinate()
                .map(|pointer| if self.is_list { pointer.y } else { pointer.x })
        });
        shown.response.widget_info(|| {
            let all: Vec<_> = self.pairs.iter().map(Pair::describe).collect();
            WidgetInfo::labeled(Role::Image, true, format!("{}. {}", self.title, all.join("; ")))
        });
        if let Some(pair) = shown.inner.and_then(|at| self.pairs.get(at.round() as usize)) {
            shown.response.on_hover_text_at_pointer(pair.describe());
        }
    }
}
