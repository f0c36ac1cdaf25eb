//! Debug mode against normal runs, on every back end.

mod replacing;

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_data::sampler::LastBatch;
use pasteup_ir::tensor::{DType, Layout, Tensor};
use pasteup_runtime::debug::Replacement;
use pasteup_runtime::run::{Batch, Options};

macro_rules! examples {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../assets/examples/", $name, ".ron")))),*]
    };
}

const READ: &str = r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files"))"#;

#[track_caller]
fn assert_same(stepped: &[Tensor], normal: &[Tensor], what: &str) {
    assert_eq!(stepped.len(), normal.len(), "{what}");
    for (n, (a, b)) in stepped.iter().zip(normal).enumerate() {
        assert_eq!(format!("{a:?}"), format!("{b:?}"), "{what}, sample {n}");
        assert!(a.bytes().unwrap() == b.bytes().unwrap(), "{what}, sample {n}: the bytes differ");
    }
}

/// Steps through each batch of the run, last first, and gives the run's batches.
#[track_caller]
fn assert_steps_as_it_runs(graph: &Graph, options: Options, what: &str) -> Vec<Batch> {
    let mut debugger = Debugger::new(graph, options.clone()).unwrap();
    let batches = run(graph, options.fuse(false));
    for normal in batches.iter().rev() {
        debugger.seek(normal.epoch(), normal.index()).unwrap();
        let stepped = debugger.finish().unwrap();
        assert_eq!(stepped.samples(), normal.samples(), "{what}");
        for (name, tensors) in normal.outputs() {
            assert_same(stepped.output(name).unwrap(), tensors, &format!("{what}: {name}"));
        }
    }
    batches
}

fn image(debugger: &Debugger, wire: &str, sample: usize) -> TestImage {
    TestImage::of(&debugger.value(wire, sample).unwrap().unwrap())
}

fn drawn(debugger: &mut Debugger, node: &str, sample: usize, name: &str) -> Vec<f64> {
    let draws = debugger.draws(node, sample).unwrap();
    draws.into_iter().find(|draw| draw.name == name).unwrap().values
}

#[test]
fn every_example_steps_to_the_bytes_of_an_unfused_run() {
    #[rustfmt::skip]
    let examples = examples![
        "imagenet", "imagenet-val", "torchvision", "timm", "simclr", "collage", "mosaic", "yolo-val",
        "segmentation", "pose", "cutmix", "super-resolution", "depth", "perturbation"
    ];
    for backend in backends() {
        for (name, text) in examples {
            // Its pastes name sixteen samples of the batch.
            let options = on(backend).batch_size(if name == "collage" { 16 } else { 3 }).batches(1);
            assert_steps_as_it_runs(
                &text.parse().unwrap(),
                options,
                &format!("{name} on {backend}"),
            );
        }
    }
}

const TANGLED: &str = r#""files": FileReader(file_root: ".", random_shuffle: true), "photo": Decode(input: From("files")),
    "crop": RandomResizedCrop(input: From("photo"), size: [8, 8]), "colour": Mean(input: From("crop"), axis_names: "HW"),
    "erased": RandomErasing(input: From("crop"), value: From("colour"), probability: 0.7), "flip": Flip(input: From("crop")),
    "either": OneOf(inputs: [From("erased"), From("flip")]), "four": Mosaic(input: From("either"), size: [8, 8], partners: Dataset),
    "y": MixUp(input: From("four")), "t": Targets(input: From("y"))"#;

#[test]
fn stages_branches_partners_shards_and_padding_step_as_they_run() {
    let folder = Folder::labelled(&[[12, 17]; 11]);
    let graph = folder.graph(TANGLED, &["y", "t.class_weights", "files.label"]).with_batch_size(4);
    for backend in backends() {
        let options = on(backend).epochs(2).shard(1, 2).last_batch(LastBatch::Pad);
        let batches = assert_steps_as_it_runs(&graph, options.clone(), &backend.to_string());
        assert!(batches[1].samples()[1].padding);

        let (mut debugger, all) = (Debugger::new(&graph, options).unwrap(), samples(&batches, "y"));
        for n in [13, 2, 7] {
            debugger.seek_sample(n as u64, true).unwrap();
            assert_same(debugger.finish().unwrap().output("y").unwrap(), &all[n..=n], "one sample");
            let has_label =
                |slot: &usize| debugger.value("t.class_weights", *slot).unwrap().is_some();
            assert_eq!(Vec::from_iter((0..4).filter(has_label)), [n % 4]);
        }
    }
}

#[test]
fn each_value_is_what_an_output_there_would_be() {
    let folder = Folder::labelled(&[[12, 17]; 4]);
    let wires = ["photo", "crop", "colour", "either", "four", "y"];
    for backend in backends() {
        let normal = run(&folder.graph(TANGLED, &wires), on(backend));
        let mut debugger = Debugger::new(&folder.graph(TANGLED, &["y"]), on(backend)).unwrap();
        for wire in wires {
            let early = debugger.value(wire, 0).unwrap_err().to_string();
            assert_says(&early, &[wire, "has not run yet"]);
            debugger.run_through(wire).unwrap();
            assert_eq!(debugger.steps().last().unwrap().node, wire);
        }
        for wire in wires {
            let values = Vec::from_iter((0..4).map(|n| debugger.value(wire, n).unwrap().unwrap()));
            assert_same(&values, &samples(&normal, wire), &format!("{wire} on {backend}"));
        }
    }
}

