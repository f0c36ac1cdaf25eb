//! The key under which a reader's data set is cached.

use super::CheckedNode;
use crate::argument::{Argument, Bound, Expr, Numbers};
use pasteup_ir::tensor::Shape;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Listing {
    operator: &'static str,
    /// Each one's name, whether the graph gives it, and its value.
    arguments: Vec<(&'static str, bool, ListedArgument)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum ListedArgument {
    Paths(Vec<std::path::PathBuf>),
    Texts(Vec<String>),
    /// By their bits.
    Numbers(Shape, Vec<u64>),
    /// A wire or a draw, which has no value when the data set is listed.
    Wired,
}

impl CheckedNode {
    /// A key that is equal for readers that list the same data set.
    pub fn listing(&self) -> Listing {
        let listed = self.args.0.iter().filter(|bound| bound.param.name != "random_shuffle");
        let argument = |bound: &Bound| match &bound.argument {
            Argument::Inputs(_) => ListedArgument::Wired,
            Argument::Path(path) => ListedArgument::Paths(vec![path.clone()]),
            Argument::Paths(paths) => ListedArgument::Paths(paths.clone()),
            Argument::Text(text) => ListedArgument::Texts(vec![text.clone()]),
            Argument::Texts(texts) => ListedArgument::Texts(texts.clone()),
            Argument::Numbers(Expr::Constant(Numbers { shape, values })) => {
                ListedArgument::Numbers(
                    shape.clone(),
                    values.iter().map(|value| value.to_bits()).collect(),
                )
            }
            Argument::Numbers(_) => ListedArgument::Wired,
        };
        let arguments = listed.map(|bound| (bound.param.name, bound.given, argument(bound)));
        Listing { operator: self.operator.schema.name, arguments: arguments.collect() }
    }
}
