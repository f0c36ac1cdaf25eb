//! Checks that output names can be folder names beside a run's own files, on any system.

use std::collections::HashMap;

/// The files at the top of a run's folder.
const RUN_FILES: [&str; 4] = ["samples.jsonl", "skipped.jsonl", "instances.json", "data.yaml"];
const MAX_NAME_BYTES: usize = 255;

/// The names seen so far, keyed by folder name as macOS or Windows would compare it.
#[derive(Default)]
pub struct OutputNames<'a>(HashMap<String, &'a str>);

impl<'a> OutputNames<'a> {
    /// Adds a name, or returns what is wrong with it.
    pub fn add(&mut self, name: &'a str) -> Result<(), String> {
        let is_allowed = |c: char| c.is_alphanumeric() || "_-. ".contains(c);
        let folder = name.trim_end_matches(['.', ' ']).to_lowercase();
        let refuse = |why: &str| Err(format!("an output's name becomes a folder's{why}"));
        if folder.is_empty() || name.starts_with('.') || !name.chars().all(is_allowed) {
            refuse("; use letters, digits, `_`, `-` and spaces")
        } else if name.len() > MAX_NAME_BYTES {
            refuse(&format!("; shorten it to {MAX_NAME_BYTES} bytes"))
        } else if RUN_FILES.contains(&folder.as_str()) {
            refuse(&format!(", and a run writes its own {folder}; rename the output"))
        } else if let Some(other) = self.0.insert(folder, name) {
            refuse(&format!(", which on some systems is also that of {other:?}; rename one"))
        } else {
            Ok(())
        }
    }
}
