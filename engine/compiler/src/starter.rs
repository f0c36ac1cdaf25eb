//! A working node for each operator, for code that goes through all operators.

use crate::graph::{Node, Value};
use crate::schema::{Arity, Carries, Kind, Schema};
use pasteup_ir::error::Result;

/// The node as the designer adds it, wired to the node `files` or `image`. A reader reads `path`.
pub fn wired_starter(schema: &Schema, path: &str) -> Result<Node> {
    let mut node = Node::new(schema.name);
    for (name, ron) in schema.starter {
        node = node.with(name, ron.parse::<Value>()?);
    }
    let needed = schema
        .params()
        .filter(|param| param.required || ["input", "file_root"].contains(&param.name));
    Ok(needed.fold(node, |node, param| match param.kind {
        Kind::Input(Carries::File) => node.with(param.name, Value::wire("files")),
        Kind::Input(_) if param.arity == Arity::List => {
            node.with(param.name, Value::List(vec![Value::wire("image"); 2]))
        }
        Kind::Input(_) => node.with(param.name, Value::wire("image")),
        Kind::Path => node.with(param.name, path),
        _ => node,
    }))
}
