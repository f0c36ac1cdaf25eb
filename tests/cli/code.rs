//! Graphs that carry code.

use crate::project::Project;

fn project(node: &str) -> Project {
    let project = Project::new();
    let nodes = r#""files": FileReader(file_root: "builtin:scenes"), "photo": Decode(input: From("files"))"#;
    let graph =
        format!(r#"Graph(version: 1, nodes: {{{nodes}, "x": {node}}}, outputs: {{"x": "x"}})"#);
    project.write("graph.ron", graph);
    project
}

#[test]
fn python_code_needs_leave_and_then_a_python() {
    let project = project(r#"PythonFunction(function: "steps:blur", inputs: [From("photo")])"#);
    project.call("check graph.ron").prints(&["is valid"]);
    for command in ["run", "bench"] {
        let call = |flags| project.call(&format!("{command} graph.ron --backend cpu{flags}"));
        call("").fails(2, &["node \"x\": its Python code", "--allow-code"]);
        call(" --allow-code").fails(2, &["node \"x\"", "no Python", "pip install"]);
    }
}

#[test]
fn check_shows_a_kernels_mistake_with_its_line() {
    let source = "fn pixel(y: i32, x: i32) {\n    output[0] = gain;\n}";
    let project = project(&format!(r#"WgslKernel(inputs: [From("photo")], wgsl: r"{source}")"#));
    project.call("check graph.ron").fails(2, &["argument `wgsl`: line 2: ", "`gain`"]);
}
