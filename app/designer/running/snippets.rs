//! The code snippets that run a saved graph from a shell, from Rust and from Python.

use super::Settings;
use crate::IN_BROWSER;
use pasteup_compiler::graph::Graph;
use pasteup_ir::shell::{shell_path, shell_word};
use pasteup_runtime::output::Format;
use pasteup_runtime::run::Backend;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell,
    Rust,
    Python,
}

/// A saved graph and how to run it.
pub struct Call<'a> {
    /// The command that starts pasteup: its name, or its full path.
    pub program: &'a str,
    /// The graph's absolute path, so that the snippets work from any folder.
    pub file: &'a Path,
    pub graph: &'a Graph,
    pub settings: &'a Settings,
}

impl Call<'_> {
    pub fn in_language(&self, language: Language) -> String {
        match language {
            Language::Shell => self.shell(),
            Language::Rust => self.rust(),
            Language::Python => self.python(),
        }
    }

    /// The flags that differ from the defaults, apart from `--out` and `--format`.
    fn flags(&self) -> Vec<String> {
        let Settings { count, counts_batches, backend, .. } = *self.settings;
        let mut flags = Vec::new();
        if counts_batches || count != 1 {
            flags.push(if counts_batches { "--batches" } else { "--epochs" }.to_owned());
            flags.push(count.to_string());
        }
        if backend != Backend::Auto {
            flags.extend(["--backend".to_owned(), backend.to_string()]);
        }
        if self.settings.skips_errors {
            flags.extend(["--on-error", "skip"].map(String::from));
        }
        if self.settings.allows_code {
            flags.push("--allow-code".to_owned());
        }
        flags
    }

    fn shell(&self) -> String {
        let mut words = vec![shell_word(self.program), "run".into(), shell_path(self.file)];
        // PowerShell needs `&` to run a quoted path, which it would otherwise only print.
        if cfg!(windows) && words[0] != self.program {
            words.insert(0, "&".to_owned());
        }
        if let Some(out) = self.settings.out(self.graph) {
            words.extend(["--out".to_owned(), shell_path(&out)]);
            let format = self.settings.format;
            if format != Format::Npy {
                words.extend(["--format".to_owned(), format!("{format:?}").to_lowercase()]);
            }
        }
        words.extend(self.flags());
        words.join(" ")
    }

    fn rust(&self) -> String {
        let Settings { count, counts_batches, backend, .. } = *self.settings;
        let mut options =
            format!(".{}({count})", if counts_batches { "batches" } else { "epochs" });
        if backend != Backend::Auto {
            options += &format!(".backend(pasteup::Backend::{backend:?})");
        }
        if self.settings.skips_errors {
            options += ".on_error(pasteup::OnError::Skip)";
        }
        if self.settings.allows_code {
            options += ".allow_code(true)";
        }
        let file = self.file.display().to_string();
        let outputs = self.graph.outputs.keys().map(|name| format!("{name:?}"));
        let outputs = outputs.collect::<Vec<_>>().join(", ");
        format!(
            r#"use pasteup::{{Graph, Options, Pipeline}};

fn main() -> pasteup::Result<()> {{
    let graph = Graph::load({file:?})?;
    for batch in Pipeline::new(&graph, Options::new(){options})? {{
        let batch = batch?;
        for name in [{outputs}] {{
            let tensors = batch.output(name)?; // One for each sample.
            println!("{{name}}: {{}} of {{:?}}", tensors.len(), tensors[0].shape());
        }}
    }}
    Ok(())
}}
"#
        )
    }

    fn python(&self) -> String {
        // A JSON string is also a valid Python literal.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let Settings { count, counts_batches, backend, .. } = *self.settings;
        let mut arguments = quoted(&self.file.to_string_lossy());
        if backend != Backend::Auto {
            arguments += &format!(", backend=\"{backend}\"");
        }
        if self.settings.skips_errors {
            arguments += ", on_error=\"skip\"";
        }
        if self.settings.allows_code {
            arguments += ", allow_code=True";
        }
        let epochs = if counts_batches { 1 } else { count };
        let output =
            |name: &String| format!("        print({0}, batch[{0}][0].shape)\n", quoted(name));
        let outputs: String = self.graph.outputs.keys().map(output).collect();
        format!(
            r#"import torch
from pasteup.torch import Loader

loader = Loader({arguments}, dtype=torch.float32)
for epoch in range({epochs}):
    for batch in loader:
        print(epoch, batch.sources)
{outputs}"#
        )
    }
}

/// `pasteup`, or this program's whole path if a shell would not find it by that name.
pub fn program() -> String {
    if IN_BROWSER {
        return "pasteup".to_owned();
    }
    let name = format!("pasteup{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_found = std::env::split_paths(&path).any(|folder| folder.join(&name).is_file());
    let own = std::env::current_exe().ok().filter(|own| !is_found && own.ends_with(&name));
    own.map_or_else(|| "pasteup".to_owned(), |own| own.display().to_string())
}
