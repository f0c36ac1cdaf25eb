//! What the host tells the JPEG kernels: a file's tables, and the blocks that its window needs.

use crate::io::codec::next_segment;
use crate::primitive::{Color, Decode};
use bytemuck::Zeroable;
use pasteup_kernels::{HuffmanTable, JpegJob, JpegTables};

/// The kernels count bits, and bytes of coefficients, in 32 bits.
const MOST_BYTES: usize = 1 << 26;
const MOST_BLOCKS: usize = 1 << 24;
/// libjpeg doesn't interpolate the chroma of narrower files.
const LEAST_SIDE: usize = 5;

pub struct Scan<'a> {
    pub tables: JpegTables,
    /// The coded bytes, and whatever follows them in the file.
    pub bytes: &'a [u8],
    /// It has no addresses yet.
    pub job: JpegJob,
}

impl<'a> Scan<'a> {
    /// `decode` is that of a plain JPEG. `None` leaves anything odd to the CPU, which can say why.
    pub fn of(decode: &'a Decode) -> Option<Self> {
        let mut rest = decode.file.bytes.get(2..)?;
        let (mut steps, mut codes) = ([None; 4], [[None; 4]; 2]);
        let (mut frame, mut interval): (&[u8], u32) = (&[], 0);
        let header = loop {
            match next_segment(&mut rest)? {
                (0xC0, body) => frame = body.get(6..)?,
                (0xC4, mut body) => {
                    while let Some(&name) = body.split_off_first() {
                        let len: usize =
                            body.get(..16)?.iter().map(|&count| usize::from(count)).sum();
                        let class = codes.get_mut(usize::from(name >> 4))?;
                        *class.get_mut(usize::from(name & 15))? = Some(body.split_off(..16 + len)?);
                    }
                }
                // The name of a table of 16-bit steps is above 3.
                (0xDB, mut body) => {
                    while let Some(&name) = body.split_off_first() {
                        *steps.get_mut(usize::from(name))? = Some(body.split_off(..64)?);
                    }
                }
                (0xDD, body) => interval = u16::from_be_bytes(*body.first_chunk()?).into(),
                (0xDA, body) => break body,
                _ => {}
            }
        };
        let size = decode.header.extent(Color::Any, false);
        let (selectors, [0, 63, 0]) = header.get(1..)?.split_at_checked(2 * size.channels)? else {
            return None;
        };
        let mut tables = JpegTables::zeroed();
        let components = frame.as_chunks().0.iter().zip(selectors.as_chunks().0);
        for (at, (&[id, _, step], &[selected, names])) in components.enumerate() {
            let step = (*steps.get(usize::from(step))?).filter(|_| id == selected)?;
            tables.quantisation[at]
                .steps
                .iter_mut()
                .zip(step)
                .for_each(|(to, &from)| *to = from.into());
            for (class, name) in [names >> 4, names & 15].into_iter().enumerate() {
                tables.huffman[2 * at + class] =
                    huffman((*codes[class].get(usize::from(name))?)?, class == 0)?;
            }
        }
        let job = place(decode, interval, rest.len())?;
        let suits = rest.len() < MOST_BYTES
            && job.blocks() < MOST_BLOCKS
            && size.height.min(size.width) >= LEAST_SIDE;
        suits.then_some(Self { tables, bytes: rest, job })
    }
}

/// From the number of codes of each length, and then their symbols.
fn huffman(stored: &[u8], is_dc: bool) -> Option<HuffmanTable> {
    let ((counts, symbols), mut table) = (stored.split_at(16), HuffmanTable::zeroed());
    table.symbols.get_mut(..symbols.len())?.copy_from_slice(symbols);
    let (mut code, mut first) = (0u32, 0u32);
    for (at, &count) in counts.iter().enumerate() {
        table.bases[at] = first.wrapping_sub(code);
        (code, first) = (code + u32::from(count), first + u32::from(count));
        table.limits[at] = code << (15 - at);
        // The kernel finds a segment's end by there being no code of all ones.
        if table.limits[at] > 0xFFFF {
            return None;
        }
        code *= 2;
    }
    (!is_dc || symbols.iter().all(|&size| size < 16)).then_some(table)
}

fn place(decode: &Decode, interval: u32, len: usize) -> Option<JpegJob> {
    let (size, window) = (decode.header.extent(Color::Any, false), decode.window);
    let mcu = decode.header.plain_jpeg()?.mcu.map(|side| side as u32);
    let [height, width, components, y, x] =
        [size.height, size.width, size.channels, window.y, window.x].map(|n| n as u32);
    // Where chroma is halved, a pixel takes the sample beside its own too.
    let span = |first: u32, len: usize, side: u32, mcu: u32| {
        let rim = mcu / 8 - 1;
        let start = first.saturating_sub(rim) / mcu;
        (start, (first + len as u32 + rim).min(side).div_ceil(mcu) - start)
    };
    let ((top, rows), (left, columns)) =
        (span(y, window.height, height, mcu[0]), span(x, window.width, width, mcu[1]));
    let ([luma_down, luma_across], mcus_across) =
        (mcu.map(|side| side / 8), width.div_ceil(mcu[1]));
    Some(JpegJob {
        len: len as u32,
        restarts: (height.div_ceil(mcu[0]) * mcus_across - 1).checked_div(interval).unwrap_or(0),
        interval: interval * (luma_down * luma_across + components - 1),
        components,
        luma_down,
        luma_across,
        mcus_across,
        height,
        width,
        top,
        left,
        rows,
        columns,
        y,
        x,
        ..JpegJob::default()
    })
}
