//! Checks one node, after the nodes upstream of it.

use super::bind::Binder;
use super::{CheckedNode, Checker};
use crate::aliases::{Counterpart, aliases};
use crate::argument::{Arguments, Bound};
use crate::graph::{Node, Value};
use crate::ops::{self, CheckContext, CheckError, Operator, Role, WireType, clash};
use crate::schema::{Category, Kind, Schema};
use pasteup_ir::annotation::Layer;
use pasteup_ir::error::{Place, suggestion};
use pasteup_ir::random::Key;
use std::collections::HashMap;
use std::sync::LazyLock;

/// Parsed default values, by their text. Parsing them again would dominate the check that the
/// designer runs after each edit.
static DEFAULTS: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
    let params = ops::schemas().chain([&ops::FEED.schema]).flat_map(Schema::params);
    params.filter_map(|param| Some((param.default?, param.default?.parse().ok()?))).collect()
});

impl Checker<'_> {
    pub(super) fn node(&mut self, id: &str, node: &Node) {
        if self.is_bypassed(node) {
            return self.bypass(id, node);
        }
        let fed = node.operator == ops::FEED.schema.name
            && self.overrides.fed.iter().any(|fed| fed == id);
        let Some(operator) = ops::operator(&node.operator).or(fed.then_some(&ops::FEED)) else {
            let hint = operator_hint(&node.operator);
            return self.error(
                Place::Node(id.into()),
                format!("there is no operator `{}`{hint}", node.operator),
            );
        };
        let key = Key::new(self.checked.seed).name(id);
        let Some((mut args, upstream)) = self.arguments(id, node, operator, key) else { return };
        let mut attached = self.attached_to(&args);
        let cx = CheckContext {
            attached: &attached,
            args: &args,
            types: &self.checked.types,
            batch_size: self.checked.batch_size,
        };
        let first_port = self.checked.types.len();
        let checked = (operator.check)(&cx).and_then(|mut types| {
            types[0].check_size().or_else(CheckError::node)?;
            let made_uneven =
                may_skip(operator, &args) && merge_skipped(&mut types[0], &cx.input())?;
            ops::ranges::check(operator, &cx, may_skip(operator, &args), &mut types)?;
            Ok((types, made_uneven))
        });
        let (types, made_uneven) = match checked {
            Ok(checked) => checked,
            Err(CheckError { argument: None, message }) => {
                return self.error(Place::Node(id.into()), message);
            }
            Err(CheckError { argument: Some(name), message }) => {
                return self.error(Place::Value(id.into(), name.into()), message);
            }
        };
        if !self.draws(id, operator, &mut args, &attached) {
            return;
        }
        let inherited = args.main_input().and_then(|port| self.made_uneven_by.get(&port));
        let cause = made_uneven.then(|| id.to_owned()).or(inherited.cloned());
        if let Some(cause) = cause
            .filter(|_| types[0].sides()[..2].contains(&None) && types[0].fixed_shape().is_none())
        {
            self.made_uneven_by.insert(first_port, cause);
        }
        let names = operator
            .schema
            .ports
            .iter()
            .map(|port| port.name)
            .chain(attached.iter().map(|(name, _)| name.as_str()));
        let ports = match args.texts("outputs") {
            [] => names.take(types.len()).map(String::from).collect(),
            declared => declared.to_vec(),
        };
        attached.extend(ops::labels::attach::attached_by(&args, &self.checked.types));
        if matches!(operator.role, Role::Host)
            || args.constant_choice("annotations") == Some("Drop")
        {
            attached.clear();
        }
        let moves_only = matches!(operator.schema.category, Category::Geometry | Category::Paste)
            || operator.is(&ops::CAST) && !args.dtype().is_some_and(|dtype| dtype.is_float());
        let gives_class_ids = match operator.is(&ops::DECODE) {
            true => args.constant_choice("output_type") == Some("Index"),
            false => moves_only && self.takes_class_ids(&args),
        };
        self.checked.types.extend(types);
        self.checked.by_id.insert(id.into(), self.checked.nodes.len());
        self.checked.nodes.push(CheckedNode {
            id: id.into(),
            operator,
            args,
            first_port,
            ports,
            attached,
            gives_class_ids,
            key,
            upstream,
        });
    }

    /// Whether the node's main input holds class ids, such as a segmentation mask.
    fn takes_class_ids(&self, args: &Arguments) -> bool {
        args.main_input().is_some_and(|port| {
            self.checked.nodes[self.checked.owner(port)].gives_class_ids
                || self.checked.port_name(port) == Layer::SEGMENTATION
        })
    }

    fn attached_to(&self, args: &Arguments) -> Vec<(String, WireType)> {
        let others = args.all_inputs().filter(|_| !args.given("input"));
        let sources = args.main_input().into_iter().chain(others);
        let mut lists = sources.map(|port| &self.checked.nodes[self.checked.owner(port)].attached);
        lists.find(|attached| !attached.is_empty()).cloned().unwrap_or_default()
    }

    /// The node's arguments and the ports that they come from, unless any is wrong.
    fn arguments(
        &mut self,
        id: &str,
        node: &Node,
        operator: &Operator,
        key: Key,
    ) -> Option<(Arguments, Vec<usize>)> {
        let schema = &operator.schema;
        let mut misspelt = false;
        for name in node.arguments.keys().filter(|name| schema.param(name).is_none()) {
            let hint = suggestion(name, schema.params().map(|param| param.name));
            let message = format!("{} has no argument `{name}`{hint}", schema.name);
            self.error(Place::Argument(id.into(), name.clone()), message);
            misspelt = true;
        }
        let (mut args, mut upstream, mut healthy) = (Arguments::default(), Vec::new(), !misspelt);
        for param in schema.params() {
            let given = node.arguments.get(param.name);
            // Blending class ids would invent classes along every edge.
            let keeps_ids = param.name == "interp_type" && self.takes_class_ids(&args);
            let default = if keeps_ids { Some("Nearest") } else { param.default };
            let Some(value) = given.or_else(|| DEFAULTS.get(default?)) else {
                // A misspelt argument is most likely the missing one.
                if param.required && !misspelt {
                    let how = if matches!(param.kind, Kind::Input(_)) {
                        "wire a node to it"
                    } else {
                        "give it a value"
                    };
                    let message =
                        format!("{} needs the argument `{}`; {how}", schema.name, param.name);
                    self.error(Place::Argument(id.into(), param.name.into()), message);
                    healthy = false;
                }
                continue;
            };
            match (Binder { checker: self, param, upstream: &mut upstream })
                .bind(value, key.name(param.name))
            {
                Ok(argument) => args.0.push(Bound { param, argument, given: given.is_some() }),
                Err(refusal) => {
                    self.refuse(Place::Value(id.into(), param.name.into()), refusal);
                    healthy = false;
                }
            }
        }
        healthy.then_some((args, upstream))
    }
}

