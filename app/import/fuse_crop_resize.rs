//! Fuses DALI's usual start of training, a random crop in the decoder and then a resize, into one
//! node.

use pasteup_compiler::graph::{Graph, Node, PortRef, Value};
use std::collections::HashMap;

const FILTER: [&str; 5] = ["interp_type", "antialias", "min_filter", "mag_filter", "dtype"];

/// Merges each decoder's random crop into the Resize after it. The pixels are the same, and the
/// crop is never copied.
pub fn join_crops_and_resizes(graph: &mut Graph) {
    let arguments = graph.nodes.values().flat_map(|node| node.arguments.values());
    let mut takers = HashMap::<&PortRef, usize>::new();
    for wire in arguments.flat_map(Value::wires).chain(graph.outputs.values()) {
        *takers.entry(wire).or_default() += 1;
    }
    let joined = |(id, resize): (&String, &Node)| {
        let Value::Wire(wire) = resize.arguments.get("input")? else { return None };
        let crop_id = wire.as_str();
        let crop = graph.nodes.get(crop_id).filter(|crop| {
            crop.operator == "RandomResizedCrop"
                && crop.arguments.get("size") == Some(&Value::Int(0))
                && takers.get(wire) == Some(&1)
        })?;
        let mut node = crop.clone().with("size", plain_size(resize)?);
        let filter =
            FILTER.map(|name| Some((name.to_owned(), resize.arguments.get(name)?.clone())));
        node.arguments.extend(filter.into_iter().flatten());
        Some((crop_id.to_owned(), id.clone(), node))
    };
    for (crop_id, id, node) in graph.nodes.iter().filter_map(joined).collect::<Vec<_>>() {
        graph.nodes.shift_remove(&crop_id);
        graph.nodes.insert(id, node);
    }
}

/// The height and width of a Resize that sets only those, as integers, and its filter.
fn plain_size(node: &Node) -> Option<[i64; 2]> {
    let side = |value: &Value| match *value {
        Value::Float(side @ 1.0..) if side.fract() == 0.0 => Some(side as i64),
        _ => None,
    };
    let is_plain = |name: &String| {
        FILTER.contains(&&**name)
            || ["input", "size", "resize_y", "resize_x", "subpixel_scale"].contains(&&**name)
    };
    if node.operator != "Resize" || !node.arguments.keys().all(is_plain) {
        return None;
    }
    let given = ["size", "resize_y", "resize_x"].map(|name| node.arguments.get(name));
    match (given, given[0].map(Value::children)) {
        ([None, Some(height), Some(width)], _) | ([_, None, None], Some([height, width])) => {
            Some([side(height)?, side(width)?])
        }
        ([_, None, None], Some([both])) => Some([side(both)?; 2]),
        _ => None,
    }
}
