//! `pasteup [GRAPH]`: opens the designer, or says how to do without it.

use pasteup_assets::{FIRST, PREFIX};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::graph_file::Purpose;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::shell::shell_path;
use std::path::{Path, PathBuf};

pub fn execute(source: Option<PathBuf>) -> Result<()> {
    let is_first_look = source.is_none();
    let source = source.unwrap_or_else(|| format!("{PREFIX}{FIRST}").into());
    let graph = pasteup_assets::load(&source, Purpose::Editing)?;
    open(graph, &source, is_first_look).map_err(|cause| {
        Error::failed(format!(
            "cannot open the designer: {cause}\nTo run this graph without a window:\n\n    \
             pasteup run {} --out out\n",
            shell_path(&source)
        ))
    })
}

#[cfg(feature = "designer")]
fn open(graph: Graph, source: &Path, is_first_look: bool) -> Result<(), String> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let needs_server = cfg!(all(unix, not(target_os = "macos")));
    if needs_server && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set) {
        return Err("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".into());
    }
    let designer = match pasteup_assets::example_name(source) {
        Some(name) => pasteup_designer::Designer::new(graph, None).as_example(name),
        None => pasteup_designer::Designer::new(graph, Some(source.to_owned())),
    };
    pasteup_designer::open(if is_first_look { designer.with_start_panel() } else { designer })
}

#[cfg(not(feature = "designer"))]
fn open(_: Graph, _: &Path, _: bool) -> Result<(), String> {
    Err("this pasteup was built without the feature `designer`".into())
}
