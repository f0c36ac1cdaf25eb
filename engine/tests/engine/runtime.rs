//! The life of a pipeline and of its batches, and `explain`.

use crate::support::*;
use pasteup_runtime::run::{Backend, Pipeline, explain};

const NOISE: &str = r#""x": Uniform(shape: [Integer(20, 30), 40, 3]), "y": Flip(input: From("x"))"#;

#[test]
fn a_tensor_that_is_kept_is_never_overwritten_and_outlives_its_pipeline() {
    for backend in backends() {
        let mut kept = Vec::new();
        // Most batches are dropped at once, so that their memory is used again.
        for (n, batch) in
            Pipeline::new(&graph(NOISE, &["x", "y"]), on(backend).batches(60)).unwrap().enumerate()
        {
            let batch = batch.unwrap();
            kept.extend(
                (n % 7 == 0).then(|| ["x", "y"].map(|name| batch.output(name).unwrap()[3].clone())),
            );
        }
        assert_eq!(kept.len(), 9);
        for [x, y] in &kept {
            TestImage::of(y)
                .assert_is(&TestImage::of(x).mirrored(false, true), &backend.to_string());
        }
    }
}

#[test]
fn an_endless_pipeline_can_be_dropped_at_any_point() {
    for backend in backends() {
        for taken in [0, 1, 5] {
            let pipeline =
                Pipeline::new(&graph(NOISE, &["y"]), on(backend).batches(u64::MAX)).unwrap();
            assert_eq!(pipeline.backend(), backend);
            assert_eq!(pipeline.take(taken).map(Result::unwrap).count(), taken);
        }
    }
}

#[test]
fn wrong_calls_are_explained() {
    let graph = graph(NOISE, &["y"]).with_output("images", "x");
    assert_says(&failure(&graph, cpu().threads(0)), &["0 threads"]);
    let batch = &run(&graph, cpu())[0];
    assert_says(&batch.output("image").unwrap_err().to_string(), &["did you mean `images`?"]);
    assert_says(
        &batch.output("y").unwrap()[0].to_vec::<u8>().unwrap_err().to_string(),
        &["holds F32, not U8"],
    );
}

#[test]
fn explain_tells_placement_copies_and_fusion_without_data_or_a_gpu() {
    let nodes = r#""files": FileReader(file_root: "nowhere"), "photo": Decode(input: From("files")),
        "crop": RandomResizedCrop(input: From("photo"), size: 224), "flip": Flip(input: From("crop"), device: Cpu),
        "tensor": CropMirrorNormalize(input: From("flip"), device: Gpu)"#;
    let graph = graph(nodes, &["tensor"]);
    let fusion = r#""photo" decodes only the part that "crop" reads"#;
    let (text, _) = explain(&graph, &on(Backend::Cuda)).unwrap();
    assert_says(
        &text,
        &[
            r#""crop" → CPU, for "flip""#,
            r#""flip" → GPU"#,
            fusion,
            "F32 3×224×224 CHW, on the GPU",
        ],
    );
    let (text, notes) = explain(&graph, &cpu().fuse(false)).unwrap();
    assert_says(&text, &["copies: none", "fused: none", "on the CPU"]);
    assert_says(&notes[0], &["\"tensor\" asks for the GPU, but runs on the CPU"]);
}

#[test]
fn planning_on_several_threads_changes_nothing() {
    // Hundreds of pastes make each sample slow enough to be shared out.
    let anchors = ["[Integer(-9, 30), Integer(-9, 40)]"; 200].join(", ");
    let ids = ["Integer(0, 47)"; 200].join(", ");
    let nodes = format!(
        r#"{NOISE}, "p": MultiPaste(input: From("y"), in_ids: [{ids}], shapes: [7, 9], out_anchors: [{anchors}]),
        "q": MixUp(input: From("r")), "r": Resize(input: From("p"), size: 9)"#
    );
    let graph = graph(&nodes, &["q"]).with_batch_size(48);
    let [one, four] = [1, 4].map(|threads| test_images(&run(&graph, cpu().threads(threads)), "q"));
    one.iter().zip(&four).for_each(|(one, four)| four.assert_is(one, "four threads"));
}
