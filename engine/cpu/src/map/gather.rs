//! Puts an input's elements in the order of an output line, without changing their type.

use crate::Avx2;

/// Sizes and strides are in bytes.
pub struct Gather {
    pub size: usize,
    pub column_stride: usize,
    pub channel_stride: usize,
    /// The channels of a line.
    pub channels: usize,
    pub mirrored: bool,
}

impl Gather {
    /// Whether the input is in the line's order already.
    pub fn is_plain_copy(&self, present: usize) -> bool {
        !self.mirrored
            && self.has_whole_pixels(present)
            && self.column_stride == self.channels * self.size
    }

    fn has_whole_pixels(&self, present: usize) -> bool {
        present == self.channels && (present == 1 || self.channel_stride == self.size)
    }

    /// Writes the first `present` channels of each pixel of `out`, from the input's byte `first` on.
    pub fn copy(
        &self,
        source: &[u8],
        first: usize,
        present: usize,
        out: &mut [u8],
        avx2: Option<Avx2>,
    ) {
        let pixel = self.channels * self.size;
        if !self.has_whole_pixels(present) {
            for channel in 0..present {
                let first = first + channel * self.channel_stride;
                self.copy_units(source, first, self.size, &mut out[channel * self.size..]);
            }
            return;
        }
        match avx2 {
            #[cfg(target_arch = "x86_64")]
            Some(avx2) if self.column_stride == 3 && pixel == 1 && out.len() >= 16 => {
                avx2.every_third_byte(source, first, self.mirrored, out);
            }
            #[cfg(target_arch = "x86_64")]
            Some(avx2)
                if self.column_stride == 3 && pixel == 3 && self.mirrored && out.len() >= 48 =>
            {
                avx2.mirror_rgb(&source[first + 3 - out.len()..first + 3], out);
            }
            _ => self.copy_units(source, first, pixel, out),
        }
    }

    /// Copies `unit` bytes to the start of each pixel of `out`.
    fn copy_units(&self, source: &[u8], first: usize, unit: usize, out: &mut [u8]) {
        // A constant length turns each copy from a call into a move.
        match unit {
            1 => self.copy_each(source, first, 1, out),
            2 => self.copy_each(source, first, 2, out),
            3 => self.copy_each(source, first, 3, out),
            4 => self.copy_each(source, first, 4, out),
            12 => self.copy_each(source, first, 12, out),
            _ => self.copy_each(source, first, unit, out),
        }
    }

    #[inline(always)]
    fn copy_each(&self, source: &[u8], mut at: usize, unit: usize, out: &mut [u8]) {
        let step =
            if self.mirrored { self.column_stride.wrapping_neg() } else { self.column_stride };
        for pixel in out.chunks_mut(self.channels * self.size) {
            pixel[..unit].copy_from_slice(&source[at..at + unit]);
            at = at.wrapping_add(step);
        }
    }
}
