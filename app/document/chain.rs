//! Putting a node into a chain, and taking it out or bypassing it without breaking the chain.

use super::wiring::{self, Link, Socket};
use super::{Document, Edit, OUTPUTS, is_node_key};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Node, Value};
use pasteup_compiler::ops;
use pasteup_compiler::schema::{BYPASS, passed_inputs};

/// The input that a bypassed or deleted node passes through: its argument's name, and its wire.
pub fn passed_wire(node: &Node) -> Option<(&'static str, &PortRef)> {
    passed_inputs(ops::schema(&node.operator))
        .find_map(|name| Some((name, node.arguments.get(name)?.wires().next()?)))
}

impl Document {
    pub fn is_bypassed(&self, id: &str) -> bool {
        let graph = self.graph();
        let flag = match graph.nodes.get(id).and_then(|node| node.arguments.get(BYPASS.name)) {
            Some(Value::Var(name)) => graph.variables.get(name),
            literal => literal,
        };
        matches!(flag, Some(Value::Bool(true) | Value::Int(1)))
    }

    pub fn can_bypass(&self, id: &str) -> bool {
        self.graph().nodes.get(id).is_some_and(|node| match ops::schema(&node.operator) {
            None => passed_wire(node).is_some(),
            schema => passed_inputs(schema).next().is_some(),
        })
    }

    /// The edit that bypasses these nodes, or restores them if all are already bypassed.
    pub fn bypass_switch(&self, keys: &[String]) -> Result<Edit, String> {
        let nodes: Vec<_> =
            keys.iter().filter(|id| self.can_bypass(id) || self.is_bypassed(id)).collect();
        if let (None, Some(id)) = (nodes.first(), keys.iter().rfind(|key| is_node_key(key))) {
            return Err(format!(
                "“{id}” cannot be bypassed: it has no input that could stand in for its result."
            ));
        }
        let is_on = !nodes.iter().all(|id| self.is_bypassed(id));
        let switch = |id: &String| Edit::SetArgument {
            node: id.clone(),
            name: BYPASS.name.to_owned(),
            value: is_on.then_some(true.into()),
        };
        Ok(Edit::Several(nodes.into_iter().map(switch).collect()))
    }

    /// The edit that removes nodes, frames and notes. With `heals`, a removed node's consumers are
    /// rewired to its input.
    pub fn removal(&self, keys: &[String], heals: bool) -> Edit {
        let links = if heals { wiring::links(self.graph()) } else { Vec::new() };
        let joins = links.into_iter().filter_map(|link| {
            let wire = self.wire_before(&link.wire, keys)?.to_owned();
            Some(Edit::Replug { link, wire })
        });
        let removals = keys.iter().filter(|key| *key != OUTPUTS).map(|key| match key.clone() {
            id if is_node_key(&id) => Edit::RemoveNode(id),
            key => Edit::SetRemark { key, remark: None },
        });
        Edit::Several(joins.chain(removals).collect())
    }

    /// For a wire from a `removed` node, the nearest upstream wire that survives, if its type fits.
    fn wire_before<'a>(&'a self, wire: &'a PortRef, removed: &[String]) -> Option<&'a PortRef> {
        let graph = self.graph();
        let removed_source = |wire: &PortRef| {
            let id = wire.node(graph);
            graph.nodes.get(id).filter(|_| removed.iter().any(|key| key == id))
        };
        let before = |wire: &&PortRef| Some(passed_wire(removed_source(wire)?)?.1);
        // Limit the steps, as the search would never end in a cycle.
        let mut upstream = std::iter::successors(before(&wire), before).take(removed.len());
        upstream
            .find(|wire| removed_source(wire).is_none())
            .filter(|found| wiring::fits(self.carried(found), self.carried(wire)))
    }

    /// The edit that inserts node `id` into `link`, if the types fit and no cycle results.
    pub fn insertion(&self, id: &str, link: &Link) -> Option<Edit> {
        let graph = self.graph();
        let node = graph.nodes.get(id)?;
        let schema = ops::schema(&node.operator)?;
        let input = wiring::input_for(schema, self.carried(&link.wire))?;
        if schema.ports.len() != 1
            || !wiring::fits(self.carried(&PortRef::first(id)), self.wanted_by(&link.socket))
        {
            return None;
        }
        if let Socket::Argument { node: taker, .. } = &link.socket {
            let is_replaced = |name: &str| name == input.name && !wiring::takes_many_inputs(input);
            let kept = node.arguments.iter().filter(|(name, _)| !is_replaced(name));
            let mut sources =
                kept.flat_map(|(_, value)| value.wires()).map(|wire| wire.node(graph));
            if taker == id
                || sources.any(|source| wiring::upstream(graph, source).contains(taker.as_str()))
            {
                return None;
            }
        }
        let plugged = node.arguments.get(input.name);
        let is_fed = plugged.is_some_and(|value| value.wires().any(|wire| *wire == link.wire));
        let feed =
            Edit::Connect { wire: link.wire.clone(), socket: Socket::argument(id, input.name) };
        let replug = Edit::Replug { link: link.clone(), wire: PortRef::first(id) };
        Some(Edit::Several((!is_fed).then_some(feed).into_iter().chain([replug]).collect()))
    }
}
