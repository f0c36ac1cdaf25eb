//! Drawing some samples more often than others.

use crate::preview::request;
use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::preview::Previewer;
use pasteup_runtime::run::Pipeline;

/// Twelve images: levels 0 to 8 of class 0, none of class 1, 9 and 10 of class 2, and 11 of class 3.
fn uneven() -> Folder {
    let class = |n| ["a", "c", "d"][usize::from(n > 8) + usize::from(n > 10)];
    let names: Vec<String> = (0..12).map(|n| format!("set/{}/{n:02}.png", class(n))).collect();
    let folder = Folder::of_images(&names);
    folder.write("set/b/notes.txt", "");
    folder
}

fn reading(folder: &Folder, arguments: &str) -> Graph {
    let nodes = format!(
        r#""files": FileReader(file_root: "set", random_shuffle: true, {arguments}), "x": Decode(input: From("files"))"#
    );
    folder.graph(&nodes, &["x", "files.label"])
}

/// In each epoch a sample comes its fraction of times, rounded up or down, and on average exactly that.
#[track_caller]
fn assert_drawn_by(graph: &Graph, weights: &[f64]) {
    const EPOCHS: u32 = 200;
    let (levels, len) = (firsts(&run(graph, cpu().epochs(EPOCHS)), "x"), weights.len());
    assert_eq!(levels.len(), len * EPOCHS as usize);
    for (n, weight) in weights.iter().enumerate() {
        let fraction = weight / weights.iter().sum::<f64>() * len as f64;
        let count = |levels: &[f64]| levels.iter().filter(|&&own| own == n as f64).count() as f64;
        assert!(
            levels.chunks(len).all(|epoch| (count(epoch) - fraction).abs() < 0.9999),
            "sample {n}"
        );
        let mean = count(&levels) / f64::from(EPOCHS);
        assert!((mean - fraction).abs() < 0.13, "sample {n} comes {mean} times, not {fraction}");
    }
}

