//! The planner's side of function nodes, with functions in Rust in the place of Python's.

use super::*;
use crate::support::Debugger;
use pasteup_compiler::ops::code::calling::{self, Call, Failure, Function, Request};
use pasteup_ir::error::{Error, ErrorKind};
use pasteup_ir::tensor::Tensor;
use pasteup_runtime::run::{Backend, OnError, Options, Pipeline, explain};

struct Named(String);

impl Named {
    fn results(&self, request: &Request, count: usize) -> Option<Vec<Tensor>> {
        let image = || TestImage::of(&request.inputs[0]);
        Some(match self.0.as_str() {
            "test:mirror" => vec![image().mirrored(false, true).tensor()],
            "test:count" => vec![numbers(&[2], [count as f64, request.parameters[0]])],
            "test:position" => vec![numbers(&[], [request.position as f64])],
            "test:crop" => {
                let shift = numbers(&[2, 3], [1.0, 0.0, -4.0, 0.0, 1.0, -2.0]);
                vec![image().window([2, 4], [5, 5]).tensor(), shift]
            }
            _ if request.position == 2 => return None,
            _ => vec![request.inputs[0].clone()],
        })
    }
}

impl Function for Named {
    fn call(&mut self, call: &Call<'_>) -> Result<Vec<Vec<Tensor>>, Failure> {
        let each = |(at, request)| {
            let results = self.results(request, call.requests.len());
            results.ok_or_else(|| Failure { request: Some(at), error: Error::failed("it broke") })
        };
        call.requests.iter().enumerate().map(each).collect()
    }
}

fn allowed(backend: Backend) -> Options {
    calling::host(|declaration| {
        assert_ne!(declaration.name, "test:never");
        Ok(Box::new(Named(declaration.name.into())))
    });
    on(backend).allow_code(true)
}

fn around(folder: &Folder, node: &str, outputs: &[&str]) -> Graph {
    let nodes = format!(
        r#""files": CocoReader(file_root: ".", annotations_file: "instances.json"),
        "image": Decode(input: From("files")), "dark": Invert(input: From("image")), "x": {node},
        "light": Invert(input: From("x")), "mirror": Flip(input: From("image"))"#
    );
    folder.graph(&nodes, outputs).with_batch_size(3)
}

#[test]
fn a_function_sits_between_nodes_in_a_run_and_in_debug_mode() {
    let folder = Folder::labelled(&[[3, 5], [8, 2], [1, 1], [4, 4]]);
    let node = r#"PythonFunction(function: "test:mirror", inputs: [From("dark")])"#;
    let graph = around(&folder, node, &["light", "mirror"]);
    for backend in backends() {
        let batches = run(&graph, allowed(backend));
        let stepped = Debugger::new(&graph, allowed(backend)).unwrap().finish().unwrap();
        let got = [test_images(&batches, "light"), test_images(&[stepped], "light")];
        for (got, expected) in
            got.iter().flat_map(|got| got.iter().zip(test_images(&batches, "mirror")))
        {
            got.assert_is(&expected, &backend.to_string());
        }
    }
}

#[test]
fn a_function_gets_only_the_samples_that_it_applies_to() {
    let folder = Folder::labelled(&[[3, 5]; 12]);
    let node = r#"PythonFunction(function: "test:mirror", inputs: [From("dark")], like_input: true, probability: 0.5)"#;
    let own = r#"Flip(input: From("dark"), probability: 0.5)"#;
    let [got, expected] = [node, own]
        .map(|node| test_images(&run(&around(&folder, node, &["x"]), allowed(Backend::Cpu)), "x"));
    got.iter().zip(&expected).for_each(|(got, expected)| got.assert_is(expected, "probability"));
}

