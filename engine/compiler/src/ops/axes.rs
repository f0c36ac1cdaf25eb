//! Axes, as arguments name or number them.

use crate::argument::Arguments;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::tensor::{Layout, Shape};

/// The orders that `axis_names` may have.
pub const NAMES: &[&str] = &["HW", "H", "W", "C", "WH", "HC", "WC", "HWC", "CHW"];

/// Resolves an axis number. Negative ones count from the end.
pub fn by_number(argument: &str, axis: f64, rank: usize) -> Result<usize> {
    match if axis < 0.0 { axis + rank as f64 } else { axis } {
        from_first if (0.0..rank as f64).contains(&from_first) => Ok(from_first as usize),
        _ => fail!("the input has {rank} axes, so `{argument}` can't hold {axis}"),
    }
}

pub fn by_name(name: char, layout: Layout) -> Result<usize> {
    match layout.name().find(name) {
        Some(axis) => Ok(axis),
        None => fail!("the input has no axis {name}; name another, or give the axis by number"),
    }
}

/// The axes that a node selects: by `axis_names`, or else by `numbers`, or else all.
pub fn chosen(args: &Arguments, numbers: &[f64], layout: Layout, rank: usize) -> Result<Shape> {
    match args.constant_choice("axis_names") {
        Some(names) => names.chars().map(|name| by_name(name, layout)).collect(),
        None if numbers.is_empty() => Ok((0..rank).collect()),
        None => distinct("axes", numbers, rank),
    }
}

pub fn distinct(argument: &str, numbers: &[f64], rank: usize) -> Result<Shape> {
    let mut axes = Shape::new();
    for &number in numbers {
        let axis = by_number(argument, number, rank)?;
        if axes.contains(&axis) {
            fail!("`{argument}` holds axis {axis} twice");
        }
        axes.push(axis);
    }
    Ok(axes)
}