/// The end of a message about an unknown operator, which may be another library's.
fn operator_hint(name: &str) -> String {
    match aliases().find(|alias| alias.name == name) {
        Some(alias) if alias.counterpart == Counterpart::Operator => {
            format!("; did you mean `{}`?", alias.operator)
        }
        Some(alias) => format!("; for that of {}, use {}", alias.library, alias.advice()),
        None => suggestion(name, ops::schemas().map(|schema| schema.name)),
    }
}

/// Whether some samples may pass the node unchanged. `CoinFlip`'s `probability` means another thing.
pub fn may_skip(operator: &Operator, args: &Arguments) -> bool {
    operator.role.takes_pixels() && args.main_input().is_some() && args.skips_some()
}

/// Widens `changed` to also cover the samples that `probability` skips. Returns whether their
/// height or width differs.
fn merge_skipped(changed: &mut WireType, unchanged: &WireType) -> Result<bool, CheckError> {
    if changed.dtype != unchanged.dtype {
        let message = "the samples that pass unchanged would keep another type; drop `dtype`, and Cast afterwards";
        return CheckError::argument("probability", message);
    }
    let ([height, width, channels], [old_height, old_width, old_channels]) =
        (changed.sides(), unchanged.sides());
    let ranks =
        [&*changed, unchanged].map(|carried| carried.shape.as_ref().map(|shape| shape.len()));
    if clash(changed.layout, unchanged.layout)
        || clash(channels, old_channels)
        || clash(ranks[0], ranks[1])
    {
        let message = format!(
            "the samples that pass unchanged would stay {unchanged}, and the others be {changed}"
        );
        return CheckError::argument("probability", message);
    }
    *changed = changed.either(unchanged);
    Ok([height, width] != [old_height, old_width])
}
