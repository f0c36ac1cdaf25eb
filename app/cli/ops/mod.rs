//! `pasteup ops`: the operator reference, made from the schema.

mod json;
mod markdown;
mod names;
mod pictures;
mod stubs;
mod text;
mod words;

use super::terminal;
use pasteup_compiler::aliases::aliases;
use pasteup_compiler::ops::{schema, schemas};
use pasteup_compiler::schema::{Category, DRAWS, Schema};
use pasteup_ir::error::{Error, Result, suggestion};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// An operator or a draw to describe in full
    name: Option<String>,
    /// Print a list of objects, one for each operator
    #[arg(long)]
    json: bool,
    /// Print the reference page
    #[arg(long, hide = true, conflicts_with_all = ["name", "json"])]
    markdown: bool,
    /// Print the page of other libraries' names
    #[arg(long, hide = true, exclusive = true)]
    names: bool,
    /// Print the types of Python's `fn`
    #[arg(long, hide = true, exclusive = true)]
    stubs: bool,
    /// Write the reference page's images into a folder
    #[arg(long, hide = true, value_name = "DIR", conflicts_with_all = ["name", "json", "markdown"])]
    pictures: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    if let Some(folder) = &arguments.pictures {
        return pictures::write(folder);
    }
    let Some(name) = arguments.name.as_deref() else {
        return terminal::print(&match arguments {
            Arguments { markdown: true, .. } => markdown::page(&pictures::all()?),
            Arguments { names: true, .. } => names::page(),
            Arguments { stubs: true, .. } => stubs::module(),
            Arguments { json: true, .. } => json::list(schemas().map(json::operator)),
            _ => text::overview(),
        });
    };
    // Some names, such as Uniform, are both an operator and a draw.
    let (mut operator, draw) = (schema(name), DRAWS.iter().find(|draw| draw.name == name));
    if operator.is_none() && draw.is_none() {
        let Some(alias) = aliases().find(|alias| alias.name == name) else {
            let names =
                schemas().map(|schema| schema.name).chain(DRAWS.iter().map(|draw| draw.name));
            let hint = suggestion(name, names);
            return Err(Error::invalid(format!("there is no operator `{name}`{hint}")));
        };
        for same in aliases().filter(|same| same.name == name) {
            let note = format!("for `{name}` of {}, use {}", same.library, same.advice());
            terminal::remark("note", &note);
        }
        operator = schema(alias.operator);
    }
    terminal::print(&if arguments.json {
        json::list(operator.map(json::operator).or_else(|| draw.map(json::draw)))
    } else {
        let parts = [operator.map(text::operator), draw.map(text::draw)];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    })
}

fn by_category() -> BTreeMap<Category, Vec<&'static Schema>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    schemas().for_each(|schema| groups.entry(schema.category).or_default().push(schema));
    groups
}
