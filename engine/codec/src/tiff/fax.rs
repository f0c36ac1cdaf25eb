//! CCITT fax compression (ITU-T T.4 and T.6).
//!
//! The code tables are the `fax` crate's, whose own decoders lack two-dimensional Group 3.

use fax::BitReader;
use fax::maps::{Mode, black, mode, white};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::header::Format;
use std::convert::Infallible;

#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    /// Run lengths, with each row starting at a byte.
    ModifiedHuffman,
    /// Run lengths, with an end-of-line code before each row.
    Group3,
    /// Group 3, with a bit after each end-of-line code for whether the row is coded against the one
    /// above.
    Group3TwoDimensional,
    /// Every row is coded against the one above.
    Group4,
}

/// Fills `out` with packed rows, in which a black pixel is 1.
pub fn decode(coding: Coding, stored: &[u8], width: usize, out: &mut [u8]) -> Result<()> {
    let mut bits = Bits { bytes: stored, position: 0 };
    let (mut above, mut row) = (Changes::default(), Changes::default());
    for (y, out) in out.chunks_exact_mut(width.div_ceil(8)).enumerate() {
        let is_relative = match coding {
            Coding::ModifiedHuffman => {
                bits.position = bits.position.next_multiple_of(8);
                false
            }
            Coding::Group3 | Coding::Group3TwoDimensional => {
                bits.skip_end_of_line();
                coding == Coding::Group3TwoDimensional && !bits.take_bit()
            }
            Coding::Group4 => true,
        };
        row.0.clear();
        let read = if is_relative {
            row.read_relative(&mut bits, &above, width)
        } else {
            row.read_runs(&mut bits, width)
        };
        if read.is_none() && bits.starts_uncompressed_mode() {
            return Err(Format::Tiff.unsupported("a fax's uncompressed mode"));
        }
        if read.is_none() || bits.is_past_end() {
            return Err(Format::Tiff.corrupt(format_args!("row {y} of a fax strip has a bad code")));
        }
        row.paint(width, out);
        std::mem::swap(&mut above, &mut row);
    }
    Ok(())
}

/// The columns at which a row changes colour, rising. It starts white.
#[derive(Default)]
struct Changes(Vec<usize>);

impl Changes {
    fn is_black(&self) -> bool {
        self.0.len() % 2 == 1
    }

    /// Adds a colour change. Two at one column cancel out.
    fn push(&mut self, column: usize) {
        if self.0.pop_if(|last| *last == column).is_none() {
            self.0.push(column);
        }
    }

    /// Reads the run that starts at `column`, and gives its end.
    fn read_run(&mut self, bits: &mut Bits<'_>, mut column: usize, width: usize) -> Option<usize> {
        loop {
            let len = if self.is_black() { black::decode(bits) } else { white::decode(bits) }?;
            column = Some(column + usize::from(len)).filter(|&end| end <= width)?;
            // Longer lengths are make-up codes, which another code follows.
            if len < 64 {
                self.push(column);
                return Some(column);
            }
        }
    }

    fn read_runs(&mut self, bits: &mut Bits<'_>, width: usize) -> Option<()> {
        let mut column = 0;
        while column < width {
            column = self.read_run(bits, column, width)?;
        }
        Some(())
    }

    /// The names a0, b1 and b2 are the standard's. At first a0 lies before the row.
    fn read_relative(&mut self, bits: &mut Bits<'_>, above: &Self, width: usize) -> Option<()> {
        let mut a0 = None;
        while a0 < Some(width) {
            let passed = above.0.partition_point(|&change| Some(change) <= a0);
            let opposite = passed + (passed + self.0.len()) % 2;
            let [b1, b2] = [opposite, opposite + 1].map(|at| *above.0.get(at).unwrap_or(&width));
            let start = a0.unwrap_or(0);
            if bits.starts_uncompressed_mode() {
                return None;
            }
            a0 = Some(match mode::decode(bits)? {
                Mode::Pass => b2,
                Mode::Horizontal => {
                    let middle = self.read_run(bits, start, width)?;
                    self.read_run(bits, middle, width)?
                }
                Mode::Vertical(shift) => {
                    let change = b1.checked_add_signed(shift.into());
                    let change = change.filter(|change| (start..=width).contains(change))?;
                    self.push(change);
                    change
                }
                Mode::Extension | Mode::EOF => return None,
            });
        }
        Some(())
    }

    fn paint(&self, width: usize, out: &mut [u8]) {
        out.fill(0);
        for run in self.0.chunks(2) {
            for x in run[0]..*run.get(1).unwrap_or(&width) {
                out[x / 8] |= 0x80 >> (x % 8);
            }
        }
    }
}

/// A bit reader. Past the end it gives zeros, which start no code.
struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl Bits<'_> {
    fn is_past_end(&self) -> bool {
        self.position > 8 * self.bytes.len() as u64
    }

    /// Whether the code for uncompressed mode is next. It differs between 1-D and 2-D rows.
    fn starts_uncompressed_mode(&self) -> bool {
        self.peek(12) == Some(0b1111) || self.peek(10) == Some(0b1111)
    }

    fn take_bit(&mut self) -> bool {
        let bit = self.peek(1) == Some(1);
        self.position += 1;
        bit
    }

    /// Skips an end-of-line code: eleven or more zeros, and a one.
    fn skip_end_of_line(&mut self) {
        if self.peek(11) == Some(0) {
            while !self.take_bit() && !self.is_past_end() {}
        }
    }
}

impl BitReader for Bits<'_> {
    type Error = Infallible;

    fn peek(&self, count: u8) -> Option<u16> {
        let byte = |at| self.bytes.get((self.position / 8) as usize + at).copied().unwrap_or(0);
        let word = u32::from_be_bytes([byte(0), byte(1), byte(2), 0]) << (self.position % 8);
        Some(word.unbounded_shr(32 - u32::from(count)) as u16)
    }

    fn consume(&mut self, count: u8) -> Result<(), Infallible> {
        self.position += u64::from(count);
        Ok(())
    }

    fn bits_to_byte_boundary(&self) -> u8 {
        (self.position.wrapping_neg() % 8) as u8
    }
}
