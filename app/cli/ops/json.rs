//! The operator reference as JSON.

use super::words::carried;
use pasteup_compiler::schema::{Arity, DrawSchema, Kind, Param, Port, Schema};
use serde_json::{Value, json};

pub fn list(entries: impl IntoIterator<Item = Value>) -> String {
    format!("{:#}", Value::from_iter(entries))
}

pub fn operator(schema: &Schema) -> Value {
    json!({
        "name": schema.name,
        "category": format!("{:?}", schema.category),
        "summary": schema.summary,
        "details": schema.details,
        "arguments": Value::from_iter(schema.params().map(argument)),
        "ports": Value::from_iter(schema.ports.iter().map(port)),
    })
}

pub fn draw(draw: &DrawSchema) -> Value {
    json!({"name": draw.name, "category": "Draw", "summary": draw.summary, "parameters": draw.params})
}

fn port(port: &Port) -> Value {
    json!({"name": port.name, "summary": port.summary, "carries": carried(port.carries)})
}

fn argument(param: &Param) -> Value {
    let range = [param.range.0, param.range.1]
        .map(|limit| (limit.abs() < f64::from(f32::MAX)).then_some(limit));
    let (kind, detail) = match param.kind {
        Kind::Input(carries) => ("wire", Some(("carries", json!(carried(carries))))),
        Kind::Bool => ("boolean", None),
        Kind::Int => ("integer", Some(("range", json!(range)))),
        Kind::Float => ("number", Some(("range", json!(range)))),
        Kind::Path => ("path", None),
        Kind::Choice(names) => ("name", Some(("choices", json!(names)))),
        Kind::Text([]) => ("string", None),
        Kind::Text(texts) => ("string", Some(("choices", json!(texts)))),
    };
    let mut argument = json!({
        "name": param.name,
        "summary": param.summary,
        "type": kind,
        "shape": match param.arity {
            Arity::One => "one",
            Arity::Pair(_) => "pair",
            Arity::List => "list",
            Arity::Pairs(_) => "pairs",
            Arity::Any => "any",
        },
        "default": param.default,
        "required": param.required,
        "fixed": param.fixed,
    });
    if let Some((key, value)) = detail {
        argument[key] = value;
    }
    argument
}
