use super::{lossy, lossy_frame};
use crate::probe;
use crate::tests::{assert_fails, read};
use pasteup_fixtures::{LOSSY_WEBPS, any_window};
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::simd::Avx2;

/// A window through the lossy decoder alone, with AVX2 and without.
fn pixels(file: &[u8], random: &mut Stream) -> Option<(Rect, Vec<u8>)> {
    let header = probe(file).ok()?;
    let (frame, window) =
        (lossy_frame(file, &header, Color::Rgb)?, any_window(header.stored, random));
    let [wide, portable] = [Avx2::detect(), None].map(|avx2| {
        let mut out = vec![77; 3 * window.height * window.width];
        lossy::read(&frame, window, &mut out, avx2).map(|()| out)
    });
    assert!(wide == portable);
    Some((window, wide?))
}

#[test]
fn any_window_has_the_pixels_of_another_decoder() {
    for (case, file) in (0..).zip(LOSSY_WEBPS) {
        let random = &mut Stream::new(Key::new(case), 0, 0);
        let expected = image::load_from_memory(file).unwrap();
        for _ in 0..150 {
            let (window, rgb) = pixels(file, random).unwrap();
            let [x, y, width, height] =
                [window.x, window.y, window.width, window.height].map(|n| n as u32);
            assert!(
                rgb == *expected.crop_imm(x, y, width, height).into_rgb8(),
                "case {case}, {window:?}"
            );
        }
    }
}

#[test]
fn any_damaged_frame_is_refused_or_finished() {
    let mut outcomes = [0; 2];
    for (case, file) in (0..).zip(LOSSY_WEBPS.repeat(200)) {
        let (random, mut file) = (&mut Stream::new(Key::new(case), 0, 0), file.to_vec());
        // The size ends at byte 30, and the rest of the frame's header follows it.
        let reach = [20, file.len() - 30][random.below(2)];
        file[30 + random.below(reach)] ^= 1 << random.below(8);
        outcomes[usize::from(pixels(&file, random).is_some())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

#[test]
fn a_truncated_frame_is_an_error_even_with_its_lengths_mended() {
    let mut file = LOSSY_WEBPS[0][..LOSSY_WEBPS[0].len() - 100].to_vec();
    for at in [4, 16] {
        let len = (file.len() - at - 4) as u32;
        file[at..at + 4].copy_from_slice(&len.to_le_bytes());
    }
    assert_fails(read::<u8>(&file, Color::Rgb, None), "its data ends before its pixels");
}
