//! One step of a program, over one tile.

use super::pixels::{load_in_place, look_up};
use super::{Avx2, Interpreter, Source, Span, TILE, Tile, functions};
use pasteup_ir::primitive::compute::{Binary, Instr, Reg, Unary, convert};
use pasteup_ir::random::noise;
use pasteup_ir::tensor::DType;

/// Lengths are rounded up to groups of this many, so that no loop needs a scalar tail.
const GROUP: usize = 16;

#[inline(always)]
fn each<const N: usize>(to: &mut [f32], from: [&Tile; N], apply: impl Fn([f32; N]) -> f32) {
    for (group, to) in to.as_chunks_mut::<GROUP>().0.iter_mut().enumerate().take(TILE / GROUP) {
        let mut values = [[0.0; GROUP]; N];
        for operand in 0..N {
            values[operand] = from[operand].0.as_chunks().0[group];
        }
        for (lane, to) in to.iter_mut().enumerate() {
            let mut operands = [0.0; N];
            for operand in 0..N {
                operands[operand] = values[operand][lane];
            }
            *to = apply(operands);
        }
    }
}

/// [`convert`] for an unsigned type, without the casts that keep it from being vectorised.
#[inline(always)]
fn rounded_up_to(value: f32, most: f32) -> f32 {
    (Binary::Min.apply(Binary::Max.apply(value, 0.0), most) + 0.5f32.next_down()).floor()
}

/// Applies `op` itself to the few lanes for which its vectorised form gave NaN.
#[inline(always)]
fn mend(to: &mut [f32], from: &Tile, op: Unary) {
    for (to, from) in to.as_chunks_mut::<GROUP>().0.iter_mut().zip(from.0.as_chunks::<GROUP>().0) {
        let mut lanes = 0u32;
        for (lane, value) in to.iter().enumerate() {
            lanes |= u32::from(value.is_nan()) << lane;
        }
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            (to[lane], lanes) = (op.apply(from[lane]), lanes & (lanes - 1));
        }
    }
}

// With the operation a constant in each arm, each gets a loop of its own.
macro_rules! unary {
    ($op:ident, $to:ident, $from:expr, $($name:ident)*) => {
        match $op {
            $(Unary::$name => each($to, [$from], |[a]| Unary::$name.apply(a)),)*
        }
    };
}

macro_rules! binary {
    ($op:ident, $to:ident, $from:expr, $($name:ident)*) => {
        match $op {
            $(Binary::$name => each($to, $from, |[a, b]| Binary::$name.apply(a, b)),)*
        }
    };
}

