//! The operators whose work is the user's own code: Python functions, and CUDA and WGSL kernels.
//!
//! A kernel's source is wrapped as a pixel program, so it has the same table, ragged launch and conversions.
//! Each output is a kernel of its own, from which the compiler drops the others. WGSL has one scope for a
//! module, so there pasteup's names take a prefix. The checker validates WGSL with naga, against stubs of the
//! names that it is given.
//!
//! A function node is a stage: its inputs are made, the planner calls it once for the batch, and its results
//! become constants. So it may return any shape. The engine has no interpreter; the Python package registers
//! a loader in `calling.rs`. Arrays are copied both ways, as a function may change its inputs and reuse its
//! results. An ExternalSource gets a single prefetch worker, so that an iterator is asked in order.

pub mod calling;
mod following;
pub mod function;
pub mod kernel;
mod pointwise;
pub(super) mod source;

use super::*;
use crate::graph::{Node, Value};
use crate::schema::Category;
use pasteup_ir::error::fail;
use pasteup_ir::tensor::{DType, count};

const MAX_WIRES: usize = pasteup_ir::primitive::kernel::INPUT_NAMES.len();
const MAX_PARAMETERS: usize = 64;

const INPUTS: Param = Param::input("inputs", Carries::Array).arity(Arity::List).required();

const OUTPUTS: Param = Param::text("outputs", &[])
    .about("The name of each result. They become the node's ports.")
    .arity(Arity::List)
    .default("[\"output\"]");

const OUTPUT_DTYPES: Param = Param::choice("output_dtypes", DType::NAMES)
    .about("The type of each result, or one for all.")
    .arity(Arity::List)
    .fixed();

const PARAMETERS: &[Param] = &[
    Param::text("parameter_names", &[])
        .about("The name by which the code knows each of `parameters`.")
        .arity(Arity::List),
    Param::float("parameters")
        .about("Single numbers for the code. Draw them here, and the run's seed decides them.")
        .arity(Arity::List),
];

const PORTS: &[Port] = &[Port {
    name: "output",
    summary: "The result. `outputs` gives it another name, or adds more.",
    carries: Carries::Array,
}];

/// The port names in a code node's `outputs`. `None` if it has no literal ones.
pub fn declared_ports(node: &Node) -> Option<Vec<&str>> {
    schema(&node.operator).filter(|schema| schema.category == Category::Code)?;
    let names = node.arguments.get(OUTPUTS.name)?.walk().filter_map(|value| match value {
        Value::Text(name) => Some(name.as_str()),
        _ => None,
    });
    Some(Vec::from_iter(names)).filter(|names| !names.is_empty())
}

/// The language that a node needs and a browser lacks, if any.
pub fn unsupported_in_browser(node: &Node) -> Option<&'static str> {
    match operator(&node.operator)?.role {
        Role::Function(_) => Some("Python"),
        Role::Kernel if !node.arguments.contains_key("wgsl") => Some("CUDA"),
        _ => None,
    }
}

/// The language of a node's code, if that runs only with `--allow-code`.
pub fn guarded_language(node: &Node) -> Option<&'static str> {
    match operator(&node.operator)?.role {
        Role::Function(_) => Some("Python"),
        Role::Kernel if node.arguments.contains_key("cuda") => Some("CUDA"),
        _ => None,
    }
}

pub(crate) fn not_allowed(language: &str) -> String {
    format!(
        "its {language} code can do whatever your own programs can, and has not been allowed to \
         run; if you trust the graph, allow it: with --allow-code, with `allow_code` in a program, \
         or with the button in the designer"
    )
}

/// The item of a list that has one for each output, or one for all.
fn of_output(args: &Arguments, name: &str, output: usize) -> Option<f64> {
    let items = args.constant(name)?;
    items.get(output).or(items.first()).copied()
}

fn declared_dtype(args: &Arguments, output: usize) -> Option<DType> {
    let name = OUTPUT_DTYPES.name;
    DType::from_name(args.choice_at(name, of_output(args, name, output)?)?)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Checks the arguments that all code nodes share. `per_output` names the lists that parallel
/// `outputs`.
fn check_declarations(
    cx: &CheckContext<'_>,
    per_output: &[&'static str],
) -> Result<(), CheckError> {
    let (outputs, parameters) = (cx.args.texts("outputs"), cx.args.texts("parameter_names"));
    if cx.args.inputs("inputs").len() > MAX_WIRES {
        return CheckError::argument("inputs", format!("a node takes at most {MAX_WIRES} inputs"));
    }
    if !(1..=MAX_WIRES).contains(&outputs.len()) {
        return CheckError::argument("outputs", format!("name from 1 to {MAX_WIRES} results"));
    }
    if parameters.len() > MAX_PARAMETERS {
        return CheckError::argument("parameter_names", format!("the most is {MAX_PARAMETERS}"));
    }
    for (argument, names) in [("outputs", outputs), ("parameter_names", parameters)] {
        for (at, name) in names.iter().enumerate() {
            if !is_identifier(name) {
                let rule = "start with a letter, and go on with letters, digits and `_`";
                return CheckError::argument(argument, format!("{name:?} can't be a name; {rule}"));
            }
            if names[..at].contains(name) {
                return CheckError::argument(
                    argument,
                    format!("{name:?} is there twice; rename one"),
                );
            }
        }
    }
    for &name in per_output {
        let len = cx.args.constant(name).map_or(1, <[_]>::len);
        if len != 1 && len != outputs.len() {
            let count = outputs.len();
            let message = format!("it has {len} items for {count} outputs; give one, or one each");
            return CheckError::argument(name, message);
        }
    }
    let shapes = cx.args.expr("parameters").map_or_else(|| vec![[0][..].into()], |e| e.shapes());
    for shape in shapes {
        count_parameters(count(&shape), parameters)
            .or_else(|cause| CheckError::argument("parameters", cause))?;
    }
    if outputs.len() > 1 && cx.args.skips_some() {
        let message = "a sample that passes unchanged has only one result; keep one of `outputs`";
        return CheckError::argument("probability", message);
    }
    Ok(())
}

fn count_parameters(count: usize, names: &[String]) -> Result<()> {
    if count != names.len() {
        fail!("there are {count} numbers for {} `parameter_names`; give one each", names.len());
    }
    Ok(())
}

impl<'a> LowerContext<'a> {
    fn code_inputs(&self) -> Result<Vec<&'a PlannedTensor>> {
        let ports = self.args.inputs("inputs").iter();
        ports.map(|&port| self.tensor_at(port, self.sample.slot)).collect()
    }

    /// This sample's `parameters`, one for each of `parameter_names`.
    fn code_parameters(&self) -> Result<Vec<f64>> {
        let values = self.numbers("parameters")?.map(|numbers| numbers.values.to_vec());
        let values = values.unwrap_or_default();
        count_parameters(values.len(), self.args.texts("parameter_names")).map(|()| values)
    }
}