#[test]
fn a_branch_not_taken_has_no_value_and_cannot_fail() {
    let folder = Folder::numbered(3);
    let whole = std::fs::read(folder.path().join("01.png")).unwrap();
    folder.write("01.png", &whole[..whole.len() - 25]);
    let nodes = format!(
        r#"{READ}, "info": SampleInfo(input: From("files")), "wanted": Expression(formula: "a != 1", a: From("info.index")),
        "blank": Uniform(range: 9, shape_like: From("photo"), dtype: U8),
        "y": Select(condition: From("wanted"), if_true: From("photo"), if_false: From("blank"))"#
    );
    for backend in backends() {
        let mut debugger = Debugger::new(&folder.graph(&nodes, &["y"]), on(backend)).unwrap();
        assert_eq!(firsts(&[debugger.finish().unwrap()], "y"), [0.0, 9.0, 2.0]);
        let has_value = [0, 1, 2].map(|n| debugger.value("photo", n).unwrap().is_some());
        assert_eq!(has_value, [true, false, true]);
    }
}

#[test]
fn the_draws_explain_the_pixels() {
    let nodes = r#""x": Feed(), "crop": RandomResizedCrop(input: From("x"), size: [1, 1], interp_type: Nearest),
        "flip": Flip(input: From("x"), vertical: Coin(0.5), probability: 0.6)"#;
    let rng = &mut TestRng::new(1);
    let inputs =
        Vec::from_iter((0..12).map(|_| TestImage::noise(rng, DType::U8, Layout::Hwc, [20, 30, 3])));
    let options = fed(cpu(), &[("x", tensors(&inputs))]);
    let mut debugger = Debugger::new(&graph(nodes, &["crop", "flip"]), options).unwrap();
    debugger.finish().unwrap();
    let mut skipped = 0;
    for (n, input) in inputs.iter().enumerate() {
        let [y, x, height, width] = drawn(&mut debugger, "crop", n, "window")[..] else { panic!() };
        let centre = [y + height / 2.0, x + width / 2.0].map(|at| at as _);
        image(&debugger, "crop", n).assert_is(&input.window(centre, [1, 1]), "crop");
        let expected = if drawn(&mut debugger, "flip", n, "applies") == [1.0] {
            input.mirrored(drawn(&mut debugger, "flip", n, "vertical") == [1.0], true)
        } else {
            skipped += 1;
            input.clone()
        };
        image(&debugger, "flip", n).assert_is(&expected, "flip");
    }
    assert!((1..12).contains(&skipped));
}

#[test]
fn a_summary_has_the_shapes_the_range_and_the_nans() {
    let nodes = r#""x": Feed(), "y": Expression(formula: "sqrt(a)", a: From("x"))"#;
    let image = |width, value: fn(usize) -> f64| {
        TestImage::from_fn(DType::F32, Layout::Hwc, [2, width, 1], |_, x, _| value(x))
    };
    let inputs = [image(3, |_| 4.0), image(5, |x| if x == 2 { -1.0 } else { 81.0 })];
    for backend in backends() {
        let options = fed(on(backend), &[("x", tensors(&inputs))]);
        let mut debugger = Debugger::new(&graph(nodes, &["y"]), options).unwrap();
        debugger.finish().unwrap();
        let [x, y] = ["x", "y"].map(|node| debugger.summaries(node).unwrap().remove(0));
        assert_eq!((x.range_text().as_str(), x.with_nan), ("-1 to 81", vec![]));
        assert_eq!((y.range, &y.with_nan), (Some([2.0, 9.0]), &vec![1]));
        assert_eq!((y.dtype.as_str(), y.shape.as_str()), ("F32", "2×[3–5]×1 HWC"));
        assert_eq!(y.is_on_gpu, backend != pasteup_runtime::run::Backend::Cpu);
    }
}

#[test]
fn a_profile_times_every_node_and_the_reading() {
    let folder = Folder::numbered(5);
    let graph = folder.graph(READ, &["photo"]).with_batch_size(2);
    let profile = Debugger::new(&graph, cpu()).unwrap().profile(|_| true).unwrap();
    let [files, photo] = &profile.steps[..] else { panic!() };
    assert_eq!((&*files.node, &*photo.node, profile.batch_len), ("files", "photo", 2));
    assert!(!files.reading.is_zero() && photo.reading.is_zero() && !photo.computing.is_zero());
    let given_up = Debugger::new(&graph, cpu()).unwrap().profile(|done| done < 0.2);
    assert_says(&given_up.unwrap_err().to_string(), &["given up"]);
}

#[test]
fn partners_are_told_by_their_files() {
    let folder = Folder::numbered(9);
    for partners in ["Batch", "Dataset"] {
        let nodes =
            format!(r#"{READ}, "y": MixUp(input: From("photo"), weight: 0, partners: {partners})"#);
        let mut debugger = Debugger::new(&folder.graph(&nodes, &["y"]), cpu()).unwrap();
        for (n, level) in firsts(&[debugger.finish().unwrap()], "y").into_iter().enumerate() {
            assert_eq!(debugger.draws("y", n).unwrap()[0].to_string(), format!("{level:02}.png"));
        }
    }
}
