//! A preview shows the bytes that a run gives.

mod cache;
mod data_set;
mod nodes;

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::preview::{PreviewRequest, Previewer};
use std::ops::Range;

pub fn request(graph: &Graph, wire: &str, epoch: u32, samples: Range<usize>) -> PreviewRequest {
    PreviewRequest {
        layouts: false,
        graph: graph.to_string(),
        folder: graph.folder.clone(),
        wire: wire.into(),
        epoch,
        samples,
    }
}

#[test]
fn any_stretch_of_any_wire_equals_the_run() {
    let folder = Folder::new();
    (0..11).for_each(|n| folder.png(&format!("{}/{n}.png", n % 3), [9 + n, 30 - n], 20 * n as u8));
    let nodes = r#""files": FileReader(file_root: ".", random_shuffle: true), "photo": Decode(input: From("files")),
        "info": SampleInfo(input: From("photo")), "noise": Uniform(shape: [9, 9, 3], range: [0, PerBatch(Uniform(9, 99))]),
        "crop": RandomResizedCrop(input: From("noise"), size: [5, 6], probability: 0.7),
        "paste": MultiPaste(input: From("photo"), in_ids: [3, Integer(0, 3)], out_anchors: [[0, 0], [From("info"), 4]]),
        "mean": Mean(input: From("paste")), "lit": Erase(input: From("paste"), anchor: [1, 1], shape: [3, 3], fill_value: From("mean"))"#;
    let wires = ["crop", "paste", "lit", "photo", "files.label", "info", "info.batch_size"];
    let graph = folder.graph(nodes, &wires).with_batch_size(4);
    let batches = run(&graph, cpu().epochs(2));
    for (backend, wire) in
        backends().into_iter().flat_map(|backend| wires.map(|wire| (backend, wire)))
    {
        let mut previewer = Previewer::default().on_backend_of(on(backend));
        let expected = samples(&batches, wire);
        for (epoch, range) in [(0, 0..11), (1, 2..9), (1, 9..usize::MAX), (0, 40..50)] {
            let preview = previewer.preview(&request(&graph, wire, epoch, range.clone())).unwrap();
            let numbers: Vec<_> = preview.samples.iter().map(|sample| sample.number).collect();
            assert_eq!(
                (preview.epoch_len, numbers),
                (11, (range.start..range.end.min(11)).collect())
            );
            assert_eq!(format!("{:?}", preview.ran_on), format!("{backend:?}"));
            for sample in preview.samples {
                let n = 11 * epoch as usize + sample.number;
                assert_eq!(&sample.info, expected[n].info(), "{wire}");
                assert_eq!(sample.bytes, *expected[n].bytes().unwrap(), "{wire}");
                assert!(wire == "crop" || sample.source == sources(&batches)[n]);
            }
        }
    }
}

#[test]
fn only_errors_before_a_wire_stop_its_preview() {
    let folder = Folder::numbered(2);
    let nodes = r#""files": FileReader(file_root: "."), "bad": Decod(input: From("files")), "after": Flip(input: From("bad"))"#;
    let (graph, mut previewer) = (folder.graph(nodes, &["after"]), Previewer::default());
    assert_eq!(
        previewer.preview(&request(&graph, "files", 0, 1..2)).unwrap().samples[0].bytes,
        [1; 72]
    );
    for (wire, cause) in
        [("after", "node \"bad\": there is no operator"), ("gone", "no wire \"gone\"")]
    {
        assert_says(
            &previewer.preview(&request(&graph, wire, 0, 0..1)).unwrap_err().to_string(),
            &[cause],
        );
    }
}

#[test]
fn readers_of_one_folder_keep_listings_of_their_own() {
    let folder = Folder::numbered(2);
    folder.npy("a.npy", &numbers(&[], [1.0]));
    let mut previewer = Previewer::default();
    let epoch_len = |previewer: &mut Previewer, reader: &str| {
        let graph = folder.graph(&format!(r#""x": {reader}(file_root: ".")"#), &["x"]);
        previewer.preview(&request(&graph, "x", 0, 0..9)).unwrap().epoch_len
    };
    assert_eq!(epoch_len(&mut previewer, "FileReader"), 2);
    assert_eq!(epoch_len(&mut previewer, "NumpyReader"), 1);
    folder.png("new.png", [1, 1], 0);
    assert_eq!(epoch_len(&mut previewer, "FileReader"), 2);
}

#[test]
fn a_bad_file_leaves_its_neighbours_showing() {
    let folder = Folder::of_images(&["a.png", "b.png", "c.png"]);
    folder.write("b.png", "broken");
    let graph = folder.graph(r#""x": FileReader(file_root: ".")"#, &["x.label"]);
    let mut previewer = Previewer::default();
    let preview = previewer.preview(&request(&graph, "x", 0, 0..3)).unwrap();
    let shown: Vec<_> = preview.samples.iter().map(|one| (one.number, one.bytes[0])).collect();
    assert_eq!(shown, [(0, 0), (2, 2)]);
    let [failure] = &preview.failures[..] else { panic!("{:?}", preview.failures) };
    assert_eq!((failure.number, failure.source.as_str()), (1, "b.png"));
    let alone = previewer.preview(&request(&graph, "x", 0, 1..2)).unwrap_err();
    assert_eq!(alone.to_string(), failure.message);
}
