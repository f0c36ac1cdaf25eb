use super::inflate::Inflater;
use super::window::Decoder;
use crate::probe;
use crate::tests::{assert_fails, read};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use pasteup_fixtures::{any_window, damaged};
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::simd::Avx2;
use pasteup_ir::tensor::DType;
use png::ColorType;

fn random(case: u64) -> Stream {
    Stream::new(Key::new(case), 0, 0)
}

/// Bytes of very unequal frequencies, which get long codes, and repeats from near and far.
fn compressible(len: usize, random: &mut Stream) -> Vec<u8> {
    let mut bytes = vec![0];
    while bytes.len() < len {
        for _ in 0..random.below(60) {
            let highest = 1 + random.below(256);
            bytes.push((random.below(highest) * random.below(highest) / 255) as u8);
        }
        let (reach, longest) = ([20, 1 << 15][random.below(2)], [12, 600][random.below(2)]);
        let distance = 1 + random.below(reach.min(bytes.len()));
        (0..random.below(longest)).for_each(|_| bytes.push(bytes[bytes.len() - distance]));
    }
    bytes.truncate(len);
    bytes
}

fn inflated(stream: &[u8], piece: usize, len: usize) -> Option<Vec<u8>> {
    let (mut pieces, mut out) = (Vec::from_iter(stream.chunks(piece)), vec![0; len]);
    let mut inflater = Inflater::new(&mut pieces, Avx2::detect())?;
    out.chunks_mut(7001).try_for_each(|part| inflater.read(part)).map(|()| out)
}

#[test]
fn stored_fixed_and_dynamic_blocks_inflate_from_pieces_of_any_size() {
    for (case, len) in (0..).zip([1, 30, 5000, 400_000]) {
        let bytes = compressible(len, &mut random(case));
        for level in [0, 1, 6] {
            let stream = compress_to_vec_zlib(&bytes, level);
            for piece in [1, 8192, usize::MAX] {
                assert!(inflated(&stream, piece, len).unwrap() == bytes, "{len}, {level}, {piece}");
                assert!(inflated(&stream, piece, len + 1).is_none());
                assert!(inflated(&stream[..stream.len() / 2], piece, len).is_none());
            }
        }
    }
}

#[test]
fn a_damaged_stream_is_refused_or_inflated() {
    let stream = compress_to_vec_zlib(&compressible(9000, &mut random(0)), 6);
    let refused = (0..2000).filter(|&case| {
        let stream = damaged(&stream, &mut random(case));
        assert!(decompress_to_vec_zlib(&stream).is_err() || inflated(&stream, 99, 9000).is_some());
        inflated(&stream, 99, 9000).is_none()
    });
    assert!(refused.count() > 100);
}

/// A file whose filtered bytes are random, and whose rows each have one of `filters`.
fn file(kind: ColorType, depth: u8, filters: &[u8], random: &mut Stream) -> Vec<u8> {
    let (height, width) = (1 + random.below(100), 1 + random.below(90));
    let len = 1 + (width * kind.samples() * usize::from(depth)).div_ceil(8);
    let mut rows = compressible(height * len, random);
    rows.iter_mut().step_by(len).for_each(|filter| *filter = filters[random.below(filters.len())]);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(kind);
    encoder.set_depth(png::BitDepth::from_u8(depth).unwrap());
    if kind == ColorType::Indexed {
        encoder.set_palette(compressible(3 << depth.min(7), random));
        encoder.set_trns(vec![9, 200]);
    }
    let mut writer = encoder.write_header().unwrap();
    for piece in compress_to_vec_zlib(&rows, 6).chunks(500) {
        writer.write_chunk(png::chunk::IDAT, piece).unwrap();
    }
    drop(writer);
    file
}

#[test]
fn any_window_has_the_pixels_of_the_png_crate() {
    use ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
    let narrow = [1, 2, 4, 8].into_iter().flat_map(|depth| [(Grayscale, depth), (Indexed, depth)]);
    for (case, (kind, depth)) in (0..).zip(narrow.chain([(GrayscaleAlpha, 8), (Rgb, 8), (Rgba, 8)]))
    {
        let random = &mut random(case);
        for filters in [&[0, 1, 2, 3, 4][..], &[4], &[3], &[0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 4]]
        {
            let file = file(kind, depth, filters, random);
            let header = probe(&file).unwrap();
            for color in [Color::Rgb, Color::Gray, Color::Rgba, Color::Any, Color::Index] {
                let Some(decoder) = Decoder::new(&file, &header, color) else {
                    assert!(color == Color::Index && kind.samples() > 1);
                    continue;
                };
                let size = header.extent(color, false);
                for part in [Rect::whole(size), any_window(size, random), any_window(size, random)]
                {
                    let mut expected = vec![0; part.height * part.width * size.channels];
                    let whole = super::decode(&file, color).unwrap();
                    whole.write(part, header.orientation, color, DType::U8, &mut expected).unwrap();
                    for avx2 in [Avx2::detect(), None] {
                        let mut out = vec![77; expected.len()];
                        decoder.read(part, &mut out, avx2).unwrap();
                        assert!(out == expected, "{kind:?}, {depth}, {color:?}, {part:?}");
                    }
                }
            }
        }
    }
}

#[test]
fn damage_below_the_window_is_an_error() {
    let file = file(ColorType::Rgb, 8, &[4], &mut random(3));
    let corner = Some(Rect { y: 0, x: 0, height: 1, width: 1 });
    assert!(read::<u8>(&file, Color::Rgb, corner).is_ok());
    for at in file.len() / 2..file.len() - 12 {
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(read::<u8>(&flipped, Color::Rgb, corner).is_err(), "{at}");
        assert_fails(read::<u8>(&file[..at], Color::Rgb, corner), "truncated");
    }
}
