use super::*;
use crate::probe;
use crate::tests::{assert_fails, read};
use pasteup_fixtures::{PROGRESSIVE_JPEGS, any_window, damaged};
use pasteup_ir::primitive::Color;
use pasteup_ir::random::{Key, Stream};

/// A window through this decoder alone, with AVX2 and without.
fn pixels(file: &[u8], color: Color, random: &mut Stream) -> Option<(Rect, Vec<u8>)> {
    let header = probe(file).ok()?;
    let (frame, size) = (Frame::of(file, &header)?, header.extent(color, false));
    let window = any_window(size, random);
    let [wide, portable] = [Avx2::detect(), None].map(|avx2| {
        let mut out = vec![77; window.height * window.width * size.channels];
        read_with(avx2, &frame, window, size.channels, &mut out).map(|()| out)
    });
    assert!(wide == portable);
    Some((window, wide?))
}

#[test]
fn any_window_has_the_pixels_of_the_baseline_file_with_the_same_coefficients() {
    for (case, [file, baseline]) in (0..).zip(PROGRESSIVE_JPEGS) {
        let random = &mut Stream::new(Key::new(case), 0, 0);
        let expected = image::load_from_memory(baseline).unwrap();
        for _ in 0..40 {
            let (window, rgb) = pixels(file, Color::Rgb, random).unwrap();
            let [x, y, width, height] =
                [window.x, window.y, window.width, window.height].map(|n| n as u32);
            let crop = expected.crop_imm(x, y, width, height);
            assert!(rgb == *crop.into_rgb8(), "case {case}, {window:?}");
            let (window, gray) = pixels(file, Color::Gray, random).unwrap();
            assert!(gray == read::<u8>(baseline, Color::Gray, Some(window)).unwrap());
        }
    }
}

#[test]
fn any_damaged_stream_is_refused_or_finished() {
    let mut outcomes = [0; 2];
    for (case, [file, _]) in (0..).zip(PROGRESSIVE_JPEGS.repeat(200)) {
        let random = &mut Stream::new(Key::new(case), 0, 0);
        let color = [Color::Rgb, Color::Gray][random.below(2)];
        outcomes[usize::from(pixels(&damaged(file, random), color, random).is_some())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn a_truncated_last_scan_is_an_error_even_with_an_end_marker() {
    for [file, _] in PROGRESSIVE_JPEGS {
        let scan = memchr::memmem::rfind(file, &[0xFF, 0xDA]).unwrap();
        let mended = [&file[..(scan + 10 + file.len() - 2) / 2], &[0xFF, 0xD9]].concat();
        assert_fails(read::<u8>(&mended, Color::Rgb, None), "the JPEG file is");
    }
}
