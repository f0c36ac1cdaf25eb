//! Whole numbers are exact, or refused.

use super::*;
use DType::*;
use Layout::*;

const ID: i64 = 20_180_000_123;
/// Not even an f64 holds it.
const HASH: i64 = (1 << 60) + 1;

fn ids(layout: Layout, values: [i64; 2]) -> Tensor {
    Tensor::from_vec(
        TensorInfo { dtype: I64, layout, shape: [1, 2].as_slice().into() },
        values.into(),
    )
}

fn formula(text: &str) -> String {
    format!(r#"Expression(formula: "{text}", a: From("a"), dtype: I64)"#)
}

#[test]
fn formulas_and_extremes_are_exact_on_numbers_and_on_images() {
    let cases = [
        (formula("a + 1"), vec![ID + 1, 1 - HASH]),
        (formula("a // 1000"), vec![ID / 1000, (-HASH).div_euclid(1000)]),
        (formula("a % 1000"), vec![123, (-HASH).rem_euclid(1000)]),
        (formula("a * a // a"), vec![ID, -HASH]),
        (formula("(a == 20180000123) + 2 * (a == 20180000124)"), vec![1, 0]),
        (formula("where(a > 0, a, -a)"), vec![ID, HASH]),
        (formula("where(a > 0, a - 20180000000, 0) * 2.0"), vec![246, 0]),
        (formula("where(a > 0, 7 // max(a, 0), 9)"), vec![0, 9]),
        (r#"Max(input: From("a"))"#.to_owned(), vec![ID]),
        (r#"Min(input: From("a"), axes: 1)"#.to_owned(), vec![-HASH]),
    ];
    for (node, expected) in cases {
        for layout in [Plain, Hw] {
            for got in results(&node, &[&ids(layout, [ID, -HASH])]) {
                assert_eq!(got.to_vec::<i64>().unwrap(), expected, "{node} in {layout:?}");
            }
        }
    }
}

#[test]
fn products_of_narrow_images_are_exact() {
    let image = array(U16, Hw, &[1, 2], |at| [65535.0, 3.0][at[1]]);
    for got in results(&formula("a * 1001 + 2"), &[&image]) {
        assert_eq!(got.to_vec::<i64>().unwrap(), [65_600_537, 3005]);
    }
}

#[test]
fn what_would_be_clamped_or_rounded_is_refused() {
    let failure_on = |node: &str, input: Tensor| {
        failure(
            &graph(&format!(r#""a": Feed(), "y": {node}"#), &["y"]),
            fed(cpu(), &[("a", vec![input])]),
        )
    };
    let (numbers, image) = (ids(Plain, [ID, HASH]), ids(Hw, [ID, 0]));
    let cases = [
        (formula("a * 8"), &numbers, "9223372036854775816 doesn't fit in I64"),
        (formula("a ** 9"), &numbers, "overflows"),
        (formula("a // 0"), &numbers, "by zero"),
        (
            r#"Expression(formula: "a + a", a: From("a"))"#.into(),
            &array(U8, Plain, &[], |_| 200.0),
            "400 doesn't fit in U8",
        ),
        (
            r#"Cast(input: From("a"), dtype: I32)"#.into(),
            &numbers,
            "20180000123 doesn't fit in I32",
        ),
        (
            r#"Cast(input: From("a"), dtype: F16)"#.into(),
            &array(F32, Plain, &[], |_| 7e4),
            "70000 doesn't fit in F16",
        ),
        (
            r#"Cast(input: From("a"), dtype: BF16)"#.into(),
            &array(I32, Plain, &[], |_| 257.0),
            "257 doesn't fit in BF16",
        ),
        (r#"Constant(value: From("a"), dtype: I64)"#.into(), &numbers, "past 2^53"),
        (r#"Erase(input: From("a"), anchor: [0, 1], shape: [1, 1])"#.into(), &image, "would round"),
        (r#"MedianBlur(input: From("a"))"#.into(), &image, "would round"),
    ];
    for (node, input, words) in cases {
        assert_says(&failure_on(&node, input.clone()), &["\"y\"", words]);
    }
    for (node, words) in [
        ("Constant(value: 20180000123)", "F32 would round 20180000123; set `dtype` to I64"),
        ("Constant(value: 9007199254740993, dtype: I64)", "past 2^53"),
        ("Constant(value: [1, 300], dtype: U8)", "300 doesn't fit in U8"),
        ("Uniform(values: [16777217])", "F32 would round"),
        ("Choice(a: 1000, dtype: U8)", "999 doesn't fit in U8"),
        (
            r#"LookupTable(input: From("image"), values: [16777217], dtype: I32)"#,
            "would round 16777217",
        ),
        (r#"LookupTable(input: From("image"), values: [300], dtype: U8)"#, "not 300"),
    ] {
        assert_says(&refusal(node), &[words]);
    }
}

#[test]
fn ids_that_the_graph_holds_are_exact() {
    for node in ["Constant(value: 20180000123, dtype: I64)", "Choice(a: [20180000123])"] {
        let batches = run(&graph(&format!(r#""y": {node}"#), &["y"]), cpu());
        assert_eq!(samples(&batches, "y")[0].to_vec::<i64>().unwrap(), [ID], "{node}");
    }
}
