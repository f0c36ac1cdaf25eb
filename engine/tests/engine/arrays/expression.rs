//! Expression's grammar, types and broadcasting.

use super::*;
use DType::*;
use Layout::*;
use pasteup_runtime::run::explain;

fn node(formula: &str) -> String {
    format!(r#"Expression(formula: "{formula}", a: From("a"), b: From("b"))"#)
}

#[test]
fn operators_and_functions_mean_what_they_do_in_python() {
    type Answer = fn(f64, f64) -> f64;
    let cases: &[(&str, Answer)] = &[
        ("a - b - 1 + 2 * a / b / 4", |a, b| a - b - 1.0 + 2.0 * a / b / 4.0),
        ("-a ** 2 + 2 ** -b + b ** 1.5 ** 2 + +a ** 3 * b**4", |a, b| {
            -a * a + 0.5f64.powf(b) + b.powf(2.25) + a.powi(3) * b.powi(4)
        }),
        ("a // b * 100 + a % b", |a, b| (a / b).floor() * 100.0 + a.rem_euclid(b)),
        ("(a<b) + 2*(a<=b) + 4*(a>b) + 8*(a>=b) + 16*(a==b) + 32.*(a!=b)", |a, b| {
            if a < b {
                35.0
            } else if a > b {
                44.0
            } else {
                26.0
            }
        }),
        (".5e+1 * (not a > 0 or a > 1 and b > 1)", |a, b| {
            5.0 * f64::from(a <= 0.0 || a > 1.0 && b > 1.0)
        }),
        ("abs(a) + 10 * floor(a) + 100 * ceil(a) + 1e3 * round(a)", |a, _| {
            a.abs() + 10.0 * a.floor() + 100.0 * a.ceil() + 1e3 * a.round_ties_even()
        }),
        ("where(a > 0, min(a, b), max(a, -b)) + clamp(a, -1, b) * pi", |a, b| {
            (if a > 0.0 { a.min(b) } else { a.max(-b) }) + a.clamp(-1.0, b) * std::f64::consts::PI
        }),
        ("sqrt(b) + exp(a) + log(b) + 2 * log2(b) + 4 * log10(b) + pow(b, a)", |a, b| {
            b.sqrt() + a.exp() + b.ln() + 2.0 * b.log2() + 4.0 * b.log10() + b.powf(a)
        }),
        ("sin(a) + 2 * cos(a) + tan(a / 3) + atan(a) + 3 * atan2(a, b) + tanh(a)", |a, b| {
            a.sin() + 2.0 * a.cos() + (a / 3.0).tan() + a.atan() + 3.0 * a.atan2(b) + a.tanh()
        }),
        ("asin(a / 4) + 3 * acos(a / 4)", |a, _| (a / 4.0).asin() + 3.0 * (a / 4.0).acos()),
    ];
    let (a, b) =
        (|at: &[usize]| at[0] as f64 / 4.0 - 3.0, |at: &[usize]| 0.5 * (1 << at[1]) as f64);
    let inputs = [array(F32, Hw, &[25, 3], a), array(F32, Hw, &[25, 3], b)];
    for (formula, answer) in cases {
        let expected = array(F32, Hw, &[25, 3], |at| answer(a(at), b(at)));
        assert_gives(&node(formula), &inputs.each_ref(), &expected, 1e-4);
    }
}

#[test]
fn types_are_promoted_and_only_the_result_saturates() {
    for (formula, [a, b], dtype, value) in [
        ("a + b", [U8, U8], U8, 255.0),
        ("b - a", [U8, U8], U8, 0.0),
        ("a + a - a", [U8, U8], U8, 200.0),
        ("a * 2", [U8, U8], I32, 400.0),
        ("a * 2.0", [U8, U8], F32, 400.0),
        ("b / a", [U8, U8], F32, 0.5),
        ("-a", [U8, U8], I16, -200.0),
        ("b - a", [U16, U16], I32, -100.0),
        ("max(a, b)", [U16, U8], U16, 200.0),
        ("a + b", [U16, I16], I32, 300.0),
        ("a + b", [I64, F16], F32, 300.0),
        ("a + b", [U8, BF16], BF16, 300.0),
        ("a + b", [F16, BF16], F32, 300.0),
        ("a > b", [F32, F32], U8, 1.0),
        ("where(a, b, b)", [F32, U16], U16, 100.0),
    ] {
        let filled = |dtype, value| array(dtype, Hwc, &[2, 2, 1], |_| value);
        assert_gives(
            &node(formula),
            &[&filled(a, 200.0), &filled(b, 100.0)],
            &filled(dtype, value),
            0.0,
        );
    }
}

#[test]
fn shapes_are_broadcast_as_in_numpy() {
    type Array = (Layout, &'static [usize]);
    let cases: &[[Array; 3]] = &[
        [(Hwc, &[5, 7, 3]), (Plain, &[]), (Hwc, &[5, 7, 3])],
        [(Plain, &[3]), (Hwc, &[5, 7, 3]), (Hwc, &[5, 7, 3])],
        [(Hwc, &[5, 7, 1]), (Plain, &[4]), (Hwc, &[5, 7, 4])],
        [(Hwc, &[5, 1, 3]), (Hwc, &[1, 7, 1]), (Hwc, &[5, 7, 3])],
        [(Hwc, &[1, 1, 6]), (Plain, &[6]), (Hwc, &[1, 1, 6])],
        [(Chw, &[3, 5, 7]), (Hwc, &[3, 1, 1]), (Chw, &[3, 5, 7])],
        [(Hw, &[5, 7]), (Chw, &[3, 5, 7]), (Chw, &[3, 5, 7])],
        [(Hw, &[5, 7]), (Plain, &[7]), (Hw, &[5, 7])],
        [(Plain, &[2, 1, 1, 3]), (Hwc, &[5, 7, 1]), (Plain, &[2, 5, 7, 3])],
        [(Plain, &[6, 1]), (Plain, &[4]), (Plain, &[6, 4])],
        [(Plain, &[0, 4]), (Plain, &[4]), (Plain, &[0, 4])],
        [(Plain, &[]), (Plain, &[]), (Plain, &[])],
    ];
    for &[first, second, (layout, shape)] in cases {
        let inputs = [scattered(U8, first.0, first.1), scattered(I16, second.0, second.1)];
        let [a, b] = inputs.each_ref().map(reader);
        let expected = array(I32, layout, shape, |at| a(at) * 1000.0 + b(at));
        assert_gives(&node("a * 1000 + b"), &inputs.each_ref(), &expected, 0.0);
    }
}

#[test]
fn a_mistake_in_a_formula_is_pointed_at() {
    let (deep, long) = (format!("{}a{}", "(".repeat(99), ")".repeat(99)), "a+".repeat(500) + "a");
    for (formula, message) in [
        ("a * )", "at character 5 (`a * »)«`): expected a value"),
        ("a *", "at character 4 (`a *»«`): expected a value before the end"),
        ("", "expected a value before the end"),
        ("a 2", "`a »2«`): expected an operator"),
        ("(a + 1", "expected `)`"),
        ("a ^ 2", "a power is written `**`"),
        ("a + c", "`a + »c«`): nothing is wired to `c`"),
        ("sqr(a)", "did you mean `sqrt`?"),
        ("min(a)", "expected `,`; write min(x, y)"),
        ("0 < a < 9", "at character 7 (`0 < a »<« 9`): comparisons don't chain"),
        ("a × 1", "at character 3 (`a »×« 1`)"),
        ("1.2.3 + 1e99", "`»1.2.3« + 1e99`): this is no number"),
        (&deep, "nested more than 32 deep"),
        (&long, "past the limit of 1000 characters"),
    ] {
        let node = format!(r#"Expression(formula: "{formula}", a: From("image"))"#);
        assert_says(&refusal(&node), &["argument `formula`", message]);
    }
    let misfit = r#"Expression(formula: "a + b", a: From("image"), b: From("list"))"#;
    assert_says(&refusal(misfit), &["4×5×3 HWC and 2 can't be broadcast together"]);
    let skipping = r#"Expression(formula: "a * 0.5", a: From("image"), probability: 0.5)"#;
    assert_says(&refusal(skipping), &["would keep another type"]);
}

#[test]
fn no_formula_makes_it_panic() {
    let pieces =
        ["a", "2", "e", ".", "-", "*", "**", "(", ")", ",", "min", "not", "<", "=", " ", "é"];
    let (rng, mut valid) = (&mut TestRng::new(1), 0);
    for _ in 0..3000 {
        let formula: String = (0..1 + rng.below(6)).map(|_| rng.pick(&pieces)).collect();
        let nodes =
            format!(r#""a": Uniform(), "y": Expression(formula: "{formula}", a: From("a"))"#);
        match &pasteup_compiler::check::check(&graph(&nodes, &["y"])).problems[..] {
            [] => valid += 1,
            problems => assert_says(&problems[0].message, &["at character"]),
        }
    }
    assert!(valid > 50, "{valid}");
}

#[test]
fn two_formulas_draw_one_noise_without_storing_it() {
    let nodes = r#""x": Feed(), "image": Flip(input: From("x")), "noise": Uniform(range: [0.5, 1.5], shape_like: From("image")),
        "first": Expression(formula: "a * b ** 2", a: From("image"), b: From("noise")),
        "second": Expression(formula: "a * b ** 2", a: From("x"), b: From("noise"))"#;
    let inputs = [[9, 300, 3], [1, 1, 1], [20, 7, 4]]
        .map(|size| TestImage::noise(&mut TestRng::new(3), U8, Hwc, size));
    let feeds = [("x", tensors(&inputs))];
    let noise = test_images(&run(&graph(nodes, &["noise"]), fed(cpu(), &feeds)), "noise");
    let graph = graph(nodes, &["first", "second"]);
    for backend in backends() {
        let batches = run(&graph, fed(on(backend), &feeds));
        for (output, mirrored) in [("first", true), ("second", false)] {
            for (n, got) in test_images(&batches, output).iter().enumerate() {
                let input = inputs[n].mirrored(false, mirrored);
                let expected = TestImage::from_fn(F32, Hwc, input.size, |y, x, c| {
                    input.at(y, x, c) * convert(noise[n].at(y, x, c).powi(2), F32)
                });
                got.assert_is(&expected, &format!("{output} on {backend}"));
            }
        }
    }
    let (text, _) = explain(&graph, &fed(cpu(), &feeds)).unwrap();
    assert_says(&text, &[r#""noise" → "first" → "second" are one step"#]);
}
