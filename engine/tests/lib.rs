//! Inputs that the unit tests of several engine crates share.

#![allow(clippy::unwrap_used)]

use pasteup_ir::primitive::Rect;
use pasteup_ir::primitive::compute::{PixelProgram, Tracer};
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};

macro_rules! files {
    ($($name:literal),*) => {
        [$(include_bytes!(concat!("engine/jpegs/", $name, ".jpg")).as_slice()),*]
    };
}

/// The examples of each of an enum's variants, in one list. It doesn't compile if a variant is left out.
#[macro_export]
macro_rules! each_variant {
    ($($variant:pat => $examples:expr,)*) => {{
        let mut all = Vec::new();
        let _ = all.first().map(|&any| match any { $($variant => (),)* });
        $(
            let own = Vec::from_iter($examples);
            let are_its_own = own.iter().all(|&example| matches!(example, $variant));
            assert!(are_its_own && !own.is_empty(), "{}: {own:?}", stringify!($variant));
            all.extend(own);
        )*
        all
    }};
}

pub const BASELINE_JPEGS: [&[u8]; 7] =
    files!("420", "422", "440", "444-best", "420-restarts", "444-restarts", "grey-restarts");

/// Progressive files, each with the baseline file that `jpegtran` made it from. `422` restarts within
/// rows, and `440` has 14 scans, with DC that is not interleaved and bands of one coefficient.
pub const PROGRESSIVE_JPEGS: [[&[u8]; 2]; 6] = [
    files!("420-progressive", "420"),
    files!("422-progressive", "422"),
    files!("440-progressive", "440"),
    files!("444-best-progressive", "444-best"),
    files!("420-restarts-progressive", "420-restarts"),
    files!("grey-restarts-progressive", "grey-restarts"),
];

/// Made by libwebp 1.6, with the settings that their names say.
pub const LOSSY_WEBPS: [&[u8]; 5] = [
    include_bytes!("engine/webps/best.webp"),
    include_bytes!("engine/webps/worst.webp"),
    include_bytes!("engine/webps/segments.webp"),
    include_bytes!("engine/webps/simple-filter.webp"),
    include_bytes!("engine/webps/partitions.webp"),
];

pub fn any_window(size: Extent, random: &mut Stream) -> Rect {
    let mut span = |side: usize| {
        let [a, b] =
            [0, side - 1].map(|edge| if random.coin(0.3) { edge } else { random.below(side) });
        (a.min(b), a.abs_diff(b) + 1)
    };
    let ((y, height), (x, width)) = (span(size.height), span(size.width));
    Rect { y, x, height, width }
}

/// The file with a few bytes taken out, and a few put in.
pub fn damaged(file: &[u8], random: &mut Stream) -> Vec<u8> {
    let (mut bytes, at) = (file.to_vec(), 150 + random.below(file.len() - 200));
    let noise: Vec<u8> =
        (0..random.below(3)).map(|_| [0, 255, 0xD1, 0x5A][random.below(4)]).collect();
    bytes.splice(at..at + random.below(40), noise);
    bytes
}

/// A program on three-channel U8 and F32 images that has every kind of step.
pub fn every_step() -> PixelProgram {
    let tracer = Tracer::default();
    let [first, second] = [(0, DType::U8), (1, DType::F32)].map(|(job, dtype)| {
        let info =
            TensorInfo::image(dtype, Layout::Hwc, Extent { height: 1, width: 1, channels: 3 });
        tracer.input(job, &info).unwrap()
    });
    let ([y, x], own) = (tracer.position(), first.here());
    let noise = tracer.noise(&mut Stream::new(Key::new(1), 0, 0), [y, x], 6).unwrap();
    let far = second.at([x * 0.7 - 3.0, noise[5] * 90.0]);
    let looked_up = tracer.table([3.0, -1.5, 200.25]).at(own[0] / 70.0);
    let curved = (own[1].sqrt().sin() + y.cos()).exp().pow(1.5) + (own[2] + 1.0).log().atan2(-x);
    let mixed = own[0].below(own[1]).select(far[0].abs().floor(), (far[1] * noise[0]).round_even());
    let narrowed =
        DType::ALL.iter().fold(looked_up, |sum, &dtype| sum + far[2].convert(dtype) / 7.0);
    let shared = tracer.param(0.3) * 2.0 + second.at([tracer.constant(0.0); 2])[1].clamp(-9.0, 9.0);
    let flags = own[2].at_most(99.0) + x.equals(y) + noise[2];
    tracer.finish(&[curved * shared, mixed + flags, narrowed.min(own[0]).max(-y)], DType::F32)
}
