//! From a partition's tokens to a macroblock's quantised coefficients.
//!
//! The bits of tokens are nearly random, so a branch on each would mostly be paid for in
//! mispredictions. Instead a frame's probabilities are laid out as a state machine, which takes a
//! step for each bit and stops only at a block's end or at a coefficient above 4.

use super::bools::Bools;
use std::hint::select_unpredictable as select;

/// For each coefficient in the file's order, its row times 4 plus its column, and its band.
const ZIGZAG: [usize; 16] = [0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15];
const BANDS: [usize; 16] = [0, 1, 2, 3, 6, 4, 5, 6, 6, 6, 6, 6, 6, 6, 6, 7];
/// The probabilities of the extra bits of each category of large coefficients, from 5 on.
const EXTRA_BITS: [&[u8]; 6] = [
    &[159],
    &[165, 145],
    &[173, 148, 140],
    &[176, 155, 140, 135],
    &[180, 157, 141, 134, 130],
    &[254, 254, 243, 230, 196, 177, 153, 140, 133, 130, 129],
];

/// The lanes of [`Levels`]: 16 blocks of luma, 4 of U and 4 of V, and the block of luma's DCs.
pub const CHROMA: usize = 16;
pub const LUMA_DCS: usize = 24;
pub const LANES: usize = 32;

/// Each coefficient, in row-major order, of each of a macroblock's blocks.
pub type Levels = [[i16; LANES]; 16];

/// Whether each block along a macroblock's side had tokens: 4 of luma, 2 of U, 2 of V, and the DCs.
pub type Border = [u8; 9];

/// The states of a coefficient: 6 branches of the token tree in each of 3 contexts, and the signs
/// of 1 to 4.
const BRANCHES: usize = 6;
const SIGNS: usize = 3 * BRANCHES;
const STRIDE: usize = SIGNS + 4;
const STATES: usize = 16 * STRIDE;
/// The exits: this plus the coefficient at which the block ended, and this plus 3 times the large
/// coefficient plus its context.
const END: usize = STATES;
const LARGE: usize = END + 17;

/// A transition. From its lowest byte up: the probability of the next bit, the level that it gives
/// the coefficient that it leaves, the next state's row in [`Levels`], and in 11 bits that state.
#[derive(Clone, Copy)]
struct Step(u32);

impl Step {
    fn to(state: usize, probability: u8) -> Self {
        let row = ZIGZAG[state / STRIDE % 16] as u32;
        Self((state as u32) << 21 | row << 16 | u32::from(probability))
    }

    fn giving(self, level: i8) -> Self {
        Self(self.0 | u32::from(level as u8) << 8)
    }
}

/// The state machine of one kind of block.
struct Machine {
    steps: [[Step; 2]; STATES],
    /// For each coefficient and context, the step to the start of its token.
    starts: [[Step; 3]; 17],
    probabilities: [[[u8; 11]; 3]; 8],
}

impl Machine {
    fn new(flat: &[u8; 8 * 3 * 11]) -> Self {
        let probabilities: [[[u8; 11]; 3]; 8] =
            std::array::from_fn(|band| flat.as_chunks().0.as_chunks().0[band]);
        let branch = |at: usize, context: usize, branch: usize| match BANDS.get(at) {
            Some(&band) => Step::to(
                at * STRIDE + context * BRANCHES + branch,
                probabilities[band][context][branch],
            ),
            None => Step::to(END + at, 0),
        };
        let mut steps = [[Step(0); 2]; STATES];
        for (at, own) in steps.as_chunks_mut::<STRIDE>().0.iter_mut().enumerate() {
            let sign = |level: usize| Step::to(at * STRIDE + SIGNS + level - 1, 128);
            for (context, tree) in own.as_chunks_mut().0.iter_mut().enumerate() {
                let next = |own: usize| branch(at, context, own);
                *tree = [
                    [Step::to(END + at, 0), next(1)],
                    // A block can't end after a zero, so the next token has no first branch.
                    [branch(at + 1, 0, 1), next(2)],
                    [sign(1), next(3)],
                    [next(4), Step::to(LARGE + 3 * at + context, 0)],
                    [sign(2), next(5)],
                    [sign(3), sign(4)],
                ];
            }
            for (level, signs) in (1..).zip(&mut own[SIGNS..]) {
                let next = branch(at + 1, level.min(2) as usize, 0);
                *signs = [level, -level].map(|level| next.giving(level));
            }
        }
        let starts = std::array::from_fn(|at| [0, 1, 2].map(|context| branch(at, context, 0)));
        Self { steps, starts, probabilities }
    }

