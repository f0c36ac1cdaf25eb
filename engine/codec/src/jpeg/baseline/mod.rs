//! A decoder for baseline JPEG that does only what a window needs, and gives libjpeg's pixels.
//!
//! It skips the codes of the blocks above and beside the window, and stops below it. The CUDA
//! kernels share its header parsing and its arithmetic.

pub mod codes;
pub(super) mod definitions;
pub mod entropy;
pub mod idct;
pub(super) mod scan;
pub(super) mod window;
pub mod ycbcr;

pub use scan::Scan;

use entropy::{Bits, Stream, Tables};
use pasteup_ir::primitive::Rect;
use pasteup_ir::simd::{Avx2, with_avx2};
use std::ops::Range;
use ycbcr::Plane;

/// The fewest MCUs to skip for which building the skip tables pays off.
const MIN_MCUS_FOR_SKIP_TABLES: usize = 64;

/// Writes the window's pixels with 1 or 3 channels. `None` for a damaged or unusual stream.
pub fn read(scan: &Scan<'_>, window: Rect, channels: usize, out: &mut [u8]) -> Option<()> {
    read_with(Avx2::detect(), scan, window, channels, out)
}

pub(crate) fn read_with(
    avx2: Option<Avx2>,
    scan: &Scan<'_>,
    window: Rect,
    channels: usize,
    out: &mut [u8],
) -> Option<()> {
    let ([rows, columns], [_, across]) = (scan.mcus_of(window), scan.mcus());
    let stream = Stream::of(scan)?;
    let tables = Tables::new(
        scan,
        rows.end * across - rows.len() * columns.len() >= MIN_MCUS_FOR_SKIP_TABLES,
    );
    let steps = scan.components.map(|component| window::row_major(component.steps));
    let mut walk = McuCursor::new(scan, &stream, &tables);
    with_avx2(
        avx2,
        #[inline(always)]
        || {
            window::write(
                window,
                scan.size,
                scan.luma,
                channels,
                out,
                #[inline(always)]
                |row, planes| {
                    walk.skip_to(row * across + columns.start)?;
                    walk.read_row(row, columns.clone(), &steps, planes, avx2)
                },
            )
        },
    )
}

/// A cursor over the MCUs, in the file's order.
struct McuCursor<'a> {
    scan: &'a Scan<'a>,
    stream: &'a Stream,
    tables: &'a Tables<'a>,
    bits: Bits<'a>,
    dc: [i32; 3],
    mcu: usize,
    segment: usize,
}

impl<'a> McuCursor<'a> {
    fn new(scan: &'a Scan<'a>, stream: &'a Stream, tables: &'a Tables<'a>) -> Self {
        Self { scan, stream, tables, bits: Bits::at(stream, 0), dc: [0; 3], mcu: 0, segment: 0 }
    }

    /// Whether the bit reader is still within the current restart segment.
    fn is_inside(&self) -> bool {
        self.stream.limits.get(self.segment).is_some_and(|&limit| self.bits.position() <= limit)
    }

    fn start_segment(&mut self, segment: usize) -> Option<()> {
        self.is_inside().then_some(())?;
        self.bits = Bits::at(self.stream, *self.stream.limits.get(segment - 1)?);
        (self.dc, self.mcu, self.segment) = ([0; 3], segment * self.scan.interval, segment);
        Some(())
    }

    /// Starts an MCU, and the next restart segment if this one is done. Only padding may be left of
    /// it.
    #[inline(always)]
    fn enter_mcu(&mut self) -> Option<()> {
        if self.scan.interval != 0 && self.mcu == (self.segment + 1) * self.scan.interval {
            (self.bits.position() + 8 > *self.stream.limits.get(self.segment)?).then_some(())?;
            self.start_segment(self.segment + 1)?;
        }
        self.mcu += 1;
        Some(())
    }

    #[inline(always)]
    fn skip_to(&mut self, mcu: usize) -> Option<()> {
        // Whole restart segments are skipped without decoding.
        if let Some(segment) = mcu.checked_div(self.scan.interval).filter(|&own| own > self.segment)
        {
            self.start_segment(segment)?;
        }
        let (scan, mut bits) = (self.scan, self.bits);
        for _ in self.mcu..mcu {
            for block in 0..scan.blocks_per_mcu() {
                let component = scan.component_of(block);
                let [dc, ac] = scan.components[component].tables;
                self.dc[component] =
                    self.dc[component].wrapping_add(self.tables.dc(dc, &mut bits)?);
                self.tables.skip_ac(ac, &mut bits)?;
            }
            // A stream that has run out would otherwise be read as zeros for a long time.
            self.bits = bits;
            self.is_inside().then_some(())?;
        }
        self.mcu = mcu;
        Some(())
    }

    #[inline(always)]
    fn read_row(
        &mut self,
        row: usize,
        columns: Range<usize>,
        steps: &[[i32; 64]; 3],
        planes: &mut [Plane],
        avx2: Option<Avx2>,
    ) -> Option<()> {
        let (scan, [down, across]) = (self.scan, self.scan.luma);
        let mut blocks = [[0; 128]; 6];
        let blocks = blocks.get_mut(..scan.blocks_per_mcu())?;
        for column in columns {
            self.enter_mcu()?;
            let mut bits = self.bits;
            for (at, block) in blocks.iter_mut().enumerate() {
                let component = scan.component_of(at);
                let [dc, ac] = scan.components[component].tables;
                self.dc[component] =
                    self.dc[component].wrapping_add(self.tables.dc(dc, &mut bits)?);
                block[0] = self.dc[component] as i16;
                self.tables.read_ac(ac, &mut bits, block)?;
            }
            self.bits = bits;
            for (at, block) in blocks.iter_mut().enumerate() {
                let (component, block) = (scan.component_of(at), block.first_chunk_mut()?);
                let Some(plane) = planes.get_mut(component) else { break };
                let place = match component {
                    0 => [row * down + (at >> (across - 1)), column * across + (at & (across - 1))],
                    _ => [row, column],
                };
                plane.put(place, &idct::samples(block, &steps[component], avx2));
                block.fill(0);
            }
        }
        self.is_inside().then_some(())
    }
}
