//! MultiPaste against pasting pixel by pixel, in order.

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout, Tensor};
use pasteup_runtime::run::{Backend, Options, Pipeline};

const TYPES: [DType; 4] = [DType::U8, DType::I16, DType::I32, DType::F32];
const WIRES: [&str; 6] =
    ["in_ids", "in_anchors", "shapes", "out_anchors", "output_size", "fill_value"];

#[derive(Clone, Copy)]
struct Paste {
    source: usize,
    from: [i64; 2],
    size: [i64; 2],
    to: [i64; 2],
}

struct Collage {
    size: [usize; 2],
    fill: Vec<f64>,
    pastes: Vec<Paste>,
}

impl Collage {
    fn random(rng: &mut TestRng, sources: &[TestImage]) -> Self {
        let channels = sources[0].size[2];
        let size = random_size(rng, channels);
        let most = rng.pick(&[1, 4, 4, 4, 12, 12, 12, 200]);
        let paste = |rng: &mut TestRng| {
            let source = rng.below(sources.len());
            let whole = sources[source].size.map(|side| side as i64);
            // Whole sources at the origin give long aligned rows; the others give ragged ones.
            if rng.below(8) == 0 {
                return Paste { source, from: [0; 2], size: [whole[0], whole[1]], to: [0; 2] };
            }
            let anchor = |rng: &mut TestRng, side: i64| match rng.below(24) {
                0 => rng.pick(&[-(1 << 24), 1 << 24, side, -side]),
                _ => rng.between(-2, side - 1),
            };
            let from = [0, 1].map(|axis| anchor(rng, whole[axis] / 2 + 1));
            let to = size.map(|side| anchor(rng, side as i64));
            Paste { source, from, size: [0, 1].map(|axis| rng.between(0, whole[axis] + 3)), to }
        };
        let pastes = (0..rng.below(most + 1)).map(|_| paste(rng)).collect();
        let fill = (0..rng.pick(&[1, channels])).map(|_| rng.between(-40, 600) as f64 / 2.0);
        Self { size, fill: fill.collect(), pastes }
    }

    fn naive(&self, sources: &[TestImage], dtype: DType) -> TestImage {
        let [height, width] = self.size;
        let (channels, layout) = (sources[0].size[2], sources[0].layout);
        let fill = |_, _, c| self.fill[c % self.fill.len()];
        let mut canvas = TestImage::from_fn(dtype, layout, [height, width, channels], fill);
        for Paste { source, from, size, to } in &self.pastes {
            for (dy, dx) in (0..size[0]).flat_map(|dy| (0..size[1]).map(move |dx| (dy, dx))) {
                let (y, x) = (to[0] + dy, to[1] + dx);
                for c in 0..canvas.get(y, x, 0).map_or(0, |_| channels) {
                    if let Some(value) = sources[*source].get(from[0] + dy, from[1] + dx, c) {
                        canvas.values[(y as usize * width + x as usize) * channels + c] =
                            convert(value, dtype);
                    }
                }
            }
        }
        canvas
    }

    /// In the order of [`WIRES`].
    fn arguments(&self) -> [Tensor; 6] {
        let count = self.pastes.len();
        let rows = |row: fn(&Paste) -> [i64; 2]| {
            numbers(&[count, 2], self.pastes.iter().flat_map(row).map(|value| value as f64))
        };
        [
            numbers(&[count], self.pastes.iter().map(|paste| paste.source as f64)),
            rows(|paste| paste.from),
            rows(|paste| paste.size),
            rows(|paste| paste.to),
            numbers(&[2], self.size.map(|side| side as f64)),
            numbers(&[self.fill.len()], self.fill.clone()),
        ]
    }
}

/// Rows fall on both sides of 16 and 512 bytes, for each size of element.
fn random_size(rng: &mut TestRng, channels: usize) -> [usize; 2] {
    let elements = rng.pick(&[1, 4, 8, 16, 16, 40, 64, 128, 256, 512, 700]);
    let width = (elements / channels + rng.below(3)).saturating_sub(1).max(1);
    let tallest = if elements > 100 { 5 } else { rng.pick(&[1, 12, 40]) };
    [1 + rng.below(tallest), width]
}

fn random_sources(
    rng: &mut TestRng,
    dtype: DType,
    layout: Layout,
    channels: usize,
) -> Vec<TestImage> {
    let source = |index| {
        let [height, width] = if index == 1 { [1, 1] } else { random_size(rng, channels) };
        TestImage::noise(rng, dtype, layout, [height, width, channels])
    };
    (0..24).map(source).collect()
}

