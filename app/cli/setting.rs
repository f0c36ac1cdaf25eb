//! `--set NAME=VALUE`.

use crate::{Error, Graph, Node, Result, Value};
use pasteup_engine::ops::schema;
use pasteup_engine::schema::Kind;

#[derive(Clone)]
pub struct Setting {
    pub name: String,
    text: String,
}

impl std::str::FromStr for Setting {
    type Err = &'static str;

    fn from_str(argument: &str) -> Result<Self, Self::Err> {
        match argument.split_once('=') {
            Some((name, text)) if !name.is_empty() => {
                Ok(Self { name: name.to_owned(), text: text.to_owned() })
            }
            _ => Err("write NAME=VALUE, as in data=photos"),
        }
    }
}

impl Setting {
    /// The graph decides how the text is read, so that a folder called `2024` needs no quotes.
    pub fn value_in(&self, graph: &Graph) -> Result<Value> {
        let Self { name, text } = self;
        let variable = Value::var(name);
        let mut values = graph.nodes.values().flat_map(|node| node.arguments.values());
        let is_used = values.any(|value| value.walk().any(|inner| *inner == variable));
        let is_text = matches!(graph.variables.get(name), Some(Value::Text(_)))
            || graph.nodes.values().any(|node| takes_as_path(node, &variable));
        // For a misspelt name, the checker has more to say than the parser.
        if is_text || !is_used {
            return Ok(text.as_str().into());
        }
        text.parse().map_err(|error| Error::invalid(format!("--set {name}={text}: {error}")))
    }
}

fn takes_as_path(node: &Node, variable: &Value) -> bool {
    let params = schema(&node.operator).into_iter().flat_map(|schema| schema.params());
    params
        .filter(|param| param.kind == Kind::Path)
        .any(|param| node.arguments.get(param.name) == Some(variable))
}
