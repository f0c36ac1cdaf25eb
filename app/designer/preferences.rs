//! What the designer remembers from one start to the next.
//!
//! Each change rereads the file before writing it, to keep what another window or a later release
//! wrote.

use super::background::BackgroundWriter;
use super::platform::write_file;
use eframe::egui::ThemePreference;
use pasteup_runtime::run::Backend;
use serde_json::{Map, Value};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const VERSION: u64 = 1;
const MAX_RECENT: usize = 10;

const THEMES: [(&str, ThemePreference); 3] = [
    ("system", ThemePreference::System),
    ("light", ThemePreference::Light),
    ("dark", ThemePreference::Dark),
];

pub type Fields = Map<String, Value>;

/// The user's preferences. The default value stores them nowhere.
#[derive(Default)]
pub struct Preferences {
    pub fields: Fields,
    writer: Option<BackgroundWriter<PathBuf>>,
}

impl Preferences {
    /// Loads the preferences from `file`, and saves changes to it. A missing or damaged file, or an
    /// invalid field, gives the default.
    #[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a page has the site's storage"))]
    pub fn stored_at(file: PathBuf) -> Self {
        let fields = read(&file).unwrap_or_default();
        Self { fields, writer: Some(BackgroundWriter::start("preferences", file)) }
    }

    pub fn failure(&self) -> Option<io::Error> {
        self.writer.as_ref()?.failure()
    }

    pub fn theme(&self) -> Option<ThemePreference> {
        let stored = self.fields.get("theme")?;
        THEMES.into_iter().find(|(name, _)| stored == name).map(|(_, theme)| theme)
    }

    pub fn set_theme(&mut self, theme: ThemePreference) {
        let name = THEMES.into_iter().find(|(_, known)| *known == theme).map(|(name, _)| name);
        self.set("theme", name.into());
    }

    pub fn backend(&self) -> Backend {
        let stored = self.fields.get("preview_backend").and_then(Value::as_str);
        stored.map(crate::platform::backend_named).unwrap_or_default()
    }

    pub fn set_backend(&mut self, backend: Backend) {
        if backend != self.backend() {
            self.set("preview_backend", backend.to_string().into());
        }
    }

    /// The graphs that were opened or saved, the latest first.
    pub fn recent(&self) -> impl Iterator<Item = &Path> {
        recent(&self.fields).take(MAX_RECENT).map(Path::new)
    }

    /// Puts `file` first among the recent ones, or takes it off the list.
    pub fn set_recent(&mut self, file: &Path, is_recent: bool) {
        let Ok(Ok(file)) =
            std::path::absolute(file).map(|file| file.into_os_string().into_string())
        else {
            return;
        };
        self.change(move |fields| {
            let others = recent(fields).filter(|other| *other != file);
            let files = is_recent.then_some(file.as_str()).into_iter().chain(others);
            let files = files.take(MAX_RECENT).collect();
            fields.insert("recent".into(), files);
        });
    }

    fn set(&mut self, name: &'static str, value: Value) {
        self.change(move |fields| drop(fields.insert(name.into(), value.clone())));
    }

    fn change(&mut self, change: impl Fn(&mut Fields) + Send + 'static) {
        change(&mut self.fields);
        let Some(writer) = &self.writer else { return };
        writer.ask(move |file| {
            let mut fields = match read(file) {
                Err(cause) if cause.kind() == ErrorKind::InvalidData => {
                    std::fs::rename(&file, file.with_added_extension("damaged"))?;
                    Fields::new()
                }
                fields => fields?,
            };
            fields.entry("version").or_insert(VERSION.into());
            change(&mut fields);
            write_file(file, format!("{:#}\n", Value::Object(fields)).as_bytes())
        });
    }
}

fn recent(fields: &Fields) -> impl Iterator<Item = &str> {
    fields.get("recent").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn read(file: &Path) -> io::Result<Fields> {
    match std::fs::read(file) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| ErrorKind::InvalidData.into()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Fields::new()),
        Err(cause) => Err(io::Error::other(format!("cannot read {}: {cause}", file.display()))),
    }
}