/// A graph with a MultiPaste node for each type, named after it, and the options that feed it.
fn wired(
    backend: Backend,
    batches: &[(Vec<TestImage>, Vec<Collage>)],
    types: &[DType],
) -> (pasteup_compiler::graph::Graph, Options) {
    let mut nodes = r#""x": Feed(),"#.to_owned();
    let mut options = on(backend).batch_size(batches[0].0.len()).batches(batches.len() as u64);
    options = options.feed("x", batches.iter().map(|(sources, _)| tensors(sources)).collect());
    for (index, wire) in WIRES.iter().enumerate() {
        nodes += &format!("{wire:?}: Feed(),");
        let column =
            |all: &[Collage]| all.iter().map(|one| one.arguments()[index].clone()).collect();
        options = options.feed(wire, batches.iter().map(|(_, all)| column(all)).collect());
    }
    let wires = WIRES.map(|wire| format!("{wire}: From({wire:?})")).join(", ");
    for dtype in types {
        nodes += &format!(r#""{dtype}": MultiPaste(input: From("x"), {wires}, dtype: {dtype}),"#);
    }
    (graph(&nodes, &types.iter().map(DType::to_string).collect::<Vec<_>>()), options)
}

fn equals_naive(
    input: DType,
    layout: Layout,
    most_channels: usize,
    rounds: usize,
    types: &[DType],
) {
    let rng = &mut TestRng::new(input as u64 * 8 + layout as u64);
    let batch = |round| {
        let sources = random_sources(rng, input, layout, 1 + round % most_channels);
        let collages = sources.iter().map(|_| Collage::random(rng, &sources)).collect();
        (sources, collages)
    };
    let batches: Vec<(Vec<TestImage>, Vec<Collage>)> = (0..rounds).map(batch).collect();
    for backend in backends() {
        let (graph, options) = wired(backend, &batches, types);
        let results = run(&graph, options);
        assert_eq!(results.len(), rounds);
        for (round, (result, (sources, collages))) in results.iter().zip(&batches).enumerate() {
            for (&dtype, (_, canvases)) in types.iter().zip(result.outputs()) {
                for (slot, collage) in collages.iter().enumerate() {
                    let case = format!("{backend}, from {input}, batch {round}, sample {slot}");
                    TestImage::of(&canvases[slot]).assert_is(&collage.naive(sources, dtype), &case);
                }
            }
        }
    }
}

#[test]
fn seeded_layouts_from_u8() {
    equals_naive(DType::U8, Layout::Hwc, 7, 49, &TYPES);
}

#[test]
fn seeded_layouts_from_i16() {
    equals_naive(DType::I16, Layout::Hwc, 7, 21, &TYPES);
}

#[test]
fn seeded_layouts_from_i32() {
    equals_naive(DType::I32, Layout::Hwc, 7, 21, &TYPES);
}

#[test]
fn seeded_layouts_from_f32() {
    equals_naive(DType::F32, Layout::Hwc, 7, 21, &TYPES);
}

#[test]
fn seeded_layouts_in_chw_and_hw() {
    equals_naive(DType::U8, Layout::Chw, 4, 4, &[DType::U8, DType::F32]);
    equals_naive(DType::I16, Layout::Hw, 1, 2, &[DType::U8, DType::I16]);
}

#[test]
fn a_thousand_repeats_of_an_overlapping_batch_are_identical() {
    let rng = &mut TestRng::new(5);
    let sources: Vec<_> =
        (0..4).map(|_| TestImage::noise(rng, DType::U8, Layout::Hwc, [48, 200, 3])).collect();
    let mut paste = |_| Paste {
        source: rng.below(4),
        from: [rng.between(0, 9), rng.between(0, 60)],
        size: [rng.between(9, 39), rng.between(40, 140)],
        to: [rng.between(-5, 40), rng.between(-20, 190)],
    };
    let collage =
        |_| Collage { size: [61, 211], fill: vec![7.0], pastes: (0..24).map(&mut paste).collect() };
    let collages: Vec<_> = (0..4).map(collage).collect();
    let expected: Vec<_> =
        collages.iter().map(|one| one.naive(&sources, DType::U8).tensor()).collect();
    let batch = [(sources, collages)];
    for backend in backends() {
        let (graph, options) = wired(backend, &batch, &[DType::U8]);
        let mut repeats = 0;
        for result in Pipeline::new(&graph, options.batches(1000)).unwrap() {
            for (canvas, expected) in result.unwrap().output("U8").unwrap().iter().zip(&expected) {
                assert!(
                    canvas.bytes().unwrap() == expected.bytes().unwrap(),
                    "{backend}, repeat {repeats}"
                );
            }
            repeats += 1;
        }
        assert_eq!(repeats, 1000);
    }
}

fn four_sources() -> Vec<TestImage> {
    let rng = &mut TestRng::new(9);
    [[8, 12, 3], [10, 6, 3], [5, 7, 3], [9, 9, 3]]
        .map(|size| TestImage::noise(rng, DType::U8, Layout::Hwc, size))
        .into()
}

fn literal(backend: Backend, arguments: &str) -> (pasteup_compiler::graph::Graph, Options) {
    let nodes = format!(r#""x": Feed(), "y": MultiPaste(input: From("x"), {arguments})"#);
    (graph(&nodes, &["y"]), fed(on(backend), &[("x", tensors(&four_sources()))]))
}

#[test]
fn each_paste_may_come_from_its_own_wire_of_any_type() {
    let rng = &mut TestRng::new(2);
    let wires = [DType::U8, DType::U8, DType::I32, DType::F32]
        .map(|dtype| random_sources(rng, dtype, Layout::Hwc, 3));
    let rest = "out_anchors: [[0, 0], [1, 2], [-1, 5]], shapes: [4, 9], output_size: [6, 16]";
    let nodes = format!(
        r#""a": Feed(), "b": Feed(), "c": Feed(), "d": Feed(),
        "alike": MultiPaste(inputs: [From("a"), From("b"), From("a")], {rest}),
        "mixed": MultiPaste(inputs: [From("c"), From("a"), From("d")], {rest}, dtype: I32),
        "typed": MultiPaste(inputs: [From("a"), From("d"), From("c")], {rest}, dtype: I16)"#
    );
    let cases = [
        ("alike", [0, 1, 0], DType::U8),
        ("mixed", [2, 0, 3], DType::I32),
        ("typed", [0, 3, 2], DType::I16),
    ];
    let feeds: Vec<_> =
        ["a", "b", "c", "d"].into_iter().zip(wires.iter().map(|wire| tensors(wire))).collect();
    let unasked = graph(&nodes.replace(", dtype: I32", ""), &cases.map(|case| case.0));
    assert_says(&failure(&unasked, fed(cpu(), &feeds)), &["I32 and F32", "Cast them to one type"]);
    for backend in backends() {
        let batches = run(&graph(&nodes, &cases.map(|case| case.0)), fed(on(backend), &feeds));
        for (output, order, dtype) in cases {
            let paste = |(source, to)| Paste { source, from: [0; 2], size: [4, 9], to };
            let pastes = order.into_iter().zip([[0, 0], [1, 2], [-1, 5]]).map(paste).collect();
            let collage = Collage { size: [6, 16], fill: vec![0.0], pastes };
            for (slot, canvas) in test_images(&batches, output).iter().enumerate() {
                let sources = wires.each_ref().map(|wire| wire[slot].clone());
                canvas.assert_is(&collage.naive(&sources, dtype), &format!("{backend}, {output}"));
            }
        }
    }
}

#[test]
fn shares_round_anchors_down_and_shapes_up() {
    let pastes = vec![
        Paste { source: 0, from: [2, 3], size: [5, 7], to: [0, 0] },
        Paste { source: 2, from: [1, 2], size: [3, 4], to: [4, 6] },
    ];
    let expected =
        Collage { size: [9, 11], fill: vec![0.0], pastes }.naive(&four_sources(), DType::U8);
    for backend in backends() {
        let (graph, options) = literal(
            backend,
            "in_ids: [0, 2], in_anchors_rel: [0.3, 0.3], shapes_rel: [0.55, 0.55], \
             out_anchors_rel: [[0, 0], [0.5, 0.6]], output_size: [9, 11]",
        );
        test_images(&run(&graph, options), "y")[3].assert_is(&expected, &backend.to_string());
    }
}

#[test]
fn without_arguments_a_sample_is_pasted_onto_a_canvas_of_its_own_size() {
    for backend in backends() {
        let (graph, options) = literal(backend, "");
        for (canvas, source) in test_images(&run(&graph, options), "y").iter().zip(&four_sources())
        {
            canvas.assert_is(source, &backend.to_string());
        }
    }
}

#[test]
fn ids_wrap_in_a_partial_batch() {
    for backend in backends() {
        let (graph, options) = literal(backend, "in_ids: [3], output_size: [10, 6]");
        // Half of an epoch of four samples is one batch of two.
        let canvases = test_images(&run(&graph, options.shard(0, 2)), "y");
        assert_eq!(canvases.len(), 2);
        canvases[0].assert_is(&four_sources()[1], &backend.to_string());
    }
}

#[test]
fn out_of_bounds_error_refuses_only_what_needs_clipping() {
    for backend in backends() {
        let strict = |arguments: &str| {
            literal(
                backend,
                &format!("in_ids: [2], output_size: [6, 8], out_of_bounds: Error, {arguments}"),
            )
        };
        let (graph, options) = strict("out_anchors: [1, 1]");
        test_images(&run(&graph, options), "y")[0]
            .window([1, 1], [5, 7])
            .assert_is(&four_sources()[2], "a fit");
        for wrong in [
            "out_anchors: [2, 1]",
            "out_anchors: [0, -1]",
            "shapes: [5, 8]",
            "in_anchors: [-1, 0]",
            "in_anchors: [9, 0]",
        ] {
            let (graph, options) = strict(wrong);
            assert_says(
                &failure(&graph, options),
                &["node \"y\"", "paste 0 is out of bounds", "Clip"],
            );
        }
    }
}

#[test]
fn bad_ids_and_rows_are_named_by_the_checker_or_in_the_run() {
    for backend in backends() {
        for (arguments, cause) in [
            ("in_ids: [0, 4]", "4 is not in a batch of 4"),
            ("in_ids: [Integer(0, 9)]", "9 is not in a batch of 4"),
            ("in_ids: [-1]", "-1 is too small"),
            ("in_ids: [0, 1], shapes: [[1, 1], [1, 1], [1, 1]]", "3 rows for 2 pastes"),
        ] {
            let (graph, options) = literal(backend, arguments);
            let refusal = Pipeline::new(&graph, options).unwrap_err().to_string();
            assert_says(&refusal, &["node \"y\", argument", cause]);
        }
        let nodes =
            r#""x": Feed(), "ids": Feed(), "y": MultiPaste(input: From("x"), in_ids: From("ids"))"#;
        for (id, cause) in [
            (4.0, "4 is not in a batch of 4"),
            (-1.0, "-1 is too small"),
            (f64::NAN, "not a finite number"),
        ] {
            let feeds = [("x", tensors(&four_sources())), ("ids", vec![numbers(&[1], [id]); 4])];
            let message = failure(&graph(nodes, &["y"]), fed(on(backend), &feeds));
            assert_says(&message, &["node \"y\"", "`in_ids`", cause]);
        }
    }
}

#[test]
fn too_many_pastes_are_refused_as_early_as_their_number_is_known() {
    let pastes = |name: &str, row: &str, count| {
        literal(Backend::Cpu, &format!("{name}: [{}]", vec![row; count].join(", ")))
    };
    for (name, row) in [("in_ids", "0"), ("out_anchors", "[1, 1]")] {
        let (graph, options) = pastes(name, row, 4096);
        run(&graph, options);
        let (graph, options) = pastes(name, row, 4097);
        let refusal = Pipeline::new(&graph, options).unwrap_err().to_string();
        assert_says(&refusal, &["node \"y\"", "4097 pastes", "limit of 4096"]);
    }
    let nodes =
        r#""x": Feed(), "ids": Feed(), "y": MultiPaste(input: From("x"), in_ids: From("ids"))"#;
    let feeds = [("x", tensors(&four_sources())), ("ids", vec![numbers(&[4097], [0.0; 4097]); 4])];
    assert_says(&failure(&graph(nodes, &["y"]), fed(cpu(), &feeds)), &["4097 pastes"]);
}

#[test]
fn a_canvas_past_the_limit_is_refused() {
    for node in [
        r#"MultiPaste(input: From("x"), output_size: [30000, 30000])"#,
        r#"Mosaic(input: From("x"), size: [15000, 15000])"#,
    ] {
        for backend in backends() {
            let graph = graph(&format!(r#""x": Feed(), "y": {node}"#), &["y"]);
            let message = failure(&graph, fed(on(backend), &[("x", tensors(&four_sources()))]));
            assert_says(&message, &["node \"y\"", "limit of 2 GiB"]);
        }
    }
}
