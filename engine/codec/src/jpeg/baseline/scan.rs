//! What a baseline JPEG's headers say about its scan, and the part of it that a window needs.

use super::codes::{Class, HuffmanTable};
use super::definitions::Definitions;
use super::window;
use crate::jpeg::markers::next_segment;
use pasteup_ir::primitive::header::Header;
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::tensor::Extent;
use std::ops::Range;

/// The longest scan, as the decoders count bits and samples in 32 bits.
pub const MAX_BYTES: usize = 1 << 26;
/// libjpeg doesn't interpolate the chroma of narrower files.
pub const MIN_SIDE: usize = 5;

#[derive(Clone, Copy)]
pub struct Component<'a> {
    /// The quantisation steps, in the file's order.
    pub steps: &'a [u8; 64],
    /// Which of the scan's two DC tables it uses, and which of the two AC tables. Luma has the first.
    pub tables: [usize; 2],
}

pub struct Scan<'a> {
    pub size: Extent,
    /// A grey file's one component is repeated three times.
    pub components: [Component<'a>; 3],
    /// The DC tables, then the AC tables. A table that serves all components is repeated.
    pub codes: [[HuffmanTable<'a>; 2]; 2],
    /// Luma blocks in an MCU, down and across: 1 or 2.
    pub luma: [usize; 2],
    /// The restart interval in MCUs, or 0 for none.
    pub interval: usize,
    /// The coded bytes, and whatever follows them in the file.
    pub bytes: &'a [u8],
}

impl<'a> Scan<'a> {
    /// Parses the headers. `None` leaves anything unusual to the general decoder, which reports
    /// errors.
    pub fn of(file: &'a [u8], header: &Header) -> Option<Self> {
        let luma = header.baseline_jpeg()?.mcu.map(|side| side / 8);
        let mut rest = file.get(2..)?;
        let mut defined = Definitions::default();
        let scan = loop {
            match next_segment(&mut rest)? {
                (0xDA, body) => break body,
                (marker, body) => defined.note(marker, body)?,
            }
        };
        let Definitions { frame, steps, codes: stored, interval } = defined;
        let size = header.extent(Color::Any, false);
        let (selectors, [0, 63, 0]) = scan.get(1..)?.split_at_checked(2 * size.channels)? else {
            return None;
        };
        let selectors = selectors.as_chunks::<2>().0;
        let mut used: [[Option<&[u8]>; 2]; 2] = [[None; 2]; 2];
        let mut component = |at: usize| {
            let at = at.min(size.channels - 1);
            let (&[id, _, step], &[selected, names]) = (frame.get(at)?, selectors.get(at)?);
            let mut table = |class: usize, name: u8| {
                let own = (*stored[class].get(usize::from(name))?)?;
                used[class].iter_mut().position(|slot| *slot.get_or_insert(own) == own)
            };
            Some(Component {
                steps: (*steps.get(usize::from(step))?).filter(|_| id == selected)?,
                tables: [table(0, names >> 4)?, table(1, names & 15)?],
            })
        };
        let components = [component(0)?, component(1)?, component(2)?];
        let codes = |class: usize| {
            let [first, second] = used[class];
            let class = [Class::Dc, Class::Ac][class];
            Some([HuffmanTable::new(first?, class)?, HuffmanTable::new(second.or(first)?, class)?])
        };
        let codes = [codes(0)?, codes(1)?];
        let suits = rest.len() < MAX_BYTES && size.height.min(size.width) >= MIN_SIDE;
        suits.then_some(Self { size, components, codes, luma, interval, bytes: rest })
    }

    pub fn blocks_per_mcu(&self) -> usize {
        self.luma[0] * self.luma[1] + self.size.channels - 1
    }

    /// The component of an MCU's block.
    pub fn component_of(&self, block: usize) -> usize {
        (block + 1).saturating_sub(self.luma[0] * self.luma[1])
    }

    /// The image's MCUs, down and across.
    pub fn mcus(&self) -> [usize; 2] {
        window::mcus(self.size, self.luma)
    }

    /// How many restart markers the scan should have.
    pub fn restarts(&self) -> usize {
        let [down, across] = self.mcus();
        (down * across - 1).checked_div(self.interval).unwrap_or(0)
    }

    /// The rows and the columns of MCUs that a window needs.
    pub fn mcus_of(&self, window: Rect) -> [Range<usize>; 2] {
        window::mcus_of(window, self.size, self.luma)
    }
}
