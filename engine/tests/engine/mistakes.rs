//! What the checker says about each kind of mistake.

use crate::support::*;
use pasteup_compiler::check::check;
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::ErrorKind;
use pasteup_runtime::run::Pipeline;

/// The node "x" stands alone on line 2, with its operator at column 6. No file exists.
fn with(node: &str) -> Graph {
    let before = r#""files": FileReader(file_root: "nowhere"), "photo": Decode(input: From("files")), "small": Resize(input: From("photo"), size: [8, 8]), "arrays": NumpyReader(file_root: "nowhere"), "coin": CoinFlip(), "vast": Uniform(shape: [16777216, 16777216, 16777216, 0]),"#;
    graph(&format!("{before}\n\"x\": {node},\n"), &["x"]).with_variable("data", 1)
}

fn errors(graph: &Graph) -> Vec<String> {
    let problems = check(graph).problems;
    problems
        .iter()
        .filter(|problem| problem.is_error())
        .map(|problem| graph.describe(problem))
        .collect()
}

/// Each case has a `|` where the message must point, and gives that one message only.
fn each_is_refused(cases: &[(&str, &str)]) {
    for (node, cause) in cases {
        let errors = errors(&with(&node.replace('|', "")));
        assert_eq!(errors.len(), 1, "{node}: {errors:#?}");
        let place = format!("graph:2:{}\n", 6 + node.find('|').unwrap());
        assert_says(&errors[0], &["node \"x\"", cause, &place]);
    }
}

