//! Noticing code that mirrors an annotated image without declaring it.

use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::{Element, Layout, Tensor, with_element};

/// The side of the grid of pixels on which a result is compared with its input.
const GRID: usize = 16;
/// Fewer pixels may match a mirror by chance.
const MIN_PIXELS: usize = 12;
/// A mirror must explain all but this fraction of the result's variance.
const MAX_RESIDUAL: f64 = 0.1;
/// And it must leave this many times less unexplained than the unmoved input does.
const MIN_ADVANTAGE: f64 = 4.0;

pub fn refusal(finding: &str) -> Error {
    Error::fatal(format!(
        "{finding}, but the annotations would stay where they are; state the move in \
         `output_from_input`, use Flip, or if no pixel moves, set `annotations: Stay`"
    ))
}

/// Whether `result` correlates with a flip or a quarter turn of `input` far better than with `input`
/// itself. A change of colours beside the flip doesn't hide it. Both have one height and width.
pub fn is_mirrored(input: &Tensor, result: &Tensor) -> Result<bool> {
    let size = input.info().extent();
    let (rows, columns) = (grid_lines(size.height), grid_lines(size.width));
    let (height, width) = (rows.len(), columns.len());
    if input.info().layout == Layout::Plain || height * width < MIN_PIXELS {
        return Ok(false);
    }
    let (before, after) = (sampled(input, &rows, &columns)?, sampled(result, &rows, &columns)?);
    // Bit 0 flips the columns, bit 1 flips the rows, and bit 2 transposes.
    let residual = |moves: usize| {
        let moved = (0..before.len()).map(|at| {
            let (y, x) = (at / width, at % width);
            let x = if moves & 1 == 0 { x } else { width - 1 - x };
            let y = if moves & 2 == 0 { y } else { height - 1 - y };
            before[if moves & 4 == 0 { y * width + x } else { x * width + y }]
        });
        1.0 - squared_correlation(&Vec::from_iter(moved), &after)
    };
    // Rounding can leave a symmetric image a hair nearer to its mirror.
    let bound = MAX_RESIDUAL.min(residual(0) / MIN_ADVANTAGE - 1e-3);
    Ok((1..if size.height == size.width { 8 } else { 4 }).any(|moves| residual(moves) < bound))
}

/// Evenly spread positions that a flip maps onto one another.
fn grid_lines(len: usize) -> Vec<usize> {
    if len <= GRID {
        return (0..len).collect();
    }
    let first_half = (0..GRID / 2).map(|line| (2 * line + 1) * len / (2 * GRID));
    first_half.clone().chain(first_half.rev().map(|at| len - 1 - at)).collect()
}

/// The sum of the channels at each point of the grid.
fn sampled(image: &Tensor, rows: &[usize], columns: &[usize]) -> Result<Vec<f64>> {
    let (bytes, info) = (image.bytes()?, image.info());
    let ([row_stride, column_stride, channel_stride], size) = (info.strides(), info.dtype.size());
    let value = |at: usize| {
        let bytes = &bytes[at * size..][..size];
        with_element!(info.dtype, T => Element::to_f64(bytemuck::pod_read_unaligned::<T>(bytes)))
    };
    let starts =
        rows.iter().flat_map(|y| columns.iter().map(move |x| y * row_stride + x * column_stride));
    let channels = 0..info.extent().channels;
    Ok(starts.map(|at| channels.clone().map(|c| value(at + c * channel_stride)).sum()).collect())
}

/// Pearson's r², or 0 if either side is constant.
fn squared_correlation(a: &[f64], b: &[f64]) -> f64 {
    let [a, b] = [a, b].map(|values| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Vec::from_iter(values.iter().map(|value| value - mean))
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let squared = dot(&a, &b).powi(2) / (dot(&a, &a) * dot(&b, &b));
    if squared.is_finite() { squared } else { 0.0 }
}

/// Whether a kernel's source subtracts `x` or `y` from the width or height, as in `width - 1 - x`.
/// Its pixels exist only after planning, so its text is the only evidence.
pub fn reverses_an_axis(source: &str) -> bool {
    let code = source.lines().map(|line| line.split("//").next().unwrap_or(line));
    code.flat_map(|line| line.split(';'))
        .any(|statement| reverses(statement, "width", "x") || reverses(statement, "height", "y"))
}

fn reverses(statement: &str, side: &str, axis: &str) -> bool {
    let uses = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
        words.filter(|&word| word == axis).count()
    };
    // `min(x, width - 1 - x)` is the distance to an edge.
    let is_distance = statement.contains("min(") && uses(statement) > 1;
    let mut terms = statement
        .split(side)
        .skip(1)
        .filter_map(|rest| rest.split([',', '*', '/', '<', '>', '=', '&', '|', '?', '{']).next());
    !is_distance
        && terms
            .any(|term| term.split_once('-').is_some_and(|(_, subtracted)| uses(subtracted) > 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn border_checks_and_comments_reverse_no_axis() {
        for source in [
            "if (x < width - 1 && x > 0) {",
            "if (y == height - 1 || y == 0) {",
            "let u = f32(x) / f32(width) - p.x;",
            "// width of the blur - along x",
            "let edge = min(x, width - 1 - x);",
        ] {
            assert!(!reverses_an_axis(source), "{source}");
        }
        assert!(reverses_an_axis("let from = f32(a_width) - 1.0 - f32(x);"));
    }
}
