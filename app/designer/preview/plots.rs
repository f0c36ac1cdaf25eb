//! Plots in the designer's look.

use crate::theme;
use eframe::egui::{Ui, vec2};
use egui_plot::{AxisHints, GridInput, GridMark, Plot};
use pasteup_runtime::debug::format_number;

pub fn axis(hints: AxisHints<'_>) -> AxisHints<'_> {
    let hints = hints.tick_label_font(theme::regular(10.5)).tick_label_color(theme::colors().faint);
    hints.label_spacing(1.0..=2.0).formatter(|mark, _| format_number(mark.value))
}

/// Marks at multiples of 1, 2 or 5, at least `points` apart. Counts are whole, and start at 0.
pub fn round_marks(points: f64, are_counts: bool) -> impl Fn(GridInput) -> Vec<GridMark> {
    move |GridInput { bounds: (low, high), base_step_size: point }| {
        let (low, least) = if are_counts { (low.max(0.0), 1.0) } else { (low, 0.0) };
        let wanted = (point * points).max(least);
        let decade = 10f64.powf(wanted.log10().floor());
        let mut steps = [1.0, 2.0, 5.0, 10.0].into_iter().map(|times| times * decade);
        let Some(step_size) = steps.find(|&step| step >= wanted && step.is_normal()) else {
            return Vec::new();
        };
        let multiples = (low / step_size).ceil() as i64..=(high / step_size).floor() as i64;
        multiples.take(100).map(|at| GridMark { value: at as f64 * step_size, step_size }).collect()
    }
}

/// A plot of counts, which fills what is left of `ui` and always shows all of its data.
pub fn plot<'a>(ui: &Ui, name: &str) -> Plot<'a> {
    Plot::new(name)
        .width(ui.available_width().max(1.0))
        .height(ui.available_height().max(1.0))
        .min_size(vec2(16.0, 16.0))
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_background(false)
        .show_crosshair(false)
        .show_x(false)
        .show_y(false)
        .grid_color(theme::colors().line)
        // This makes `base_step_size` one screen point, as `round_marks` expects, and draws all
        // grid lines alike.
        .grid_spacing(1.0..=2.0)
        .x_grid_spacer(round_marks(40.0, false))
        .y_grid_spacer(round_marks(24.0, true))
        .set_margin_fraction(vec2(0.03, 0.03))
        .include_y(0.0)
        .custom_x_axes(vec![axis(AxisHints::new_x())])
        .custom_y_axes(vec![axis(AxisHints::new_y()).min_thickness(30.0)])
}
