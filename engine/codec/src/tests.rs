use super::*;
use image::{DynamicImage, ImageFormat, RgbImage};
use pasteup_fixtures::{BASELINE_JPEGS, any_window, damaged};
use pasteup_ir::file::File;
use pasteup_ir::primitive::Color;
use pasteup_ir::primitive::header::BaselineJpeg;
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::simd::Avx2;
use pasteup_ir::tensor::{Element, Layout, Tensor, TensorInfo};
use std::fmt;
use std::sync::Arc;

const HEIGHT: usize = 45;
const WIDTH: usize = 38;
const WINDOW: Rect = Rect { y: 17, x: 9, height: 11, width: 20 };

fn image() -> RgbImage {
    RgbImage::from_fn(WIDTH as u32, HEIGHT as u32, |x, y| {
        [(x * 6) as u8, (y * 5) as u8, (x * y % 97) as u8].into()
    })
}

fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn jpeg() -> Vec<u8> {
    encode_jpeg(&image(), HEIGHT, WIDTH, 90).unwrap()
}

fn marker_at(jpeg: &[u8], marker: u8) -> usize {
    memchr::memmem::find(jpeg, &[0xFF, marker]).unwrap()
}

pub fn read<T: Element>(bytes: &[u8], color: Color, window: Option<Rect>) -> Result<Vec<T>> {
    let header = probe(bytes)?;
    let Extent { height, width, channels } = header.extent(color, true);
    let window = window.unwrap_or(Rect { y: 0, x: 0, height, width });
    let file = Arc::new(File { path: "test".into(), bytes: bytes.to_vec().into() });
    let job = Decode {
        file,
        header,
        color,
        upright: true,
        window,
        prefers_hw_decoder: false,
        lookup: None,
    };
    let mut out = vec![T::from_i64(77); window.height * window.width * channels];
    decode(&job, T::DTYPE, bytemuck::cast_slice_mut(&mut out))?;
    Ok(out)
}

fn cropped(image: &DynamicImage) -> Vec<u8> {
    let Rect { y, x, height, width } = WINDOW;
    image.crop_imm(x as u32, y as u32, width as u32, height as u32).into_bytes()
}

#[track_caller]
pub fn assert_fails<T: fmt::Debug>(result: Result<T>, with: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(with), "{message}");
}

#[test]
fn lossless_formats_give_their_pixels_back() {
    for format in [ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP] {
        let file = saved(image(), format);
        assert_eq!(read::<u8>(&file, Color::Rgb, None).unwrap(), *image());
        assert_eq!(read::<u8>(&file, Color::Rgb, Some(WINDOW)).unwrap(), cropped(&image().into()));
        assert_fails(read::<u8>(&file, Color::Index, None), "true colour");
        assert_fails(read::<u8>(&file[..file.len() / 2], Color::Rgb, None), "remove it");
    }
}

#[test]
fn jpegs_turn_upright_before_the_window_is_cut() {
    for code in 1..=8 {
        let exif = [
            b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0".as_slice(),
            &[code],
            &[0; 6],
        ];
        let mut file = jpeg();
        file.splice(2..2, exif.concat());
        let mut expected = image::load_from_memory(&jpeg()).unwrap();
        expected.apply_orientation(image::metadata::Orientation::from_exif(code).unwrap());
        let header = probe(&file).unwrap();
        assert_eq!(header.turns(), code != 1);
        assert_eq!(header.extent(Color::Rgb, false).height, HEIGHT);
        assert_eq!(read::<u8>(&file, Color::Rgb, None).unwrap(), expected.as_bytes());
        assert_eq!(read::<u8>(&file, Color::Rgb, Some(WINDOW)).unwrap(), cropped(&expected));
    }
}

#[test]
fn a_truncated_jpeg_is_an_error_even_with_an_end_marker() {
    let file = jpeg();
    for length in 3..file.len() {
        assert_fails(probe(&file[..length]), "truncated");
    }
    let mended = [&file[..file.len() - 200], &[0xFF, 0xD9]].concat();
    assert_fails(read::<u8>(&mended, Color::Rgb, None), "the JPEG file is");
}

