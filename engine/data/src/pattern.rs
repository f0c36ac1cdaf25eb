//! Glob and brace patterns: `*`, `?`, `[a-z]`, `{a,b}` and `{000..127}`.

use super::Storage;
use super::files::visible;
use glob::{MatchOptions, Pattern};
use pasteup_ir::error::{Error, Result, fail};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// How many names the braces of one path may stand for.
const MAX_NAMES: usize = 1 << 20;

/// Lets through the names that match any of its patterns, and all if it has none.
pub struct Filter {
    patterns: Vec<Pattern>,
    case_sensitive: bool,
}

impl Filter {
    pub fn new(patterns: &[String], case_sensitive: bool) -> Result<Self> {
        let compile = |text: &String| {
            Pattern::new(text).map_err(|cause| {
                Error::failed(format!("{text:?} is not a pattern such as \"*.jpg\": {}", cause.msg))
            })
        };
        Ok(Self { patterns: patterns.iter().map(compile).collect::<Result<_>>()?, case_sensitive })
    }

    pub fn is_set(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// Whether the path's file name passes the filter.
    pub fn passes(&self, path: &Path) -> bool {
        let options = MatchOptions { case_sensitive: self.case_sensitive, ..MatchOptions::new() };
        let name = || path.file_name().unwrap_or_default().to_string_lossy();
        !self.is_set() || self.patterns.iter().any(|pattern| pattern.matches_with(&name(), options))
    }
}

/// Expands a path's patterns: braces in their written order, and glob matches sorted. A path from
/// braces need not exist.
pub async fn expand(storage: &dyn Storage, path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = vec![PathBuf::new()];
    let mut parts = path.iter().peekable();
    while let Some(part) = parts.next() {
        let mut longer = Vec::new();
        for folder in &found {
            longer.extend(expand_in(storage, folder, part, parts.peek().is_some()).await?);
            check_count(longer.len() as u64)?;
        }
        found = longer;
    }
    Ok(found)
}

async fn expand_in(
    storage: &dyn Storage,
    folder: &Path,
    part: &OsStr,
    only_folders: bool,
) -> Result<Vec<PathBuf>> {
    let has_wildcard = |name: &str| name.contains(['*', '?', '[']);
    let Some(pattern) = part.to_str().filter(|name| has_wildcard(name) || name.contains('{'))
    else {
        return Ok(vec![folder.join(part)]);
    };
    let mut listed = visible(storage, folder).await.unwrap_or_default();
    listed.retain(|item| item.is_folder || !only_folders);
    // A literal name wins over a pattern, as a folder may be called `photos [2024]`.
    if listed.iter().any(|item| item.name == part) {
        return Ok(vec![folder.join(part)]);
    }
    let mut found = Vec::new();
    for name in open_braces(pattern)? {
        if has_wildcard(&name) {
            let filter = Filter::new(&[name], true)?;
            let paths = listed.iter().map(|item| folder.join(&item.name));
            found.extend(paths.filter(|path| filter.passes(path)));
            check_count(found.len() as u64)?;
        } else {
            found.push(folder.join(name));
        }
    }
    Ok(found)
}

fn check_count(count: u64) -> Result<()> {
    if count > MAX_NAMES as u64 {
        fail!("it stands for more than {MAX_NAMES} files, which is the limit; narrow it");
    }
    Ok(())
}

fn open_braces(mut rest: &str) -> Result<Vec<String>> {
    let mut names = vec![String::new()];
    while let Some((before, opened)) = rest.split_once('{') {
        let Some((inside, after)) = opened.split_once('}') else {
            fail!("a `{{` is not closed; write it as {{000..127}} or {{a,b}}, with no `/` inside")
        };
        let choices = choices(inside)?;
        check_count(names.len() as u64 * choices.len() as u64)?;
        names = names
            .iter()
            .flat_map(|name| choices.iter().map(move |choice| format!("{name}{before}{choice}")))
            .collect();
        rest = after;
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

fn choices(inside: &str) -> Result<Vec<String>> {
    let Some((from, to)) = inside.split_once("..") else {
        return Ok(inside.split(',').map(str::to_owned).collect());
    };
    let (Ok(first), Ok(last)) = (from.parse::<u32>(), to.parse::<u32>()) else {
        fail!("{{{inside}}} is not a range; write two whole numbers, as in {{000..127}}")
    };
    check_count(u64::from(first.abs_diff(last)) + 1)?;
    let is_padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { from.len().max(to.len()).min(255) } else { 0 };
    let number = |step| if first <= last { first + step } else { first - step };
    Ok((0..=first.abs_diff(last)).map(|step| format!("{:0width$}", number(step))).collect())
}
