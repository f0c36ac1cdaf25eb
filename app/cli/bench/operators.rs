//! `pasteup bench --operators`: each operator alone, on photographs that already sit where it runs.

use super::paste::{check_batch_size, make_resident};
use super::{Arguments, measure, tenths};
use crate::cli::terminal::{self, columns};
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_compiler::ops::{schema, schemas};
use pasteup_compiler::schema::{Category, Schema};
use pasteup_compiler::starter::wired_starter;
use pasteup_ir::error::{Error, Result, suggestion};
use pasteup_runtime::run::{Backend, Options, Pipeline};
use serde_json::json;

const PHOTOS: &str = r#"Graph(version: 1, batch_size: 64,
    variables: {"data": "builtin:scenes", "size": [512, 512]},
    nodes: {
        "files": FileReader(file_root: Var("data")),
        "photo": Decode(input: From("files")),
        "image": Resize(input: From("photo"), size: Var("size")),
    },
    outputs: {"image": "image"},
)"#;

/// The operator with the designer's starting arguments, applied to every sample.
fn starter(schema: &Schema) -> Result<Node> {
    let mut node = wired_starter(schema, "")?;
    node.arguments.shift_remove("probability");
    Ok(node)
}

fn takes_an_image(node: &Node) -> bool {
    node.arguments.values().flat_map(Value::wires).any(|wire| wire == "image")
}

/// `Clahe`, or with other arguments, `MedianBlur(window_size: 5)`.
fn parse(call: &str) -> Result<Node> {
    let text = format!(r#"Graph(version: 1, nodes: {{"x": {call}}}, outputs: {{}})"#);
    let given = Graph::parse_named(&text, "--operators")?.nodes.into_values().next();
    let Some((given, schema)) =
        given.and_then(|node| schema(&node.operator).map(|own| (node, own)))
    else {
        let hint = suggestion(call, schemas().map(|schema| schema.name));
        return Err(Error::invalid(format!("there is no operator `{call}`{hint}")));
    };
    let mut node = starter(schema)?;
    if !takes_an_image(&node) {
        return Err(Error::invalid(format!(
            "{} takes no image; bench a graph with it",
            schema.name
        )));
    }
    if !given.arguments.is_empty() {
        node.arguments.retain(|_, value| value.wires().next().is_some());
        node.arguments.extend(given.arguments);
    }
    Ok(node)
}

/// All that make pixels from an image alone.
fn all() -> Result<Vec<(String, Node)>> {
    let makes_pixels =
        |schema: &&Schema| !matches!(schema.category, Category::Code | Category::Labels);
    let nodes = schemas().filter(makes_pixels).map(starter).collect::<Result<Vec<_>>>()?;
    Ok(nodes.into_iter().filter(takes_an_image).map(|node| (node.operator.clone(), node)).collect())
}

pub fn execute(arguments: &Arguments, calls: &[String]) -> Result<()> {
    let named = calls.iter().map(|call| Ok((call.clone(), parse(call)?)));
    let nodes = if calls.is_empty() { all()? } else { named.collect::<Result<_>>()? };
    let photos: Graph = PHOTOS.parse()?;
    let batch_size = arguments.changes.batch_size.unwrap_or(photos.batch_size);
    check_batch_size(batch_size)?;
    let reading = arguments.changes.options(&photos)?.backend(Backend::Cpu);
    let mut reading = Pipeline::new(&photos, reading.laps(batch_size as u32).batches(1))?;
    let images = reading
        .try_fold(Vec::new(), |_, batch| Ok::<_, Error>(batch?.output("image")?.to_vec()))?;
    let options = arguments.hardware.apply(Options::new().batch_size(batch_size));
    let (feed, images) = make_resident(vec![images], options.clone())?;
    let options = options.feed("image", images).batches(u64::MAX);

    let row =
        |name: String, [wall, kernels]: [&str; 2]| [name, format!("{wall:>12}  {kernels:>9}")];
    let mut rows = vec![row("operator".into(), ["us_per_image", "kernel_us"])];
    for (name, mut node) in nodes {
        // The checker can't see that a feed holds images, and would place some nodes on the host.
        node.arguments.extend(feed.arguments.clone());
        let graph = Graph::new()
            .with_node("image", feed.clone())
            .with_node("x", node)
            .with_output("x", "x");
        let mut pipeline = Pipeline::new(&graph, options.clone())?;
        let (backend, threads) = (pipeline.backend(), pipeline.threads());
        let mut report =
            json!({"operator": name, "backend": backend.to_string(), "threads": threads});
        report["us_per_image"] =
            tenths(1e6 / measure::throughput(&mut pipeline, arguments.seconds)?.images_per_second);
        drop(pipeline);
        if backend != Backend::Cpu
            && let Some(time) = measure::kernel_microseconds(&graph, options.clone())?
        {
            report["kernel_us"] = tenths(time);
        }
        if arguments.json {
            terminal::print(&report.to_string())?;
        }
        let figure = |key: &str| report.get(key).map_or("-".to_owned(), ToString::to_string);
        rows.push(row(name, [&figure("us_per_image"), &figure("kernel_us")]));
    }
    if arguments.json { Ok(()) } else { terminal::print(&columns(rows)) }
}