impl Interpreter<'_> {
    #[inline(always)]
    pub(super) fn step(&mut self, step: usize, span: Span, inputs: &[Source<'_>], skipped: usize) {
        let (compute, tile_of, home) = (self.compute, &self.tile_of, self.tile_of[step]);
        let first = match compute.code.instrs[step] {
            Instr::Here { input, .. } => self.first_element(input.into(), span, skipped),
            _ => 0,
        };
        let (before, rest) = self.tiles.split_at_mut(home);
        let Some((Tile(tile), after)) = rest.split_first_mut() else { return };
        let value = |reg: Reg| match tile_of[reg as usize].checked_sub(home + 1) {
            Some(past) => &after[past],
            None => &before[tile_of[reg as usize]],
        };
        let avx512 = self.avx2.and_then(Avx2::avx512);
        let to = &mut tile[..span.len.next_multiple_of(GROUP)];
        match compute.code.instrs[step] {
            Instr::Const(bits) => to.fill(f32::from_bits(bits)),
            Instr::Param(at) => to.fill(compute.params[at as usize]),
            Instr::X => (span.x as i32..).zip(to).for_each(|(x, to)| *to = x as f32),
            Instr::Y => to.fill(span.y as f32),
            Instr::Here { input, channel } => {
                let (input, to) = (usize::from(input), &mut to[..span.len]);
                let (from, backwards) = (&self.inputs[input], compute.places[input].step[1] < 0);
                let first = first + usize::from(channel) * from.strides[2];
                load_in_place(from, inputs[input].bytes, first, backwards, to, self.avx2);
            }
            Instr::Load { input, channel, y, x } => {
                let (from, bytes) =
                    (&self.inputs[usize::from(input)], inputs[usize::from(input)].bytes);
                if self.gathered.of.replace((input, y, x)) != Some((input, y, x)) {
                    self.gathered.locate(from, bytes, [value(y), value(x)], to.len());
                }
                self.gathered.load(from, bytes, channel.into(), to);
            }
            Instr::Table { first, len, at } => {
                let table = &compute.params[first as usize..][..len as usize];
                match avx512 {
                    #[cfg(target_arch = "x86_64")]
                    Some(avx512) if len <= 256 => avx512.look_up_floats(table, value(at), to),
                    _ => look_up(table, value(at), to),
                }
            }
            Instr::Random { key, channel, y, x } => {
                let name = [key, u32::from(channel / 4), y, x];
                let (known, words) =
                    self.noise.get_or_insert_with(|| (name, [Tile([0.0; TILE]); 4].into()));
                // A block's first use always draws again, as the cache may be from the previous
                // tile.
                if *known != name || is_first_of_block(&compute.code.instrs[..step], name) {
                    let (key, ys, xs) = (compute.key(key), &value(y).0, &value(x).0);
                    match self.avx2 {
                        #[cfg(target_arch = "x86_64")]
                        _ if let Some(avx512) = avx512 => {
                            avx512.noise(key, [ys, xs], name[1], to.len(), words)
                        }
                        #[cfg(target_arch = "x86_64")]
                        Some(avx2) => avx2.noise(key, [ys, xs], name[1], to.len(), words),
                        _ => {
                            for lane in 0..to.len().min(TILE) {
                                let drawn = noise(key, ys[lane] as u32, xs[lane] as u32, name[1]);
                                words
                                    .iter_mut()
                                    .zip(drawn)
                                    .for_each(|(word, drawn)| word.0[lane] = drawn);
                            }
                        }
                    }
                    *known = name;
                }
                to.copy_from_slice(&words[usize::from(channel % 4)].0[..to.len()]);
            }
            Instr::Unary(op @ (Unary::Sin | Unary::Cos), a) => {
                let quarters = u32::from(op == Unary::Cos);
                // AVX-512 has fused multiply-adds, which elsewhere may be calls.
                match avx512 {
                    Some(avx512) => avx512.run(
                        #[inline(always)]
                        || functions::sines(&value(a).0, quarters, to, f64::mul_add),
                    ),
                    None => functions::sines(&value(a).0, quarters, to, |a, b, c| a * b + c),
                }
                mend(to, value(a), op);
            }
            Instr::Unary(Unary::Log, a) => {
                each(
                    to,
                    [value(a)],
                    #[inline(always)]
                    |[a]| functions::logarithm(a),
                );
                mend(to, value(a), Unary::Log);
            }
            Instr::Unary(op, a) => {
                unary!(op, to, value(a), Neg Abs Floor RoundEven Sqrt Exp Log Sin Cos);
            }
            Instr::Binary(op, a, b) => {
                binary!(op, to, [value(a), value(b)], Add Sub Mul Div Min Max Less LessOrEqual Equal Pow Atan2);
            }
            Instr::Select(condition, a, b) => {
                each(
                    to,
                    [value(condition), value(a), value(b)],
                    |[c, a, b]| if c != 0.0 { a } else { b },
                );
            }
            Instr::Convert(DType::U8, a) => each(to, [value(a)], |[a]| rounded_up_to(a, 255.0)),
            Instr::Convert(DType::U16, a) => each(to, [value(a)], |[a]| rounded_up_to(a, 65535.0)),
            Instr::Convert(DType::F32, a) => each(to, [value(a)], |[a]| a),
            Instr::Convert(dtype, a) => each(to, [value(a)], |[a]| convert(a, dtype)),
        }
    }
}

/// Whether no earlier step draws from the same block.
fn is_first_of_block(earlier: &[Instr], name: [u32; 4]) -> bool {
    !earlier.iter().any(|instr| {
        matches!(*instr, Instr::Random { key, channel, y, x } if [key, u32::from(channel / 4), y, x] == name)
    })
}
