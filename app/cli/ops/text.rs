//! The reference on a terminal.

use super::words::{self, DRAWS_INTRODUCTION};
use crate::cli::terminal::columns;
use pasteup_compiler::schema::{DRAWS, DrawSchema, Schema};

const LINE_WIDTH: usize = 100;

pub fn overview() -> String {
    let mut text = String::new();
    for (category, schemas) in super::by_category() {
        let rows = schemas.iter().map(|schema| [schema.name, schema.summary].map(String::from));
        text += &format!("{category:?}\n{}\n", columns(rows));
    }
    let draws = columns(DRAWS.iter().map(|draw| [words::call(draw), draw.summary.to_owned()]));
    text + &format!("Draws\n{draws}\n`pasteup ops NAME` describes one operator in full.")
}

pub fn operator(schema: &Schema) -> String {
    let mut text = wrapped(&format!("{}: {}", schema.name, schema.summary), "");
    if !schema.details.is_empty() {
        text += &format!("\n{}", wrapped(schema.details, ""));
    }
    text += "\nArguments (a fixed one takes no draw and no wire)\n";
    for param in schema.params() {
        let need = match param.default {
            Some(default) => format!(" = {default}"),
            None if param.required => " (required)".to_owned(),
            None => String::new(),
        };
        text += &format!("  {}{need}  <{}>\n", param.name, words::takes(param));
        text += &wrapped(param.summary, "      ");
    }
    let ports = schema.ports.iter().map(|port| {
        [format!("{}  <{}>", port.name, words::carried(port.carries)), port.summary.to_owned()]
    });
    text + &format!("\nPorts\n{}", columns(ports))
}

pub fn draw(draw: &DrawSchema) -> String {
    format!("{}: {}\n{DRAWS_INTRODUCTION}\n", words::call(draw), draw.summary)
}

fn wrapped(paragraph: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_WIDTH => line.extend([" ", word]),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