#[test]
fn samples_come_as_often_as_their_weights_say() {
    let folder = uneven();
    folder.write("weights.txt", "\u{feff}d/11.png\t2.5e0\r\n\r\na/00.png 0\r\n");
    let by_class = |[a, c, d]: [f64; 3]| [vec![a; 9], vec![c; 2], vec![d]].concat();
    let ramp: Vec<f64> = (0..12).map(f64::from).collect();
    let listed = [vec![0.0], vec![1.0; 10], vec![2.5]].concat();
    let both: Vec<f64> = by_class([1.0, 0.0, 2.0]).iter().zip(&ramp).map(|(a, b)| a * b).collect();
    for (arguments, weights) in [
        ("balance_classes: true".to_owned(), by_class([1.0 / 9.0, 0.5, 1.0])),
        ("class_weights: [1, 7, 0, 3.5]".to_owned(), by_class([1.0, 0.0, 3.5])),
        (
            "class_weights: [2, 1, 1, 1], balance_classes: true".to_owned(),
            by_class([2.0 / 9.0, 0.5, 1.0]),
        ),
        (format!("sample_weights: {ramp:?}"), ramp.clone()),
        (format!("sample_weights: {ramp:?}, class_weights: [1, 1, 0, 2]"), both),
        (r#"weights_file: "weights.txt""#.to_owned(), listed),
    ] {
        assert_drawn_by(&reading(&folder, &arguments), &weights);
    }
}

#[test]
fn an_image_weighs_as_much_as_its_rarest_class() {
    let folder = Folder::numbered(6);
    let [common, rare] = [0, 1].map(|class| format!("{class} 0.5 0.5 0.5 0.5\n"));
    for (n, rows) in
        [common.clone(), common.repeat(3), common.clone(), common + &rare].iter().enumerate()
    {
        folder.write(&format!("{n:02}.txt"), rows);
    }
    let nodes = r#""files": YoloReader(path: ".", balance_classes: true), "x": Decode(input: From("files"))"#;
    assert_drawn_by(&folder.graph(nodes, &["x"]), &[0.25, 0.25, 0.25, 1.0, 0.5, 0.5]);
}

#[test]
fn equal_weights_change_nothing() {
    let folder = uneven();
    let order = |arguments| sources(&run(&reading(&folder, arguments), cpu().epochs(3)));
    assert_eq!(order("class_weights: [0.3, 0.3, 0.3, 0.3]"), order(""));
}

#[test]
fn shards_batch_sizes_previews_and_readers_in_step_agree() {
    let folder = uneven();
    (0..12).for_each(|n| folder.npy(&format!("arrays/{n:02}.npy"), &numbers(&[], [n.into()])));
    let nodes = |own: &str| {
        format!(
            r#""arrays": NumpyReader(file_root: "arrays", random_shuffle: true, {own}), "x": Decode(input: From("files")),
            "files": FileReader(file_root: "set", random_shuffle: true, balance_classes: true)"#
        )
    };
    let graph = folder.graph(&nodes(""), &["arrays", "x"]);
    let batches = run(&graph, cpu().epochs(2));
    let order = firsts(&batches, "x");
    assert_eq!(order.iter().filter(|&&level| level == 11.0).count(), 8);
    assert_eq!(firsts(&batches, "arrays"), order);
    assert_ne!(firsts(&run(&graph, cpu().epochs(2).seed(1)), "x"), order);
    for shard in 0..3 {
        let own: Vec<f64> = order.iter().copied().skip(shard).step_by(3).collect();
        assert_eq!(firsts(&run(&graph, cpu().epochs(2).batch_size(3).shard(shard, 3)), "x"), own);
    }
    for wire in ["x", "arrays"] {
        let shown = Previewer::default().preview(&request(&graph, wire, 1, 0..12)).unwrap().samples;
        let trained = samples(&batches, wire);
        assert_eq!(shown.len(), 12);
        assert!(shown.iter().zip(&trained[12..]).all(|(a, b)| a.bytes == *b.bytes().unwrap()));
    }

    assert!(Pipeline::new(&graph, cpu()).unwrap().notes().is_empty());
    let apart = folder.graph(&nodes(&format!("sample_weights: {:?}", [1; 12])), &["arrays", "x"]);
    assert_says(&Pipeline::new(&apart, cpu()).unwrap().notes()[0], &["other weights", "only one"]);
}

#[test]
fn wrong_weights_are_named() {
    let folder = uneven();
    folder.write("typo.txt", "a/00.png 1\na/0.png 2");
    folder.write("empty.txt", "\r\n");
    folder.write("twice.txt", "a/00.png 1\n.\\a\\00.png 2");
    folder.write("negative.txt", "a/00.png -1");
    for (arguments, causes) in [
        ("class_weights: [1, 2, 3]", ["3 weights for 4 classes", "one for each"]),
        ("sample_weights: [1]", ["1 weights for 12 samples", "`sample_weights`"]),
        ("class_weights: [0, 1, 0, 0]", ["all samples have the weight 0", "node \"files\""]),
        ("class_weights: [1, 1, 1, -1]", ["`class_weights`", "the least is 0"]),
        (r#"weights_file: "typo.txt""#, ["typo.txt: line 2", "no sample is called \"a/0.png\""]),
        (r#"weights_file: "empty.txt""#, ["empty.txt", "it is empty"]),
        (r#"weights_file: "twice.txt""#, ["twice.txt: line 2", "the weight 1 on line 1"]),
        (r#"weights_file: "negative.txt""#, ["negative.txt: line 1", "0 or more"]),
        (
            r#"files: ["a/00.png", "a/01.png"], labels: [0, -1], class_weights: [1]"#,
            ["a/01.png has the label -1", "`weights_file`"],
        ),
    ] {
        assert_says(&failure(&reading(&folder, arguments), cpu()), &causes);
    }
}
