//! Joins two pixel programs into one with the same result.

use super::code::Draft;
use super::{Binary, Instr, PixelIr, PixelProgram, Reg};
use foldhash::HashMap;
use std::cell::RefCell;

impl PixelProgram {
    /// Inlines `before`, the program that computes input number `at`, which must be read in place.
    /// The inputs of `before` come first in the result.
    pub fn inline(&mut self, at: usize, before: &Self) {
        thread_local!(static JOINED: RefCell<HashMap<[usize; 3], &'static PixelIr>> = RefCell::default());
        self.code = JOINED.with_borrow_mut(|known| {
            *known
                .entry([self.code.id, at, before.code.id])
                .or_insert_with(|| join(self.code, at, before.code))
        });
        let place = self.places.remove(at);
        self.inputs.remove(at);
        self.inputs.insert_from_slice(0, &before.inputs);
        self.places.insert_many(0, before.places.iter().map(|own| own.seen_from(place)));
        self.params.extend_from_slice(&before.params);
        if before.code.uses_position {
            self.params.extend([place.first, place.step].as_flattened().iter().map(|&n| n as f32));
        }
        self.joins &= before.joins;
    }
}

fn join(after: &PixelIr, at: usize, before: &PixelIr) -> &'static PixelIr {
    let mut instrs = Vec::new();
    let mut push = |instr| {
        instrs.push(instr);
        instrs.len() as Reg - 1
    };
    let (shift, place) = (after.params as u32, (after.params + before.params) as u32);
    let mut earlier: Vec<Reg> = Vec::new();
    for instr in &before.instrs {
        let instr = match instr.with_operands(|reg| earlier[reg as usize]) {
            position @ (Instr::X | Instr::Y) => {
                let axis = u32::from(position == Instr::X);
                let [first, step] = [0, 2].map(|pair| push(Instr::Param(place + pair + axis)));
                let position = push(position);
                Instr::Binary(Binary::Add, first, push(Instr::Binary(Binary::Mul, step, position)))
            }
            Instr::Param(index) => Instr::Param(index + shift),
            Instr::Table { first, len, at } => Instr::Table { first: first + shift, len, at },
            Instr::Random { key, channel, y, x } => {
                Instr::Random { key: key + shift, channel, y, x }
            }
            other => other,
        };
        earlier.push(push(instr));
    }
    let moved =
        |input: u16| input + before.inputs.len() as u16 - u16::from(usize::from(input) > at);
    let mut later: Vec<Reg> = Vec::new();
    for instr in &after.instrs {
        later.push(push(match instr.with_operands(|reg| later[reg as usize]) {
            // Rounds as storing the result would, so that fusion doesn't change the answer.
            Instr::Here { input, channel } if usize::from(input) == at => Instr::Convert(
                before.output,
                earlier[before.results[usize::from(channel)] as usize],
            ),
            Instr::Here { input, channel } => Instr::Here { input: moved(input), channel },
            Instr::Load { input, channel, y, x } => {
                Instr::Load { input: moved(input), channel, y, x }
            }
            other => other,
        }));
    }
    let inputs = [&before.inputs, &after.inputs[..at], &after.inputs[at + 1..]].concat().into();
    let results = after.results.iter().map(|&reg| later[reg as usize]).collect();
    let params = place as usize + if before.uses_position { 4 } else { 0 };
    Draft { instrs, results, inputs, output: after.output, params }.intern()
}