#[test]
fn a_call_has_the_whole_batch_with_each_samples_parameters() {
    let folder = Folder::labelled(&[[3, 5]; 4]);
    let node = r#"PythonFunction(function: "test:count", inputs: [From("files.label")], parameter_names: ["p"], parameters: [From("luck")]), "luck": Uniform()"#;
    let graph = folder
        .graph(&format!(r#""files": FileReader(file_root: "."), "x": {node}"#), &["x", "luck"]);
    let batches = run(&graph.with_batch_size(3), allowed(Backend::Cpu));
    let expected = [3.0, 3.0, 3.0, 1.0].into_iter().zip(firsts(&batches, "luck"));
    for (got, (count, luck)) in samples(&batches, "x").iter().zip(expected) {
        assert_eq!(values(got), [count, luck]);
    }
}

#[test]
fn only_the_class_weights_of_targets_are_known_to_have_one_shape() {
    let folder = Folder::labelled(&[[3, 5], [8, 2]]);
    let nodes = r#""files": FileReader(file_root: "."), "image": Decode(input: From("files")),
        "t": Targets(input: From("image")),
        "x": PythonFunction(function: "test:mirror", inputs: [From("image")], outputs: ["class_weights"])"#;
    let graph = folder.graph(nodes, &["t.class_weights", "x"]);
    let uniform = Pipeline::new(&graph, allowed(Backend::Cpu)).unwrap().uniform_outputs();
    assert_eq!(Vec::from_iter(uniform.iter().map(|output| output.1)), [true, false]);
}

#[test]
fn a_source_sets_the_epoch_and_is_sharded() {
    let graph = graph(r#""x": ExternalSource(source: "test:position", epoch_size: 6)"#, &["x"]);
    let batches = run(&graph.with_batch_size(2), allowed(Backend::Cpu).shard(1, 2));
    assert_eq!(firsts(&batches, "x"), [1.0, 3.0, 5.0]);
}

#[test]
fn a_function_must_say_what_moves_where_annotations_are_used() {
    let folder = Folder::labelled(&[[40, 24]]);
    let node = |function: &str, more: &str| {
        let node = format!(
            r#"PythonFunction(function: "test:{function}", inputs: [From("image")], {more})"#
        );
        annotated(&folder, &node)
    };
    for backend in backends() {
        let message = failure(&node("mirror", ""), allowed(backend).on_error(OnError::Skip));
        assert_says(&message, &["node \"x\"", "`annotations: Stay`", "`output_from_input`"]);
        let mirror = "output_from_input: [[-1, 0, 24], [0, 1, 0]]";
        for graph in [node("mirror", mirror), node("same", "annotations: Stay")] {
            let batches = run(&graph, allowed(backend));
            assert_eq!(values(&samples(&batches, "targets.boxes")[0]), [0.0, 0.0, 24.0, 40.0]);
        }
    }
}

#[test]
fn annotations_follow_the_matrix_that_a_function_returns() {
    let folder = Folder::labelled(&[[8, 12]]);
    let node = |last: &str| {
        let node = format!(
            r#"PythonFunction(function: "test:crop", inputs: [From("image")], outputs: ["part", {last:?}])"#
        );
        annotated(&folder, &node)
    };
    let batches = run(&node("output_from_input"), allowed(Backend::Cpu));
    // The object is the triangle above the image's rising diagonal.
    assert_eq!(
        values(&samples(&batches, "targets.boxes")[0]),
        [0.0, 0.0, 5.0, 10.0 / 3.0].map(|n| f64::from(n as f32))
    );
    assert_says(
        &failure(&node("other"), allowed(Backend::Cpu)),
        &["doesn't say where things went"],
    );
}

#[test]
fn a_failure_names_the_node_and_the_sample() {
    let folder = Folder::labelled(&[[3, 5]; 4]);
    let cases = [
        (r#""test:fail""#, "node \"x\": 02.png: it broke"),
        (
            r#""test:mirror", output_dtypes: [F32]"#,
            "00.png: result `output`: it is U8 3×5×3 HWC, but `output_dtypes` says F32",
        ),
        (r#""test:mirror", output_layouts: ["HW"]"#, "it has 3 axes"),
        (r#""test:position", like_input: true"#, "but `like_input` promises U8 3×5×3 HWC"),
        (r#""blur""#, "is not `module:name`"),
    ];
    for (arguments, expected) in cases {
        let node = format!(r#"PythonFunction(inputs: [From("dark")], function: {arguments})"#);
        assert_says(&failure(&around(&folder, &node, &["x"]), allowed(Backend::Cpu)), &[expected]);
    }
}

#[test]
fn nothing_is_loaded_without_leave_or_to_explain() {
    let node = r#"PythonFunction(function: "test:never", inputs: [From("dark")])"#;
    let graph = around(&Folder::labelled(&[[3, 5]]), node, &["light"]);
    let error = try_run(&graph, allowed(Backend::Cpu).allow_code(false)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert_says(&error.to_string(), &["node \"x\": its Python code", "--allow-code"]);
    assert_says(&explain(&graph, &allowed(Backend::Cpu)).unwrap().0, &["CPU, in Python"]);
}
