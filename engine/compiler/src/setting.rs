//! `--set NAME=VALUE`.

use crate::graph::{Graph, Value};
use crate::paths::path_argument_using;
use pasteup_ir::error::{Error, Result};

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
    /// Parses the value as the graph uses the variable, so that a folder called `2024` needs no
    /// quotes.
    pub fn value_in(&self, graph: &Graph) -> Result<Value> {
        let Self { name, text } = self;
        let variable = Value::var(name);
        let mut values = graph.nodes.values().flat_map(|node| node.arguments.values());
        let is_used = values.any(|value| value.walk().any(|inner| *inner == variable));
        let is_quoted = matches!(text.parse(), Ok(Value::Text(_)));
        let is_text = matches!(graph.variables.get(name), Some(Value::Text(_)))
            || path_argument_using(graph, name).is_some() && !is_quoted;
        // An unused name is kept as text, so that the checker reports the misspelling, not the
        // parser.
        if is_text || !is_used {
            return Ok(text.as_str().into());
        }
        text.parse().map_err(|error| Error::invalid(format!("--set {name}={text}: {error}")))
    }
}
