//! Files that Pillow and tifffile wrote, against the pixels that they read from them. `make.py` makes both.

use super::*;
use pasteup_codec::npy;
use pasteup_data::Disk;
use pasteup_ir::primitive::Color;
use pasteup_runtime::scan::Scan;
use pollster::block_on;

struct Case {
    name: &'static str,
    file: &'static [u8],
    /// Decode's.
    arguments: &'static str,
    npy: &'static [u8],
}

macro_rules! case {
    ($name:literal, $arguments:literal, $pixels:literal) => {
        Case {
            name: $name,
            file: include_bytes!(concat!("files/", $name)),
            arguments: $arguments,
            npy: include_bytes!(concat!("pixels/", $pixels, ".npy")),
        }
    };
}

const CASES: &[Case] = include!("cases.rs");

pub fn file(name: &str) -> &'static [u8] {
    CASES.iter().find(|case| case.name == name).unwrap().file
}

#[test]
fn every_file_has_the_pixels_that_its_writer_reads() {
    let (mut cases, backends) = (Vec::from_iter(CASES), backends());
    cases.sort_by_key(|case| (case.arguments, case.name));
    for cases in cases.chunk_by(|a, b| a.arguments == b.arguments) {
        let folder = folder_of(&Vec::from_iter(cases.iter().map(|case| (case.name, case.file))));
        for &backend in &backends {
            let decoded = samples(&run(&decoding(&folder, cases[0].arguments), on(backend)), "x");
            assert_eq!(decoded.len(), cases.len());
            for (got, Case { name, arguments, npy, .. }) in decoded.iter().zip(cases) {
                let expected = npy::read(npy).unwrap();
                assert!(
                    got.shape() == expected.shape()
                        && got.bytes().unwrap() == expected.bytes().unwrap(),
                    "{backend}, {name}, {arguments}"
                );
            }
        }
    }
}

/// In a browser a panic can't be caught, so none may happen.
#[test]
fn no_damage_makes_a_decoder_panic() {
    let (rng, folder) = (&mut TestRng::new(5), Folder::new());
    for (n, case) in CASES.iter().cycle().take(10 * CASES.len()).enumerate() {
        let mut file = case.file.to_vec();
        // Headers are at a file's start or end.
        let depth = rng.below(file.len().min(250));
        let at = rng.pick(&[depth, file.len() - 1 - depth]);
        file[at] ^= 1 << rng.below(8);
        let size = pasteup_codec::probe(&file).map(|header| header.extent(Color::Any, false));
        if !size.is_ok_and(|size| size.height * size.width * size.channels > 1 << 16) {
            folder.write(&format!("{n}-{}", case.name), file);
        }
    }
    let (disk, graph) = (Disk::default(), decoding(&folder, "output_type: Any, dtype: F32"));
    let mut scan = block_on(Scan::open(&graph, &Default::default(), &disk)).unwrap();
    let findings = block_on(scan.step(&disk, usize::MAX)).unwrap().unwrap();
    assert!(findings.len() > CASES.len());
    for finding in findings {
        assert!(!finding.cause.contains("decoder failed"), "{finding:?}");
    }
}
