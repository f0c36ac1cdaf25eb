//! Every change that the designer can make to a graph.

use super::wiring::{self, Link, Socket};
use super::{is_node_key, remark, remarks};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{CanvasNote, Graph, Node, Value};

#[derive(Clone, Debug)]
pub enum Edit {
    AddNode {
        id: String,
        node: Node,
        position: [f32; 2],
    },
    /// Removes a node with its wires and outputs.
    RemoveNode(String),
    RenameNode {
        from: String,
        to: String,
    },
    /// Moves a card, a frame or a note.
    Move {
        card: String,
        position: [f32; 2],
    },
    /// Sets an argument. A `value` of `None` resets it to its default.
    SetArgument {
        node: String,
        name: String,
        value: Option<Value>,
    },
    Connect {
        wire: PortRef,
        socket: Socket,
    },
    Disconnect {
        wire: PortRef,
        socket: Socket,
    },
    /// Puts another wire in a link's place.
    Replug {
        link: Link,
        wire: PortRef,
    },
    /// Adds, changes or removes a frame or a note.
    SetRemark {
        key: String,
        remark: Option<CanvasNote>,
    },
    SetSeed(u64),
    SetBatchSize(usize),
    SetVariable {
        name: String,
        value: Value,
    },
    RenameVariable {
        from: String,
        to: String,
    },
    /// Removes a variable. The arguments that used it get its value.
    RemoveVariable(String),
    RenameOutput {
        from: String,
        to: String,
    },
    Several(Vec<Edit>),
}

impl Edit {
    /// Applies the edit. After an error, `graph` may be partly changed.
    pub(super) fn apply(self, graph: &mut Graph) -> Result<(), String> {
        match self {
            Self::AddNode { id, node, position } => {
                graph.layout.positions.insert(id.clone(), position);
                graph.nodes.insert(id, node);
            }
            Self::RemoveNode(id) => {
                for link in wiring::links(graph) {
                    if link.wire.node(graph) == id {
                        wiring::disconnect(graph, &link.wire, &link.socket);
                    }
                }
                graph.nodes.shift_remove(&id);
                graph.layout.positions.shift_remove(&id);
            }
            Self::RenameNode { from, to } => rename_node(graph, &from, &to)?,
            Self::Move { card, position } => match remark(graph, &card) {
                Some((_, old)) => {
                    remarks::set(graph, &card, Some(CanvasNote { position, ..old.clone() }))
                }
                None => drop(graph.layout.positions.insert(card, position)),
            },
            Self::SetRemark { key, remark } => remarks::set(graph, &key, remark),
            Self::Replug { link, wire } => wiring::replug(graph, &link, &wire),
            Self::SetArgument { node, name, value } => {
                if let Some(node) = graph.nodes.get_mut(&node) {
                    match value {
                        Some(value) => node.arguments.insert(name, value),
                        None => node.arguments.shift_remove(&name),
                    };
                }
            }
            Self::Connect { wire, socket } => wiring::connect(graph, &wire, &socket),
            Self::Disconnect { wire, socket } => wiring::disconnect(graph, &wire, &socket),
            Self::SetSeed(seed) => graph.seed = seed,
            Self::SetBatchSize(size) => graph.batch_size = size,
            Self::SetVariable { name, value } => {
                graph.variables.insert(name, value);
            }
            Self::RenameVariable { from, to } => {
                check_name("a variable", &to, graph.variables.contains_key(&to))?;
                graph.variables = renamed(graph.variables.drain(..), &from, &to);
                graph.move_comments(&["variables"], &from, &to);
                substitute(graph, &Value::Var(from), &Value::Var(to));
            }
            Self::RemoveVariable(name) => {
                if let Some(value) = graph.variables.shift_remove(&name) {
                    substitute(graph, &Value::Var(name), &value);
                }
            }
            Self::RenameOutput { from, to } => {
                check_name("an output", &to, graph.outputs.contains_key(&to))?;
                graph.outputs = renamed(graph.outputs.drain(..), &from, &to);
                graph.move_comments(&["outputs"], &from, &to);
            }
            Self::Several(edits) => edits.into_iter().try_for_each(|edit| edit.apply(graph))?,
        }
        Ok(())
    }
}

/// `stem`, with a number appended if needed to make it unique.
pub fn unused_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..usize::MAX).map(|number| format!("{stem}_{number}"));
    std::iter::once(stem.to_owned())
        .chain(numbered)
        .find(|name| !is_taken(name))
        .unwrap_or_default()
}

/// What a new node of this operator is called: `ColorTwist` gives `color_twist`.
pub fn stem_for(operator: &str) -> String {
    let (mut stem, mut after_small) = (String::new(), false);
    for letter in operator.chars() {
        if letter.is_uppercase() && after_small {
            stem.push('_');
        }
        after_small = letter.is_lowercase();
        stem.extend(letter.to_lowercase());
    }
    stem
}

fn check_name(what: &str, name: &str, is_taken: bool) -> Result<(), String> {
    if name.is_empty() {
        Err(format!("The name of {what} cannot be empty."))
    } else if is_taken {
        Err(format!("There is already {what} called “{name}”."))
    } else {
        Ok(())
    }
}

fn rename_node(graph: &mut Graph, from: &str, to: &str) -> Result<(), String> {
    check_name("a node", to, graph.nodes.contains_key(to))?;
    if !is_node_key(to) {
        return Err(format!("The designer needs the name “{to}” itself; choose another."));
    }
    if to.contains('.') {
        return Err("A dot separates a node from its port; choose a name without one.".to_owned());
    }
    for link in wiring::links(graph) {
        let renamed_wire = match link.wire.split(graph) {
            (node, _) if node != from => continue,
            (_, Some(port)) => PortRef::named(to, port),
            (_, None) => PortRef::first(to),
        };
        wiring::replug(graph, &link, &renamed_wire);
    }
    graph.nodes = renamed(graph.nodes.drain(..), from, to);
    graph.layout.positions.shift_remove(to);
    graph.layout.positions = renamed(graph.layout.positions.drain(..), from, to);
    graph.move_comments(&["nodes"], from, to);
    graph.move_comments(&["layout", "positions"], from, to);
    Ok(())
}

/// The entries in their order, with one key changed.
fn renamed<T, Map: FromIterator<(String, T)>>(
    entries: impl Iterator<Item = (String, T)>,
    from: &str,
    to: &str,
) -> Map {
    entries.map(|(key, value)| (if key == from { to.to_owned() } else { key }, value)).collect()
}

fn substitute(graph: &mut Graph, old: &Value, new: &Value) {
    let arguments = graph.nodes.values_mut().flat_map(|node| node.arguments.values_mut());
    for value in arguments.chain(graph.variables.values_mut()) {
        replace_within(value, old, new);
    }
}

pub(super) fn replace_within(value: &mut Value, old: &Value, new: &Value) {
    if value == old {
        *value = new.clone();
    } else {
        value.children_mut().iter_mut().for_each(|item| replace_within(item, old, new));
    }
}
