//! What a progressive JPEG's headers say about its scans.

use crate::jpeg::baseline::codes::{Class, HuffmanTable};
use crate::jpeg::baseline::definitions::Definitions;
use crate::jpeg::baseline::entropy::Stream;
use crate::jpeg::baseline::scan::{MAX_BYTES, MIN_SIDE};
use crate::jpeg::baseline::window;
use crate::jpeg::markers::{END_OF_IMAGE, START_OF_SCAN, next_segment, progressive_luma};
use pasteup_ir::primitive::header::Header;
use pasteup_ir::tensor::Extent;
use std::ops::Range;

/// Encoders write about ten. Each scan visits every block, however few bytes it has.
const MAX_SCANS: usize = 100;
/// The highest bit at which a coefficient may be split between scans.
const MAX_LOW_BIT: u8 = 13;

pub struct Frame<'a> {
    pub size: Extent,
    /// Luma blocks in an MCU, down and across: 1 or 2.
    pub luma: [usize; 2],
    /// Each component's quantisation steps, in the file's order. A grey file's are repeated.
    pub steps: [&'a [u8; 64]; 3],
    pub(super) scans: Vec<Scan<'a>>,
}

pub(super) struct Scan<'a> {
    /// Its components, each with its table. A scan that refines DC has no tables.
    pub components: Vec<(usize, Option<HuffmanTable<'a>>)>,
    /// The coefficients that it codes, in the file's order.
    pub band: Range<u32>,
    /// Whether it adds one bit to coefficients that an earlier scan began.
    pub refines: bool,
    /// The lowest bit that it codes.
    pub low_bit: u8,
    /// The restart interval in its own MCUs, or 0 for none.
    pub interval: usize,
    /// Its own MCUs, down and across. With one component, an MCU is one block.
    pub mcus: [usize; 2],
    /// The rows of its own MCUs in a row of the frame's.
    pub lines: usize,
    /// `None` if it has the wrong number of restart markers.
    pub stream: Option<Stream>,
}

impl<'a> Frame<'a> {
    /// Parses the headers and unstuffs the scans. `None` leaves anything unusual to the general
    /// decoder, which reports errors.
    pub fn of(file: &'a [u8], header: &Header) -> Option<Self> {
        let (size, luma) = (header.stored, progressive_luma(file)?);
        (file.len() < MAX_BYTES && size.height.min(size.width) >= MIN_SIDE).then_some(())?;
        let mut frame = Self { size, luma, steps: [&[0; 64]; 3], scans: Vec::new() };
        let (mut rest, mut defined) = (file.get(2..)?, Definitions::default());
        // The lowest bit of each coefficient that the scans so far have coded.
        let mut low_bits = [[None; 64]; 3];
        loop {
            match next_segment(&mut rest)? {
                (END_OF_IMAGE, _) => break,
                (START_OF_SCAN, _) if frame.scans.len() == MAX_SCANS => return None,
                (START_OF_SCAN, body) => {
                    let scan = frame.scan(body, &defined, &mut rest)?;
                    for &(component, _) in &scan.components {
                        // A component keeps the steps that were defined at its first scan.
                        if low_bits[component] == [None; 64] {
                            let table = usize::from(defined.frame[component][2]);
                            frame.steps[component] = (*defined.steps.get(table)?)?;
                        }
                        let before = scan.refines.then_some(scan.low_bit + 1);
                        for at in scan.band.clone() {
                            let known = low_bits[component][at as usize].replace(scan.low_bit);
                            (known == before).then_some(())?;
                        }
                    }
                    frame.scans.push(scan);
                }
                (marker, body) => defined.note(marker, body)?,
            }
        }
        if size.channels == 1 {
            frame.steps = [frame.steps[0]; 3];
        }
        let has_dc = low_bits[..size.channels].iter().all(|own| own[0].is_some());
        (has_dc && frame.scans.iter().any(|scan| scan.band.start != 0)).then_some(frame)
    }

    /// Parses a scan's header, and takes its coded bytes off `rest`.
    fn scan(&self, body: &[u8], defined: &Definitions<'a>, rest: &mut &[u8]) -> Option<Scan<'a>> {
        let &[count, ref selectors @ .., first, last, bits] = body else { return None };
        let (high_bit, low_bit) = (bits >> 4, bits & 15);
        let is_valid = selectors.len() == 2 * usize::from(count)
            && if first == 0 {
                last == 0 && count != 0
            } else {
                first <= last && last < 64 && count == 1
            }
            && low_bit <= MAX_LOW_BIT
            && (high_bit == 0 || high_bit == low_bit + 1);
        is_valid.then_some(())?;
        let table = |class: usize, name: u8| *defined.codes[class].get(usize::from(name))?;
        let mut components = Vec::new();
        for &[selected, names] in selectors.as_chunks().0 {
            let all = defined.frame.get(..self.size.channels)?;
            let component = all.iter().position(|&[id, ..]| id == selected)?;
            let codes = match (first, high_bit) {
                (0, 0) => Some(HuffmanTable::new(table(0, names >> 4)?, Class::Dc)?),
                (0, _) => None,
                _ => Some(HuffmanTable::new(table(1, names & 15)?, Class::ProgressiveAc)?),
            };
            components.push((component, codes));
        }
        // Luma alone has no blocks that only fill up the frame's MCUs.
        let is_luma = matches!(components[..], [(0, _)]);
        let (own_luma, lines) = if is_luma { ([1, 1], self.luma[0]) } else { (self.luma, 1) };
        let (mcus, interval) = (window::mcus(self.size, own_luma), defined.interval);
        let restarts = (mcus[0] * mcus[1] - 1).checked_div(interval).unwrap_or(0);
        let end = memchr::memchr_iter(0xFF, rest)
            .find(|at| !matches!(rest.get(at + 1), Some(0 | 0xD0..=0xD7 | 0xFF)))?;
        let stream = Stream::unstuff(&rest[..=end], restarts, interval);
        *rest = &rest[end..];
        let (band, refines) = (first.into()..u32::from(last) + 1, high_bit != 0);
        Some(Scan { components, band, refines, low_bit, interval, mcus, lines, stream })
    }

    /// A component's blocks in an MCU, down and across.
    pub fn blocks_per_mcu(&self, component: usize) -> [usize; 2] {
        if component == 0 { self.luma } else { [1, 1] }
    }
}
