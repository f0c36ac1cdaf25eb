//! An image file holds pixels, so a training graph is saved without its normalisation.

use pasteup_compiler::check::{Checked, Overrides, check_with};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_compiler::ops::schema;
use pasteup_compiler::schema::passed_inputs;
use pasteup_ir::tensor::{DType, ValueRange};

/// The arguments that turn pixels into a network's values, or are measured in those.
const NORMALIZING: [&str; 6] = ["mean", "std", "scale", "shift", "fill_values", "pad_output"];

/// Converts the image outputs that are not U8 or U16 back to pixel values. Node ids are kept, so
/// the random draws are too. Returns a note for each change.
pub fn remove_normalization(graph: &mut Graph, overrides: &Overrides) -> Vec<String> {
    let checked = check_with(graph, overrides);
    if checked.has_errors() {
        return Vec::new();
    }
    // A variable that is set must stay known, even if its only use goes.
    graph.variables.extend(overrides.variables.clone());
    let mut notes = Vec::new();
    for (name, wire) in graph.outputs.clone() {
        let Some(carried) = checked.wire_type(&wire) else { continue };
        let Some(own) = carried.image_dtype().filter(|&dtype| !is_pixels(dtype)) else { continue };
        let id = wire.node(graph).to_owned();
        if let Some(dtype) = pixels_before_last_step(graph, &checked, &id) {
            let arguments = &mut graph.nodes[&id].arguments;
            arguments.retain(|name, _| !NORMALIZING.contains(&name.as_str()));
            arguments.insert("dtype".into(), dtype.into());
            let note =
                format!("PNG holds pixels, so node {id:?} gives {dtype} and doesn't normalise");
            if !notes.contains(&note) {
                notes.push(note);
            }
            continue;
        }
        let may_be_an_image = match carried.range() {
            ValueRange::Undecided => own.is_float(),
            range => !range.ends(1).is_empty(),
        };
        if may_be_an_image {
            let mut new = format!("{name} rescaled for PNG");
            while graph.nodes.contains_key(&new) {
                new.push('\'');
            }
            let dtype =
                if derives_from_u16(graph, &checked, &wire) { DType::U16 } else { DType::U8 };
            let cast = Node::new("Cast").with("input", Value::wire(&wire)).with("dtype", dtype);
            graph.nodes.insert(new.clone(), cast.with("rescale", true));
            notes.push(match carried.range() {
                ValueRange::Normalized(_) => {
                    format!("PNG holds pixels, so output {name:?} has its normalisation undone")
                }
                _ => format!("PNG holds pixels, so output {name:?} is rescaled to {dtype}"),
            });
            graph.outputs[&name] = new.into();
        }
    }
    notes
}

fn is_pixels(dtype: DType) -> bool {
    dtype.fits_png()
}

fn input<'a>(graph: &'a Graph, wire: &PortRef) -> Option<&'a PortRef> {
    let node = graph.nodes.get(wire.node(graph))?;
    let mut main = passed_inputs(schema(&node.operator));
    main.find_map(|name| node.arguments.get(name)?.wires().next())
}

/// The type of the pixels that a CropMirrorNormalize takes, unless a later node needs its values.
fn pixels_before_last_step(graph: &Graph, checked: &Checked, id: &str) -> Option<DType> {
    graph.nodes.get(id).filter(|node| node.operator == "CropMirrorNormalize")?;
    let mut wires = (graph.nodes.values().filter(|node| node.operator != "Targets"))
        .flat_map(|node| node.arguments.values().flat_map(Value::wires));
    let is_last = wires.all(|wire| wire.node(graph) != id);
    checked
        .wire_type(input(graph, &PortRef::first(id))?)?
        .image_dtype()
        .filter(|&dtype| is_last && is_pixels(dtype))
}

/// Whether the nearest U8 or U16 image upstream of a wire is U16.
fn derives_from_u16(graph: &Graph, checked: &Checked, wire: &PortRef) -> bool {
    let way = std::iter::successors(Some(wire), |wire| input(graph, wire));
    let mut types = way.filter_map(|wire| checked.wire_type(wire)?.image_dtype());
    types.find(|&dtype| is_pixels(dtype)) == Some(DType::U16)
}
