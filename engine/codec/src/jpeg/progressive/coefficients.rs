//! The entropy stage: from all scans to the quantised coefficients of a row of MCUs.

use super::bmi::{Bmi, with_bmi};
use super::entropy::{AcCoder, AcTable, Block, DcTable};
use super::frame::{Frame, Scan};
use crate::jpeg::baseline::entropy::{Bits, Stream};
use crate::jpeg::baseline::window;
use pasteup_ir::simd::Avx2;
use std::ops::Range;

pub struct Coefficients<'a> {
    cursors: Vec<Cursor<'a>>,
    components: Vec<BlockRow>,
    next_row: usize,
    bmi: Option<Bmi>,
}

/// A component's blocks in a row of MCUs.
struct BlockRow {
    /// The blocks in an MCU, down and across.
    per_mcu: [usize; 2],
    /// The blocks in a line.
    pitch: usize,
    blocks: Vec<Block>,
    /// For each block, a bit for each AC coefficient that is not 0, in the file's order. That is all
    /// that a refining scan needs to get past a block.
    nonzero: Vec<u64>,
}

impl<'a> Coefficients<'a> {
    /// `components` is 1 for the luma alone, which leaves out the scans of chroma.
    pub fn new(frame: &'a Frame<'a>, components: usize, avx2: Option<Avx2>) -> Option<Self> {
        let [_, across] = window::mcus(frame.size, frame.luma);
        let block_row = |component| {
            let per_mcu = frame.blocks_per_mcu(component);
            let (pitch, count) = (per_mcu[1] * across, per_mcu[0] * per_mcu[1] * across);
            BlockRow { per_mcu, pitch, blocks: vec![[0; 64]; count], nonzero: vec![0; count] }
        };
        let is_needed = |scan: &&Scan<'_>| scan.components.iter().any(|own| own.0 < components);
        Some(Self {
            cursors: frame
                .scans
                .iter()
                .filter(is_needed)
                .map(Cursor::new)
                .collect::<Option<_>>()?,
            components: (0..frame.size.channels).map(block_row).collect(),
            next_row: 0,
            bmi: avx2.and_then(Bmi::detect),
        })
    }

    /// Decodes these MCUs of a row, which is below any row before it. `None` for a damaged stream.
    pub fn read_row(&mut self, row: usize, columns: Range<usize>) -> Option<()> {
        // Rows above are skipped without decoding, down to the last one at which all scans restart.
        let restarts = |&row: &usize| self.cursors.iter().all(|cursor| cursor.restarts_at(row));
        if let Some(start) = (self.next_row + 1..=row).rev().find(restarts) {
            self.cursors.iter_mut().try_for_each(|cursor| cursor.skip_to(start))?;
            self.next_row = start;
        }
        for at in self.next_row..=row {
            let kept = if at == row { columns.clone() } else { 0..0 };
            for BlockRow { per_mcu: [_, across], pitch, blocks, nonzero } in &mut self.components {
                nonzero.fill(0);
                for line in blocks.chunks_exact_mut(*pitch) {
                    line[*across * kept.start..*across * kept.end].fill([0; 64]);
                }
            }
            for cursor in &mut self.cursors {
                let first = at * cursor.scan.lines;
                for line in 0..cursor.scan.lines.min(cursor.scan.mcus[0] - first) {
                    cursor.read_line(&mut self.components, line, &kept, self.bmi)?;
                }
            }
        }
        self.next_row = row + 1;
        Some(())
    }

    /// A line of a component's blocks, each in row-major order. Only those of the MCUs that
    /// [`Self::read_row`] was last asked for are right.
    pub fn line(&self, component: usize, line: usize) -> &[[i16; 64]] {
        let BlockRow { pitch, blocks, .. } = &self.components[component];
        &blocks[line * pitch..][..*pitch]
    }
}

enum Coding<'a> {
    FirstDc(Vec<DcTable<'a>>),
    RefiningDc,
    Ac(Box<AcTable<'a>>),
}

/// A place in a scan.
struct Cursor<'a> {
    scan: &'a Scan<'a>,
    stream: &'a Stream,
    coding: Coding<'a>,
    bits: Bits<'a>,
    segment: usize,
    /// The MCUs that are left of the restart segment.
    left: usize,
    /// The previous DC coefficient of each of the scan's components.
    dc: [i32; 3],
    /// The blocks to come that an end-of-band symbol has already ended.
    ended: usize,
}

