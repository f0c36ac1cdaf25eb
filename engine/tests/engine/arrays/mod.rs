//! The operators that take arrays of any rank, against naive references.

mod expression;
mod shapes;
mod statistics;
mod whole;

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout, Tensor, TensorInfo};

/// An array of `value` at each place.
fn array(
    dtype: DType,
    layout: Layout,
    shape: &[usize],
    mut value: impl FnMut(&[usize]) -> f64,
) -> Tensor {
    let info = TensorInfo { dtype, layout, shape: shape.into() };
    Tensor::from_numbers(info, places(shape).iter().map(|place| value(place)))
}

/// In the order of storage.
fn places(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![vec![]], |places, &len| {
        places
            .iter()
            .flat_map(|place| (0..len).map(move |at| [place, &[at][..]].concat()))
            .collect()
    })
}

/// Values from 1 to 200.
fn scattered(dtype: DType, layout: Layout, shape: &[usize]) -> Tensor {
    let mut rng = TestRng::new(shape.iter().sum::<usize>() as u64);
    array(dtype, layout, shape, |_| rng.between(1, 200) as f64)
}

/// Looks an array's values up by place, which is broadcast.
fn reader(tensor: &Tensor) -> impl Fn(&[usize]) -> f64 + use<> {
    let (all, shape) = (values(tensor), tensor.shape().to_vec());
    move |place| {
        let own = shape.iter().zip(&place[place.len() - shape.len()..]);
        all[own.fold(0, |index, (len, at)| index * len + at % len)]
    }
}

/// A node's result on each back end. Its wires `From("a")` and so on carry `inputs`: first as they are
/// fed, and then as a back end makes them, so that nothing is computed while planning.
fn results(node: &str, inputs: &[&Tensor]) -> Vec<Tensor> {
    let mut results = Vec::new();
    for (backend, is_known) in
        backends().into_iter().flat_map(|backend| [(backend, true), (backend, false)])
    {
        let (mut nodes, mut options) = (format!(r#""y": {node}"#), on(backend));
        for (name, &input) in ["a", "b", "c"].into_iter().zip(inputs) {
            if is_known || input.info().elements() == 0 {
                nodes += &format!(r#", "{name}": Feed()"#);
                options = fed(options, &[(name, vec![input.clone()])]);
                continue;
            }
            nodes += &format!(
                r#", "fed {name}": Feed(), "row {name}": Reshape(input: From("fed {name}"), shape: [1, -1, 1], layout: "CHW"),
                "{name}": Reshape(input: From("row {name}"), shape: {:?}, layout: {:?})"#,
                input.shape(),
                input.layout()
            );
            options = fed(options, &[(&format!("fed {name}"), vec![input.clone()])]);
        }
        results.extend(samples(&run(&graph(&nodes, &["y"]), options), "y"));
    }
    results
}

/// `slack` is a fraction of the expected value, or of 1.
#[track_caller]
fn assert_gives(node: &str, inputs: &[&Tensor], expected: &Tensor, slack: f64) {
    for got in results(node, inputs) {
        assert_eq!(got.info(), expected.info(), "{node} of {inputs:?}");
        for (at, (got, wanted)) in values(&got).into_iter().zip(values(expected)).enumerate() {
            let is_close = (got - wanted).abs() <= slack * wanted.abs().max(1.0);
            assert!(is_close, "{node} of {inputs:?}: element {at} is {got}, not {wanted}");
        }
    }
}

/// The message about a node that may take the wires `image`, of 4×5×3 U8, and `list`, of two F32.
#[track_caller]
fn refusal(node: &str) -> String {
    let nodes = r#""image": Uniform(shape: [4, 5, 3], dtype: U8), "list": Uniform(shape: 2)"#;
    failure(&graph(&format!(r#"{nodes}, "y": {node}"#), &["y"]), cpu())
}