    /// Decodes a block from its `first` coefficient on, and returns the one at which it ended.
    #[inline(always)]
    fn read(
        &self,
        bools: &mut Bools<'_>,
        first: usize,
        context: u8,
        levels: &mut Levels,
        lane: usize,
    ) -> usize {
        let mut step = self.starts[first][usize::from(context)];
        loop {
            while let Some(&[if_zero, if_one]) = self.steps.get(step.0 as usize >> 21) {
                // Every step stores, to a place that is known early, so no later load waits for it.
                let level = &mut levels[(step.0 >> 16) as usize % 16][lane % LANES];
                step = Step(select(bools.read(step.0 as u8), if_one.0, if_zero.0));
                *level = ((step.0 >> 8) as i8).into();
            }
            let exit = step.0 as usize >> 21;
            let Some(large) = exit.checked_sub(LARGE) else { return exit - END };
            let at = large / 3;
            levels[ZIGZAG[at]][lane] =
                large_level(bools, &self.probabilities[BANDS[at]][large % 3]);
            step = self.starts[at + 1][2];
        }
    }
}

#[inline(always)]
fn large_level(bools: &mut Bools<'_>, probabilities: &[u8; 11]) -> i16 {
    let category = if bools.read(probabilities[6]) {
        let high = usize::from(bools.read(probabilities[8]));
        2 + 2 * high + usize::from(bools.read(probabilities[9 + high]))
    } else {
        usize::from(bools.read(probabilities[7]))
    };
    let mut extra = 0;
    for &probability in EXTRA_BITS[category] {
        extra = 2 * extra + i16::from(bools.read(probability));
    }
    let level = 3 + (2 << category) + extra;
    select(bools.flag(), -level, level)
}

/// The machines for luma without its DC, for luma's DCs, for chroma, and for luma with its DC.
pub struct Tokens(Box<[Machine; 4]>);

impl Tokens {
    pub fn new(probabilities: &[u8]) -> Self {
        Self(Box::new(std::array::from_fn(|kind| Machine::new(&probabilities.as_chunks().0[kind]))))
    }

    /// Decodes a macroblock into the zeroed `levels`, and returns whether a block of pixels has a
    /// token after its DC. The borders become its own.
    #[inline(always)]
    pub fn read(
        &self,
        partition: &mut Bools<'_>,
        has_dc_block: bool,
        [above, left]: [&mut Border; 2],
        levels: &mut Levels,
    ) -> bool {
        /// Each block in the file's order: its lane, and its places in the borders above and left.
        const BLOCKS: [[u8; 3]; 25] = {
            let (mut blocks, mut lane) = ([[LUMA_DCS as u8, 8, 8]; 25], 0);
            while lane < LUMA_DCS as u8 {
                let plane = lane / 4 % 2 * 2 + 4;
                blocks[lane as usize + 1] = if lane < CHROMA as u8 {
                    [lane, lane % 4, lane / 4]
                } else {
                    [lane, plane + lane % 2, plane + lane / 2 % 2]
                };
                lane += 1;
            }
            blocks
        };
        let (mut bools, mut has_ac) = (*partition, false);
        for block in &BLOCKS[usize::from(!has_dc_block)..] {
            let [lane, x, y] = [block[0].into(), usize::from(block[1]), usize::from(block[2])];
            let (kind, first) = match lane {
                LUMA_DCS => (1, 0),
                CHROMA.. => (2, 0),
                _ if has_dc_block => (0, 1),
                _ => (3, 0),
            };
            let end = self.0[kind].read(&mut bools, first, above[x] + left[y], levels, lane);
            [above[x], left[y]] = [u8::from(end > first); 2];
            has_ac |= end > 1 && lane != LUMA_DCS;
        }
        *partition = bools;
        has_ac
    }
}
