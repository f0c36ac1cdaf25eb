//! OneOf and Select.

use crate::support::*;

#[test]
fn one_of_follows_its_weights() {
    let nodes = r#""0": Choice(a: [0]), "1": Choice(a: [1]), "2": Choice(a: [2]),
        "even": OneOf(inputs: [From("0"), From("1"), From("2")]),
        "uneven": OneOf(inputs: [From("0"), From("1"), From("2")], weights: [6, 0, 2])"#;
    let batches = run(&graph(nodes, &["even", "uneven"]), cpu().batch_size(3000));
    for (output, expected) in [("even", [1000, 1000, 1000]), ("uneven", [2250, 0, 750])] {
        for (branch, expected) in expected.into_iter().enumerate() {
            let count =
                firsts(&batches, output).iter().filter(|&&taken| taken == branch as f64).count();
            assert!(
                count.abs_diff(expected) <= expected / 10,
                "{output}: {count} of branch {branch}"
            );
        }
    }
    let message = failure(&graph(&nodes.replace("6, 0, 2", "6, 2"), &["uneven"]), cpu());
    assert_says(&message, &["argument `weights`", "one weight for each of the 3 items"]);
}

#[test]
fn an_attached_image_takes_its_images_branch() {
    let folder = Folder::labelled(&[[9, 12]; 12]);
    let nodes = r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
        "pair": Attach(input: From("photo"), other: From("photo"), name: "twin"),
        "flip": Flip(input: From("pair")), "crop": Crop(input: From("pair"), crop: [4, 5]),
        "one": OneOf(inputs: [From("flip"), From("crop")]),
        "y": Select(condition: Coin(0.7), if_true: From("one"), if_false: From("pair")), "t": Targets(input: From("y"))"#;
    let outputs = ["photo", "y", "t.twin"];
    for backend in backends() {
        let batches = run(&folder.graph(nodes, &outputs), on(backend));
        let ([photos, images, twins], mut taken) =
            (outputs.map(|name| test_images(&batches, name)), [false; 3]);
        for ((photo, image), twin) in photos.iter().zip(&images).zip(&twins) {
            twin.assert_is(image, &backend.to_string());
            let branches =
                [photo.clone(), photo.mirrored(false, true), photo.window([3, 4], [4, 5])];
            taken[branches.iter().position(|branch| branch.values == image.values).unwrap()] = true;
        }
        assert_eq!(taken, [true; 3]);
    }
}

/// The file's header is whole, so only decoding it can fail.
#[test]
fn a_branch_computes_nothing_for_the_samples_that_pass_it_over() {
    let folder = Folder::numbered(4);
    let whole = std::fs::read(folder.path().join("02.png")).unwrap();
    folder.write("02.png", &whole[..whole.len() - 25]);
    let graph = |spared: usize| {
        let nodes = format!(
            r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")), "flip": Flip(input: From("photo")),
            "info": SampleInfo(input: From("files")), "wanted": Expression(formula: "a != {spared}", a: From("info.index")),
            "blank": Uniform(range: 9, shape_like: From("photo"), dtype: U8),
            "y": Select(condition: From("wanted"), if_true: From("flip"), if_false: From("blank"))"#
        );
        folder.graph(&nodes, &["y"])
    };
    for backend in backends() {
        assert_eq!(firsts(&run(&graph(2), on(backend)), "y"), [0.0, 1.0, 9.0, 3.0]);
        assert_says(&failure(&graph(1), on(backend)), &["node \"photo\"", "02.png"]);
    }
}
