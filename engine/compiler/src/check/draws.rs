//! Finds draws that can give a value which their operator refuses, such as an even window.
//!
//! An operator's check sees only constants, so it is run again with a few of each draw's values.

use super::Checker;
use crate::argument::{Argument, Arguments, Expr, Numbers, Probing};
use crate::ops::{CheckContext, Operator, WireType};
use crate::schema::{Category, Kind};
use pasteup_ir::error::Place;

/// A `Normal` goes further from its mean about once in a billion samples.
const NORMAL_REACH: f64 = 6.0;

impl Checker<'_> {
    /// Probes each drawn argument, and returns whether the node is still valid. `args` is restored.
    pub(super) fn draws(
        &mut self,
        id: &str,
        operator: &Operator,
        args: &mut Arguments,
        attached: &[(String, WireType)],
    ) -> bool {
        // Skips code nodes: their checks compile the user's code, and any parameter value is valid.
        if operator.schema.category == Category::Code {
            return true;
        }
        for index in 0..args.0.len() {
            let bound = &args.0[index];
            let expr = match &bound.argument {
                Argument::Numbers(Expr::Constant(_)) => continue,
                Argument::Numbers(expr) if bound.given => expr.clone(),
                _ => continue,
            };
            let (param, types) = (bound.param, &self.checked.types);
            let batch_size = self.checked.batch_size;
            let mut try_value = |mut value: Numbers| {
                value.conform(param).map_err(|cause| cause.to_string())?;
                args.0[index].argument = Argument::Numbers(Expr::Constant(value));
                let cx = CheckContext { args, types, batch_size, attached };
                (operator.check)(&cx).map(drop).map_err(|fault| fault.message)
            };
            let mut refusal = |deviations| {
                let probes = expr.probes(Probing { is_whole: param.kind == Kind::Int, deviations });
                let probes = probes.map_err(|cause| cause.to_string());
                probes.and_then(|probes| probes.into_iter().try_for_each(&mut try_value)).err()
            };
            let certain = refusal(0.0);
            let rare = (certain.is_none() && expr.has_normal()).then(|| refusal(NORMAL_REACH));
            args.0[index].argument = Argument::Numbers(expr);

            let place = Place::Value(id.into(), param.name.into());
            if let Some(cause) = certain {
                self.error(place, format!("it can draw a value that fails: {cause}"));
                return false;
            }
            if let Some(cause) = rare.flatten() {
                let message = format!(
                    "Normal has no ends, and can draw a value that fails the run ({cause}); \
                     narrow it, or use Uniform or Choice"
                );
                self.warn(place, message);
            }
        }
        true
    }
}
