//! TIFFs that hold more than an image of 8 bits, and the files that are refused by name.

use super::writers::*;
use super::*;

const BITS: u16 = 258;
const PHOTOMETRIC: u16 = 262;
const SAMPLES: u16 = 277;
const FORMAT: u16 = 339;

/// One row of grey.
fn gray(format: u16, bits: u16, width: u16, strip: &[u8]) -> Vec<u8> {
    tiff([1, width], strip, &[(BITS, vec![bits]), (PHOTOMETRIC, vec![1]), (FORMAT, vec![format])])
}

fn floats(values: &[f32]) -> Vec<u8> {
    let strip = Vec::from_iter(values.iter().flat_map(|value| value.to_be_bytes()));
    gray(3, 32, values.len() as u16, &strip)
}

#[track_caller]
fn assert_gives(file: &[u8], arguments: &str, expected: &[f64]) {
    let folder = folder_of(&[("a.tif", file)]);
    assert_eq!(test_images(&run(&decoding(&folder, arguments), cpu()), "x")[0].values, expected);
}

#[track_caller]
fn assert_refused(file: &[u8], arguments: &str, parts: &[&str]) {
    let folder = folder_of(&[("a.tif", file)]);
    let message = failure(&decoding(&folder, arguments), cpu());
    assert_says(&message, &[parts, &["a.tif"]].concat());
    assert!(!message.contains("corrupt"), "{message}");
}

#[test]
fn every_bit_depth_is_rescaled_from_its_own_white() {
    for bits in 1..=64 {
        // Black, white, and the least value past half of white.
        let digits =
            ["0".repeat(bits), "1".repeat(bits), format!("{:0<bits$}", 1), "0".repeat(7)].concat();
        let byte = |digits: &[u8]| digits.iter().fold(0, |byte, digit| 2 * byte + (digit - b'0'));
        let strip = Vec::from_iter(digits.as_bytes().chunks_exact(8).map(byte));
        let half = 2f64.powi(bits as i32 - 1);
        let expected = [0.0, 255.0, (255.0 * half / (2.0 * half - 1.0)).round()];
        assert_gives(&gray(1, bits as u16, 3, &strip), "output_type: Any", &expected);
    }
}

#[test]
fn a_value_is_kept_or_refused_with_the_type_that_keeps_it() {
    let signed = gray(2, 16, 2, [-5i16, 880].map(i16::to_be_bytes).as_flattened());
    assert_gives(&signed, "output_type: Gray, dtype: I16", &[-5.0, 880.0]);
    assert_refused(&signed, "", &["signed integers", "`dtype: I16`"]);
    assert_refused(&signed, "output_type: Index", &["value -5", "to I32"]);
    for value in [1.5, -0.5, f32::NAN] {
        assert_refused(&floats(&[0.5, value]), "", &[&format!("{value}"), "`dtype: F32`"]);
    }
    assert_refused(&floats(&[1e9]), "dtype: F16", &["past F16's range"]);
    assert_gives(&floats(&[3.0, 200.0]), "output_type: Index", &[3.0, 200.0]);
    assert_refused(&floats(&[3.0, 2.5]), "output_type: Index", &["value 2.5"]);
    let double = |value: f64| gray(3, 64, 1, &value.to_be_bytes());
    assert_refused(&double(1e300), "dtype: F32", &["1e300 is past F32's range"]);
    assert_gives(&double(f64::INFINITY), "output_type: Any, dtype: F32", &[f64::INFINITY]);
    let short = gray(3, 24, 2, &[0x3F, 0x80, 0, 0xC1, 0, 0]);
    assert_gives(&short, "output_type: Any, dtype: F32", &[1.5, -4.0]);
    assert_refused(
        &gray(1, 64, 1, &[0xFF; 8]),
        "output_type: Index, dtype: I64",
        &["18446744073709551615"],
    );
    assert_refused(&gray(1, 16, 2, &[0, 0, 0, 37]), "", &["all would become 0", "`dtype: U16`"]);
    assert_gives(&gray(1, 16, 1, &[0, 0]), "", &[0.0; 3]);
}

#[test]
fn bands_are_dropped_only_where_the_graph_asks() {
    for name in ["5-bands.tif", "5-pages.tif"] {
        for arguments in ["", "output_type: Rgba", "output_type: Index"] {
            assert_refused(pillow::file(name), arguments, &["5 bands", "`Any`"]);
        }
        let first = Vec::from_iter((0..19 * 21).map(|at| f64::from(at % 21 * 12)));
        assert_gives(pillow::file(name), "output_type: Gray", &first);
    }
    let pixel = |photometric, samples: &[u8]| {
        let count = samples.len() as u16;
        let extras = (338, vec![0; usize::from(count + 1 - 2 * photometric)]);
        tiff(
            [1, 1],
            samples,
            &[(BITS, vec![8]), (PHOTOMETRIC, vec![photometric]), (SAMPLES, vec![count]), extras],
        )
    };
    assert_gives(&pixel(1, &[1, 2, 3]), "", &[1.0, 2.0, 3.0]);
    // Infrared is no alpha.
    assert_gives(&pixel(2, &[1, 2, 3, 4]), "output_type: Rgba", &[1.0, 2.0, 3.0, 255.0]);
}

