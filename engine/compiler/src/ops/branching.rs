//! OneOf and Select, which pass on one of their inputs. Branches that a sample doesn't take never
//! run for it.

use super::*;
use crate::argument::PortId;
use crate::schema::Category;
use pasteup_ir::error::fail;

const PORTS: &[Port] = &[Port {
    name: "image",
    summary: "The chosen input, with its annotations.",
    carries: Carries::Array,
}];

const DETAILS: &str = "A branch that a sample doesn't take computes nothing for it, and can't fail on it. \
    The inputs have one type and layout.";

pub static ONE_OF: Operator = Operator {
    schema: Schema {
        name: "OneOf",
        summary: "Gives one of its inputs at random.",
        details: DETAILS,
        category: Category::Control,
        groups: &[&[
            Param::input("inputs", Carries::Array)
                .about("The branches.")
                .arity(Arity::List)
                .required(),
            Param::float("weights")
                .about("How likely each is, relative to the others.")
                .arity(Arity::List)
                .at_least(0.0)
                .slider(0.0, 1.0),
        ]],
        ports: PORTS,
        starter: &[],
    },
    role: Role::Chooser,
    check: |cx| {
        numbers::random::check_weights(cx.args.constant("weights"), cx.args.inputs("inputs").len())
            .or_else(|cause| CheckError::argument("weights", cause))?;
        check(cx, "inputs")
    },
    plan: |cx| {
        let (inputs, weights) = (cx.args.inputs("inputs"), cx.numbers("weights")?);
        let weights = weights.as_ref().map(|weights| weights.values.as_slice());
        numbers::random::check_weights(weights, inputs.len())
            .map_err(|error| error.in_argument("weights"))?;
        let branch = numbers::random::pick(weights, inputs.len(), &mut cx.stream());
        pass_through(cx, inputs.get(cx.drawn_branch(branch, inputs.len())))
    },
};

pub static SELECT: Operator = Operator {
    schema: Schema {
        name: "Select",
        summary: "Gives one of two inputs, as a condition says.",
        details: DETAILS,
        category: Category::Control,
        groups: &[&[
            Param::bool("condition").about("Any number but 0 is true.").required(),
            Param::input("if_true", Carries::Array)
                .about("What to give where it holds.")
                .required(),
            Param::input("if_false", Carries::Array).about("What to give elsewhere.").required(),
        ]],
        ports: PORTS,
        starter: &[("condition", "Coin(0.5)")],
    },
    role: Role::Chooser,
    check: |cx| check(cx, "if_false"),
    plan: |cx| {
        let name = if cx.flag("condition")? { "if_true" } else { "if_false" };
        pass_through(cx, cx.args.inputs(name).first())
    },
};

fn pass_through(cx: &LowerContext<'_>, port: Option<&PortId>) -> Result<Ports<PortValue>> {
    let Some(&port) = port else { fail!("it has no input") };
    Ok(one(cx.data[port][cx.sample.slot].clone()))
}

/// Infers the output type: whatever all branches agree on.
fn check(cx: &CheckContext<'_>, argument: &'static str) -> Result<Ports<WireType>, CheckError> {
    let mut shared = cx.input();
    for other in cx.args.all_inputs().map(|port| &cx.types[port]) {
        if clash(shared.dtype, other.dtype) || clash(shared.layout, other.layout) {
            let message = format!(
                "the branches give {} and {other}; give them one type and layout",
                cx.input()
            );
            return CheckError::argument(argument, message);
        }
        shared = shared.either(other);
    }
    Ok(one(shared))
}
