//! Converts a literal argument to a random draw around it, and a draw back to a literal.

use super::literal::{as_number, is_number, number, rounded, starter, tidy};
use pasteup_compiler::graph::Value;
use pasteup_compiler::schema::{Arity, DRAWS, DrawSchema, Kind, Param};

/// The draws that can give valid values of an argument.
pub fn offered(param: &Param) -> impl Iterator<Item = &'static DrawSchema> {
    let is_numeric = matches!(param.kind, Kind::Int | Kind::Float) && !param.is_odd;
    DRAWS.iter().filter(move |draw| match draw.name {
        "Uniform" | "Normal" => is_numeric,
        "Integer" => is_numeric && (param.kind == Kind::Int || param.range.1 > 1.0),
        "Beta" => param.kind == Kind::Float && param.range == (0.0, 1.0),
        "Coin" => param.kind == Kind::Bool,
        "Choice" => param.kind != Kind::Bool,
        _ => true,
    })
}

/// Whether the draw wraps the current value, as PerBatch and Schedule do, and doesn't replace it.
pub fn is_wrapper(name: &str) -> bool {
    matches!(name, "PerBatch" | "Schedule")
}

fn single(param: &Param) -> Param {
    Param { arity: Arity::One, default: None, ..*param }
}

/// Whether the operator itself draws between the argument's two values.
fn is_range(param: &Param) -> bool {
    param.arity == Arity::Pair(["low", "high"])
}

/// Makes the draw `name` around `value`. A list gets a draw for each item, unless it is a
/// `[low, high]` range.
pub fn around(name: &str, param: &Param, value: &Value) -> Value {
    let draw = |item| Value::Draw(name.to_owned(), vec![item]);
    match (name, value) {
        ("Schedule", _) => draw([[0.into(), value.clone()]].into()),
        ("PerBatch", _) if value.wires().next().is_some() => {
            around(name, param, &typical(value, param))
        }
        ("PerBatch", _) if value.walk().any(|part| matches!(part, Value::Draw(..))) => {
            draw(value.clone())
        }
        ("PerBatch", _) => {
            let plain = offered(param).next().map_or("Choice", |draw| draw.name);
            draw(around(plain, param, value))
        }
        _ if let Some(ends) = ends(value, param) => between(name, param, ends, None),
        // An equal pair, such as a square's size, gets a single draw so that it stays equal.
        (_, Value::List(items))
            if matches!(param.arity, Arity::Pair(_))
                && matches!(&items[..], [first, second] if first == second && is_number(first)) =>
        {
            around(name, &single(param), &items[0])
        }
        (_, Value::List(items)) => {
            let each = |item: &Value| match item {
                Value::Wire(_) | Value::Var(_) => item.clone(),
                _ => around(name, &single(param), item),
            };
            Value::List(items.iter().map(each).collect())
        }
        (_, Value::Draw(..) | Value::Wire(_) | Value::Var(_)) => {
            around(name, param, &typical(value, param))
        }
        _ => around_one(name, param, value),
    }
}

/// The bounds of a `[low, high]` range, or of a Uniform or Integer draw.
fn ends(value: &Value, param: &Param) -> Option<[f64; 2]> {
    let has_ends = match value {
        Value::List(_) => is_range(param),
        Value::Draw(name, _) => matches!(name.as_str(), "Uniform" | "Integer"),
        _ => false,
    };
    let [low, high] = value.children() else { return None };
    Some([as_number(low)?, as_number(high)?]).filter(|[low, high]| has_ends && low < high)
}

fn around_one(name: &str, param: &Param, value: &Value) -> Value {
    let draw = |item| Value::Draw(name.to_owned(), vec![item]);
    match param.kind {
        Kind::Bool => draw(0.5.into()),
        Kind::Choice(names) => {
            let others = names.iter().map(|name| Value::name(name)).filter(|name| name != value);
            draw(Value::List([value.clone()].into_iter().chain(others).collect()))
        }
        _ => {
            let center = as_number(value).unwrap_or(0.0);
            let center = if param.is_odd { center.max(3.0) } else { center };
            let spread = match param.slider {
                _ if param.is_odd => 2.0,
                Some((low, high)) if center == 0.0 => ((high - low) / 8.0).min(1.0),
                _ if center == 0.0 => 1.0,
                _ => rounded(center.abs() / 4.0, 2),
            };
            between(name, param, [center - spread, center + spread], Some(center))
        }
    }
}

/// Makes the draw `name` over `[low, high]`, clamped to the argument's valid range.
fn between(name: &str, param: &Param, [low, high]: [f64; 2], center: Option<f64>) -> Value {
    let (least, most) = param.range;
    let [low, high] = match name == "Integer" || param.kind == Kind::Int {
        true => [low.floor().max(least.ceil()), high.ceil().min(most.floor())],
        false => [low.max(least), high.min(most)],
    };
    let middle = (low + high) / 2.0;
    let items = match name {
        // A narrow deviation, as the checker warns if six sigma leave the valid range.
        "Normal" => vec![tidy(middle), tidy((high - low) / 16.0)],
        "Beta" => {
            let mean = center.unwrap_or(middle).clamp(0.05, 0.95);
            vec![tidy(10.0 * mean), tidy(10.0 * (1.0 - mean))]
        }
        "Choice" => {
            let mut options: Vec<_> = [low].into_iter().chain(center).chain([high]).collect();
            options.dedup();
            vec![Value::List(options.into_iter().map(tidy).collect())]
        }
        _ => vec![tidy(low), tidy(high)],
    };
    Value::Draw(name.to_owned(), items)
}

