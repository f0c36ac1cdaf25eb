//! A lattice of filled squares.

use super::*;
use crate::schema::{Category, PROBABILITY};

const fn shift(name: &'static str, summary: &'static str) -> Param {
    Param::float(name).about(summary).default("0").signed_pixels()
}

pub static GRID_MASK: Operator = Operator {
    schema: Schema {
        name: "GridMask",
        summary: "Hides a lattice of squares.",
        details: "The lattice turns about the first pixel. Unlike in DALI, the squares may have any \
            colour, and those of an unturned lattice all have one size, where DALI's rounding adds a \
            row or a column to some.",
        category: Category::Erase,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("tile")
                .about("The distance from one square's corner to the next one's.")
                .default("100")
                .pixels(1.0)
                .slider(2.0, 256.0),
            Param::float("ratio")
                .about("A square's side, as a fraction of `tile`.")
                .default("0.5")
                .range(0.0, 1.0),
            Param::float("angle")
                .about("How far the lattice is turned counter-clockwise, in radians.")
                .default("0")
                .slider(-3.2, 3.2),
            shift("shift_x", "How far it is moved along its rows."),
            shift("shift_y", "How far it is moved along its columns."),
            fill("fill_value"),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("tile", "64"), ("angle", "Uniform(-0.5, 0.5)")],
    },
    role: Role::Pixels,
    check: |cx| check(cx, "fill_value"),
    plan: |cx| {
        let (tile, (sin, cos)) = (cx.number("tile")?, libm::sincos(cx.number("angle")?));
        let (side, shift_x, shift_y) =
            (tile * cx.number("ratio")?, cx.number("shift_x")?, cx.number("shift_y")?);
        hide(cx, "fill_value", |tracer| {
            let [tile, side, sin, cos, shift_x, shift_y] =
                [tile, side, sin, cos, shift_x, shift_y].map(|value| tracer.param(value));
            let [y, x] = tracer.position();
            let [across, down] = [x * cos - y * sin - shift_x, x * sin + y * cos - shift_y]
                .map(|at| (at - (at / tile).floor() * tile).max(0.0).below(side));
            across * down
        })
    },
};