#[test]
fn stray_bytes_in_a_jpeg_are_harmless() {
    let expected = read::<u8>(&jpeg(), Color::Rgb, None).unwrap();
    let end = jpeg().len();
    for at in [marker_at(&jpeg(), 0xDB), marker_at(&jpeg(), 0xDA), end - 2, end] {
        let mut file = jpeg();
        file.splice(at..at, *b"these bytes belong to no segment");
        assert_eq!(read::<u8>(&file, Color::Rgb, None).unwrap(), expected);
    }
}

#[test]
fn only_common_baseline_jpegs_are_plain() {
    let with = |offset: usize, byte: u8| {
        let mut file = jpeg();
        let frame = marker_at(&file, 0xC0);
        file[frame + offset] = byte;
        probe(&file).unwrap().baseline_jpeg()
    };
    assert_eq!(with(11, 0x11), Some(BaselineJpeg { mcu: [8, 8] }));
    assert_eq!(with(11, 0x21), Some(BaselineJpeg { mcu: [8, 16] }));
    assert_eq!(with(11, 0x41), None);
    assert_eq!(with(1, 0xC2), None);
    let gray = saved(DynamicImage::from(image()).to_luma8(), ImageFormat::Jpeg);
    assert_eq!(probe(&gray).unwrap().baseline_jpeg(), Some(BaselineJpeg { mcu: [8, 8] }));
}

#[test]
fn files_that_hold_no_usable_image_say_why() {
    assert_fails(probe(b""), "empty");
    assert_fails(probe(b"<html>"), "not a JPEG, PNG");
    for (byte, message) in [(0, "its size is 0×0"), (0xFF, "past the limit")] {
        let mut file = jpeg();
        let frame = marker_at(&file, 0xC0);
        file[frame + 5..frame + 9].fill(byte);
        assert_fails(probe(&file), message);
    }
}

#[test]
fn channels_and_depth_change_as_asked() {
    let file = saved(image::RgbaImage::from_pixel(1, 1, [255, 51, 0, 9].into()), ImageFormat::Png);
    assert_eq!(read::<u8>(&file, Color::Any, None).unwrap(), [255, 51, 0, 9]);
    assert_eq!(read::<u8>(&file, Color::Gray, None).unwrap(), [106]);
    assert_eq!(read::<u16>(&file, Color::Rgb, None).unwrap(), [65535, 51 * 257, 0]);
    assert_eq!(read::<i32>(&file, Color::Rgb, None).unwrap(), [i32::MAX, i32::MAX / 5, 0]);
    assert_eq!(read::<f32>(&file, Color::Rgb, None).unwrap(), [1.0, 0.2, 0.0]);
}

#[test]
fn a_palette_gives_colours_or_indices() {
    let mut file = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut file, 3, 1);
    encoder.set_color(::png::ColorType::Indexed);
    encoder.set_depth(::png::BitDepth::Two);
    encoder.set_palette(vec![1, 2, 3, 4, 5, 6, 7, 8, 9]);
    encoder.write_header().unwrap().write_image_data(&[0b1000_0100]).unwrap();
    assert_eq!(read::<u8>(&file, Color::Any, None).unwrap(), [7, 8, 9, 1, 2, 3, 4, 5, 6]);
    assert_eq!(read::<i32>(&file, Color::Index, None).unwrap(), [2, 0, 1]);
}

#[test]
fn an_index_is_kept_or_refused() {
    let gray = image::ImageBuffer::<image::Luma<u16>, _>::from_vec(3, 1, vec![1, 300, 40_000]);
    let gray = DynamicImage::from(gray.unwrap());
    for image in [gray.to_rgb16().into(), gray] {
        let file = saved(image, ImageFormat::Png);
        assert_eq!(read::<i64>(&file, Color::Index, None).unwrap(), [1, 300, 40_000]);
        assert_fails(read::<u8>(&file, Color::Index, None), "value 300, which U8 can't hold");
        assert_fails(read::<i16>(&file, Color::Index, None), "`dtype`, to U16");
        assert_eq!(read::<f32>(&file, Color::Index, None).unwrap(), [1.0, 300.0, 40_000.0]);
    }
}

