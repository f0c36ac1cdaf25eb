//! The readers of label files, against answers worked out by hand.

mod coco;
mod damaged;
mod fields;
mod mirrors;
mod numbering;
mod voc;
mod yolo;
mod yolo_rows;

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_data::Disk;
use pasteup_runtime::run::{Batch, Pipeline};
use pasteup_runtime::scan::{Finding, Scan};
use pollster::block_on;

/// The height and width of every image. Shares of them are exact.
const SIZE: [u32; 2] = [8, 16];

const PORTS: [&str; 7] = [
    "t.boxes",
    "t.classes",
    "t.category_ids",
    "t.is_crowd",
    "t.keypoints",
    "t.masks",
    "t.image_id",
];

fn data_set(images: &[&str], files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    images.iter().for_each(|name| folder.png(name, SIZE, 0));
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

/// `step` is an operator on `photo`.
fn graph_through(folder: &Folder, reader: &str, step: &str) -> Graph {
    let nodes = format!(
        r#""files": {reader}, "photo": Decode(input: From("files")), "x": {step},
        "t": Targets(input: From("x"), keep_crowds: true)"#
    );
    folder.graph(&nodes, &PORTS)
}

const UNCHANGED: &str = r#"Flip(input: From("photo"), horizontal: false)"#;
const MIRROR: &str = r#"Flip(input: From("photo"))"#;

struct Read(Vec<Batch>);

impl Read {
    #[track_caller]
    fn through(folder: &Folder, reader: &str, step: &str) -> Self {
        Self(run(&graph_through(folder, reader, step), cpu()))
    }

    #[track_caller]
    fn of(folder: &Folder, reader: &str) -> Self {
        Self::through(folder, reader, UNCHANGED)
    }

    fn sources(&self) -> Vec<String> {
        sources(&self.0)
    }

    /// Each sample's values on a port of Targets.
    fn port(&self, name: &str) -> Vec<Vec<f64>> {
        samples(&self.0, &format!("t.{name}")).iter().map(values).collect()
    }

    /// Each object as `source category x0 y0 x1 y1`.
    fn objects(&self) -> Vec<String> {
        let (ids, boxes) = (self.port("category_ids"), self.port("boxes"));
        let mut objects = Vec::new();
        for (n, source) in self.sources().iter().enumerate() {
            for (id, [x0, y0, x1, y1]) in ids[n].iter().zip(boxes[n].as_chunks().0) {
                objects.push(format!("{source} {id} {x0} {y0} {x1} {y1}"));
            }
        }
        objects
    }

    /// The rows of one mask of the first sample.
    fn mask(&self, object: usize) -> Vec<String> {
        let masks = &samples(&self.0, "t.masks")[0];
        let (height, width) = (masks.shape()[1], masks.shape()[2]);
        let row = |row: &[f64]| row.iter().map(|&on| if on == 1.0 { '#' } else { '.' }).collect();
        values(masks).chunks(width).skip(object * height).take(height).map(row).collect()
    }
}

#[track_caller]
fn refusal(folder: &Folder, reader: &str) -> String {
    failure(&graph_through(folder, reader, UNCHANGED), cpu())
}

fn notes(folder: &Folder, reader: &str) -> String {
    Pipeline::new(&graph_through(folder, reader, UNCHANGED), cpu()).unwrap().notes().join("\n")
}

/// What a scan finds in a small data set, each as `verdict file: cause`.
fn findings(graph: &Graph) -> Vec<String> {
    let disk = Disk::default();
    let mut scan = block_on(Scan::open(graph, &Default::default(), &disk)).unwrap();
    let describe = |Finding { verdict, file, cause, .. }| {
        format!("{verdict:?} {}: {cause}", file.file_name().unwrap_or_default().display())
    };
    block_on(scan.step(&disk, 100)).unwrap().unwrap().into_iter().map(describe).collect()
}

#[test]
fn a_name_is_found_however_its_accents_are_spelt() {
    let [composed, decomposed] = ["\u{e9}", "e\u{301}"];
    for (stored, written) in [(composed, decomposed), (decomposed, composed)] {
        let coco = coco::labels(&[coco::A_BOX]).replace("a.png", &format!("{written}.png"));
        let files = [
            ("a.json", &*coco),
            ("data.yaml", "train: train.txt"),
            ("train.txt", &format!("images/{written}.png")),
            (&format!("labels/{written}.txt"), "0 0.5 0.5 0.5 0.5"),
            (&format!("{written}.xml"), &voc::sheet(&[voc::dog()])),
            ("set.txt", stored),
        ];
        let folder = data_set(&[&format!("images/{stored}.png")], &files);
        for reader in [
            r#"CocoReader(file_root: ".")"#,
            yolo::HERE,
            r#"VocReader(file_root: ".", image_set: "set.txt")"#,
        ] {
            assert_eq!(Read::of(&folder, reader).objects().len(), 1, "{reader}");
        }
    }
}
