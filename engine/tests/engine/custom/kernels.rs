use super::*;
use pasteup_compiler::check::check;
use pasteup_compiler::graph::Value;
use pasteup_compiler::ops::schema;
use pasteup_ir::primitive::kernel::Language;
use pasteup_ir::tensor::{DType, Layout};
use pasteup_runtime::run::{Backend, Options};

fn gpus() -> impl Iterator<Item = (Backend, Options)> {
    let gpus = backends().into_iter().filter(|&backend| backend != Backend::Cpu);
    gpus.map(|backend| (backend, on(backend).allow_code(true)))
}

/// Both sources, from statements that are the same in the two languages but for `VAR`.
fn sources(body: &str) -> String {
    let cuda = format!("__device__ void pixel(int y, int x) {{\n{body}\n}}").replace("VAR", "auto");
    let wgsl = format!("fn pixel(y: i32, x: i32) {{\n{body}\n}}").replace("VAR", "var");
    format!("cuda: {cuda:?}, wgsl: {wgsl:?}")
}

#[test]
fn a_kernel_interleaves_ragged_images_of_every_type_and_layout() {
    let body = "for (VAR c = 0; c < a_channels; c++) { output[2 * c] = a(y, x, c); output[2 * c + 1] = b(y, x, c); }";
    let node =
        format!(r#"CudaKernel(inputs: [From("p"), From("q")], channels: 6, {})"#, sources(body));
    let graph = graph(&format!(r#""p": Feed(), "q": Feed(), "x": {node}"#), &["x"]);
    let rng = &mut TestRng::new(1);
    for (at, dtype) in [DType::U8, DType::I16, DType::F16, DType::F32].into_iter().enumerate() {
        let layout = [Layout::Hwc, Layout::Chw][at % 2];
        let [p, q] = [(); 2].map(|()| {
            [[1, 1, 3], [37, 41, 3], [5, 3, 3]]
                .map(|size| TestImage::noise(rng, dtype, layout, size))
        });
        for (backend, options) in gpus() {
            let batches = run(&graph, fed(options, &[("p", tensors(&p)), ("q", tensors(&q))]));
            for (n, got) in test_images(&batches, "x").iter().enumerate() {
                let size = [p[n].size[0], p[n].size[1], 6];
                let expected = TestImage::from_fn(dtype, layout, size, |y, x, c| {
                    [&p[n], &q[n]][c % 2].at(y, x, c / 2)
                });
                got.assert_is(&expected, &format!("{backend} {dtype}"));
            }
        }
    }
}

#[test]
fn a_kernel_has_parameters_sizes_several_results_and_clamped_reads() {
    let body = "far[0] = a(y - 100, x + 100, 9) * gain + load;\nif (x == 0) { edge[1] = a(height - 1 - y, a_width - 1, 0); }";
    let nodes = format!(
        r#""p": Feed(), "gain": Uniform(range: [1, 3]),
        "x": WgslKernel(inputs: [From("p")], outputs: ["far", "edge"], channels: [1, 2], output_dtypes: [F32, U8],
            size: [4, 3], parameter_names: ["gain", "load"], parameters: [From("gain"), 0.5], {})"#,
        sources(body)
    );
    let images = [5, 6]
        .map(|side| TestImage::noise(&mut TestRng::new(2), DType::U8, Layout::Hwc, [side, 7, 3]));
    for (backend, options) in gpus() {
        let options = fed(options, &[("p", tensors(&images))]);
        let batches = run(&graph(&nodes, &["x", "x.edge", "gain"]), options);
        for (n, image) in images.iter().enumerate() {
            let gain = firsts(&batches, "gain")[n];
            let far = &test_images(&batches, "x")[n];
            assert_eq!((far.dtype, far.size), (DType::F32, [4, 3, 1]));
            let expected = image.at(0, 6, 2) * gain + 0.5;
            assert!(far.values.iter().all(|value| (value - expected).abs() < 1e-3), "{backend}");
            let edge = |y, x, c| if (x, c) == (0, 1) { image.at(3 - y, 6, 0) } else { 0.0 };
            let expected = TestImage::from_fn(DType::U8, Layout::Hwc, [4, 3, 2], edge);
            test_images(&batches, "x.edge")[n].assert_is(&expected, &backend.to_string());
        }
    }
}

#[test]
fn both_starters_invert() {
    let image = TestImage::noise(&mut TestRng::new(3), DType::U8, Layout::Hwc, [9, 5, 3]);
    let expected =
        TestImage::from_fn(DType::U8, Layout::Hwc, image.size, |y, x, c| 255.0 - image.at(y, x, c));
    for (backend, options) in gpus() {
        let name = if backend == Backend::Cuda { "CudaKernel" } else { "WgslKernel" };
        let graph =
            graph(r#""image": Feed()"#, &["x"]).with_node("x", starter(schema(name).unwrap()));
        // Only one back end has a source, so that is the one that `auto` takes.
        let options = fed(options.backend(Backend::Auto), &[("image", vec![image.tensor()])]);
        test_images(&run(&graph, options), "x")[0].assert_is(&expected, name);
    }
}

#[test]
fn a_kernel_that_may_move_pixels_must_say_so_where_annotations_are_used() {
    let folder = Folder::labelled(&[[8, 12]]);
    let node = |position: &str, more: &str| {
        let sources = sources(&format!("output[0] = a({position}, 0);"));
        annotated(&folder, &format!(r#"WgslKernel(inputs: [From("image")], {sources}, {more})"#))
    };
    for (_, options) in gpus() {
        for position in ["y, width - 1 - x", "y + 2, x"] {
            let message = failure(&node(position, ""), options.clone());
            assert_says(&message, &["`annotations: Stay`", "`output_from_input`"]);
        }
        let stated = node("y, width - 1 - x", "output_from_input: [[-1, 0, 12], [0, 1, 0]]");
        for graph in [stated, node("min(height - 1, y), x", "annotations: Stay")] {
            let batches = run(&graph, options.clone());
            assert_eq!(values(&samples(&batches, "targets.boxes")[0]), [0.0, 0.0, 12.0, 8.0]);
        }
    }
}

#[test]
fn annotations_follow_only_a_stated_move() {
    let folder = Folder::labelled(&[[8, 12]]);
    let node = |more: &str| {
        let sources = sources("output[0] = a(y, x, 0);");
        annotated(&folder, &format!(r#"WgslKernel(inputs: [From("image")], {sources}, {more})"#))
    };
    for (_, options) in gpus() {
        let boxes = |more| values(&samples(&run(&node(more), options.clone()), "targets.boxes")[0]);
        assert_eq!(boxes(""), [0.0, 0.0, 12.0, 8.0]);
        assert_eq!(boxes("size: [4, 24], annotations: Scale"), [0.0, 0.0, 24.0, 4.0]);
        let moved = "size: [20, 20], output_from_input: [[1, 0, 3], [0, 1, 5]]";
        assert_eq!(boxes(moved), [3.0, 5.0, 15.0, 13.0]);
        let message = failure(&node("size: [4, 24]"), options.clone());
        assert_says(&message, &["node \"x\"", "00.png", "U8 4×24×3", "state `output_from_input`"]);
    }
}

fn lone(arguments: &str) -> Graph {
    let image = r#""files": FileReader(file_root: "builtin:scenes"), "image": Decode(input: From("files"))"#;
    graph(&format!(r#"{image}, "x": CudaKernel(inputs: [From("image")], {arguments})"#), &["x"])
        .with_batch_size(1)
}

#[test]
fn the_checker_finds_a_wgsl_mistake_on_its_line() {
    let cases = [
        (
            "fn pixel(y: i32, x: i32) {\n\n  output[0] = z;\n}",
            "line 3: no definition in scope for identifier: `z`",
        ),
        ("fn pixel(y: i32, x: i32) {\n  output[0] = a(y, x);\n}", "line 2: "),
        ("fn pixel(y: i32, x: i32) {\n  output[3] = 1;\n}", "line 2: "),
        ("fn pixel(y: i32, x: i32) {\n  output[0] = 1;", "line 2: "),
        ("fn other() {}", "it needs `fn pixel(y: i32, x: i32)`"),
        (
            "@group(0) @binding(3) var<storage> all: array<u32>;\nfn pixel(y: i32, x: i32) {}",
            "pasteup adds",
        ),
        ("fn pixel(y: i32, x: i32) { pasteup_outputs[0] = 1u; }", "line 1: no definition"),
    ];
    for (source, expected) in cases {
        let problems = check(&lone(&format!("cuda: \"\", wgsl: {source:?}"))).problems;
        assert_says(&problems[0].to_string(), &["node \"x\", argument `wgsl`", expected]);
    }
}

#[test]
fn nvrtc_finds_a_cuda_mistake_on_its_line() {
    let found = |source: &str| {
        let graph = lone(&format!("cuda: {source:?}"));
        let mistakes = pasteup_cuda::mistakes(&check(&graph).script("x", Language::Cuda).unwrap());
        let mistakes = works("NVRTC", mistakes)?;
        Some((graph, Vec::from_iter(mistakes.iter().map(ToString::to_string))))
    };
    let helped = "static constexpr float HALF = 0.5f;\ntemplate <class T> __device__ T half(T v) { return v * HALF; }\n\
        __device__ void pixel(int y, int x) { output[0] = half(a(y, x, min(a_channels, 1))); }";
    let Some((_, mistakes)) = found(helped) else { return };
    assert_eq!(mistakes, [""; 0]);
    assert_eq!(found("").unwrap().1, ["it needs `__device__ void pixel(int y, int x)`"]);
    let (graph, mistakes) =
        found("__device__ void pixel(int y, int x) {\n\n  output[0] = z;\n}").unwrap();
    assert_eq!(mistakes, ["line 3: identifier \"z\" is undefined"]);
    for (_, options) in gpus().filter(|&(backend, _)| backend == Backend::Cuda) {
        assert_says(
            &failure(&graph, options),
            &["node \"x\": argument `cuda`: line 3: identifier"],
        );
    }
}

#[test]
fn declarations_are_checked() {
    let cases = [
        (r#"outputs: ["a"]"#, "the code has a `a` already"),
        (r#"outputs: ["p", "p"]"#, "\"p\" is there twice"),
        (r#"outputs: ["p q"]"#, "can't be a name"),
        (r#"parameter_names: ["output"], parameters: [1]"#, "the code has a `output` already"),
        (r#"parameter_names: ["p", "q"], parameters: [1]"#, "1 numbers for 2 `parameter_names`"),
        (r#"parameters: [Uniform(0, 1)]"#, "1 numbers for 0 `parameter_names`"),
        (r#"channels: [1, 2]"#, "2 items for 1 outputs"),
        (r#"outputs: ["p", "q"], probability: 0.5"#, "only one result"),
        (r#"output_from_input: [1, 2]"#, "expected 2 rows of 3 numbers"),
    ];
    for (arguments, expected) in cases {
        let problems = check(&lone(&format!("cuda: \"\", {arguments}"))).problems;
        assert_says(&problems[0].to_string(), &["node \"x\"", expected]);
    }
}

#[test]
fn a_kernel_says_why_it_cannot_run_and_only_cuda_needs_leave() {
    let both = lone(&sources("output[0] = 1;"));
    assert_says(&failure(&both, cpu()), &["node \"x\"", "can't run on the CPU", "`wgpu`"]);
    for (backend, options) in gpus() {
        let (mut one, is_cuda) = (both.clone(), backend == Backend::Cuda);
        let node = &mut one.nodes["x"];
        node.operator = if is_cuda { "WgslKernel" } else { "CudaKernel" }.into();
        node.arguments.shift_remove(if is_cuda { "cuda" } else { "wgsl" });
        assert_says(
            &failure(&one, options.clone()),
            &[if is_cuda { "add `cuda`" } else { "in `wgsl`" }],
        );
        match try_run(&both, options.allow_code(false).batches(1)) {
            Ok(_) => assert!(!is_cuda),
            Err(error) => assert!(is_cuda && error.to_string().contains("--allow-code"), "{error}"),
        }
    }
    let mut bypassed = both;
    bypassed.nodes["x"].arguments.insert("bypass".into(), Value::from(true));
    assert_eq!(run(&bypassed, cpu().batches(1)).len(), 1);
}
