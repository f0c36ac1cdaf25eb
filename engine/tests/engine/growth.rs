//! Inputs with many objects, holes, stages and mixing steps give the right result, or are refused.

use crate::support::*;
use pasteup_data::yolo;
use pasteup_ir::annotation::{Annotations, Instance, Outline};
use serde_json::json;

const READ: &str = r#""files": FileReader(file_root: "."), "n0": Decode(input: From("files"))"#;

/// `count` steps from `n0` on, in each of which `IN` and `OUT` stand for two nodes' numbers.
fn chain(step: &str, count: usize) -> String {
    let step = |n: usize| step.replace("IN", &n.to_string()).replace("OUT", &(n + 1).to_string());
    Vec::from_iter((0..count).map(step)).join(", ")
}

/// Two images of 64×64, each with these squares of `[x, y, side]`.
fn squares(of_images: [&[[usize; 3]]; 2]) -> Folder {
    let folder = Folder::new();
    let (mut images, mut objects) = (Vec::new(), Vec::new());
    for (id, squares) in of_images.into_iter().enumerate() {
        folder.png(&format!("{id}.png"), [64, 64], id as u8);
        images.push(json!({"id": id, "file_name": format!("{id}.png")}));
        objects.extend(squares.iter().map(|&[x, y, side]| {
            let polygon = [x, y, x + side, y, x + side, y + side, x, y + side];
            json!({"image_id": id, "category_id": 1, "bbox": [x, y, side, side], "segmentation": [polygon]})
        }));
    }
    let labels = json!({"images": images, "annotations": objects, "categories": [{"id": 1}]});
    folder.write("instances.json", labels.to_string());
    folder
}

#[test]
fn a_long_chain_of_blends_has_the_weights_of_its_pixels() {
    let folder = Folder::new();
    (0..4).for_each(|class| folder.png(&format!("{class}/a.png"), [4, 6], 80 * class));
    let nodes = format!(
        r#"{}, {}, "t": Targets(input: From("n40"))"#,
        READ.replace("From(\"files\")", "From(\"files\"), dtype: F32"),
        chain(r#""nOUT": MixUp(input: From("nIN"), weight: Uniform(0.9, 1))"#, 40)
    );
    let batches = run(&folder.graph(&nodes, &["n40", "t.class_weights"]), cpu());
    for (level, weights) in firsts(&batches, "n40").iter().zip(samples(&batches, "t.class_weights"))
    {
        let levels = values(&weights).into_iter().zip([0.0, 80.0, 160.0, 240.0]);
        let expected: f64 = levels.map(|(weight, level)| weight * level / 255.0).sum();
        assert!((level - expected).abs() < 1e-4, "{level}, not {expected}");
    }
}

#[test]
fn a_chain_that_multiplies_objects_or_partners_is_refused() {
    let folder = squares([&[[1, 1, 4]], &[[2, 2, 4]]]);
    let refusal = |partners: &str| {
        let step =
            format!(r#""nOUT": MixUp(input: From("nIN"), weight: 0.5, partners: {partners})"#);
        let read = READ.replace("FileReader", "CocoReader");
        let nodes = format!(r#"{read}, {}, "t": Targets(input: From("n40"))"#, chain(&step, 40));
        let options = cpu().on_error(pasteup_runtime::run::OnError::Skip);
        failure(&folder.graph(&nodes, &["t.boxes"]), options)
    };
    let message = refusal("Batch");
    assert_says(&message, &["node \"n21\"", "past the limit of 2097152", "mix fewer times"]);
    assert!(!message.contains("nearly every sample"), "{message}");
    assert_says(&refusal("Dataset"), &["node \"n30\"", "`partners`", "past the limit of 1024"]);
}

#[test]
fn a_chain_of_statistics_of_crops_measures_each_step() {
    let step = r#""cIN": Crop(input: From("nIN"), crop: [2, 2]), "mIN": Max(input: From("cIN")),
        "eIN": Expression(formula: "a + 1", a: From("mIN")),
        "nOUT": Erase(input: From("nIN"), anchor: [0, 0], shape: [3, 6], fill_value: From("eIN"))"#;
    let folder = Folder::numbered(3);
    let graph = folder.graph(&format!("{READ}, {}", chain(step, 12)), &["n12"]);
    for backend in backends() {
        for (level, image) in (0..).zip(test_images(&run(&graph, on(backend)), "n12")) {
            let got = [image.at(0, 0, 0), image.at(3, 0, 0)];
            assert_eq!(got, [level + 12, level].map(f64::from), "{backend}");
        }
    }
}

#[test]
fn many_pasted_objects_cut_exactly_what_they_cover() {
    let rng = &mut TestRng::new(3);
    let mut many = || Vec::from_iter((0..150).map(|_| [rng.below(58), rng.below(58), 6]));
    let (own, others) = (many(), many());
    let folder = squares([&own, &others]);
    let holds = |&[left, top, side]: &[usize; 3], at: usize| {
        (left..left + side).contains(&(at % 64)) && (top..top + side).contains(&(at / 64))
    };
    for max_overlap in [1.0, 0.5] {
        let nodes = format!(
            r#"{}, "x": CopyPaste(input: From("n0"), share: 1, max_overlap: {max_overlap}),
            "t": Targets(input: From("x"))"#,
            READ.replace("FileReader", "CocoReader")
        );
        let batches = run(&folder.graph(&nodes, &["t.masks"]), cpu());
        let shared = |a: &[usize; 3], b: &[usize; 3]| {
            [0, 1].map(|axis| 6usize.saturating_sub(a[axis].abs_diff(b[axis]))).iter().product()
        };
        let fits = |over: &&[usize; 3]| {
            own.iter()
                .map(|under| shared(under, over))
                .all(|area: usize| area as f64 <= 36.0 * max_overlap)
        };
        let pasted: Vec<_> = others.iter().filter(fits).collect();
        assert!(pasted.len() > 10);
        let covered = Vec::from_iter((0..64 * 64).map(|at| pasted.iter().any(|it| holds(it, at))));
        let mask = |square: &[usize; 3], is_under: bool| {
            Vec::from_iter(
                (0..64 * 64).map(|at| u8::from(holds(square, at) && !(is_under && covered[at]))),
            )
        };
        let left = own.iter().map(|square| mask(square, true)).filter(|mask| mask.contains(&1));
        let expected: Vec<u8> =
            left.chain(pasted.iter().map(|it| mask(it, false))).flatten().collect();
        assert!(
            samples(&batches, "t.masks")[0].to_vec::<u8>().unwrap() == expected,
            "{max_overlap}"
        );
    }
}

#[test]
fn a_mask_of_many_parts_and_holes_is_exported_as_one_equal_polygon() {
    const SIDE: usize = 64;
    for seed in 0..8 {
        let rng = &mut TestRng::new(seed);
        let mask =
            Vec::from_iter((0..SIDE * SIDE).map(|_| u8::from(rng.below(9) <= seed as usize)));
        let runs = (0..mask.len()).filter(|&at| mask[at] == 1).map(|at| [at, at + 1]);
        let outline = Outline::of_runs(&Vec::from_iter(runs), SIDE);
        let instances = vec![Instance::new(0, outline, true)];
        let row = yolo::rows(&Annotations { instances, ..Annotations::default() }, [SIDE; 2]);
        let numbers =
            row.split_whitespace().skip(1).map(|it| it.parse::<f32>().unwrap() * SIDE as f32);
        let polygon = Vec::from_iter(numbers).as_chunks().0.to_vec();
        assert!(Outline { rings: vec![polygon] }.mask(SIDE, SIDE) == mask, "seed {seed}");
    }
}
