//! What single nodes give and draw.

use super::data_set::text;
use super::request;
use crate::support::*;
use pasteup_ir::primitive::Rect;
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};
use pasteup_runtime::preview::*;
use pasteup_runtime::run::Backend;

#[test]
fn each_node_reads_as_in_a_run_and_broken_ones_leave_the_others_alone() {
    let folder = Folder::numbered(6);
    let healthy = r#""files": FileReader(file_root: ".", random_shuffle: true), "photo": Decode(input: From("files")),
        "angle": Uniform(range: [0, 9]), "noisy": GaussianNoise(input: From("photo"), stddev: 20), "mixed": MixUp(input: From("noisy"))"#;
    let wires = ["photo", "angle", "noisy", "mixed"];
    let unplanned = r#""big": Crop(input: From("photo"), crop: [99, 99]), "after": Flip(input: From("big")), "typo": Flop()"#;
    let unopened =
        r#""big": FileReader(file_root: "missing"), "after": Decode(input: From("big"))"#;
    for (backend, broken) in
        backends().into_iter().flat_map(|backend| [(backend, unplanned), (backend, unopened)])
    {
        let batches = run(&folder.graph(healthy, &wires).with_batch_size(4), on(backend).epochs(2));
        let graph = folder.graph(&format!("{healthy}, {broken}"), &wires).with_batch_size(4);
        let nodes = ["big", "after", "typo", "files"]
            .iter()
            .chain(&wires)
            .map(|&id| id.to_owned())
            .collect();
        let request = ReadingRequest { nodes, pick: Place { epoch: 1, number: 2 }.into() };
        let mut previewer = Previewer::default().on_backend_of(on(backend));
        let readings = block_on(previewer.read_nodes(&text(&graph), &request)).unwrap();
        assert_eq!(
            readings.iter().map(|one| &one.node).collect::<Vec<_>>(),
            ["files", "photo", "angle", "noisy", "mixed"]
        );
        for NodeReading { node, given, is_on_gpu, time } in readings {
            assert_eq!(
                is_on_gpu,
                backend != Backend::Cpu && node != "files" && node != "angle",
                "{node}"
            );
            match given {
                NodeOutput::File { name, .. } => assert_eq!(name, sources(&batches)[8]),
                NodeOutput::Array(sample) => {
                    assert_eq!(
                        sample.bytes,
                        *samples(&batches, &node)[8].bytes().unwrap(),
                        "{node}"
                    );
                    assert!(time.is_some());
                }
            }
        }
    }
}

#[test]
fn the_draws_are_those_of_the_branch_that_was_taken() {
    let folder = Folder::of_images(&["0.png"; 1]);
    folder.png("0.png", [4, 4], 100);
    let nodes = r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")), "gain": Uniform(range: [1.2, 2]),
        "light": BrightnessContrast(input: From("photo"), brightness: From("gain")),
        "dark": BrightnessContrast(input: From("photo"), brightness: Uniform(0.1, 0.8)), "either": OneOf(inputs: [From("light"), From("dark")])"#;
    let (graph, mut previewer) = (folder.graph(nodes, &["either"]), Previewer::default());
    let mut taken = std::collections::BTreeSet::new();
    for epoch in 0..8 {
        let sample =
            previewer.preview(&request(&graph, "either", epoch, 0..1)).unwrap().samples.remove(0);
        let of = |node: &str| {
            sample.draws.iter().find(|own| own.node == node).map(|own| own.draws[0].values[0])
        };
        let (branch, other) =
            if sample.bytes[0] > 100 { ("light", "dark") } else { ("dark", "light") };
        assert!((100.0 * of(branch).unwrap() - f64::from(sample.bytes[0])).abs() <= 0.51);
        assert!(of(other).is_none() && of("light").is_none_or(|gain| Some(gain) == of("gain")));
        taken.insert(branch);
    }
    assert_eq!(taken.len(), 2);
}

#[test]
fn a_normalised_planar_tensor_paints_as_the_pixels_that_it_came_of() {
    let nodes = r#""x": Uniform(shape: [6, 7, 3], range: [40, 90]), "photo": Cast(input: From("x"), dtype: U8),
        "tensor": CropMirrorNormalize(input: From("photo"), mean: [120, 110, 100], std: [58, 57, 56], dtype: F16)"#;
    let graph = graph(nodes, &["tensor"]);
    let [photo, tensor] = ["photo", "tensor"].map(|wire| {
        Previewer::default().preview(&request(&graph, wire, 0, 0..1)).unwrap().samples.remove(0)
    });
    let shades: Vec<ChannelRange> = tensor.levels.iter().copied().enumerate().collect();
    let painted = tensor.values().paint(Rect::whole(tensor.info.extent()), 1, &shades);
    assert_eq!(
        painted.iter().flat_map(|pixel| &pixel[..3]).copied().collect::<Vec<_>>(),
        photo.bytes
    );
}

#[test]
fn one_channel_of_a_window_shrinks_to_its_means() {
    let info =
        TensorInfo::image(DType::U8, Layout::Hwc, Extent { height: 3, width: 4, channels: 2 });
    let bytes: Vec<u8> = (0..12).flat_map(|pixel| [255, 10 * pixel]).collect();
    let window = Rect { y: 1, x: 1, height: 2, width: 3 };
    let painted = Values { info: &info, bytes: &bytes }.paint(window, 2, &[(1, [0.0, 255.0])]);
    // The second has only the last column.
    assert_eq!(painted[0], [75, 75, 75, 255]);
    assert!(painted.len() == 2 && (70..=110).contains(&painted[1][0]));
}
