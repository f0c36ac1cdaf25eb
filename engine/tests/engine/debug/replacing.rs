//! Going on from a replaced value or draw.

use super::*;

fn formula(text: &str) -> Replacement {
    Replacement::Formula(text.into())
}

#[test]
fn the_nodes_after_a_replaced_value_get_it() {
    let folder = Folder::numbered(3);
    let nodes = format!(
        r#"{READ}, "level": Max(input: From("photo")),
        "y": Erase(input: From("photo"), anchor: [0, 0], shape: [1, 1], fill_value: From("level"))"#
    );
    let other = Folder::new();
    let noise = TestImage::noise(&mut TestRng::new(2), DType::U8, Layout::Hwc, [5, 7, 3]);
    other.npy("noise.npy", &noise.tensor());
    other.png("grey.png", [2, 2], 77);
    let file = |name| Replacement::File(other.path().join(name));
    for backend in backends() {
        let mut debugger = Debugger::new(&folder.graph(&nodes, &["y"]), on(backend)).unwrap();
        debugger.finish().unwrap();
        debugger.replace("photo", None, &formula("a * 2 + 10")).unwrap();
        assert_eq!(debugger.steps().last().unwrap().node, "photo");
        debugger.replace("photo", Some(2), &formula("a + 250")).unwrap();
        assert_eq!(firsts(&[debugger.finish().unwrap()], "y"), [10.0, 12.0, 255.0]);

        debugger.replace("level", Some(0), &array_replacement(&[], vec![200u8]).unwrap()).unwrap();
        assert_eq!(firsts(&[debugger.finish().unwrap()], "y"), [200.0, 12.0, 255.0]);

        // The replaced level goes, as it came of the old image.
        debugger.replace("photo", Some(0), &file("noise.npy")).unwrap();
        debugger.replace("photo", Some(1), &file("grey.png")).unwrap();
        let got = test_images(&[debugger.finish().unwrap()], "y");
        let most = noise.values.iter().copied().fold(0.0, f64::max);
        let expected = TestImage::from_fn(DType::U8, Layout::Hwc, noise.size, |y, x, c| {
            if (y, x) == (0, 0) { most } else { noise.at(y, x, c) }
        });
        got[0].assert_is(&expected, &backend.to_string());
        assert_eq!(got[1].values, [77.0; 12]);

        debugger.replace("files", Some(2), &file("grey.png")).unwrap();
        assert_eq!(firsts(&[debugger.finish().unwrap()], "y"), [0.0, 1.0, 77.0]);
        debugger.seek(0, 0).unwrap();
        assert_eq!(firsts(&[debugger.finish().unwrap()], "y"), [0.0, 1.0, 2.0]);
    }
}

#[test]
fn replacing_each_value_by_itself_changes_nothing() {
    let folder = Folder::labelled(&[[12, 17]; 4]);
    let graph = folder.graph(TANGLED, &["y", "t.class_weights"]);
    for backend in backends() {
        let mut debugger = Debugger::new(&graph, on(backend)).unwrap();
        for wire in ["photo", "crop", "colour", "erased", "either", "four", "y"] {
            debugger.run_through(wire).unwrap();
            debugger.replace(wire, None, &formula("a")).unwrap();
        }
        let (stepped, normal) = (debugger.finish().unwrap(), run(&graph, on(backend)));
        for (name, tensors) in stepped.outputs() {
            assert_same(tensors, &samples(&normal, name), name);
        }
    }
}

#[test]
fn a_replaced_draw_is_used_and_moves_no_other() {
    let nodes = r#""x": Feed(), "crop": RandomResizedCrop(input: From("x"), size: [4, 5]),
        "flip": Flip(input: From("crop")), "dark": Invert(input: From("crop")), "y": OneOf(inputs: [From("flip"), From("dark")])"#;
    let rng = &mut TestRng::new(4);
    let inputs =
        Vec::from_iter((0..6).map(|_| TestImage::noise(rng, DType::U8, Layout::Hwc, [9, 11, 3])));
    for backend in backends() {
        let options = fed(on(backend), &[("x", tensors(&inputs))]);
        let mut debugger = Debugger::new(&graph(nodes, &["y"]), options).unwrap();
        let before = test_images(&[debugger.finish().unwrap()], "y");
        debugger.redraw("crop", Some(3), "window", &[2.0, 6.0, 4.0, 5.0]).unwrap();
        let window = inputs[3].window([2, 6], [4, 5]);
        image(&debugger, "crop", 3).assert_is(&window, "the window");
        let after = test_images(&[debugger.finish().unwrap()], "y");
        assert_eq!(Vec::from_iter((0..6).filter(|&n| after[n].values != before[n].values)), [3]);

        assert!((0..6).any(|n| debugger.value("flip", n).unwrap().is_none()));
        debugger.redraw("y", None, "branch", &[0.0]).unwrap();
        for n in 0..6 {
            let expected = image(&debugger, "crop", n).mirrored(false, true);
            image(&debugger, "flip", n).assert_is(&expected, "the branch");
            image(&debugger, "y", n).assert_is(&expected, "the choice");
        }
        assert_eq!(debugger.replaced_nodes(), ["crop", "y"]);
    }
}