#[test]
fn a_gif_gives_its_first_frame_on_its_screen() {
    let mut file = Vec::new();
    let mut encoder = ::gif::Encoder::new(&mut file, 3, 1, &[1, 2, 3, 4, 5, 6, 7, 8, 9]).unwrap();
    for indices in [[2, 0], [1, 1]] {
        let frame = ::gif::Frame::from_indexed_pixels(2, 1, indices, Some(1));
        encoder.write_frame(&::gif::Frame { left: 1, ..frame }).unwrap();
    }
    drop(encoder);
    assert!(
        read::<u8>(&file, Color::Index, None).unwrap_err().to_string().contains("several frames")
    );
    let colors = [4, 5, 6, 0, 7, 8, 9, 255, 1, 2, 3, 255];
    assert_eq!(read::<u8>(&file, Color::Any, None).unwrap(), colors);
}

#[test]
fn a_panic_is_the_error_of_its_file() {
    let result = Format::Gif.catching_panics::<()>(|| panic!("row {} is odd", line!()));
    assert_fails(result, "the GIF decoder failed on it (row ");
}

#[test]
fn a_bmp_of_one_bit_gives_indices() {
    let headers = [0u32, 0, 62, 40, 3, 1, 0x1_0001, 0, 0, 0, 0, 2, 0].map(u32::to_le_bytes);
    let (palette, row) = ([3, 2, 1, 0, 6, 5, 4, 0], [0b1010_0000, 0, 0, 0]);
    let file = [b"BM", headers.as_flattened(), &palette, &row].concat();
    assert_eq!(read::<u8>(&file, Color::Rgb, None).unwrap(), [4, 5, 6, 1, 2, 3, 4, 5, 6]);
    assert_eq!(read::<u8>(&file, Color::Index, None).unwrap(), [1, 0, 1]);
}

#[test]
fn a_pnm_is_rescaled_from_its_maximum_unless_it_is_a_mask() {
    for file in [b"P2 3 1 6 0 1#no space\n 6".as_slice(), b"P5\n# note\n3 1\n6\n\0\x01\x06"] {
        assert_eq!(read::<u8>(file, Color::Gray, None).unwrap(), [0, 42, 255]);
        assert_eq!(read::<u16>(file, Color::Any, None).unwrap(), [0, 10922, 65535]);
        assert_eq!(read::<f32>(file, Color::Any, None).unwrap(), [0.0, 1.0 / 6.0, 1.0]);
        assert_eq!(read::<u8>(file, Color::Index, None).unwrap(), [0, 1, 6]);
    }
    for file in [b"P1 3 2 101 001".as_slice(), b"P4 3 2 \xBF\x20"] {
        assert_eq!(read::<u8>(file, Color::Gray, None).unwrap(), [0, 255, 0, 255, 255, 0]);
        assert_eq!(read::<u8>(file, Color::Index, None).unwrap(), [0, 1, 0, 1, 1, 0]);
    }
    let file = [format!("P6 {WIDTH} {HEIGHT} 255\n").as_bytes(), &image()].concat();
    assert_eq!(read::<u8>(&file, Color::Rgb, Some(WINDOW)).unwrap(), cropped(&image().into()));
}

#[test]
fn a_broken_pnm_says_why_wherever_the_window_lies() {
    let corner = Some(Rect { y: 0, x: 0, height: 1, width: 1 });
    for (file, message) in [
        (b"P6 1 2 255\n12345".as_slice(), "truncated"),
        (b"P2 2 2 255\n1 2 3", "truncated"),
        (b"P5 2 # and no more", "truncated"),
        (b"P5 2 1 9\n\x01\x0A", "its value 10 is above its maximum, 9"),
        (b"P2 2 1 9\n1 70000", "its value 70000 is above"),
        (b"P2 2 1 9\n1 -1", "'-' in place of a digit"),
        (b"P1 2 1\n02", "'2' in place of a digit"),
        (b"P5 1 1 0\n\0", "its maximum value is 0"),
        (b"P4 0 1\n", "its size is 1×0"),
        (b"P6 4000000000 4000000000 255\n", "past the limit"),
        (b"P6 5000000000 1 255\n", "too many digits"),
        (b"P5 2 1 65535\n\0\0\0\x09", "all would become 0"),
    ] {
        assert_fails(read::<u8>(file, Color::Gray, corner), message);
    }
    assert_fails(read::<u8>(&b"P5 1 1 255\n7".repeat(2), Color::Index, None), "several frames");
}

