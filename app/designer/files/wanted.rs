//! What kind of path the user is asked for.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    /// Several files. Only a browser asks for this.
    Files,
    Folder,
    /// A folder or a file. The system's dialog can offer only a folder.
    Data,
    Destination,
    NewFolder,
}

#[derive(Clone)]
pub struct PathRequest {
    pub title: String,
    pub kind: Kind,
    /// The allowed file extensions, without dots. An empty list allows any.
    pub suffixes: Vec<String>,
    pub name: String,
    /// The label of the button that accepts the path.
    #[cfg_attr(
        target_arch = "wasm32",
        expect(dead_code, reason = "a browser labels its own picker")
    )]
    pub verb: &'static str,
}

pub enum Answer {
    Pending,
    Cancelled,
    Picked(PathBuf),
}

impl PathRequest {
    fn new(title: &str, kind: Kind) -> Self {
        Self {
            title: title.to_owned(),
            kind,
            suffixes: Vec::new(),
            name: String::new(),
            verb: "Choose",
        }
    }

    /// For a path that is opened, rather than filled in somewhere.
    pub fn for_opening(self) -> Self {
        Self { verb: "Open", ..self }
    }

    /// A file that exists. Only those with one of the `suffixes`, if there are any, are offered.
    pub fn file(title: &str, suffixes: &[&str]) -> Self {
        let suffixes = suffixes.iter().map(|&suffix| suffix.to_owned()).collect();
        Self { suffixes, ..Self::new(title, Kind::File) }
    }

    pub fn files(title: &str) -> Self {
        Self::new(title, Kind::Files)
    }

    pub fn folder(title: &str) -> Self {
        Self::new(title, Kind::Folder)
    }

    /// A folder, or a file with one of the `suffixes`.
    pub fn folder_or_file(title: &str, suffixes: &[&str]) -> Self {
        Self { kind: Kind::Data, ..Self::file(title, suffixes) }
    }

    /// A folder that need not exist yet.
    pub fn new_folder(title: &str) -> Self {
        Self::new(title, Kind::NewFolder)
    }

    /// A file to write, with a suggested name. An answer that has no suffix gets that name's.
    pub fn destination(title: &str, name: &str) -> Self {
        let suffix = Path::new(name).extension().map(|suffix| suffix.to_string_lossy().into());
        let (suffixes, name) = (Vec::from_iter(suffix), name.to_owned());
        Self { suffixes, name, verb: "Save", ..Self::new(title, Kind::Destination) }
    }
}