#[test]
fn a_failing_node_can_be_given_another_input() {
    let folder = Folder::numbered(3);
    let nodes = format!(
        r#"{READ}, "level": Mean(input: From("photo")), "y": Invert(input: From("photo"), probability: From("level"))"#
    );
    let mut debugger = Debugger::new(&folder.graph(&nodes, &["y"]), cpu()).unwrap();
    let message = debugger.finish().unwrap_err().to_string();
    assert_eq!(message, failure(&folder.graph(&nodes, &["y"]), cpu()));
    assert_eq!(values(&debugger.value("level", 2).unwrap().unwrap()), [2.0]);
    debugger.replace("level", None, &formula("min(a, 1)")).unwrap();
    assert_eq!(firsts(&[debugger.finish().unwrap()], "y"), [0.0, 254.0, 253.0]);
}

#[test]
fn what_does_not_fit_is_refused_and_changes_nothing() {
    let folder = Folder::labelled(&[[9, 12]; 2]);
    let nodes = r#""files": CocoReader(file_root: ".", annotations_file: "instances.json"), "photo": Decode(input: From("files")),
        "crop": RandomResizedCrop(input: From("photo"), size: [4, 5]), "y": Hsv(input: From("crop"), saturation: Uniform(0, 2), probability: Uniform(1, 1)),
        "t": Targets(input: From("y"))"#;
    let graph = folder.graph(nodes, &["y", "t.boxes"]);
    let mut debugger = Debugger::new(&graph, cpu()).unwrap();
    let before = debugger.finish().unwrap();
    let bytes =
        |shape: &[usize]| array_replacement(shape, vec![0u8; shape.iter().product()]).unwrap();
    let file = |name| Replacement::File(folder.path().join(name));
    for (wire, sample, with, says) in [
        (
            "crop",
            0,
            array_replacement(&[1], vec![0f32]).unwrap(),
            "the value is U8, but the replacement is F32",
        ),
        ("crop", 0, bytes(&[5, 4, 3]), "take U8 4×5×3 HWC, but the replacement is U8 5×4×3"),
        ("photo", 0, bytes(&[9, 12]), "take U8 ?×?×3 HWC, but the replacement is U8 9×12"),
        ("photo", 0, bytes(&[8, 8, 3]), "belong to 9×12 pixels, but the replacement has 8×8"),
        ("photo", 0, formula("a +"), "the formula is wrong: "),
        ("photo", 0, file("none.png"), "cannot read "),
        ("photo", 0, file("00.txt"), "00.txt: "),
        ("t.boxes", 0, file("00.png"), "is not an image; give an npy file"),
        ("files", 0, formula("a"), "only a file can replace a file"),
        ("photo", 2, formula("a"), "there is no sample 2; the batch's are 0 to 1"),
        ("foto", 0, formula("a"), "no node \"foto\" runs; did you mean `photo`?"),
        ("t.box", 0, formula("a"), "has no port `box`; did you mean `boxes`?"),
    ] {
        assert_says(&debugger.replace(wire, Some(sample), &with).unwrap_err().to_string(), &[says]);
    }
    for (node, name, values, says) in [
        (
            "crop",
            "window",
            &[0.0, 8.0, 4.0, 5.0][..],
            "4×5 at y 0, x 8 is not inside the image of 9×12",
        ),
        ("crop", "window", &[1.0], "it has 4 values"),
        ("crop", "windows", &[1.0], "did you mean `window`?"),
        ("y", "probability", &[2.0], "argument `probability`: 2 is too large"),
        ("y", "saturation", &[f64::NAN], "it takes finite numbers"),
        ("y", "applies", &[2.0], "it takes 0 for no, 1 for yes"),
    ] {
        assert_says(&debugger.redraw(node, None, name, values).unwrap_err().to_string(), &[says]);
    }
    assert_eq!((debugger.steps().len(), debugger.replaced_nodes().len()), (5, 0));
    assert_same(debugger.finish().unwrap().output("y").unwrap(), before.output("y").unwrap(), "y");
    assert_says(&debugger.seek(0, 1).unwrap_err().to_string(), &["there is no batch 1"]);
}
