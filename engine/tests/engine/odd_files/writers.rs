//! Image files of the kinds that the `image` crate doesn't write.

use png::{BitDepth, ColorType};

/// The side of a JPEG's flat tiles.
pub const TILE: usize = 16;

// JPEG markers.
const ADOBE: u8 = 0xEE;
const QUANTIZATION_TABLE: u8 = 0xDB;
const PROGRESSIVE_FRAME: u8 = 0xC2;
const BASELINE_FRAME: u8 = 0xC0;
const HUFFMAN_TABLE: u8 = 0xC4;
const START_OF_SCAN: u8 = 0xDA;
const START_OF_IMAGE: u8 = 0xD8;
const END_OF_IMAGE: u8 = 0xD9;

// TIFF tags, and the field type of 16 bits.
const IMAGE_WIDTH: u16 = 256;
const IMAGE_LENGTH: u16 = 257;
const COMPRESSION: u16 = 259;
const STRIP_OFFSETS: u16 = 273;
const ROWS_PER_STRIP: u16 = 278;
const STRIP_BYTE_COUNTS: u16 = 279;
const SHORT: u16 = 3;

pub struct Jpeg<'a> {
    /// Rows of tiles, each with its components' values as they are stored.
    pub tiles: &'a [Vec<Vec<u8>>],
    /// For each component, how many blocks it has across and down a coded unit.
    pub sampling: &'a [usize],
    pub progressive: bool,
    /// What the Adobe segment says: 0 for RGB or CMYK, 1 for YCbCr, 2 for YCCK.
    pub transform: Option<u8>,
}

pub fn segment(marker: u8, body: &[u8]) -> Vec<u8> {
    [&[0xFF, marker][..], &(body.len() as u16 + 2).to_be_bytes(), body].concat()
}

impl Jpeg<'_> {
    pub fn bytes(&self) -> Vec<u8> {
        let [height, width] = [self.tiles.len(), self.tiles[0].len()].map(|tiles| tiles * TILE);
        let ids = || 1..=self.sampling.len() as u8;
        let mut frame = vec![8, 0, height as u8, 0, width as u8, self.sampling.len() as u8];
        frame.extend(ids().zip(self.sampling).flat_map(|(id, &side)| [id, 0x11 * side as u8, 0]));
        let mut file = vec![0xFF, START_OF_IMAGE];
        if let Some(transform) = self.transform {
            file.extend(segment(ADOBE, &[&b"Adobe\0\x64\0\0\0\0"[..], &[transform]].concat()));
        }
        file.extend(segment(QUANTIZATION_TABLE, &[&[0][..], &[8; 64]].concat()));
        file.extend(segment(
            if self.progressive { PROGRESSIVE_FRAME } else { BASELINE_FRAME },
            &frame,
        ));
        // In the DC table, a difference of n bits has the 4-bit code n. The AC table's only code is
        // `0`, end of block, as every block is flat.
        file.extend(segment(
            HUFFMAN_TABLE,
            &[&[0, 0, 0, 0, 9][..], &[0; 12], &[0, 1, 2, 3, 4, 5, 6, 7, 8]].concat(),
        ));
        file.extend(segment(HUFFMAN_TABLE, &[&[0x10, 1][..], &[0; 15], &[0]].concat()));

        let mcu_side = 8 * self.sampling[0];
        let (mut bits, mut previous_dc) = (String::new(), vec![128; self.sampling.len()]);
        for at in 0..height / mcu_side * (width / mcu_side) {
            let (y, x) = (at / (width / mcu_side) * mcu_side, at % (width / mcu_side) * mcu_side);
            for (component, side) in self.sampling.iter().enumerate() {
                for _ in 0..side * side {
                    let value = i32::from(self.tiles[y / TILE][x / TILE][component]);
                    let difference = value - std::mem::replace(&mut previous_dc[component], value);
                    let len = (32 - difference.unsigned_abs().leading_zeros()) as usize;
                    let digits = format!("{:032b}", difference - i32::from(difference < 0));
                    bits += &format!("{len:04b}{}", &digits[32 - len..]);
                    bits += if self.progressive { "" } else { "0" };
                }
            }
        }
        file.extend(scan(
            &ids().collect::<Vec<_>>(),
            [0, if self.progressive { 0 } else { 63 }],
            bits,
        ));
        for (id, side) in ids().zip(self.sampling).filter(|_| self.progressive) {
            file.extend(scan(
                &[id],
                [1, 63],
                "0".repeat(height * width * side * side / mcu_side / mcu_side),
            ));
        }
        [file, vec![0xFF, END_OF_IMAGE]].concat()
    }
}

