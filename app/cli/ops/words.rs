//! The schema in words, for the terminal and the reference page alike.

use pasteup_compiler::schema::{Arity, Carries, DrawSchema, Kind, Param};

/// Limits this large only guard against overflow, and are not shown.
const HUGE: f64 = 1e6;

pub const DRAWS_INTRODUCTION: &str =
    "A draw stands in for a value, and is made anew for each sample.";

pub fn carried(carries: Carries) -> &'static str {
    match carries {
        Carries::File => "file",
        Carries::Image => "image",
        Carries::Numbers => "numbers",
        Carries::Array => "array",
        Carries::Anything => "anything",
    }
}

/// What an argument takes, as in `[height, width]: integer, at least 1`.
pub fn takes(param: &Param) -> String {
    let element = match param.kind {
        Kind::Input(carries) => format!("wire ({})", carried(carries)),
        Kind::Bool => "boolean".to_owned(),
        Kind::Int => format!("integer{}", limits(param)),
        Kind::Float => format!("number{}", limits(param)),
        Kind::Path => "path".to_owned(),
        Kind::Choice(names) => format!("one of {}", names.join(", ")),
        Kind::Text([]) => "string".to_owned(),
        Kind::Text(texts) => format!("one of \"{}\"", texts.join("\", \"")),
    };
    let shaped = match param.arity {
        Arity::One => element,
        Arity::Pair([first, second]) => format!("[{first}, {second}]: {element}"),
        Arity::List => format!("list: {element}"),
        Arity::Pairs([first, second]) => format!("list of [{first}, {second}]: {element}"),
        Arity::Any => format!("any shape: {element}"),
    };
    if param.fixed && param.kind != Kind::Path { shaped + "; fixed" } else { shaped }
}

fn limits(param: &Param) -> String {
    let (low, high) = (param.range.0 as f32, param.range.1 as f32);
    match (param.range.0 > -HUGE, param.range.1 < HUGE) {
        (true, true) => format!(", {low} to {high}"),
        (true, false) => format!(", at least {low}"),
        (false, true) => format!(", at most {high}"),
        (false, false) => String::new(),
    }
}

/// A draw's signature, such as `Uniform(low, high)`.
pub fn call(draw: &DrawSchema) -> String {
    format!("{}({})", draw.name, draw.params.join(", "))
}

/// A node as a graph file has it, such as `Flip(horizontal: Coin(0.5))`.
pub fn node(operator: &str, arguments: &[(&str, &str)]) -> String {
    let arguments: Vec<_> = arguments.iter().map(|(name, ron)| format!("{name}: {ron}")).collect();
    format!("{operator}({})", arguments.join(", "))
}