/// A literal that is typical of `value`, such as a draw's mean. Wires and variables become the
/// argument's starter value.
pub fn typical(value: &Value, param: &Param) -> Value {
    match value {
        Value::List(items) => {
            Value::List(items.iter().map(|item| typical(item, &single(param))).collect())
        }
        Value::Draw(_, items) if is_range(param) && ends(value, param).is_some() => {
            Value::List(items.clone())
        }
        Value::Draw(name, items) => middle_of(name, items, param).unwrap_or_else(|| starter(param)),
        Value::Wire(_) | Value::Var(_) => starter(param),
        literal => literal.clone(),
    }
}

fn middle_of(draw: &str, items: &[Value], param: &Param) -> Option<Value> {
    let middle = match (draw, items) {
        ("Uniform" | "Integer", [low, high]) => (as_number(low)? + as_number(high)?) / 2.0,
        ("Normal" | "Coin", [mean, ..]) => as_number(mean)?,
        ("Beta", [a, b]) => as_number(a)? / (as_number(a)? + as_number(b)?),
        ("PerBatch", [draw]) => return Some(typical(draw, param)),
        ("Choice", [Value::List(options)]) => {
            let at = if options.iter().all(is_number) { options.len() / 2 } else { 0 };
            return Some(typical(options.get(at)?, param));
        }
        ("Schedule", [steps]) => {
            return Some(typical(steps.children().first()?.children().last()?, param));
        }
        _ => return None,
    };
    match param.kind {
        Kind::Bool => Some(Value::Bool(middle >= 0.5)),
        Kind::Int => Some(number(middle.round())),
        Kind::Float => Some(tidy(middle)),
        _ => None,
    }
}

/// The schema of a draw's parameter `label`, derived from the argument that holds the draw.
pub fn draw_param(draw: &str, label: &str, argument: &Param) -> Param {
    const ANY_NUMBER: (f64, f64) = (f32::MIN as f64, f32::MAX as f64);
    let mut param = single(argument);
    match label {
        "low" | "high" | "mean" => {
            param.kind = if draw == "Integer" { Kind::Int } else { Kind::Float }
        }
        "p" => {
            (param.kind, param.range, param.slider) = (Kind::Float, (0.0, 1.0), Some((0.0, 1.0)))
        }
        "options" => param.arity = Arity::List,
        "draw" => param.arity = argument.arity,
        "steps" => {
            (param.arity, param.range, param.slider) =
                (Arity::Pairs(["epoch", "value"]), ANY_NUMBER, None);
        }
        _ => (param.kind, param.range, param.slider) = (Kind::Float, (0.0, ANY_NUMBER.1), None),
    }
    param
}

#[cfg(test)]
mod tests {
    use super::*;
    use pasteup_compiler::check::check;
    use pasteup_compiler::graph::Graph;
    use pasteup_compiler::ops::schemas;
    use pasteup_compiler::schema::{Carries, Category};
    use pasteup_compiler::starter::wired_starter;
    use pasteup_runtime::run::{Backend, Options, Pipeline};

    /// Only the height of `x` is an output, so its samples are planned but no pixel is computed.
    const AROUND_X: &str = r#"Graph(version: 1, batch_size: 16, outputs: {"height": "info.height"}, nodes: {
        "noise": Uniform(shape: [2, 2, 3], dtype: U8),
        "image": Resize(input: From("noise"), size: 512),
        "info": SampleInfo(input: From("x")),
    })"#;

    fn failure(graph: &Graph) -> Option<String> {
        let options = Options::new().backend(Backend::Cpu).threads(1);
        let first = Pipeline::new(graph, options).and_then(|mut run| run.next().transpose());
        first.err().map(|error| error.to_string())
    }

    #[test]
    fn an_offered_draw_runs_unless_the_checker_says_otherwise() {
        let (mut tried, mut surprises) = (0, Vec::new());
        let gives_pixels = schemas().filter(|schema| {
            matches!(schema.ports[0].carries, Carries::Image | Carries::Array)
                && !matches!(schema.category, Category::Read | Category::Code)
        });
        for schema in gives_pixels {
            let node = wired_starter(schema, ".").unwrap();
            let drawable = |param: &&Param| !param.fixed && !matches!(param.kind, Kind::Input(_));
            for param in schema.params().filter(drawable) {
                let with = |value: Value| {
                    let graph: Graph = AROUND_X.parse().unwrap();
                    graph.with_node("x", node.clone().with(param.name, value))
                };
                let given = node.arguments.get(param.name).cloned();
                let given = given.or_else(|| param.default?.parse().ok());
                let fixed = typical(&given.unwrap_or_else(|| starter(param)), param);
                if failure(&with(fixed.clone())).is_some() {
                    continue;
                }
                for draw in offered(param).filter(|draw| !is_wrapper(draw.name)) {
                    let graph = with(around(draw.name, param, &fixed));
                    tried += 1;
                    let problems = check(&graph).problems;
                    let is_silent =
                        problems.iter().all(|problem| problem.place.node() != Some("x"));
                    let failure = is_silent.then(|| failure(&graph)).flatten();
                    surprises.extend(failure.map(|why| format!("{}: {why}", graph.nodes["x"])));
                }
            }
        }
        assert!(tried > 500 && surprises.is_empty(), "of {tried}: {surprises:#?}");
    }
}
