//! Samples in tar archives, which the system's `tar` writes.

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_data::{Disk, Storage};
use pasteup_ir::file::{PinnedBytes, StagingAllocator};
use pasteup_runtime::run::Pipeline;
use std::io::{self, Read};
use std::path::Path;

fn reader(folder: &Folder, arguments: &str) -> Graph {
    let nodes =
        format!(r#""files": WebDatasetReader({arguments}), "x": Decode(input: From("files"))"#);
    folder.graph(&nodes, &["x", "files.label"])
}

/// Archives called `set/part-08.tar` and so on, of four samples each. Sample n has the level n and the
/// label n + 100.
fn shards(count: u8) -> Folder {
    let folder = Folder::new();
    for shard in 0..count {
        let mut names = Vec::new();
        for n in 4 * shard..4 * shard + 4 {
            folder.png(&format!("{n}.png"), [4, 6], n);
            folder.write(&format!("{n}.cls"), (n + 100).to_string());
            names.extend([format!("{n}.cls"), format!("{n}.png")]);
        }
        folder.tar(&format!("set/part-{:02}.tar", shard + 8), "ustar", &names);
    }
    folder
}

#[test]
fn every_format_gives_long_names_and_labels_in_stored_order() {
    for (format, deep) in
        [("ustar", "folder/".repeat(20)), ("gnu", "é".repeat(90)), ("pax", "写".repeat(60))]
    {
        let names = ["z.PNG", "a.b/c.cls", "z.json", &format!("{deep}k.png"), "a.b/c.png"];
        let folder = Folder::of_images(&names);
        let label = format!("{deep}k.cls");
        for (name, text) in [("z.cls", "7\n"), ("a.b/c.cls", "\u{feff}1.0\r\n"), (&label, "-3")] {
            folder.write(name, text);
        }
        folder.write("z.json", vec![b' '; 20_000]);
        folder.write("._z.png", "what macOS adds");
        folder.write("README", "");
        let all = [&names[..], &["./._z.png", "./z.cls", "README", &label]].concat();
        folder.tar("a.tar", format, &all);
        let expected =
            ["a.tar/z.PNG 7 0", "a.tar/a.b/c.png 1 4", &format!("a.tar/{deep}k.png -3 3")];
        assert_eq!(listing_of(&reader(&folder, r#"paths: "a.tar""#)), expected, "{format}");
    }
}

#[test]
fn jpegs_in_an_archive_equal_loose_ones_on_every_back_end() {
    let folder = Folder::new();
    folder.write("a.jpg", include_bytes!("jpegs/420.jpg"));
    folder.write("b.jpg", include_bytes!("jpegs/444-restarts.jpg"));
    folder.write("c.jpeg", include_bytes!("jpegs/progressive.jpg"));
    folder.tar("a.tar", "pax", &["a.jpg", "b.jpg", "c.jpeg"]);
    let loose = r#""files": FileReader(file_root: "."), "x": Decode(input: From("files"))"#;
    for backend in backends() {
        let expected = test_images(&run(&folder.graph(loose, &["x"]), on(backend)), "x");
        let got = test_images(&run(&reader(&folder, r#"paths: ".""#), on(backend)), "x");
        assert_eq!(got.len(), 3);
        got.iter().zip(&expected).for_each(|(got, expected)| got.assert_is(expected, "a JPEG"));
    }
}

#[test]
fn paths_are_folders_ranges_patterns_and_lists() {
    let folder = shards(4);
    folder.tar("odd [1]/{a}.tar", "gnu", &["4.png", "5.png", "6.png", "7.png"]);
    for (paths, expected) in [
        (r#""set""#, &[0, 1, 2, 3][..]),
        (r#""set/part-{08..10}.tar""#, &[0, 1, 2]),
        (r#""set/part-{11..10}.tar""#, &[3, 2]),
        (r#""{set}/part-{0,1}[19].tar""#, &[1, 3]),
        (r#""s?t/*.tar""#, &[0, 1, 2, 3]),
        (r#"["set/part-11.tar", "set/part-09.tar"]"#, &[3, 1]),
    ] {
        let graph = reader(&folder, &format!("paths: {paths}"));
        let levels: Vec<f64> =
            expected.iter().flat_map(|shard| 4 * shard..4 * shard + 4).map(f64::from).collect();
        assert_eq!(firsts(&run(&graph, cpu()), "x"), levels, "{paths}");
    }
    let plain = listing_of(&reader(&folder, r#"paths: "odd [1]/{a}.tar""#));
    assert_eq!(plain[0], "{a}.tar/4.png 0 4");
}

#[test]
fn the_shuffle_is_that_of_loose_files_and_crosses_archives() {
    let folder = shards(5);
    let files: Vec<String> = (0..20).map(|n| format!("{n}.png")).collect();
    let loose = format!(
        r#""files": FileReader(files: {files:?}, random_shuffle: true), "x": Decode(input: From("files"))"#
    );
    let batches = run(&reader(&folder, r#"paths: "set", random_shuffle: true"#), cpu().epochs(2));
    let levels = firsts(&batches, "x");
    assert_eq!(levels, firsts(&run(&folder.graph(&loose, &["x"]), cpu().epochs(2)), "x"));
    assert!(
        levels.iter().zip(firsts(&batches, "files.label")).all(|(n, label)| n + 100.0 == label)
    );
    let changes = levels.windows(2).filter(|two| (two[0] / 4.0).floor() != (two[1] / 4.0).floor());
    assert!(changes.count() > 25);
}

#[test]
fn ext_picks_a_samples_files_and_an_attached_one_follows() {
    let names = ["a.depth.png", "a.png", "b.png", "b.depth.png", "c.json"];
    let folder = Folder::of_images(&names);
    folder.write("a.id.txt", "5");
    folder.write("b.id.txt", "6");
    folder.tar("a.tar", "gnu", &[&names[..], &["a.id.txt", "b.id.txt"]].concat());
    let depths = reader(&folder, r#"paths: "a.tar", ext: ["depth.tif;depth.png", "id.txt"]"#);
    assert_eq!(listing_of(&depths), ["a.tar/a.depth.png 5 0", "a.tar/b.depth.png 6 3"]);
    assert_says(&Pipeline::new(&depths, cpu()).unwrap().notes()[0], &["1 samples", "a.tar/c.json"]);

    let nodes = r#""files": WebDatasetReader(paths: "a.tar", random_shuffle: true), "x": Decode(input: From("files")),
        "more": WebDatasetReader(paths: "a.tar", ext: "depth.png"), "depth": Decode(input: From("more")),
        "both": Attach(input: From("x"), other: From("depth"), name: "depth"), "t": Targets(input: From("both"))"#;
    let batches = run(&folder.graph(nodes, &["x", "t.depth"]), cpu().epochs(4));
    let partners = firsts(&batches, "x").into_iter().map(|level| (level - 1.0) * 3.0);
    assert_eq!(firsts(&batches, "t.depth"), partners.collect::<Vec<_>>());
}

#[test]
fn joined_archives_read_as_one() {
    let folder = shards(1);
    folder
        .write("two.tar", std::fs::read(folder.path().join("set/part-08.tar")).unwrap().repeat(2));
    let labels = firsts(&run(&reader(&folder, r#"paths: "two.tar""#), cpu()), "files.label");
    assert_eq!(labels, [100.0, 101.0, 102.0, 103.0].repeat(2));
}

#[test]
fn a_damaged_or_compressed_archive_is_named_with_its_cause() {
    let folder = shards(1);
    let whole = std::fs::read(folder.path().join("set/part-08.tar")).unwrap();
    let mut flipped = whole.clone();
    flipped[2048 + 3] ^= 1;
    for (bytes, cause) in [
        (&b""[..], "it is empty"),
        (&whole[..300], "cut short"),
        (&whole[..513], "cut short"),
        (&whole[..1550], "cut short"),
        (&whole[..2048], "cut short"),
        (&flipped, "damaged at byte 2048"),
        (b"\x1f\x8b\x08\0", "gunzip"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
        (&[b'x'; 3000], "not a tar archive"),
    ] {
        folder.write("set/part-09.tar", bytes);
        let message = failure(&reader(&folder, r#"paths: "set""#), cpu());
        assert_says(&message, &["node \"files\"", "part-09.tar", cause]);
    }
}

#[test]
fn wrong_paths_and_labels_are_named() {
    let folder = shards(1);
    folder.tar("half.tar", "ustar", &["0.png", "0.cls", "1.png"]);
    folder.tar("labels.tar", "ustar", &["0.cls"]);
    folder.write("1.cls", "3 7");
    folder.write("2.png", "broken");
    folder.tar("named.tar", "ustar", &["1.png", "1.cls"]);
    folder.tar("broken.tar", "ustar", &["2.png"]);
    folder.write("zipped/a.tar.gz", b"\x1f\x8b");
    for (arguments, causes) in [
        (r#""half.tar""#, ["half.tar/1.png", "has no .cls file"]),
        (r#""labels.tar""#, ["labels.tar/0.cls", "set `ext`"]),
        (r#""named.tar""#, ["named.tar/1.cls", "holds \"3 7\", which is not one class"]),
        (r#""broken.tar""#, ["node \"x\"", "broken.tar/2.png"]),
        (r#""zipped""#, ["a.tar.gz", "compressed with gzip"]),
        (r#""set", ext: ["png", "txt"]"#, ["*.txt", "check `ext`"]),
        (r#""set", ext: ["png", "cls", "json"]"#, ["`ext`", "another reader"]),
        (r#""set/part-{08..09}.tar""#, ["part-09.tar", "can't be read"]),
        (r#""set/*.tgz""#, ["no .tar file", "*.tgz"]),
        (r#""set/{0..4000000000}.tar""#, ["more than 1048576 files", "narrow it"]),
        (r#""set/{a..z}.tar""#, ["{a..z}", "not a range"]),
        (r#""set/{0..1.tar""#, ["is not closed", "{000..127}"]),
        ("[]", ["`paths`", "the list is empty"]),
    ] {
        assert_says(&failure(&reader(&folder, &format!("paths: {arguments}")), cpu()), &causes);
    }
}

#[test]
fn a_part_is_read_into_the_memory_that_is_lent_for_its_own_name() {
    struct Borrowed(Vec<u8>);
    impl AsRef<[u8]> for Borrowed {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    impl PinnedBytes for Borrowed {}
    struct ForJpegs;
    impl StagingAllocator for ForJpegs {
        fn read(
            &self,
            path: &Path,
            file: &mut dyn Read,
            len: usize,
        ) -> Option<io::Result<Box<dyn PinnedBytes>>> {
            let mut bytes = vec![0; len];
            let read = || file.read_exact(&mut bytes).map(|()| Box::new(Borrowed(bytes)) as _);
            (path.extension()? == "jpg").then(read)
        }
    }
    let (folder, disk) = (Folder::new(), Disk::default());
    folder.write("a.tar", "0123456789");
    let file = folder.path().join("a.tar");
    for (name, start, expected) in [("a.jpg", 2, "2345"), ("a.png", 8, "89"), ("a.jpg", 99, "")] {
        let bytes = pollster::block_on(disk.read_part_staged(
            &file,
            start,
            4,
            Path::new(name),
            Some(&ForJpegs),
        ));
        let bytes = bytes.unwrap();
        assert_eq!(&*bytes, expected.as_bytes());
        assert_eq!(bytes.pinned::<Borrowed>().is_some(), name == "a.jpg");
    }
}

#[test]
fn a_sample_whose_image_has_another_format_is_not_left_out() {
    let folder = Folder::of_images(&["1.png"]);
    folder.write("2.txt", "");
    folder.write("2.avif", "");
    folder.tar("a.tar", "ustar", &["1.png", "2.txt", "2.avif"]);
    let nodes = r#""files": WebDatasetReader(paths: "a.tar"), "x": Decode(input: From("files"))"#;
    assert_says(&failure(&folder.graph(nodes, &["x"]), cpu()), &["a.tar/2.avif", "convert it"]);
}