impl<'a> Cursor<'a> {
    fn new(scan: &'a Scan<'a>) -> Option<Self> {
        let mut tables = scan.components.iter().filter_map(|own| own.1);
        let coding = match (scan.band.start, scan.refines) {
            (0, false) => Coding::FirstDc(tables.map(DcTable::new).collect()),
            (0, true) => Coding::RefiningDc,
            _ => Coding::Ac(AcTable::new(tables.next()?).into()),
        };
        let left = if scan.interval == 0 { usize::MAX } else { scan.interval };
        let stream = scan.stream.as_ref()?;
        let bits = Bits::at(stream, 0);
        Some(Self { scan, stream, coding, bits, segment: 0, left, dc: [0; 3], ended: 0 })
    }

    fn first_mcu_of(&self, row: usize) -> usize {
        row * self.scan.lines * self.scan.mcus[1]
    }

    fn restarts_at(&self, row: usize) -> bool {
        self.first_mcu_of(row).is_multiple_of(self.scan.interval)
    }

    fn skip_to(&mut self, row: usize) -> Option<()> {
        self.start_segment(self.first_mcu_of(row) / self.scan.interval)
    }

    fn start_segment(&mut self, segment: usize) -> Option<()> {
        self.bits = Bits::at(self.stream, *self.stream.limits.get(segment - 1)?);
        (self.segment, self.left, self.dc, self.ended) = (segment, self.scan.interval, [0; 3], 0);
        Some(())
    }

    /// Decodes a line of the scan's own MCUs. `kept` counts the frame's.
    fn read_line(
        &mut self,
        components: &mut [BlockRow],
        line: usize,
        kept: &Range<usize>,
        bmi: Option<Bmi>,
    ) -> Option<()> {
        let (scan, mut from) = (self.scan, 0);
        while from < scan.mcus[1] {
            if self.left == 0 {
                // Only padding may be left of a segment.
                (self.bits.position() + 8 > *self.stream.limits.get(self.segment)?).then_some(())?;
                self.start_segment(self.segment + 1)?;
            }
            let mcus = from..from + self.left.min(scan.mcus[1] - from);
            (from, self.left) = (mcus.end, self.left - mcus.len());
            let (bits, shift) = (&mut self.bits, scan.low_bit);
            match &self.coding {
                Coding::FirstDc(tables) => {
                    let mut own_bits = *bits;
                    each_dc(scan, components, line, mcus, |own, coefficient| {
                        let difference = tables[own].read(&mut own_bits)?;
                        self.dc[own] = self.dc[own].wrapping_add(difference);
                        *coefficient = (self.dc[own] << shift) as i16;
                        Some(())
                    })?;
                    *bits = own_bits;
                }
                Coding::RefiningDc => {
                    let mut own_bits = *bits;
                    each_dc(scan, components, line, mcus, |_, coefficient| {
                        own_bits.refill();
                        *coefficient |= (own_bits.take(1) << shift) as i16;
                        Some(())
                    })?;
                    *bits = own_bits;
                }
                Coding::Ac(table) => {
                    let row = &mut components[scan.components[0].0];
                    let kept = row.per_mcu[1] * kept.start..row.per_mcu[1] * kept.end;
                    let blocks = &mut row.blocks[line * row.pitch..][mcus.clone()];
                    let nonzero = &mut row.nonzero[line * row.pitch..][mcus.clone()];
                    let (band, ended) = (scan.band.clone(), self.ended);
                    let coder = AcCoder { table, band, unit: 1 << shift, bits: *bits, ended };
                    AcCoder { bits: *bits, ended: self.ended, .. } = with_bmi(
                        bmi,
                        #[inline(always)]
                        |bmi| {
                            let mut coder = coder;
                            for (x, (block, nonzero)) in mcus.zip(blocks.iter_mut().zip(nonzero)) {
                                if scan.refines {
                                    coder.refine(block, nonzero, kept.contains(&x), bmi)?;
                                } else {
                                    coder.begin(block, nonzero)?;
                                }
                            }
                            Some(coder)
                        },
                    )?;
                }
            }
            // A stream that has run out would otherwise be read as zeros to its end.
            (self.bits.position() <= *self.stream.limits.get(self.segment)?).then_some(())?;
        }
        Some(())
    }
}

/// Visits the DC coefficients of a scan's MCUs in the file's order, each with its component's place
/// in the scan.
#[inline(always)]
fn each_dc(
    scan: &Scan<'_>,
    components: &mut [BlockRow],
    line: usize,
    mcus: Range<usize>,
    mut visit: impl FnMut(usize, &mut i16) -> Option<()>,
) -> Option<()> {
    for mcu in mcus {
        for (own, &(component, _)) in scan.components.iter().enumerate() {
            let row = &mut components[component];
            let [down, across] = if scan.components.len() == 1 { [1, 1] } else { row.per_mcu };
            for at in 0..down * across {
                let (y, x) = (line + (at >> (across - 1)), mcu * across + (at & (across - 1)));
                visit(own, &mut row.blocks[y * row.pitch + x][0])?;
            }
        }
    }
    Some(())
}
