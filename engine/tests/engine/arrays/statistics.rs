//! The statistics, and Normalize.

use super::*;
use DType::*;
use Layout::*;

/// The values that differ from `place` only along the axes `over`.
fn group(input: &Tensor, over: &[usize], place: &[usize]) -> Vec<f64> {
    let belongs = |other: &[usize]| {
        (0..place.len()).all(|axis| over.contains(&axis) || other[axis] == place[axis])
    };
    let all = places(input.shape()).into_iter().zip(values(input));
    all.filter(|(other, _)| belongs(other)).map(|(_, value)| value).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64], centre: f64, ddof: usize) -> f64 {
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    if values.len() > ddof { squares / (values.len() - ddof) as f64 } else { 0.0 }
}

/// An input, the arguments that pick its axes, and those axes.
const CASES: &[(Layout, &[usize], &str, &[usize])] = &[
    (Hwc, &[5, 7, 3], "", &[0, 1, 2]),
    (Hwc, &[5, 7, 4], r#"axis_names: "HW","#, &[0, 1]),
    (Chw, &[3, 5, 7], r#"axis_names: "HW","#, &[1, 2]),
    (Chw, &[3, 5, 7], "axes: 1,", &[1]),
    (Hwc, &[5, 7, 3], r#"axis_names: "C","#, &[2]),
    (Hw, &[5, 7], "axes: -1,", &[1]),
    (Hwc, &[1, 1, 1], "", &[0, 1, 2]),
    (Plain, &[2, 3, 4, 5], "axes: [2, 0],", &[0, 2]),
];

#[test]
fn statistics_go_over_any_axes() {
    type Answer = fn(&[f64]) -> f64;
    let statistics: [(&str, DType, Answer); 5] = [
        ("Mean(", F32, mean),
        ("StdDev(", F32, |values| variance(values, mean(values), 0).sqrt()),
        ("StdDev(ddof: 1,", F32, |values| variance(values, mean(values), 1).sqrt()),
        ("Min(", U8, |values| values.iter().copied().fold(255.0, f64::min)),
        ("Max(", U8, |values| values.iter().copied().fold(0.0, f64::max)),
    ];
    for (case, &(layout, shape, axes, over)) in CASES.iter().enumerate() {
        let input = scattered(U8, layout, shape);
        for (at, (node, dtype, answer)) in statistics.iter().enumerate() {
            let (keeps, mut kept) = ((case + at) % 2 == 0, shape.to_vec());
            over.iter().for_each(|&axis| kept[axis] = 1);
            let mut answers =
                places(&kept).into_iter().map(|place| answer(&group(&input, over, &place)));
            let left = (0..shape.len()).filter(|axis| keeps || !over.contains(axis));
            let layout = if !axes.contains("\"C\"") {
                Plain
            } else if keeps {
                layout
            } else {
                Hw
            };
            let expected =
                array(*dtype, layout, &Vec::from_iter(left.map(|axis| kept[axis])), |_| {
                    answers.next().unwrap()
                });
            let node = format!(r#"{node} {axes} input: From("a"), keep_dims: {keeps})"#);
            assert_gives(&node, &[&input], &expected, 1e-5);
        }
    }
}

#[test]
fn normalize_uses_a_samples_own_statistics() {
    for &(layout, shape, axes, over) in CASES {
        let input = scattered(U8, layout, shape);
        let read = reader(&input);
        let expected = array(F32, layout, shape, |at| {
            let group = group(&input, over, at);
            let deviation = variance(&group, mean(&group), 0).sqrt();
            3.0 + if deviation > 0.0 { 2.0 * (read(at) - mean(&group)) / deviation } else { 0.0 }
        });
        let node = format!(r#"Normalize({axes} input: From("a"), scale: 2, shift: 3)"#);
        assert_gives(&node, &[&input], &expected, 1e-4);
    }
}

#[test]
fn normalize_finds_what_it_is_not_given() {
    let input = scattered(I16, Hwc, &[5, 7, 3]);
    let (read, given) = (reader(&input), [10.0, 90.0, 200.0]);
    let check = |arguments: &str, answer: &dyn Fn(f64, &[f64], f64) -> f64| {
        let expected = array(F32, Hwc, &[5, 7, 3], |at| {
            answer(read(at), &group(&input, &[0, 1], at), given[at[2]])
        });
        assert_gives(
            &format!(r#"Normalize(input: From("a"), {arguments})"#),
            &[&input],
            &expected,
            1e-4,
        );
    };
    check("mean: [10, 90, 200], ddof: 1, epsilon: 500", &|value, group, given| {
        (value - given) / (variance(group, given, 1) + 500.0).sqrt()
    });
    check("stddev: [[[10, 90, 200]]]", &|value, group, given| (value - mean(group)) / given);
    check("mean: 7, stddev: [10, 90, 200], ddof: 9", &|value, _, given| (value - 7.0) / given);
}

#[test]
fn statistics_refuse_what_they_cannot_measure() {
    for (node, message) in [
        (r#"Mean(input: From("list"), axis_names: "HW")"#, "the input has no axis H"),
        (r#"Max(input: From("image"), axes: 3)"#, "the input has 3 axes, so `axes` can't hold 3"),
        (r#"Min(input: From("z")), "z": Uniform(shape: [0, 4])"#, "F32 0×4 has no values"),
        (r#"Normalize(input: From("image"), mean: [1, 2])"#, "can't be broadcast together"),
        (r#"Normalize(input: From("list"), stddev: [[1], [2]])"#, "is larger than the input"),
    ] {
        assert_says(&refusal(node), &["node \"y\"", message]);
    }
}
