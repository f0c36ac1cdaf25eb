//! A file of a data set, which is scanned, and then run through to masks and boxes. Its first byte
//! says which file it is.
#![no_main]

use pasteup_compiler::check::Overrides;
use pasteup_compiler::graph::Graph;
use pasteup_data::{Disk, Listed, Storage};
use pasteup_ir::parallel::Pending;
use pasteup_runtime::scan::{Scan, Verdict};
use std::path::{Component, Path};
use std::sync::LazyLock;
use std::{fs, io};
use tempfile::TempDir;

/// Each kind's first byte, file and reader.
const KINDS: [(u8, &str, &str); 11] = [
    (b'c', "a.json", r#"CocoReader(file_root: ".")"#),
    (b'd', "obj.data", r#"YoloReader(path: ".")"#),
    (b'i', "set.txt", r#"VocReader(file_root: ".", image_set: "set.txt")"#),
    (b'l', "list.txt", r#"FileReader(file_list: "list.txt")"#),
    (b'n', "notes.json", r#"YoloReader(path: ".")"#),
    (b'p', "labels/a.txt", r#"YoloReader(path: "pose.yaml")"#),
    (b'r', "labels/a.txt", r#"YoloReader(path: ".")"#),
    (b's', "data.yaml", r#"YoloReader(path: ".")"#),
    (b't', "a.tar", r#"WebDatasetReader(paths: "a.tar")"#),
    (b'v', "a.xml", r#"VocReader(file_root: ".")"#),
    (b'w', "weights.txt", r#"FileReader(file_root: ".", weights_file: "weights.txt")"#),
];

const STEPS: &str = r#""photo": Decode(input: From("files")), "turned": Rotate(input: From("photo"), angle: 30),
    "x": Flip(input: From("turned")), "t": Targets(input: From("x"), keep_crowds: true)"#;
const OBJECTS: &str = r#""boxes": "t.boxes", "masks": "t.masks", "keypoints": "t.keypoints""#;

/// For each kind, a folder with one image, and the graph that reads it.
static SETS: LazyLock<[(TempDir, Graph); KINDS.len()]> = LazyLock::new(|| {
    KINDS.map(|(kind, _, reader)| {
        let folder = TempDir::new().unwrap();
        let write = |name: &str, bytes: &[u8]| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| fs::write(path, bytes))
                .unwrap();
        };
        write("images/a.jpg", &pasteup_codec::encode_jpeg(&[0; 8 * 16 * 3], 8, 16, 50).unwrap());
        write("labels/a.txt", b"1 0.5 0.5 0.2 0.2\n");
        write("pose.yaml", b"train: images\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n");
        write("train.txt", b"data/images/a.jpg\n");
        write("obj.names", b"a\nb\n");
        write("a.xml", b"<annotation/>");
        let outputs = if b"ltw".contains(&kind) { r#""soft": "t.class_weights""# } else { OBJECTS };
        let nodes = format!(r#""files": {reader}, {STEPS}"#);
        write(
            "a.ron",
            format!("(version: 1, batch_size: 1, nodes: {{{nodes}}}, outputs: {{{outputs}}})")
                .as_bytes(),
        );
        let graph = Graph::load(folder.path().join("a.ron")).unwrap();
        (folder, graph)
    })
});

/// A label file may name any folder, and listing the whole disk would pass for a hang.
struct Confined<'a>(&'a Path, Disk);

impl Confined<'_> {
    fn admit(&self, path: &Path) -> io::Result<&Disk> {
        let leaves = path.components().any(|part| part == Component::ParentDir);
        if path.starts_with(self.0) && !leaves {
            Ok(&self.1)
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }
}

impl Storage for Confined<'_> {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        Box::pin(async move { self.admit(folder)?.list(folder).await })
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        Box::pin(async move { self.admit(file)?.read(file, limit).await })
    }
}

async fn is_sound(graph: &Graph, storage: &dyn Storage) -> pasteup_ir::error::Result<bool> {
    let mut scan = Scan::open(graph, &Overrides::default(), storage).await?;
    let findings = scan.step(storage, 64).await?.unwrap_or_default();
    Ok(findings.iter().all(|finding| finding.verdict == Verdict::Suspect))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [kind, text @ ..] = bytes else { return };
    let Some(at) = KINDS.iter().position(|(own, ..)| own == kind) else { return };
    let (folder, graph) = &SETS[at];
    fs::write(folder.path().join(KINDS[at].1), text).unwrap();
    if let Ok(true) = pollster::block_on(is_sound(graph, &Confined(folder.path(), Disk::default())))
    {
        pasteup_fuzz::run(graph);
    }
});
