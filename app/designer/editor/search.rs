//! Finding operators by their own names, by other libraries' names, and by what they do.

use pasteup_engine::ops;
use pasteup_engine::schema::{Alias, Schema, aliases};

/// What code writes before a name, in the order in which it does.
const MODULES: [&str; 10] = [
    "nvidia.",
    "dali.",
    "fn.",
    "torchvision.",
    "transforms.",
    "v2.",
    "t.",
    "albumentations.",
    "a.",
    "f.",
];

#[derive(Clone, Copy)]
pub struct Found {
    pub schema: &'static Schema,
    /// The other library's name, if that is what matched.
    pub alias: Option<Alias>,
}

impl Found {
    pub fn starter(&self) -> &'static [(&'static str, &'static str)] {
        self.alias.and_then(|alias| alias.starter).unwrap_or(self.schema.starter)
    }
}

fn squeezed(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// 0 for the whole name, 1 for its start, 2 for a part or its initials.
fn likeness(name: &str, query: &str) -> Option<usize> {
    let (initials, name) =
        (name.chars().filter(char::is_ascii_uppercase).collect::<String>(), squeezed(name));
    let tests = [
        name == query,
        name.starts_with(query),
        name.contains(query) || initials.eq_ignore_ascii_case(query),
    ];
    tests.into_iter().position(|passed| passed)
}

/// The operators that match, best first.
pub fn matches(query: &str) -> Vec<Found> {
    let query = query.trim().to_lowercase();
    let bare = MODULES
        .iter()
        .fold(query.as_str(), |rest, module| rest.strip_prefix(module).unwrap_or(rest));
    let (name, is_theirs) = (squeezed(bare), bare != query);
    let mut by_alias: Vec<_> =
        aliases().filter_map(|alias| Some((likeness(alias.name, &name)?, alias))).collect();
    by_alias.sort_by_key(|&(likeness, alias)| (likeness, alias.name.len()));
    // Our own names come before theirs, unless theirs is exact or was asked for.
    let rank = |schema: &'static Schema| {
        let about =
            format!("{} {} {:?}", schema.name, schema.summary, schema.category).to_lowercase();
        let own = likeness(schema.name, &name).map(|likeness| [1, 3, 4][likeness]);
        let described = query.split_whitespace().all(|word| about.contains(word)).then_some(7);
        let alias = by_alias.iter().find(|(_, alias)| alias.operator == schema.name);
        let is_dalis = query.contains("fn.");
        let exact =
            |alias: &Alias| if is_theirs && is_dalis == (alias.library == "DALI") { 0 } else { 2 };
        let theirs = alias.map(|&(likeness, alias)| ([exact(&alias), 5, 6][likeness], Some(alias)));
        let ours = own.or(described).map(|rank| (rank, None));
        let (rank, alias) = ours.into_iter().chain(theirs).min_by_key(|&(rank, _)| rank)?;
        Some((rank, Found { schema, alias }))
    };
    let mut found: Vec<_> = ops::schemas().filter_map(rank).collect();
    found.sort_by_key(|(rank, found)| (*rank, found.schema.category));
    found.into_iter().map(|(_, found)| found).collect()
}
