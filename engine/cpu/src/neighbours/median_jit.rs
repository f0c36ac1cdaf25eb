//! Compiles a median's network to one loop along the rows, which keeps its values in registers.
#![allow(unsafe_code)]

use crate::codegen::assembler::{Assembler, Base, Opcode, Operand, Width};
use crate::codegen::registers::{Registers, loaded};
use crate::codegen::{Cache, Executable, Loop};
use crate::simd::Avx2;
use bytemuck::Pod;
use pasteup_ir::primitive::median_network::{MedianNetwork, Step};
use std::marker::PhantomData;

const OUTPUTS: usize = MedianNetwork::OUTPUTS;

/// Room for a vector of either width.
#[derive(Clone)]
#[repr(align(64))]
struct Spill(#[expect(dead_code, reason = "only the machine code reads it")] [u8; 64]);

/// A compiled network for keys of `u8` or `u32`, with the memory that it works in.
pub struct Selector<T> {
    entry: Loop,
    radius: [usize; 2],
    /// The rows of medians, and then the rows of keys: a window's columns, for each row in turn.
    rows: Vec<*const u8>,
    /// One for each of the network's own registers.
    spills: Vec<Spill>,
    key: PhantomData<T>,
}

impl<T: Pod> Selector<T> {
    /// `None` if the system refuses executable memory.
    pub fn new(radius: [usize; 2], avx2: Avx2) -> Option<Self> {
        type Variant = ([usize; 2], [Opcode; 2], Width);
        static COMPILED: Cache<Variant, Option<Loop>> = Cache::new();
        let opcodes = match size_of::<T>() {
            1 => [Opcode::MinU8, Opcode::MaxU8],
            _ => [Opcode::MinU32, Opcode::MaxU32],
        };
        let width = Width::widest(avx2);
        let entry = COMPILED.get((radius, opcodes, width), || compile(radius, opcodes, width))?;
        let spills = vec![Spill([0; 64]); MedianNetwork::of(radius).registers];
        Some(Self { entry, radius, rows: Vec::new(), spills, key: PhantomData })
    }

    /// `medians` holds `OUTPUTS` rows, each of whole vectors. `keys` gives a row as long, of what a
    /// [`Step::Load`] reads.
    pub fn run<'k>(&mut self, keys: impl Fn(usize, usize) -> &'k [T], medians: &mut [T]) {
        let (len, [down, across]) = (medians.len() / OUTPUTS, self.radius);
        let bytes = len * size_of::<T>();
        assert!(bytes > 0 && bytes.is_multiple_of(size_of::<Spill>()));
        let first = medians.as_mut_ptr().cast::<u8>().cast_const();
        self.rows.clear();
        self.rows.extend((0..OUTPUTS).map(|row| first.wrapping_add(row * bytes)));
        for row in 0..OUTPUTS + 2 * down {
            let start = |column| keys(row, column)[..len].as_ptr().cast::<u8>();
            self.rows.extend((0..=2 * across).map(start));
        }
        let (start, end) = (std::ptr::null_mut(), std::ptr::without_provenance(bytes));
        // SAFETY: `new` was given proof of the code's instructions. The code reads the first `bytes`
        // of each row of keys, and writes only those of each row of medians, and the spills.
        unsafe {
            (self.entry)(start, end, self.rows.as_ptr().cast(), self.spills.as_mut_ptr().cast())
        }
    }
}

fn compile(radius: [usize; 2], [min, max]: [Opcode; 2], width: Width) -> Option<Loop> {
    let network = MedianNetwork::of(radius);
    // The network names its operands by its own registers. Here they are named by their steps.
    let mut writers = vec![0; network.registers];
    let (mut steps, mut readers) = (Vec::new(), vec![Vec::new(); network.steps.len()]);
    for (at, &(to, step)) in network.steps.iter().enumerate() {
        steps.push(step.with_operands(|register| {
            readers[writers[register]].push(at);
            writers[register]
        }));
        writers[to] = at;
    }
    let home = |step: usize| {
        Operand::Memory(Base::Spills, (network.steps[step].0 * size_of::<Spill>()) as i32)
    };
    let mut assembler = Assembler::new(width, 1);
    assembler.loop_function(|out| {
        let mut registers = Registers::new(out, &readers, home);
        for (at, &step) in steps.iter().enumerate() {
            let to = match step {
                Step::Load { row, column } => {
                    let to = registers.assign(out, at);
                    let keys = out.row(OUTPUTS + row * (2 * radius[1] + 1) + column);
                    out.unary(Opcode::Load, to, keys);
                    to
                }
                Step::Min(a, b) | Step::Max(a, b) => {
                    // Only the second operand may be in memory, and their order doesn't matter.
                    let mut operands = [a, b].map(|value| registers.find(value));
                    operands.sort_by_key(|operand| matches!(operand, Operand::Memory(..)));
                    let (to, first) = (registers.assign(out, at), loaded(out, operands[0]));
                    let opcode = if matches!(step, Step::Min(..)) { min } else { max };
                    out.binary(opcode, to, first, operands[1]);
                    to
                }
            };
            for row in (0..OUTPUTS).filter(|&row| writers[network.medians[row]] == at) {
                let medians = out.row(row);
                out.unary(Opcode::Store, to, medians);
            }
        }
    });
    Some(Executable::new(&assembler.code)?.entry(0))
}
