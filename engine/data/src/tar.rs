//! Going through the files of a tar archive while reading little more than their headers.

use super::Storage;
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::lossless_bytes;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use tar_core::parse::{Limits, ParseEvent, Parser};

const BLOCK: usize = 512;
/// The read size after skipping a large file. It usually covers all up to the next large one.
const MIN_READ: usize = 4 << 10;
/// Reads grow to this while the files are small.
const MAX_READ: usize = 1 << 20;

/// Each compression's magic bytes, its name, and the command that decompresses it.
const COMPRESSIONS: &[(&[u8], &str, &str)] = &[
    (b"\x1f\x8b", "gzip", "gunzip"),
    (b"BZh", "bzip2", "bunzip2"),
    (b"\xfd7zXZ\0", "xz", "unxz"),
    (b"\x28\xb5\x2f\xfd", "zstd", "unzstd"),
    (b"\x04\x22\x4d\x18", "lz4", "unlz4"),
    (b"PK\x03\x04", "zip", "unzip"),
];

/// A longer chain of links is taken for a cycle.
const MAX_LINKS_IN_A_ROW: usize = 8;

/// A regular file in an archive, or a link to one.
pub struct Stored {
    pub name: String,
    pub start: u64,
    pub len: u64,
    /// Whether it is a link that leads to no file of the archive, and so has no bytes.
    pub is_broken_link: bool,
}

#[derive(Clone)]
enum Content {
    Bytes {
        start: u64,
        len: u64,
    },
    /// A link to this path from the top of the archive.
    Link(PathBuf),
}

pub struct Archive<'a> {
    storage: &'a dyn Storage,
    path: &'a Path,
    /// Where the next header starts.
    next: u64,
    /// The bytes that were read last, and where they start.
    window: Vec<u8>,
    window_start: u64,
    /// All files and links by their paths. They are listed only once a link is met.
    by_path: Option<HashMap<PathBuf, Content>>,
}

impl<'a> Archive<'a> {
    pub fn new(storage: &'a dyn Storage, path: &'a Path) -> Self {
        Self { storage, path, next: 0, window: Vec::new(), window_start: 0, by_path: None }
    }

    /// Reads at least `least` bytes from `start` on, unless the archive ends before.
    pub async fn bytes_at(&mut self, start: u64, least: usize) -> Result<&[u8]> {
        let held = self.window.len();
        let offset = start.checked_sub(self.window_start).and_then(|at| usize::try_from(at).ok());
        if let Some(offset) = offset.filter(|offset| offset.saturating_add(least) <= held) {
            return Ok(&self.window[offset..]);
        }
        let is_near = offset.is_some_and(|offset| offset <= held + MIN_READ);
        let len = if is_near { (2 * held).clamp(MIN_READ, MAX_READ) } else { MIN_READ };
        let read = self.storage.read_part(self.path, start, len.max(least)).await;
        self.window = read
            .map_err(|cause| Error::failed(format!("it can't be read: {cause}; check `paths`")))?;
        self.window_start = start;
        Ok(&self.window)
    }

    /// The next file, with links resolved and folders and devices skipped. Concatenated archives
    /// read as one.
    pub async fn next_file(&mut self) -> Result<Option<Stored>> {
        let Some((name, mut content)) = self.next_entry().await? else { return Ok(None) };
        for _ in 0..MAX_LINKS_IN_A_ROW {
            let Content::Link(target) = &content else { break };
            let Some(found) = self.by_path().await?.get(target) else { break };
            content = found.clone();
        }
        Ok(Some(match content {
            Content::Bytes { start, len } => Stored { name, start, len, is_broken_link: false },
            Content::Link(_) => Stored { name, start: 0, len: 0, is_broken_link: true },
        }))
    }

    async fn by_path(&mut self) -> Result<&HashMap<PathBuf, Content>> {
        if self.by_path.is_none() {
            let (mut again, mut all) = (Archive::new(self.storage, self.path), HashMap::new());
            while let Some((name, content)) = again.next_entry().await? {
                all.entry(normalized(Path::new(&name))).or_insert(content);
            }
            self.by_path = Some(all);
        }
        Ok(self.by_path.get_or_insert_default())
    }

    /// The name and content of the next file or link.
    async fn next_entry(&mut self) -> Result<Option<(String, Content)>> {
        let (mut least, mut has_ended) = (BLOCK, false);
        loop {
            let at = self.next;
            let bytes = self.bytes_at(at, least).await?;
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            if zeros >= BLOCK {
                self.next += (zeros - zeros % BLOCK) as u64;
                has_ended = true;
                continue;
            }
            if has_ended && zeros == bytes.len() {
                return Ok(None);
            }
            let mut parser = Parser::new(Limits::default());
            // Owners and times mean nothing here, however they are written.
            parser.set_ignore_pax_errors(true);
            let (headers, file) = match parser.parse(bytes) {
                Ok(ParseEvent::NeedData { min_bytes }) if bytes.len() >= least => {
                    least = min_bytes.max(least + 1);
                    continue;
                }
                Ok(ParseEvent::Entry { consumed, entry }) => {
                    let name = lossless_bytes(&entry.path).into_owned();
                    let target = entry.link_target.as_deref().map(lossless_bytes);
                    let link = match target.as_deref().map(Path::new) {
                        Some(target) if entry.is_hard_link() => Some(normalized(target)),
                        Some(target) if entry.is_symlink() => {
                            Some(normalized(&Path::new(&name).with_file_name(target)))
                        }
                        _ => None,
                    };
                    let name = (entry.is_file() || link.is_some()).then_some(name);
                    (consumed, Some((name, link, entry.size)))
                }
                Ok(ParseEvent::GlobalExtensions { consumed, .. }) => (consumed, None),
                Ok(ParseEvent::SparseEntry { entry, .. }) => fail!(
                    "{:?} is stored as a sparse file; make the archive again without --sparse",
                    entry.path_lossy()
                ),
                _ if at == 0 && bytes.get(257..262) != Some(b"ustar") => {
                    return Err(not_an_archive(bytes));
                }
                Ok(_) => {
                    fail!("it is cut short, as it has no end marker; copy or download it again")
                }
                Err(cause) => {
                    fail!("it is damaged at byte {at} ({cause}); copy or download it again")
                }
            };
            let (name, link, len) = file.unwrap_or_default();
            let start = at + headers as u64;
            let end =
                len.checked_next_multiple_of(BLOCK as u64).and_then(|len| start.checked_add(len));
            let Some(end) = end.filter(|&end| end < 1 << 60) else {
                fail!("it is damaged at byte {at}, where a file claims {len} bytes; make it again")
            };
            (self.next, least, has_ended) = (end, BLOCK, false);
            if let Some(name) = name {
                return Ok(Some((name, link.map_or(Content::Bytes { start, len }, Content::Link))));
            }
        }
    }
}

/// Removes a path's `.` components, and resolves the `..` that stay inside the archive.
fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

fn not_an_archive(start: &[u8]) -> Error {
    let compression = COMPRESSIONS.iter().find(|(magic, ..)| start.starts_with(magic));
    Error::failed(match compression {
        Some((_, name, command)) => format!(
            "it is compressed with {name}, so its samples can't be read in any order; undo that \
             with `{command}`, as only plain tar archives are read"
        ),
        None if start.is_empty() => "it is empty; copy or download it again".to_owned(),
        None => "it is not a tar archive; check `paths`".to_owned(),
    })
}
