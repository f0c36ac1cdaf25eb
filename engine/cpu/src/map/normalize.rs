//! Normalises runs of interleaved channels.

use crate::Avx2;
use crate::convert::{load_f32, store_f32};
use pasteup_ir::primitive::Normalize;
use pasteup_ir::tensor::DType;

pub const LANES: usize = 8;

/// The coefficients of eight neighbouring elements.
pub struct Lanes {
    pub mean: [f32; LANES],
    pub scale: [f32; LANES],
    pub shift: [f32; LANES],
}

/// The coefficients of eight pixels, after which they repeat.
pub struct Normalizer(Vec<Lanes>);

impl Normalizer {
    /// A normaliser for pixels of `channels`. The results for channels past `present` are
    /// unspecified.
    pub fn new(present: &[Normalize], channels: usize) -> Self {
        let lanes = |group: usize| {
            let each = |part: fn(&Normalize) -> f32| {
                std::array::from_fn(|lane| {
                    present.get((group * LANES + lane) % channels).map_or(0.0, part)
                })
            };
            Lanes { mean: each(|n| n.mean), scale: each(|n| n.scale), shift: each(|n| n.shift) }
        };
        Self((0..channels).map(lanes).collect())
    }

    /// Normalises and converts `source`, which starts at a pixel boundary.
    pub fn apply(&self, from: DType, source: &[u8], to: DType, out: &mut [u8], avx2: Option<Avx2>) {
        let done = match avx2 {
            #[cfg(target_arch = "x86_64")]
            Some(avx2) if from == DType::U8 && matches!(to, DType::F16 | DType::F32) => {
                avx2.normalize(&self.0, source, to == DType::F16, out)
            }
            _ => 0,
        };
        if done * from.size() < source.len() {
            let (source, out) = (&source[done * from.size()..], &mut out[done * to.size()..]);
            self.apply_portably(done / LANES, from, source, to, out);
        }
    }

    fn apply_portably(
        &self,
        first_group: usize,
        from: DType,
        source: &[u8],
        to: DType,
        out: &mut [u8],
    ) {
        const CHUNK: usize = 32 * LANES;
        let mut buffer = [0.0; CHUNK];
        let mut groups = self.0.iter().cycle().skip(first_group % self.0.len());
        for (source, out) in
            source.chunks(CHUNK * from.size()).zip(out.chunks_mut(CHUNK * to.size()))
        {
            let count = source.len() / from.size();
            load_f32(from, source, &mut buffer[..count]);
            let whole_groups = &mut buffer.as_chunks_mut::<LANES>().0[..count.div_ceil(LANES)];
            for (values, Lanes { mean, scale, shift }) in whole_groups.iter_mut().zip(&mut groups) {
                for lane in 0..LANES {
                    values[lane] = (values[lane] - mean[lane]) * scale[lane] + shift[lane];
                }
            }
            store_f32(&mut buffer[..count], to, out);
        }
    }
}
