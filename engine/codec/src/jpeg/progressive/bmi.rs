//! Operations on a block's masks: with x86's bit deposit where that is fast, and else with loops.

#![allow(unsafe_code)]

use crate::jpeg::baseline::entropy::ZIGZAG;
use pasteup_ir::simd::Avx2;

/// A token that exists only if the processor has AVX2, BMI1, POPCNT and a fast BMI2.
#[derive(Clone, Copy)]
pub struct Bmi(());

impl Bmi {
    pub fn detect(_: Avx2) -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if *x86::IS_FAST {
            return Some(Self(()));
        }
        None
    }
}

/// Runs `work`, compiled for the token's instructions if there is one.
#[inline(always)]
pub fn with_bmi<T>(bmi: Option<Bmi>, work: impl FnOnce(Option<Bmi>) -> T) -> T {
    match bmi {
        // SAFETY: the token proves that the processor has these instructions.
        #[cfg(target_arch = "x86_64")]
        Some(bmi) => unsafe { x86::run(bmi, work) },
        _ => work(None),
    }
}

/// The set bit of `mask` that has `n` set bits below it, or 0.
#[inline(always)]
pub fn nth_bit(mask: u64, n: u8, bmi: Option<Bmi>) -> u64 {
    match bmi {
        // SAFETY: the token proves that the processor has BMI2.
        #[cfg(target_arch = "x86_64")]
        Some(_) => unsafe { std::arch::x86_64::_pdep_u64(1u64.wrapping_shl(n.into()), mask) },
        _ => {
            let rest = (0..n).fold(mask, |rest, _| rest & rest.wrapping_sub(1));
            rest & rest.wrapping_neg()
        }
    }
}

/// Moves coefficients away from 0 by `unit`. `corrections` has a bit for each set bit of `nonzero`,
/// which is in the file's order, and says whether that one moves.
#[inline(always)]
pub fn correct(
    block: &mut [i16; 64],
    mut nonzero: u64,
    mut corrections: u64,
    unit: i16,
    bmi: Option<Bmi>,
) {
    match bmi {
        // SAFETY: the token proves that the processor has AVX2 and BMI2.
        #[cfg(target_arch = "x86_64")]
        Some(_) => unsafe { x86::correct(block, nonzero, corrections, unit) },
        _ => {
            while corrections != 0 {
                let value = &mut block[usize::from(ZIGZAG[nonzero.trailing_zeros() as usize % 64])];
                *value = value.wrapping_add(value.signum() * unit * (corrections & 1) as i16);
                (nonzero, corrections) = (nonzero & nonzero.wrapping_sub(1), corrections >> 1);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Bmi, ZIGZAG};
    use bytemuck::cast;
    use std::arch::x86_64::*;
    use std::sync::LazyLock;

    /// AMD's families 15h to 18h, which end with Zen 2, take up to 300 cycles for a deposit.
    pub static IS_FAST: LazyLock<bool> = LazyLock::new(|| {
        let signature = __cpuid(1).eax;
        let family = (signature >> 8 & 15) + (signature >> 20 & 255);
        is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
            && !(0x15..=0x18).contains(&family)
    });

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn run<T>(bmi: Bmi, work: impl FnOnce(Option<Bmi>) -> T) -> T {
        work(Some(bmi))
    }

    #[inline]
    #[target_feature(enable = "avx2,bmi2")]
    pub fn correct(block: &mut [i16; 64], nonzero: u64, corrections: u64, unit: i16) {
        // For each coefficient in row-major order, the byte of a mask that has its bit, and that bit.
        let (bytes, bits) = const {
            let (mut bytes, mut bits, mut at) = ([0i16; 64], [0i16; 64], 0);
            while at < 64 {
                bytes[ZIGZAG[at] as usize] = at as i16 / 8;
                bits[ZIGZAG[at] as usize] = 1 << (at % 8);
                at += 1;
            }
            (bytes, bits)
        };
        let [bytes, bits, mut values]: [[__m256i; 4]; 3] = [cast(bytes), cast(bits), cast(*block)];
        let moved = _mm256_set1_epi64x(_pdep_u64(corrections, nonzero) as i64);
        for (at, value) in values.iter_mut().enumerate() {
            let own = _mm256_and_si256(_mm256_shuffle_epi8(moved, bytes[at]), bits[at]);
            let step = _mm256_sign_epi16(_mm256_set1_epi16(unit), own);
            *value = _mm256_add_epi16(*value, _mm256_sign_epi16(step, *value));
        }
        *block = cast(values);
    }
}