#[test]
fn a_misspelt_name_gets_the_nearest() {
    each_is_refused(&[
        (r#"|Rezise(input: From("photo"))"#, "did you mean `Resize`?"),
        (r#"|random_resized_crop()"#, "did you mean `RandomResizedCrop`?"),
        (r#"|ToGray()"#, "Albumentations, use `Grayscale(num_output_channels: 3, "),
        (r#"|ImageFolder()"#, "did you mean `FileReader`?"),
        (r#"|one_hot()"#, "use the port `class_weights` of Targets"),
        (r#"RandomResizedCrop(input: From("photo"), |sise: 4)"#, "did you mean `size`?"),
        (r#"Flip(input: |From("foto"))"#, "did you mean `photo`?"),
        (r#"Normal(mean: |From("files.lable"))"#, "did you mean `label`?"),
        (r#"Normal(mean: |Var("dta"))"#, "did you mean `data`?"),
        (r#"Normal(mean: |Unifrom(0, 1))"#, "did you mean `Uniform`?"),
        (
            r#"Resize(input: From("photo"), size: 4, interp_type: |Lanczos)"#,
            "did you mean `Lanczos3`?",
        ),
        (r#"Normal(device: |Cuda)"#, "`Cpu`"),
    ]);
}

#[test]
fn a_wrong_wire_is_explained() {
    each_is_refused(&[
        (r#"|Flip()"#, "needs the argument `input`"),
        (r#"Flip(input: |"photo")"#, "write From(\"photo\")"),
        (r#"Flip(input: |From("files"))"#, "put a Decode node between them"),
        (r#"Flip(input: |From("coin"))"#, "needs an image"),
        (r#"Decode(input: |From("photo"))"#, "needs a reader's file"),
        (r#"Normal(mean: |From("photo"))"#, "needs numbers"),
        (r#"Flip(input: |From("x"))"#, "a cycle, \"x\" → \"x\""),
        (r#"Cast(input: From("coin"), dtype: |Choice([U8, F32]))"#, "the same for all samples"),
        (r#"Normal(mean: |PerBatch(From("coin")))"#, "PerBatch can't hold a wire"),
        (r#"Normal(mean: |Coin(From("vast")))"#, "single numbers"),
        (
            r#"MultiPaste(input: From("photo"), in_ids: |From("vast"))"#,
            "expected a list of numbers",
        ),
    ]);
}

#[test]
fn a_wrong_value_is_explained() {
    each_is_refused(&[
        (r#"Normal(mean: |"one")"#, "expected a number"),
        (r#"Normal(mean: |[1, 2])"#, "expected one value"),
        (r#"Normal(mean: |NaN)"#, "not a finite number"),
        (r#"Normal(stddev: |-1)"#, "-1 is too small; the least is 0"),
        (r#"Normal(shape: |1.5)"#, "expected a whole number"),
        (r#"Uniform(range: |[2, 1])"#, "backwards"),
        (r#"Uniform(values: |[])"#, "nothing to draw from"),
        (r#"Choice(a: |[])"#, "nothing to draw from"),
        (r#"Choice(a: |2.5)"#, "no number of items"),
        (r#"Choice(a: |[[1, 2], 3])"#, "the list mixes"),
        (r#"Choice(a: [1, 2], p: |[1])"#, "one weight for each of the 2 items"),
        (r#"FileReader(file_root: |3)"#, "a path in quotes"),
        (r#"Flip(input: From("photo"), vertical: |2)"#, "expected true or false"),
        (r#"Flip(input: From("photo"), probability: |1.5)"#, "the most is 1"),
        (r#"Resize(input: From("photo"), size: |[1, 2, 3])"#, "expected [height, width]"),
    ]);
}

#[test]
fn a_wrong_draw_is_explained() {
    each_is_refused(&[
        (r#"Normal(mean: |Uniform(1))"#, "Uniform(low, high)"),
        (r#"Normal(mean: |Uniform(2, 1))"#, "backwards"),
        (r#"Normal(mean: |Integer(0.2, 0.8))"#, "no whole number"),
        (r#"Normal(mean: |Integer(-1e30, 1e30))"#, "too wide"),
        (r#"Normal(mean: |Beta(0, 1))"#, "above 0"),
        (r#"Normal(mean: |Coin(2))"#, "from 0 to 1"),
        (r#"Normal(mean: |Choice([]))"#, "at least one item"),
        (r#"Normal(mean: |Schedule([[5, 1], [5, 2]]))"#, "rising epochs"),
        (r#"Normal(mean: |Schedule(Choice([0, 1])))"#, "rising epochs"),
        (r#"Normal(stddev: |Uniform(-1, 1))"#, "can draw a value out of range"),
    ]);
    assert_eq!(errors(&with("CoinFlip(probability: Integer(-0.9, 1.9))")), [""; 0]);
}

#[test]
fn arguments_that_do_not_go_together_are_explained() {
    each_is_refused(&[
        (r#"|Resize(input: From("photo"))"#, "needs one of the arguments `size`"),
        (r#"Resize(input: From("photo"), size: 4, resize_shorter: |4)"#, "can't go with `size`"),
        (r#"|Resize(input: From("photo"), size: 30000)"#, "past the limit of 2 GiB"),
        (r#"|Uniform(shape: [16777216, 16777216, 16777216])"#, "past the limit of 2 GiB"),
        (r#"Crop(input: From("small"), crop: |[9, 8])"#, "9 doesn't fit in U8 8×8×3 HWC"),
        (r#"Crop(input: From("photo"), dtype: F32, probability: |0.5)"#, "another type"),
        (r#"CropMirrorNormalize(input: From("photo"), mean: |[1, 2])"#, "2 values for 3 channels"),
        (r#"CropMirrorNormalize(input: From("photo"), std: |[1, 0, 1])"#, "divide by zero"),
        (
            r#"MultiPaste(input: From("photo"), shapes: |[[1, 1], [1, 1]], out_anchors: [[0, 0], [0, 0], [0, 0]])"#,
            "2 rows for 3 pastes",
        ),
    ]);
}

#[test]
fn all_mistakes_come_at_once_and_a_broken_node_hides_none_but_its_own_effects() {
    let nodes = r#""a": Flip(input: From("c")), "b": Flip(input: From("a")), "c": Flip(input: From("b")),
        "d": Nromal(), "after": Cast(input: From("d"), dtype: U8), "files": FileReader(file_root: "nowhere")"#;
    let graph = graph(nodes, &["a", "after", "files", "gone"]).with_output("../up", "files.label");
    let refusal = Pipeline::new(&graph, cpu().batch_size(0).set("dta", 1)).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Invalid);
    let causes = [
        "the batch size is 0",
        "no variable `dta`",
        "\"a\" → \"b\" → \"c\" → \"a\"",
        "no operator `Nromal`",
        "\"files\" is a file",
        "no node \"gone\"",
        "becomes a folder's",
    ];
    assert_says(&refusal.to_string(), &causes);
    assert_eq!(refusal.to_string().lines().count(), causes.len(), "{refusal}");
    assert_says(&errors(&Graph::new())[0], &["no outputs"]);
}

#[test]
fn a_fed_node_has_only_its_own_port() {
    let options = fed(cpu(), &[("x", vec![numbers(&[], [1.0])])]);
    assert_says(&failure(&graph(r#""x": Feed()"#, &["x.label"]), options), &["no port `label`"]);
}

#[test]
fn probability_gets_a_warning_only_where_it_makes_an_output_uneven() {
    for source in [r#"Decode(input: From("files"))"#, r#"NumpyReader(file_root: "nowhere")"#] {
        let nodes = format!(
            r#""files": FileReader(file_root: "nowhere"), "image": {source},
            "even": Resize(input: From("image"), size: 8),
            "uneven": Crop(input: From("even"), crop: 4, probability: 0.5),
            "still": Flip(input: From("uneven")),
            "mended": Resize(input: From("still"), size: 8),
            "harmless": Flip(input: From("even"), probability: 0.5)"#
        );
        let problems =
            check(&graph(&nodes, &["still", "mended", "harmless", "files.label"])).problems;
        assert_eq!(problems.len(), 1, "{source}: {problems:?}");
        assert!(!problems[0].is_error());
        assert_says(
            &problems[0].to_string(),
            &["output \"still\"", "differ in size", "node \"uneven\""],
        );
    }
}

#[test]
fn a_node_that_no_output_needs_gets_a_warning_and_does_not_run() {
    let pipeline = Pipeline::new(&with("Normal()"), cpu()).unwrap();
    assert_says(&pipeline.notes().join("\n"), &["node \"files\": no output depends on it"]);
    assert_eq!(pipeline.map(Result::unwrap).count(), 1);
}

#[test]
fn a_wired_value_is_held_to_the_same_rules_in_the_run() {
    let image = r#""x": Uniform(shape: [4, 4, 3], dtype: U8), "low": Uniform(values: [0.25]),"#;
    for (node, cause) in [
        (
            r#"RandomResizedCrop(input: From("x"), size: 2, random_area: [1, From("low")])"#,
            "`random_area`: [1, 0.25] is backwards",
        ),
        (r#"Letterbox(input: From("x"), size: From("low"))"#, "`size`: 0 is too small"),
        (r#"Choice(a: From("low"))"#, "no number of items"),
        (r#"Normal(mean: Uniform(1, From("low")))"#, "backwards"),
        (r#"Resize(input: From("x"), size: 2, roi_start: From("low"), roi_end: 0.25)"#, "is empty"),
        (r#"Normal(shape: [16777216, 16])"#, "2 GiB of draws a batch"),
    ] {
        let error = try_run(&graph(&format!(r#"{image} "y": {node}"#), &["y"]), cpu()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Failed);
        assert_says(&error.to_string(), &["node \"y\"", cause]);
    }
}

#[test]
fn a_bypass_needs_an_input_to_hand_on() {
    each_is_refused(&[
        (r#"Decode(input: From("files"), bypass: |true)"#, "Decode can't be bypassed"),
        (r#"FileReader(file_root: ".", bypass: |true)"#, "FileReader can't be bypassed"),
        (r#"Targets(input: From("photo"), bypass: |true)"#, "Targets can't be bypassed"),
        (r#"|Flip(bypass: true)"#, "hands on its `input`; wire a node to it"),
        (r#"Flip(input: |From("foto"), bypass: true)"#, "did you mean `photo`?"),
        (r#"Flip(input: From("photo"), bypass: |Coin(0.5))"#, "the same for all samples"),
    ]);
}

#[test]
fn a_number_may_stand_in_quotes() {
    let quoted = graph(r#""x": Normal(mean: " 2.5e0", stddev: "0", shape: ["2.0"])"#, &["x"]);
    assert_eq!(values(&samples(&run(&quoted, cpu()), "x")[0]), [2.5; 2]);
}

#[test]
fn a_draw_that_can_give_a_refused_value_is_found_before_the_run() {
    let node = |text: &str| text.replacen('(', r#"(input: From("photo"), "#, 1);
    for (text, cause) in [
        ("MedianBlur(window_size: |Integer(3, 7))", "a window of 4 has no middle"),
        ("GaussianBlur(window_size: |[3, PerBatch(Uniform(3, 9))])", "a window of 4"),
        ("GaussianBlur(window_size: |Schedule([[0, 3], [9, Choice([5, 6])]]))", "a window of 6"),
        ("RandomErasing(scale: |[Uniform(0.1, 0.5), Uniform(0.4, 1)])", "[0.5, 0.4] is backwards"),
        ("Gamma(gamma: |Uniform(Uniform(1, 3), 2))", "Uniform(3, 2) is backwards"),
        ("CropMirrorNormalize(std: |Integer(-1, 1))", "can draw a value that fails"),
        ("CropMirrorNormalize(mean: |[1, Uniform(0, 1)])", "can draw a value that fails"),
        ("SelectChannels(channels: |[0, Integer(1, 3)])", "can draw a value that fails"),
        ("RandAugment(magnitude: |Uniform(20, 40))", "can draw a value that fails"),
    ] {
        each_is_refused(&[(&node(text), cause)]);
    }
    let about_x = |text: &str| {
        let problems = check(&with(&node(text))).problems.into_iter();
        Vec::from_iter(problems.filter(|problem| problem.place.node() == Some("x")))
    };
    for text in [
        "MedianBlur(window_size: Choice([3, 5, 7]))",
        "GaussianBlur(sigma: Choice([0, 2]))",
        "CropMirrorNormalize(std: Uniform(0, 2))",
        "RandomErasing(scale: [Schedule([[0, 0.1], [5, 0.6]]), Schedule([[0, 0.2], [5, 0.7]])])",
        "Gamma(gamma: Normal(1, 0.1))",
    ] {
        assert_eq!(about_x(text), [], "{text}");
    }
    let warnings = about_x("Gamma(gamma: Normal(1, 0.25))");
    assert!(!warnings[0].is_error());
    assert_says(&warnings[0].message, &["Normal has no ends", "-0.5 is too small"]);
}
