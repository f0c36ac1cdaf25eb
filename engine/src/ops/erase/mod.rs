//! The operators that hide parts of an image. Annotations stay as they are.

pub mod regions;

use super::*;
use crate::primitive::compute::{Tracer, Val};

/// The rows and the columns of a rectangle, each from its first to its end.
type Hole = [[f64; 2]; 2];

/// Not 0 in any of the holes.
fn inside<'t>(tracer: &'t Tracer, holes: &[Hole]) -> Val<'t> {
    let position = tracer.position();
    // Few counts of holes mean few kernels.
    let padded =
        (0..holes.len().next_power_of_two()).map(|at| holes.get(at).copied().unwrap_or_default());
    let each = padded.map(|hole| {
        let [rows, columns] = [0, 1].map(|axis| {
            let [first, end] = hole[axis].map(|edge| tracer.param(edge));
            first.at_most(position[axis]) * position[axis].below(end)
        });
        rows * columns
    });
    each.reduce(|any, other| any + other).unwrap_or_else(|| tracer.constant(0.0))
}