#[test]
fn png_takes_planes_of_sixteen_bits_but_no_floats() {
    let extent = Extent { height: 1, width: 2, channels: 2 };
    let info = |dtype| TensorInfo::image(dtype, Layout::Chw, extent);
    let file = encode_png(&Tensor::from_vec(info(DType::U16), vec![1u16, 2, 300, 400])).unwrap();
    assert_eq!(read::<u16>(&file, Color::Any, None).unwrap(), [1, 300, 2, 400]);
    assert_fails(encode_png(&Tensor::from_vec(info(DType::F32), vec![0f32; 4])), "add a Cast");
}

#[test]
fn damaged_files_never_panic() {
    use ImageFormat::{Bmp, Jpeg, Png, Tiff, WebP};
    for format in [Jpeg, Png, Bmp, Tiff, WebP] {
        let file = saved(image(), format);
        for at in (0..250).chain(file.len() - 150..file.len()) {
            let mut damaged = file.clone();
            damaged[at] ^= 1 << (at % 8);
            if probe(&damaged)
                .is_ok_and(|header| header.stored.height * header.stored.width < 1 << 16)
            {
                let _ = read::<u8>(&damaged, Color::Rgb, None);
            }
        }
    }
}

/// A window through the baseline decoder alone, with AVX2 and without.
fn baseline_pixels(file: &[u8], color: Color, random: &mut Stream) -> Option<(Rect, Vec<u8>)> {
    let header = probe(file).ok()?;
    let (scan, size) = (baseline::Scan::of(file, &header)?, header.extent(color, false));
    let window = any_window(size, random);
    let [wide, portable] = [Avx2::detect(), None].map(|avx2| {
        let mut out = vec![77; window.height * window.width * size.channels];
        baseline::read_with(avx2, &scan, window, size.channels, &mut out).map(|()| out)
    });
    assert!(wide == portable);
    Some((window, wide?))
}

#[test]
fn any_window_of_a_plain_jpeg_has_the_pixels_of_another_decoder() {
    let noise = RgbImage::from_fn(203, 90, |x, y| {
        [x * x * y % 251, x * 91 % (y + 1), x ^ y].map(|v| v as u8).into()
    });
    let made = [100, 60, 5].map(|quality| encode_jpeg(&noise, 90, 203, quality).unwrap());
    for (case, file) in (0..).zip(made.iter().map(Vec::as_slice).chain(BASELINE_JPEGS)) {
        let (random, expected) =
            (&mut Stream::new(Key::new(case), 0, 0), image::load_from_memory(file).unwrap());
        for _ in 0..40 {
            let (window, pixels) = baseline_pixels(file, Color::Rgb, random).unwrap();
            let [x, y, width, height] =
                [window.x, window.y, window.width, window.height].map(|n| n as u32);
            assert!(
                pixels == *expected.crop_imm(x, y, width, height).into_rgb8(),
                "case {case}, {window:?}"
            );
        }
    }
}

#[test]
fn the_plain_decoder_refuses_or_finishes_any_damaged_stream() {
    let mut outcomes = [0; 2];
    for (case, file) in (0..).zip(BASELINE_JPEGS.repeat(150)) {
        let random = &mut Stream::new(Key::new(case), 0, 0);
        let color = [Color::Rgb, Color::Gray][random.below(2)];
        outcomes[usize::from(baseline_pixels(&damaged(file, random), color, random).is_some())] +=
            1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
