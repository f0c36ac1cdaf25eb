//! A bypassed node is left out: its wire is another name for its input's.

use super::Checker;
use super::bind::Binder;
use crate::argument::{Argument, Expr};
use crate::graph::Node;
use crate::ops;
use crate::schema::{BYPASS, passed_inputs};
use pasteup_ir::error::Place;
use pasteup_ir::random::Key;

impl Checker<'_> {
    /// Whether `bypass` is true. An invalid value counts as false here, and is reported with the
    /// node's other arguments.
    pub(super) fn is_bypassed(&self, node: &Node) -> bool {
        node.arguments.get(BYPASS.name).is_some_and(|value| {
            let mut binder = Binder { checker: self, param: &BYPASS, upstream: &mut Vec::new() };
            let bound = binder.bind(value, Key::new(0));
            matches!(bound, Ok(Argument::Numbers(Expr::Constant(flag))) if *flag.values == [1.0])
        })
    }

    /// Aliases the node's wire to its input. Other arguments are ignored, so that a broken node can
    /// be bypassed.
    pub(super) fn bypass(&mut self, id: &str, node: &Node) {
        let schema = ops::schema(&node.operator);
        let Some(main) = passed_inputs(schema).next() else {
            let message = format!(
                "{} can't be bypassed, as it has no input that could stand in for its result; remove `bypass`",
                node.operator
            );
            return self.error(Place::Value(id.into(), BYPASS.name.into()), message);
        };
        let plugged = |name| Some((name, node.arguments.get(name)?.wires().next()?));
        let Some((name, wire)) = passed_inputs(schema).find_map(plugged) else {
            let message = format!("a bypassed node hands on its `{main}`; wire a node to it");
            return self.error(Place::Argument(id.into(), main.into()), message);
        };
        match self.resolve(wire) {
            Ok(port) => {
                let declared = ops::code::declared_ports(node).map(|names| names[0]);
                let name = declared.or_else(|| Some(schema?.ports.first()?.name));
                self.checked.bypassed.insert(id.into(), (name.map(String::from), port));
            }
            Err(refusal) => self.refuse(Place::Value(id.into(), name.into()), refusal),
        }
    }
}
