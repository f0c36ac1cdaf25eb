//! Every kind of image, against the values that were put into it.

use super::writers::*;
use super::*;
use png::ColorType;

const SUFFIXES: [&str; 5] = ["jpg", "png", "bmp", "tif", "webp"];

/// JFIF's conversion.
fn from_ycbcr(stored: &[f64]) -> [f64; 3] {
    let [y, cb, cr] = [stored[0], stored[1] - 128.0, stored[2] - 128.0];
    [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
        .map(|v| v.clamp(0.0, 255.0))
}

#[test]
fn jpegs_of_every_colour_model_baseline_and_progressive() {
    type Model = (&'static [usize], Option<u8>, fn(&[f64]) -> [f64; 3]);
    // Adobe stores inks inverted.
    let cmyk = |v: &[f64]| [0, 1, 2].map(|ink| v[ink] * v[3] / 255.0);
    let ycck = |v: &[f64]| from_ycbcr(v).map(|ink| (255.0 - ink) * v[3] / 255.0);
    let models: [Model; 8] = [
        (&[1], None, |v| [v[0]; 3]),
        (&[1, 1, 1], None, from_ycbcr),
        (&[2, 1, 1], Some(1), from_ycbcr),
        (&[1, 1, 1], Some(0), |v| [v[0], v[1], v[2]]),
        (&[1, 1, 1, 1], Some(0), cmyk),
        (&[2, 1, 1, 1], Some(0), cmyk),
        (&[1, 1, 1, 1], Some(2), ycck),
        (&[2, 1, 1, 2], Some(2), ycck),
    ];
    let rng = &mut TestRng::new(1);
    let mut tile = || (0..4).map(|_| rng.between(40, 220) as u8).collect::<Vec<u8>>();
    let tiles = &[vec![tile(), tile(), tile()], vec![tile(), tile(), tile()]];
    let folder = Folder::new();
    for (n, &(sampling, transform, _)) in models.iter().enumerate() {
        for progressive in [false, true] {
            let file = Jpeg { tiles, sampling, progressive, transform }.bytes();
            folder.write(&format!("{n}-{progressive}.jpg"), file);
        }
    }
    for backend in backends() {
        let decoded = test_images(&run(&decoding(&folder, ""), on(backend)), "x");
        assert_eq!(decoded.len(), 2 * models.len());
        for (n, image) in decoded.iter().enumerate() {
            for (row, column) in (0..6).map(|at| (at / 3, at % 3)) {
                let stored: Vec<f64> = tiles[row][column].iter().map(|&v| v.into()).collect();
                for (c, expected) in models[n / 2].2(&stored).into_iter().enumerate() {
                    let got = image.at(row * TILE + 8, column * TILE + 8, c);
                    assert!(
                        (got - expected).abs() <= 1.5,
                        "{backend}, file {n}: {got}, not {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn in_all_eight_orientations_a_box_stays_on_its_object() {
    const HIGH: usize = 2;
    const WIDE: usize = 3;
    let (folder, mut images, mut boxes) = (Folder::new(), Vec::new(), Vec::new());
    for code in 1..=8u8 {
        // Where EXIF stores the upright image's top left tile.
        let (bottom, right) = (HIGH - 1, WIDE - 1);
        let places = [
            (0, 0),
            (0, right),
            (bottom, right),
            (bottom, 0),
            (0, 0),
            (right, 0),
            (right, bottom),
            (0, bottom),
        ];
        let (rows, columns) = if code < 5 { (HIGH, WIDE) } else { (WIDE, HIGH) };
        let level = |y, x| if (y, x) == places[usize::from(code) - 1] { 250 } else { 10 };
        let tiles: Vec<Vec<_>> = (0..rows)
            .map(|y| (0..columns).map(|x| vec![level(y, x), 128, 128]).collect())
            .collect();
        let pixels: Vec<Vec<u16>> = (0..rows * TILE)
            .map(|y| (0..columns * TILE).map(|x| level(y / TILE, x / TILE).into()).collect())
            .collect();
        let jpeg = |progressive| {
            let mut file =
                Jpeg { tiles: &tiles, sampling: &[2, 1, 1], progressive, transform: None }.bytes();
            file.splice(2..2, segment(0xE1, &[b"Exif\0\0".to_vec(), exif(code)].concat()));
            file
        };
        let size = [rows, columns].map(|tiles| (tiles * TILE) as u16);
        let tags = [(258, vec![8]), (262, vec![1]), (274, vec![code.into()])];
        let turned_png = png(&pixels, ColorType::Grayscale, 8, |info| {
            info.exif_metadata = Some(exif(code).into())
        });
        for (suffix, file) in [
            ("jpg", jpeg(false)),
            ("jpeg", jpeg(true)),
            ("png", turned_png),
            ("tif", tiff(size, &packed(&pixels, 8), &tags)),
        ] {
            let id = images.len();
            folder.write(&format!("{code}.{suffix}"), file);
            images.push(format!(
                r#"{{"id": {id}, "file_name": "{code}.{suffix}", "height": 32, "width": 48}}"#
            ));
            boxes
                .push(format!(r#"{{"image_id": {id}, "category_id": 1, "bbox": [0, 0, 16, 16]}}"#));
        }
    }
    let (images, boxes) = (images.join(","), boxes.join(","));
    folder.write(
        "a.json",
        format!(
            r#"{{"images": [{images}], "annotations": [{boxes}], "categories": [{{"id": 1}}]}}"#
        ),
    );
    let cropping = |arguments: &str| {
        let nodes = format!(
            r#""files": CocoReader(file_root: "."), "photo": Decode(input: From("files"), {arguments}), "t": Targets(input: From("x")),
            "x": Crop(input: From("photo"), crop: [24, 40], crop_pos_y: Uniform(0, 1), crop_pos_x: Uniform(0, 1))"#
        );
        folder.graph(&nodes, &["x", "t.boxes"])
    };
    for backend in backends() {
        let batches = run(&cropping(""), on(backend));
        let (names, boxes) = (sources(&batches), samples(&batches, "t.boxes"));
        assert_eq!(names.len(), 32);
        for (n, image) in test_images(&batches, "x").iter().enumerate() {
            let [x0, y0, x1, y1] = values(&boxes[n])[..] else { panic!("{}", names[n]) };
            for (y, x) in (0..24 * 40).map(|at| (at / 40, at % 40)) {
                let is_inside = (x0..x1).contains(&(x as f64)) && (y0..y1).contains(&(y as f64));
                assert_eq!(image.at(y, x, 1) > 128.0, is_inside, "{backend}, {}", names[n]);
            }
        }
        let message = failure(&cropping("adjust_orientation: false"), on(backend));
        assert_says(&message, &["5.jpeg", "it is 48×32, but its labels are for 32×48"]);
    }
}

/// Two rows of five pixels, so that packed rows end inside a byte.
fn noise(channels: usize, bits: usize) -> Vec<Vec<u16>> {
    let rng = &mut TestRng::new((channels * bits) as u64);
    (0..2).map(|_| (0..5 * channels).map(|_| rng.below(1 << bits) as u16).collect()).collect()
}

#[track_caller]
fn assert_decodes(files: &[(String, Vec<u8>)], arguments: &str, expected: &[Vec<f64>]) {
    let folder = Folder::new();
    for (n, (name, bytes)) in files.iter().enumerate() {
        folder.write(&format!("{n:02}-{name}"), bytes);
    }
    for backend in backends() {
        let decoded = test_images(&run(&decoding(&folder, arguments), on(backend)), "x");
        assert_eq!(decoded.len(), expected.len());
        for ((image, expected), (name, _)) in decoded.iter().zip(expected).zip(files) {
            assert_eq!(&image.values, expected, "{backend}, {name}, {arguments}");
        }
    }
}

#[test]
fn every_depth_of_grey_and_colour_with_and_without_alpha() {
    let (mut files, mut stored) = (Vec::new(), Vec::new());
    for (color, meaning, depths) in [
        (ColorType::Grayscale, 1, &[1, 2, 4, 8, 16][..]),
        (ColorType::GrayscaleAlpha, 1, &[8, 16]),
        (ColorType::Rgb, 2, &[8, 16]),
        (ColorType::Rgba, 2, &[8, 16]),
    ] {
        for &bits in depths {
            let (channels, rows) = (color.samples(), noise(color.samples(), bits));
            let mut tags = vec![
                (258, vec![bits as u16; channels]),
                (262, vec![meaning]),
                (277, vec![channels as u16]),
            ];
            tags.extend((channels % 2 == 0).then(|| (338, vec![2])));
            files.push((format!("{color:?}{bits}.png"), png(&rows, color, bits, |_| {})));
            files.push((format!("{color:?}{bits}.tif"), tiff([2, 5], &packed(&rows, bits), &tags)));
            let fractions: Vec<f64> =
                rows.concat().iter().map(|&v| f64::from(v) / f64::from((1 << bits) - 1)).collect();
            stored.extend([(channels, fractions.clone()), (channels, fractions)]);
        }
    }
    let floats = [0.0, 0.25, 1.0, 0.75];
    let tags = [(258, vec![32]), (262, vec![1]), (339, vec![3])];
    files.push((
        "float.tif".into(),
        tiff([2, 2], floats.map(f32::to_be_bytes).as_flattened(), &tags),
    ));
    stored.push((1, floats.map(f64::from).to_vec()));

    let scaled = |white: f64, pick: fn(&[f64]) -> Vec<f64>| -> Vec<Vec<f64>> {
        let file = |(channels, fractions): &(usize, Vec<f64>)| {
            fractions
                .chunks(*channels)
                .flat_map(pick)
                .map(|fraction| (fraction * white).round())
                .collect()
        };
        stored.iter().map(file).collect()
    };
    fn rgb(pixel: &[f64]) -> Vec<f64> {
        if pixel.len() < 3 { vec![pixel[0]; 3] } else { pixel[..3].to_vec() }
    }
    fn rgba(pixel: &[f64]) -> Vec<f64> {
        [rgb(pixel), vec![if pixel.len() % 2 == 1 { 1.0 } else { pixel[pixel.len() - 1] }]].concat()
    }
    assert_decodes(&files, "", &scaled(255.0, rgb));
    assert_decodes(&files, "output_type: Rgba", &scaled(255.0, rgba));
    assert_decodes(&files, "output_type: Any, dtype: U16", &scaled(65535.0, <[f64]>::to_vec));
}

#[test]
fn a_palette_gives_its_colours_or_its_indices() {
    let colour = |index: u16| [index * 7 + 1, 255 - index, index * 31].map(|v| v % 256);
    let (mut files, mut indices, mut colours) = (Vec::new(), Vec::new(), Vec::new());
    for bits in [1, 2, 4, 8] {
        let rows = noise(1, bits);
        let palette: Vec<u8> = (0..1 << bits).flat_map(colour).map(|v| v as u8).collect();
        let with_palette = |info: &mut png::Info<'static>| {
            (info.palette, info.trns) = (Some(palette.into()), Some(vec![0].into()));
        };
        let map =
            (0..3).flat_map(|part| (0..1 << bits).map(move |index| colour(index)[part] * 257));
        let tags = [(258, vec![bits as u16]), (262, vec![3]), (320, map.collect())];
        files.push((format!("{bits}.png"), png(&rows, ColorType::Indexed, bits, with_palette)));
        files.push((format!("{bits}.tif"), tiff([2, 5], &packed(&rows, bits), &tags)));
        for _ in 0..2 {
            indices.push(rows.concat().into_iter().map(f64::from).collect());
            colours.push(rows.concat().into_iter().flat_map(colour).map(f64::from).collect());
        }
    }
    assert_decodes(&files, "", &colours);
    assert_decodes(&files, "output_type: Index", &indices);
}

#[test]
fn a_grey_mask_of_few_bits_gives_its_values() {
    for bits in [1, 2, 4] {
        let rows = noise(1, bits);
        let tags = [(258, vec![bits as u16]), (262, vec![1])];
        let files = [
            ("a.png".into(), png(&rows, ColorType::Grayscale, bits, |_| {})),
            ("a.tif".into(), tiff([2, 5], &packed(&rows, bits), &tags)),
        ];
        let values = Vec::from_iter(rows.concat().into_iter().map(f64::from));
        assert_decodes(&files, "output_type: Index", &[values.clone(), values]);
    }
}

#[test]
fn neither_the_suffix_nor_bytes_after_the_end_change_a_pixel() {
    let (mut files, mut expected) = (Vec::new(), Vec::new());
    for (n, suffix) in SUFFIXES.into_iter().enumerate() {
        let file = ordinary(suffix);
        let pixels = image::load_from_memory(&file).unwrap().into_rgb8();
        expected.extend(vec![pixels.iter().map(|&v| f64::from(v)).collect::<Vec<_>>(); 4]);
        files.extend([
            (format!("upper.{}", suffix.to_uppercase()), file.clone()),
            (format!("wrong.{}", SUFFIXES[(n + 4) % 5]), file.clone()),
            (format!("none-{suffix}"), file.clone()),
            (format!("tail.{suffix}"), [file, ordinary("jpg")[..700].to_vec()].concat()),
        ]);
    }
    assert_decodes(&files, "", &expected);
}

#[test]
fn an_empty_or_truncated_file_is_broken_wherever_the_crop_lies() {
    let tiles = &vec![vec![vec![200, 30, 90], vec![20, 220, 160]]; 8];
    let progressive =
        Jpeg { tiles, sampling: &[1, 1, 1], progressive: true, transform: None }.bytes();
    let first_scan = progressive.windows(2).position(|pair| pair == [0xFF, 0xDA]).unwrap();
    let mut cases = vec![
        ("jpg", Vec::new(), "the file is empty"),
        ("jpg", progressive[..progressive.len() - 9].to_vec(), "truncated"),
        ("jpg", [&progressive[..first_scan + 40], &[0xFF, 0xD9]].concat(), "truncated"),
    ];
    for (suffix, file) in SUFFIXES.map(|suffix| (suffix, ordinary(suffix))) {
        // A PNG's last twelve bytes, and whatever follows a TIFF's tags, hold no pixel.
        let last = match suffix {
            "png" => 17,
            "tif" => 60,
            _ => 1,
        };
        cases.extend(
            [20, file.len() / 2, file.len() - last]
                .map(|len| (suffix, file[..len].to_vec(), "truncated")),
        );
    }
    let nodes = r#""files": FileReader(file_root: "."), "x": Decode(input: From("files")),
        "top": Crop(input: From("x"), crop: [2, 2], crop_pos_y: 0, crop_pos_x: 0)"#;
    let backends = backends();
    for (suffix, bytes, cause) in cases {
        let name = format!("{}-bytes.{suffix}", bytes.len());
        let folder = folder_of(&[(&name, bytes)]);
        for &backend in &backends {
            assert_says(&failure(&folder.graph(nodes, &["top"]), on(backend)), &[&name, cause]);
        }
    }
}

fn two_by_three(descr: &str, fortran: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': (2, 3), }}\n");
    [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()
}

#[test]
fn doubles_become_the_nearest_floats_unless_one_moves_by_a_unit() {
    let read = |large: f64| {
        let stored = [f64::INFINITY, f64::NEG_INFINITY, 1e30, large, 0.1, 0.0];
        let file = two_by_three("<f8", "False", stored.map(f64::to_le_bytes).as_flattened());
        pasteup_codec::npy::read(&file)
    };
    let floats = read(16_777_216.5).unwrap().to_vec::<f32>().unwrap();
    assert_eq!(floats, [f32::INFINITY, f32::NEG_INFINITY, 1e30, 16_777_216.0, 0.1, 0.0]);
    let error = read(16_777_217.0).unwrap_err().to_string();
    assert!(error.contains("F32 would round 16777217"), "{error}");
}

#[test]
fn arrays_come_in_any_byte_order_axis_order_and_type() {
    let wanted = [0.0, 1.0, 1.0, 0.0, 0.0, 1.0];
    type Stored = fn(f64) -> Vec<u8>;
    let types: [(&str, Stored); 7] = [
        ("|b1", |v| vec![v as u8]),
        (">u2", |v| (v as u16).to_be_bytes().into()),
        (">i8", |v| (v as i64).to_be_bytes().into()),
        ("<u4", |v| (v as u32).to_le_bytes().into()),
        (">f4", |v| (v as f32).to_be_bytes().into()),
        ("<f8", |v| v.to_le_bytes().into()),
        (">f8", |v| v.to_be_bytes().into()),
    ];
    let folder = Folder::new();
    for (n, (descr, bytes)) in types.into_iter().enumerate() {
        for (fortran, order) in [("False", [0, 1, 2, 3, 4, 5]), ("True", [0, 3, 1, 4, 2, 5])] {
            let data: Vec<u8> = order.into_iter().flat_map(|at| bytes(wanted[at])).collect();
            folder.write(&format!("{n}-{fortran}.NPY"), two_by_three(descr, fortran, &data));
        }
    }
    let nodes =
        r#""arrays": NumpyReader(file_root: "."), "x": Cast(input: From("arrays"), dtype: F32)"#;
    for backend in backends() {
        let arrays = samples(&run(&folder.graph(nodes, &["x"]), on(backend)), "x");
        assert_eq!(arrays.iter().map(values).collect::<Vec<_>>(), [wanted; 14], "{backend}");
    }
}

#[test]
fn an_animation_is_no_mask() {
    for name in ["animated.gif", "animated.webp"] {
        let folder = folder_of(&[(name, pillow::file(name).to_vec())]);
        let message = failure(&decoding(&folder, "output_type: Index"), cpu());
        assert_says(&message, &[name, "several frames or pages"]);
    }
}
