//! Draws and random nodes: what they give, and what they don't depend on.

use crate::support::*;
use pasteup_ir::tensor::DType;
use pasteup_runtime::run::Options;

/// A node that gives the value of an argument.
fn echo(value: &str) -> String {
    format!("Normal(mean: {value}, stddev: 0)")
}

/// All the elements that a node gives.
fn drawn(node: &str, options: Options) -> Vec<f64> {
    samples(&run(&graph(&format!(r#""x": {node}"#), &["x"]), options), "x")
        .iter()
        .flat_map(values)
        .collect()
}

#[test]
fn a_draw_depends_only_on_seed_node_epoch_and_position() {
    let folder = Folder::numbered(12);
    let (files, x) = (
        r#""files": FileReader(file_root: ".")"#,
        r#""x": Normal(mean: Uniform(0, 9), stddev: Beta(1, 2))"#,
    );
    let draws = |nodes: &str, outputs: &[&str], options: Options| {
        let mut graph = folder.graph(nodes, outputs);
        graph.layout.positions.insert("x".into(), [nodes.len() as f32, 0.0]);
        firsts(&run(&graph, options.epochs(2)), outputs[0])
    };
    let (plain, outputs) = (format!("{files}, {x}"), ["x", "files.label"]);
    let expected = draws(&plain, &outputs, cpu());
    assert!((1..24).all(|n| !expected[..n].contains(&expected[n])));

    let edited = format!(
        r#""other": Uniform(), "x": Normal(stddev: Beta(1, 2), device: Cpu, mean: Uniform(0, 9)), {files}"#
    );
    assert_eq!(draws(&edited, &["x", "other", "files.label"], cpu()), expected);
    assert_eq!(draws(&plain, &outputs, cpu().batch_size(5).threads(3).fuse(false)), expected);
    let second_of_three: Vec<f64> = expected.iter().copied().skip(1).step_by(3).collect();
    assert_eq!(draws(&plain, &outputs, cpu().shard(1, 3)), second_of_three);

    assert_ne!(draws(&plain, &outputs, cpu().seed(1)), expected);
    assert_ne!(draws(&plain.replace("\"x\"", "\"y\""), &["y", "files.label"], cpu()), expected);
}

#[test]
fn draws_and_nodes_have_their_distributions() {
    // The ends of the values, their mean and their variance.
    for (node, ends, mean, variance) in [
        (echo("Uniform(2, 5)"), [2.0, 5.0], 3.5, 0.75),
        (echo("Integer(-1, 2)"), [-1.0, 2.0], 0.5, 1.25),
        (echo("Normal(3, 2)"), [-9.0, 15.0], 3.0, 4.0),
        (echo("Beta(2, 6)"), [0.0, 1.0], 0.25, 1.0 / 48.0),
        (echo("Coin(0.3)"), [0.0, 1.0], 0.3, 0.21),
        (echo("Choice([0, Choice([2, 6])])"), [0.0, 6.0], 2.0, 6.0),
        (echo("Uniform(0, Uniform(0, 1))"), [0.0, 1.0], 0.25, 7.0 / 144.0),
        ("Uniform()".into(), [-1.0, 1.0], 0.0, 1.0 / 3.0),
        ("Uniform(range: [0, 2], dtype: I32)".into(), [0.0, 2.0], 1.0, 0.5),
        ("Uniform(values: [1, 5], shape: [2])".into(), [1.0, 5.0], 3.0, 4.0),
        ("Normal(shape: [3])".into(), [-6.0, 6.0], 0.0, 1.0),
        ("Beta()".into(), [0.0, 1.0], 0.5, 1.0 / 12.0),
        ("CoinFlip()".into(), [0.0, 1.0], 0.5, 0.25),
        ("Choice(a: 4)".into(), [0.0, 3.0], 1.5, 1.25),
        ("Choice(a: [0, 4, 9], p: [3, 1, 0])".into(), [0.0, 4.0], 1.0, 3.0),
    ] {
        let values = drawn(&node, cpu().batch_size(8000));
        let average = |of: &dyn Fn(f64) -> f64| {
            values.iter().map(|&value| of(value)).sum::<f64>() / values.len() as f64
        };
        assert!(values.iter().all(|value| (ends[0]..=ends[1]).contains(value)), "{node}");
        assert!((average(&|value| value) - mean).abs() < 0.05 * f64::sqrt(variance), "{node}");
        assert!((average(&|value| (value - mean).powi(2)) / variance - 1.0).abs() < 0.08, "{node}");
    }
}

#[test]
fn the_draws_of_a_list_are_independent_and_a_wire_is_shared() {
    let nodes =
        r#""u": Uniform(), "x": Choice(a: [[Uniform(0, 1), Uniform(0, 1), From("u"), From("u")]])"#;
    for row in samples(&run(&graph(nodes, &["x"]), cpu()), "x").iter().map(values) {
        assert!(row[0] != row[1] && row[2] == row[3], "{row:?}");
    }
}

#[test]
fn per_batch_is_drawn_once_a_batch() {
    let folder = Folder::numbered(6);
    let nodes =
        format!(r#""files": FileReader(file_root: "."), "x": {}"#, echo("PerBatch(Uniform(0, 1))"));
    let graph = folder.graph(&nodes, &["x", "files.label"]).with_batch_size(3);
    let mut values = firsts(&run(&graph, cpu().epochs(2)), "x");
    assert!(values.chunks(3).all(|batch| batch == [batch[0]; 3]));
    values.sort_by(f64::total_cmp);
    values.dedup();
    assert_eq!(values.len(), 4);
}

#[test]
fn a_schedule_steps_with_the_epoch() {
    let node = echo("Schedule([[1, 5], [2, Integer(7, 7)], [4, 0]])");
    assert_eq!(drawn(&node, cpu().batch_size(1).epochs(6)), [5.0, 5.0, 7.0, 7.0, 0.0, 0.0]);
}

#[test]
fn random_nodes_have_their_types_and_shapes() {
    for (node, dtype, shape) in [
        ("CoinFlip()", DType::I32, &[][..]),
        ("Uniform(shape: 3, dtype: F16)", DType::F16, &[3]),
        (r#"Normal(shape_like: From("like"))"#, DType::F32, &[4, 5, 2]),
        ("Choice(a: [1, 2])", DType::I32, &[]),
        ("Choice(a: [[0.5, 1], [2, 3]], shape: [3])", DType::F32, &[3, 2]),
    ] {
        let nodes = format!(r#""like": Uniform(shape: [4, 5, 2]), "x": {node}"#);
        let tensor = &samples(&run(&graph(&nodes, &["x"]), cpu()), "x")[0];
        assert_eq!((tensor.dtype(), tensor.shape()), (dtype, shape), "{node}");
    }
}

/// These were recorded, not derived. If one changes, so do the results of users' saved graphs.
#[test]
fn saved_graphs_keep_their_draws() {
    let folder = Folder::numbered(6);
    let nodes = format!(
        r#""files": FileReader(file_root: ".", random_shuffle: true), "order": Decode(input: From("files")),
        "uniform": Uniform(range: [0, 1000], dtype: I32), "normal": Normal(stddev: 1000, dtype: I32),
        "inline": Normal(mean: Choice([Integer(0, 99), Uniform(100, 999)]), stddev: Beta(2, 2), dtype: I32),
        "batch": {}, "noise": Uniform(range: [0, 255], shape: [9, 9, 1], dtype: U8),
        "crop": RandomResizedCrop(input: From("noise"), size: 1, interp_type: Nearest, probability: 0.7)"#,
        echo("PerBatch(Integer(0, 999))")
    );
    let outputs = ["order", "uniform", "normal", "inline", "batch", "crop"];
    let batches = run(&folder.graph(&nodes, &outputs), cpu().seed(7).batch_size(3));
    let expected = [
        [2, 1, 5, 3, 0, 4],
        [436, 313, 956, 419, 226, 934],
        [-557, -1625, -424, 2472, -528, 742],
        [281, 934, 31, 66, 66, 697],
        [976, 976, 976, 541, 541, 541],
        [22, 136, 70, 68, 196, 177],
    ];
    assert_eq!(
        outputs.map(|name| firsts(&batches, name)
            .iter()
            .map(|&value| value as i32)
            .collect::<Vec<_>>()),
        expected
    );
}

#[test]
fn images_of_noise_have_their_distributions_on_every_back_end() {
    // The mean, the variance, and how far a back end may be from the CPU.
    for (node, mean, variance, slack) in [
        ("Uniform(range: [2, 5]", 3.5, 0.75, 0.0),
        ("Normal(mean: -1, stddev: 2", -1.0, 4.0, 1e-3),
        ("CoinFlip(probability: 0.2", 0.2, 0.16, 0.0),
    ] {
        let node = format!("{node}, shape: [40, 50, 5])");
        let expected = drawn(&node, cpu().batch_size(3));
        let counter = |gap: usize| {
            let pairs = expected.iter().zip(&expected[gap..]);
            pairs.map(|(a, b)| (a - mean) * (b - mean) / variance).sum::<f64>() / 3e4
        };
        assert!(
            (expected.iter().sum::<f64>() / 3e4 - mean).abs() < 0.03 * f64::sqrt(variance),
            "{node}"
        );
        assert!((counter(0) - 1.0).abs() < 0.04, "{node}");
        // The next channel, pixel, row and sample.
        assert!([1, 4, 5, 250, 10_000].iter().all(|&gap| counter(gap).abs() < 0.03), "{node}");
        for backend in backends() {
            let got = drawn(&node, on(backend).batch_size(3));
            assert!(
                got.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= slack),
                "{node} on {backend}"
            );
        }
    }
}
