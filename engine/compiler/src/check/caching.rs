//! Which nodes give a sample the same result in every epoch, so that a Cache may follow them.

use super::{Checked, CheckedNode};
use crate::argument::{Argument, Expr};
use crate::ops::{CACHE, Role};
use pasteup_ir::error::{Place, Problem};

/// The operators that draw for themselves, beside those that mix samples.
const RANDOM_OPERATORS: &[&str] = &[
    "AutoAugment",
    "Beta",
    "Choice",
    "CoarseDropout",
    "CoinFlip",
    "ColorJitter",
    "ElasticTransform",
    "GaussianNoise",
    "GridDistortion",
    "HsvGains",
    "MotionBlur",
    "Normal",
    "OneOf",
    "Perspective",
    "RandAugment",
    "RandomAffine",
    "RandomBBoxCrop",
    "RandomChannelPermutation",
    "RandomErasing",
    "RandomResizedCrop",
    "SaltAndPepperNoise",
    "ShotNoise",
    "TrivialAugment",
    "Uniform",
];

fn has_draw(expr: &Expr) -> bool {
    match expr {
        Expr::Constant(_) | Expr::Wire(..) => false,
        Expr::Draw(..) | Expr::Choice(..) => true,
        Expr::List(items) => items.iter().any(has_draw),
        Expr::PerBatch(inner) => has_draw(inner),
        Expr::Schedule(steps) => steps.iter().any(|(_, step)| has_draw(step)),
    }
}

/// Why a Cache can't follow this node, if it can't.
fn why_uncacheable(node: &CheckedNode) -> Option<String> {
    let is_drawn =
        |argument: &Argument| matches!(argument, Argument::Numbers(expr) if has_draw(expr));
    let drawn = node.args.0.iter().find(|bound| is_drawn(&bound.argument));
    Some(match (node.operator.role, drawn) {
        (Role::Function(_), _) => {
            "runs Python code, which is called for every sample anyway".to_owned()
        }
        (Role::Mixer, _) => "depends on other samples, which differ in each epoch".to_owned(),
        _ if RANDOM_OPERATORS.contains(&node.operator.schema.name) => "is random".to_owned(),
        (_, Some(bound)) => format!("draws its `{}` at random", bound.param.name),
        _ if node.args.skips_some() => "applies at random, by its `probability`".to_owned(),
        _ => return None,
    })
}

impl Checked {
    /// By node, the first node at or before it that a Cache can't follow.
    pub fn first_uncacheable(&self) -> Vec<Option<usize>> {
        let mut firsts: Vec<Option<usize>> = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let before = node.upstream.iter().filter_map(|&port| firsts[self.owner(port)]).min();
            firsts.push(before.or_else(|| why_uncacheable(node).map(|_| index)));
        }
        firsts
    }
}

pub fn after_random_steps(checked: &Checked) -> Vec<Problem> {
    if !checked.nodes.iter().any(|node| node.operator.is(&CACHE)) {
        return Vec::new();
    }
    let problem = |(node, first): (&CheckedNode, Option<usize>)| {
        let first = &checked.nodes[first.filter(|_| node.operator.is(&CACHE))?];
        let (id, operator, why) = (&first.id, first.operator.schema.name, why_uncacheable(first)?);
        let message = format!(
            "it comes after node {id:?} ({operator}), which {why}; move the Cache before that node"
        );
        Some(Problem::error(Place::Node(node.id.clone()), message))
    };
    checked.nodes.iter().zip(checked.first_uncacheable()).filter_map(problem).collect()
}
