//! Slice, Transpose, Reshape, Cat and Stack.

use super::*;
use DType::*;
use Layout::*;

#[test]
fn slice_cuts_and_pads_any_axes() {
    let pad = "out_of_bounds_policy: Pad, fill_values";
    // Where the block starts along each axis, and its shape.
    type Case<'a> = (Layout, &'a [usize], &'a str, &'a [i64], &'a [usize]);
    let cases: &[Case<'_>] = &[
        (Hwc, &[6, 9, 3], "start: [2, 1], shape: [5, 4]", &[1, 2, 0], &[4, 5, 3]),
        (Chw, &[3, 6, 9], "start: [2, 1], end: [7, 5]", &[0, 1, 2], &[3, 4, 5]),
        (Hwc, &[6, 9, 4], r#"axis_names: "HWC", start: [1, 0, 2]"#, &[1, 0, 2], &[5, 9, 2]),
        (Hw, &[1, 1], &format!("start: [-1, -2], end: [3, 2], {pad}: 7"), &[-2, -1], &[4, 4]),
        (
            Hwc,
            &[2, 3, 3],
            &format!("axes: [-1, 0], start: [1, -1], shape: [4, 4], {pad}: 7"),
            &[-1, 0, 1],
            &[4, 3, 4],
        ),
        (
            Plain,
            &[2, 3, 4, 5],
            &format!("axes: [3, 0, 1], start: [-2, 1, -1], end: [8, 4, 2], {pad}: 7"),
            &[1, -1, 0, -2],
            &[3, 3, 4, 10],
        ),
        (Plain, &[0, 4], &format!("axes: 0, shape: 3, {pad}: 7"), &[0, 0], &[3, 4]),
        (Plain, &[5], &format!("axes: 0, start: 9, shape: 2, {pad}: 7"), &[9], &[2]),
        (
            Plain,
            &[5, 4],
            "axes: 0, start: -3, end: 99, out_of_bounds_policy: TrimToShape",
            &[0, 0],
            &[5, 4],
        ),
        (Hwc, &[5, 4, 1], "axes: 0, start: 2, end: 2", &[2, 0, 0], &[0, 4, 1]),
        // These are DALI's answers.
        (Plain, &[20], "axes: 0, rel_start: 0.33, rel_shape: 0.28", &[7], &[5]),
        (Plain, &[20], "axes: 0, rel_start: 0.125, rel_shape: 0.125", &[3], &[2]),
        (Plain, &[20], "axes: 0, rel_start: 0.12, rel_end: 0.24", &[2], &[3]),
    ];
    for &(layout, shape, arguments, start, cut) in cases {
        let input = scattered(I16, layout, shape);
        let read = reader(&input);
        let expected = array(I16, layout, cut, |at| {
            let inside = |axis: usize| {
                usize::try_from(at[axis] as i64 + start[axis]).ok().filter(|&at| at < shape[axis])
            };
            (0..at.len()).map(inside).collect::<Option<Vec<_>>>().map_or(7.0, |at| read(&at))
        });
        assert_gives(
            &format!(r#"Slice(input: From("a"), {arguments})"#),
            &[&input],
            &expected,
            0.0,
        );
    }
    let node = format!(
        r#"Slice(input: From("a"), axis_names: "C", start: -1, end: 2, {pad}: [0.5, 8, 9], dtype: F32)"#
    );
    let expected = array(F32, Chw, &[3, 2, 2], |at| [0.5, 1.0, 9.0][at[0]]);
    assert_gives(&node, &[&array(U8, Chw, &[1, 2, 2], |_| 1.0)], &expected, 0.0);
}

#[test]
fn transpose_moves_axes_and_their_names() {
    type Case<'a> = (Layout, &'a [usize], &'a str, &'a [usize], Layout);
    let cases: &[Case<'_>] = &[
        (Hwc, &[4, 5, 3], "perm: [2, 0, 1]", &[2, 0, 1], Chw),
        (Chw, &[3, 4, 5], "perm: [1, -1, 0]", &[1, 2, 0], Hwc),
        (Hwc, &[4, 5, 3], "", &[2, 1, 0], Plain),
        (Hwc, &[4, 5, 3], r#"perm: [1, 0, 2], output_layout: "HWC""#, &[1, 0, 2], Hwc),
        (Hw, &[1, 7], "transpose_layout: false", &[1, 0], Hw),
        (Plain, &[2, 3, 1, 4, 5], "perm: [3, 0, 4, 2, 1]", &[3, 0, 4, 2, 1], Plain),
        (Plain, &[0, 4], "", &[1, 0], Plain),
    ];
    for &(layout, shape, arguments, perm, result) in cases {
        let input = scattered(F16, layout, shape);
        let (read, shape) = (reader(&input), Vec::from_iter(perm.iter().map(|&axis| shape[axis])));
        let expected = array(F16, result, &shape, |at| {
            let mut place = at.to_vec();
            perm.iter().zip(at).for_each(|(&axis, &at)| place[axis] = at);
            read(&place)
        });
        assert_gives(
            &format!(r#"Transpose(input: From("a"), {arguments})"#),
            &[&input],
            &expected,
            0.0,
        );
    }
}

#[test]
fn reshape_keeps_the_order() {
    let input = scattered(U8, Hwc, &[4, 6, 1]);
    let cases: &[(&str, Layout, &[usize])] = &[
        ("shape: [-1]", Plain, &[24]),
        ("shape: [2, -1, 3]", Hwc, &[2, 4, 3]),
        (r#"shape: [4, 6], layout: "HW""#, Hw, &[4, 6]),
        (r#"layout: """#, Plain, &[4, 6, 1]),
        ("rel_shape: [0.5, -1]", Plain, &[2, 12]),
        ("src_dims: [-1, 1, 0, -1]", Plain, &[1, 6, 4, 1]),
        ("src_dims: [-1, 1, 0], rel_shape: [-1, 0.5, 2]", Hwc, &[1, 3, 8]),
    ];
    for &(arguments, layout, shape) in cases {
        let mut all = values(&input).into_iter();
        let expected = array(U8, layout, shape, |_| all.next().unwrap());
        assert_gives(
            &format!(r#"Reshape(input: From("a"), {arguments})"#),
            &[&input],
            &expected,
            0.0,
        );
    }
}

#[test]
fn cat_and_stack_join_along_every_axis() {
    let wires = r#"inputs: [From("a"), From("b"), From("a")]"#;
    for (layout, shape) in [
        (Hwc, &[2, 5, 3][..]),
        (Chw, &[1, 1, 1]),
        (Hw, &[3, 2]),
        (Plain, &[2, 0, 3]),
        (Plain, &[2, 3, 1, 2]),
    ] {
        let first = scattered(U16, layout, shape);
        for axis in 0..shape.len() {
            let with = |len| [&shape[..axis], &[len], &shape[axis + 1..]].concat();
            let (second, len) = (scattered(U16, layout, &with(4)), shape[axis]);
            let (a, b) = (reader(&first), reader(&second));
            let expected = array(U16, layout, &with(2 * len + 4), |at| {
                let less = |by| [&at[..axis], &[at[axis] - by], &at[axis + 1..]].concat();
                if at[axis] < len {
                    a(at)
                } else if at[axis] < len + 4 {
                    b(&less(len))
                } else {
                    a(&less(len + 4))
                }
            });
            assert_gives(
                &format!("Cat({wires}, axis: {axis})"),
                &[&first, &second],
                &expected,
                0.0,
            );
        }
        let a = reader(&first);
        let second = array(U16, layout, shape, |at| a(at) + 1000.0);
        for axis in 0..=shape.len() {
            let (name, result) = match (layout, axis) {
                (Hw, 0 | 2) => (r#"axis_name: "C""#, if axis == 0 { Chw } else { Hwc }),
                _ => ("", Plain),
            };
            let expected =
                array(U16, result, &[&shape[..axis], &[3], &shape[axis..]].concat(), |at| {
                    a(&[&at[..axis], &at[axis + 1..]].concat()) + 1000.0 * (at[axis] % 2) as f64
                });
            assert_gives(
                &format!("Stack({wires}, axis: {axis}, {name})"),
                &[&first, &second],
                &expected,
                0.0,
            );
        }
    }
}

#[test]
fn every_type_is_moved_exactly() {
    for dtype in DTYPES {
        let image = TestImage::noise(&mut TestRng::new(1), dtype, Hwc, [5, 7, 3]);
        let nodes = r#""x": Feed(), "wide": Cat(inputs: [From("x"), From("x")], axis: 1),
            "deep": Cat(inputs: [From("wide"), From("wide")], axis: 2), "planes": Transpose(input: From("deep"), perm: [2, 0, 1]),
            "cut": Slice(input: From("planes"), axis_names: "WC", start: [7, 3]), "pair": Stack(inputs: [From("cut")], axis: -1),
            "turned": Transpose(input: From("pair"), perm: [1, 2, 3, 0]), "y": Reshape(input: From("turned"), shape: [5, 7, 3], layout: "HWC")"#;
        for backend in backends() {
            let batches =
                run(&graph(nodes, &["y"]), fed(on(backend), &[("x", vec![image.tensor()])]));
            test_images(&batches, "y")[0].assert_is(&image, &format!("{dtype} on {backend}"));
        }
    }
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    for (node, message) in [
        (
            "Slice(IMAGE, start: [1, 1], shape: [5, 1])",
            "1 to 6 reaches outside axis 1 of 4×5×3 HWC",
        ),
        ("Slice(IMAGE, start: [3, 0], end: [2, 1])", "ends at 2, before its start at 3"),
        ("Slice(IMAGE, start: [1])", "`start` has 1 values for 2 axes"),
        ("Slice(IMAGE, end: [1, 1], shape: [1, 1])", "it can't go with `end`"),
        ("Slice(IMAGE, axes: 2, shape: 1, probability: 0.5)", "would stay U8 4×5×3 HWC"),
        ("Transpose(IMAGE, perm: [0, 1])", "`perm` has 2 values, but 4×5×3 HWC has 3 axes"),
        ("Transpose(IMAGE, perm: [0, 1, -2])", "`perm` holds axis 1 twice"),
        (
            "Reshape(IMAGE, shape: [7, -1])",
            "the 60 elements of 4×5×3 HWC don't make the shape [7, -1]",
        ),
        ("Reshape(IMAGE, shape: [-1, -1])", "only one length can be −1"),
        (
            r#"Reshape(IMAGE, shape: [60], layout: "HW")"#,
            "has 1 axes, which `layout: \"HW\"` doesn't fit",
        ),
        (r#"Cat(inputs: [From("image"), From("list")])"#, "the inputs are U8 and F32"),
        (r#"Cat(inputs: [From("list")], axis_name: "C")"#, "the input has no axis C"),
        (r#"Stack(inputs: [From("image")], axis_name: "C")"#, "are made of HW images"),
        (
            r#"Stack(inputs: [From("list"), From("z")]), "z": Uniform(shape: Integer(3, 4))"#,
            "don't fit together",
        ),
    ] {
        assert_says(
            &refusal(&node.replace("IMAGE", r#"input: From("image")"#)),
            &["node \"y\"", message],
        );
    }
}
