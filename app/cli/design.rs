//! `pasteup [GRAPH]`: opens the designer, or says how to do without it.

use super::common;
use crate::examples::{FIRST, PREFIX};
use crate::{Error, Graph, Result};
use std::path::PathBuf;

pub fn execute(source: Option<PathBuf>) -> Result<()> {
    let source = source.unwrap_or_else(|| format!("{PREFIX}{FIRST}").into());
    let graph = common::load(&source)?;
    let file = common::example_name(&source).is_none().then(|| source.clone());
    open(graph, file).map_err(|cause| {
        Error::failed(format!(
            "cannot open the designer: {cause}\nTo run this graph without a window:\n\n    \
             pasteup run {} --out out\n",
            shell_word(&source.to_string_lossy())
        ))
    })
}

#[cfg(feature = "designer")]
fn open(graph: Graph, file: Option<PathBuf>) -> Result<(), String> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let needs_server = cfg!(all(unix, not(target_os = "macos")));
    if needs_server && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set) {
        return Err("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".into());
    }
    crate::designer::open(graph, file)
}

#[cfg(not(feature = "designer"))]
fn open(_: Graph, _: Option<PathBuf>) -> Result<(), String> {
    Err("this pasteup was built without the feature `designer`".into())
}

fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "_-./:".contains(c)) {
        text.to_owned()
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
