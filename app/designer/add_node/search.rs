//! Finding operators by their own names, by other libraries' names, and by what they do.

use pasteup_compiler::aliases::{Alias, Counterpart, Library, aliases};
use pasteup_compiler::graph::Node;
use pasteup_compiler::ops;
use pasteup_compiler::schema::Schema;

/// The module prefixes that a query may have, outermost first, each with its library.
const MODULES: [(&str, Library); 14] = [
    ("nvidia.", Library::Dali),
    ("dali.", Library::Dali),
    ("fn.", Library::Dali),
    ("torchvision.", Library::Torchvision),
    ("transforms.", Library::Torchvision),
    ("v2.", Library::Torchvision),
    ("functional.", Library::Torchvision),
    ("t.", Library::Torchvision),
    ("f.", Library::Torchvision),
    ("timm.data.", Library::Timm),
    ("timm.", Library::Timm),
    ("albumentations.pytorch.", Library::Albumentations),
    ("albumentations.", Library::Albumentations),
    ("a.", Library::Albumentations),
];

#[derive(Clone, Copy)]
pub struct OperatorMatch {
    pub schema: &'static Schema,
    /// The other library's name, if that is what matched.
    pub alias: Option<Alias>,
}

impl OperatorMatch {
    /// The node to add, without its wires.
    pub fn node(&self) -> Node {
        self.alias.and_then(|alias| alias.preset()).unwrap_or_else(|| {
            let mut node = Node::new(self.schema.name);
            let parsed = |&(name, ron): &(&str, &str)| Some((name.to_owned(), ron.parse().ok()?));
            node.arguments.extend(self.schema.starter.iter().filter_map(parsed));
            node
        })
    }
}

#[derive(Default)]
pub struct Matches {
    /// The matching operators, best first.
    pub found: Vec<OperatorMatch>,
    /// The queried alias, if it takes several nodes to replace. `found` is then empty.
    pub recipe: Option<Alias>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameMatch {
    Whole,
    Start,
    /// The query is a part of the name, or its initials.
    Part,
}

/// Why an operator matches, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The query is another library's full name for the operator, module included.
    Qualified,
    OwnName,
    /// The query is the verb of the operator's summary, as "mirror" is in "Mirrors an image".
    Verb,
    ForeignName,
    OwnPart(NameMatch),
    ForeignPart(NameMatch),
    Described,
}

fn squeezed(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn likeness(name: &str, query: &str) -> Option<NameMatch> {
    let initials: String = name.chars().filter(char::is_ascii_uppercase).collect();
    match squeezed(name) {
        name if name == query => Some(NameMatch::Whole),
        name if name.starts_with(query) => Some(NameMatch::Start),
        name if name.contains(query) || initials.eq_ignore_ascii_case(query) => {
            Some(NameMatch::Part)
        }
        _ => None,
    }
}

/// Strips module prefixes from a query. Returns the library that they name, and the bare name.
fn without_modules(query: &str) -> (Option<Library>, &str) {
    MODULES.iter().fold((None, query), |(named, rest), &(module, library)| {
        rest.strip_prefix(module).map_or((named, rest), |rest| (Some(library), rest))
    })
}

fn own_rank(schema: &Schema, name: &str, query: &str) -> Option<Rank> {
    let about = format!("{} {} {:?}", schema.summary, schema.name, schema.category).to_lowercase();
    match likeness(schema.name, name) {
        Some(NameMatch::Whole) => Some(Rank::OwnName),
        _ if about.starts_with(&format!("{query}s ")) => Some(Rank::Verb),
        Some(likeness) => Some(Rank::OwnPart(likeness)),
        None => {
            query.split_whitespace().all(|word| about.contains(word)).then_some(Rank::Described)
        }
    }
}

pub fn matches(query: &str) -> Matches {
    let query = query.trim().to_lowercase();
    let (library, bare) = without_modules(&query);
    let name = squeezed(bare);
    let foreign_rank = |alias: Alias| match likeness(alias.name, &name)? {
        NameMatch::Whole if library == Some(alias.library) => Some((Rank::Qualified, alias)),
        NameMatch::Whole => Some((Rank::ForeignName, alias)),
        likeness => Some((Rank::ForeignPart(likeness), alias)),
    };
    let mut foreign: Vec<_> = aliases().filter_map(foreign_rank).collect();
    foreign.sort_by_key(|&(rank, alias)| (rank, library != Some(alias.library), alias.name.len()));
    let (recipes, foreign): (Vec<_>, Vec<_>) = foreign
        .into_iter()
        .partition(|(_, alias)| matches!(alias.counterpart, Counterpart::Recipe(_)));

    let best = |schema: &'static Schema| {
        let ours = own_rank(schema, &name, &query).map(|rank| (rank, None));
        let theirs = foreign.iter().find(|(_, alias)| alias.operator == schema.name);
        let theirs = theirs.map(|&(rank, alias)| (rank, Some(alias)));
        let (rank, alias) = ours.into_iter().chain(theirs).min_by_key(|&(rank, _)| rank)?;
        Some((rank, OperatorMatch { schema, alias }))
    };
    let mut found: Vec<_> = ops::schemas().filter_map(best).collect();
    found.sort_by_key(|(rank, found)| (*rank, found.schema.category));
    let recipe = recipes.first().filter(|&&(rank, _)| match found.first() {
        Some(&(best, _)) => rank < best && rank <= Rank::ForeignName,
        None => true,
    });
    match recipe {
        Some(&(_, alias)) => Matches { found: Vec::new(), recipe: Some(alias) },
        None => {
            Matches { found: found.into_iter().map(|(_, found)| found).collect(), recipe: None }
        }
    }
}