fn scan(components: &[u8], [first, last]: [u8; 2], bits: String) -> Vec<u8> {
    let mut header = vec![components.len() as u8];
    header.extend(components.iter().flat_map(|&id| [id, 0]).chain([first, last, 0]));
    let mut bytes = segment(START_OF_SCAN, &header);
    for digits in (bits + "1111111").as_bytes().chunks_exact(8) {
        let byte = digits.iter().fold(0, |byte, digit| byte << 1 | digit & 1);
        bytes.extend(if byte == 0xFF { vec![byte, 0] } else { vec![byte] });
    }
    bytes
}

/// A big-endian EXIF block whose only tag is Orientation.
pub fn exif(orientation: u8) -> Vec<u8> {
    [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat()
}

/// Rows of samples, each from the top bit of a new byte.
pub fn packed(rows: &[Vec<u16>], bits: usize) -> Vec<u8> {
    let row = |row: &Vec<u16>| {
        let digits: String = row.iter().map(|value| format!("{value:0bits$b}")).collect();
        let byte =
            |digits: &[u8]| (0..8).map(|at| (digits.get(at).unwrap_or(&0) & 1) << (7 - at)).sum();
        digits.as_bytes().chunks(8).map(byte).collect::<Vec<u8>>()
    };
    rows.iter().flat_map(row).collect()
}

pub fn png(
    rows: &[Vec<u16>],
    color: ColorType,
    bits: usize,
    edit_info: impl FnOnce(&mut png::Info<'static>),
) -> Vec<u8> {
    let mut info =
        png::Info::with_size((rows[0].len() / color.samples()) as u32, rows.len() as u32);
    (info.color_type, info.bit_depth) = (color, BitDepth::from_u8(bits as u8).unwrap());
    edit_info(&mut info);
    let mut file = Vec::new();
    let encoder = png::Encoder::with_info(&mut file, info).unwrap();
    encoder.write_header().unwrap().write_image_data(&packed(rows, bits)).unwrap();
    file
}

/// One strip, big-endian and not compressed. `more` are further tags with their values.
pub fn tiff([height, width]: [u16; 2], strip: &[u8], more: &[(u16, Vec<u16>)]) -> Vec<u8> {
    let own = [
        (IMAGE_WIDTH, width),
        (IMAGE_LENGTH, height),
        (COMPRESSION, 1),
        (STRIP_OFFSETS, 8),
        (ROWS_PER_STRIP, height),
        (STRIP_BYTE_COUNTS, strip.len() as u16),
    ];
    let mut tags = [&own.map(|(tag, value)| (tag, vec![value]))[..], more].concat();
    tags.sort();
    let mut file = [&b"MM\0*\0\0\0\0"[..], strip, &vec![0; strip.len() % 2]].concat();
    let mut directory = (tags.len() as u16).to_be_bytes().to_vec();
    for (tag, values) in tags {
        let mut bytes: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
        if bytes.len() > 4 {
            let place = (file.len() as u32).to_be_bytes().to_vec();
            file.extend(std::mem::replace(&mut bytes, place));
        }
        bytes.resize(4, 0);
        directory
            .extend([tag, SHORT, 0, values.len() as u16].into_iter().flat_map(u16::to_be_bytes));
        directory.extend(bytes);
    }
    let place = (file.len() as u32).to_be_bytes();
    file[4..8].copy_from_slice(&place);
    [file, directory, vec![0; 4]].concat()
}

/// Noise, in a format that the `image` crate writes.
pub fn ordinary(suffix: &str) -> Vec<u8> {
    let noise = |x: u32, y: u32| image::Rgb([x * x * y, x * 91 + y, x ^ (y * 37)].map(|v| v as u8));
    let mut file = std::io::Cursor::new(Vec::new());
    let format = image::ImageFormat::from_extension(suffix).unwrap();
    image::RgbImage::from_fn(40, 24, noise).write_to(&mut file, format).unwrap();
    file.into_inner()
}