#[test]
fn subsampled_chroma_is_repeated() {
    let tags = [(BITS, vec![8]), (PHOTOMETRIC, vec![6]), (SAMPLES, vec![3]), (530, vec![2, 2])];
    let file = tiff([2, 3], &[10, 20, 30, 40, 128, 128, 100, 0, 110, 0, 128, 178], &tags);
    // A Cr of 50 adds 70 to red, and takes 36 from green.
    let pixels = [[10; 3], [20; 3], [170, 64, 100], [30; 3], [40; 3], [180, 74, 110]];
    assert_gives(&file, "", &Vec::from_iter(pixels.concat().into_iter().map(f64::from)));
}

#[test]
fn a_stack_that_lost_its_last_pages_is_truncated() {
    let file = pillow::file("5-pages.tif");
    assert_refused(&file[..file.len() / 2], "output_type: Any", &["truncated"]);
}

#[test]
fn a_valid_file_that_is_not_read_is_refused_by_name() {
    let changed = |mut file: Vec<u8>, after: &[u8], skip: usize, byte| {
        let at = file.windows(after.len()).position(|bytes| bytes == after).unwrap();
        file[at + skip] = byte;
        file
    };
    let jpeg = |skip, byte| changed(ordinary("jpg"), &[0xFF, 0xC0], skip, byte);
    let photometric = |code| tiff([1, 1], &[0], &[(PHOTOMETRIC, vec![code])]);
    for (file, name) in [
        (changed(photometric(1), &[1, 3, 0, 3], 9, 6), "old-style JPEG"),
        (
            changed(tiff([1, 9], &[0b11, 0b1100_0000], &[]), &[1, 3, 0, 3], 9, 4),
            "uncompressed mode",
        ),
        (
            b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;".to_vec(),
            "no palette",
        ),
        (photometric(32845), "LogLuv"),
        (photometric(8), "Lab"),
        (gray(6, 64, 1, &[0; 8]), "complex numbers"),
        (jpeg(11, 0x31), "sampling factors 3×1, 1×1, 1×1"),
        (jpeg(4, 12), "12 bits"),
        (jpeg(1, 0xC9), "arithmetic coding"),
        (jpeg(6, 0), "DNL"),
        (changed(ordinary("bmp"), b"BM", 28, 64), "64 bits a pixel"),
    ] {
        assert_refused(&file, "", &["not supported", name]);
    }
}

#[test]
fn no_page_of_a_mask_is_dropped() {
    let folder = Folder::of_images(&["images/a.png"]);
    folder.write("masks/a.tif", pillow::file("5-pages.tif"));
    let nodes = r#""files": FileReader(file_root: "images", mask_root: "masks", mask_threshold: 128),
        "x": Decode(input: From("files")), "t": Targets(input: From("x"))"#;
    let message = failure(&folder.graph(nodes, &["t.segmentation"]), cpu());
    assert_says(&message, &["a.tif", "several frames or pages"]);
}

#[test]
fn a_stack_whose_planes_have_no_pages_is_refused_by_name() {
    let description = b"ImageJ=1.11a\nimages=2\n\0";
    let text_at = 10;
    let directory_at = text_at + description.len() as u32;
    let mut file = [&b"II*\0"[..], &directory_at.to_le_bytes(), &[7, 9], description].concat();
    let short = |tag: u16, value: u32| (tag, 3_u16, 1, value);
    let text = (270, 2, description.len() as u32, text_at);
    let entries = [
        short(256, 1),
        short(257, 1),
        short(258, 8),
        short(262, 1),
        text,
        short(273, 8),
        short(279, 1),
    ];
    file.extend((entries.len() as u16).to_le_bytes());
    for (tag, kind, count, value) in entries {
        file.extend(
            [
                &tag.to_le_bytes()[..],
                &kind.to_le_bytes(),
                &count.to_le_bytes(),
                &value.to_le_bytes(),
            ]
            .concat(),
        );
    }
    file.extend([0; 4]);
    let folder = folder_of(&[("stack.tif", file)]);
    assert_says(&failure(&decoding(&folder, "output_type: Any"), cpu()), &["stack.tif", "ImageJ"]);
    assert_eq!(run(&decoding(&folder, "output_type: Gray"), cpu()).len(), 1);
}

#[test]
fn a_grey_mask_with_a_colour_page_after_it_is_refused() {
    let page = |channels: u16| {
        let tags =
            [(258, vec![8; channels.into()]), (262, vec![channels.min(2)]), (277, vec![channels])];
        writers::tiff([1, 1], &[1, 1, 1, 1], &tags)
    };
    // The colour page is a whole file. The grey page's directory goes after it, and comes first.
    let (mut file, grey) = (page(3), page(1));
    let (colour_at, grey_at) = (file[4..8].to_vec(), (file.len() as u32).to_be_bytes());
    file.extend([&grey[12..grey.len() - 4], &colour_at].concat());
    file[4..8].copy_from_slice(&grey_at);
    let folder = folder_of(&[("mask.tif", file)]);
    assert_says(
        &failure(&decoding(&folder, "output_type: Index"), cpu()),
        &["several frames or pages"],
    );
}
