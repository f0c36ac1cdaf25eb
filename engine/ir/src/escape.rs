//! Escapes names from data, so that no terminal, log or parser interprets them.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt::{self, Display, Formatter, Write};

/// Whether a character controls a terminal, ends a line, reorders the text around it, or is
/// forbidden in XML and YAML.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// For paths and other names in messages, in place of `Path::display`.
pub trait Escape: AsRef<OsStr> {
    /// The name on one line: with `\n` or `\u{202e}` for an unprintable character, and `\xff` for a
    /// byte that is not UTF-8.
    fn escaped(&self) -> Escaped<'_> {
        Escaped(self.as_ref())
    }
}

impl<T: AsRef<OsStr> + ?Sized> Escape for T {}

#[derive(Clone, Copy)]
pub struct Escaped<'a>(&'a OsStr);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for chunk in self.0.as_encoded_bytes().utf8_chunks() {
            for c in chunk.valid().chars() {
                if is_unprintable(c) { c.escape_default().fmt(f)? } else { f.write_char(c)? }
            }
            chunk.invalid().escape_ascii().fmt(f)?;
        }
        Ok(())
    }
}

/// Encodes a file name as a string, injectively. Most names are unchanged. If a name has a
/// non-UTF-8 byte, or text that looks like the escape of one, such bytes become `\xff` and
/// backslashes `\\`.
pub fn lossless(name: &OsStr) -> Cow<'_, str> {
    lossless_bytes(name.as_encoded_bytes())
}

/// [`lossless`] for a name in an archive.
pub fn lossless_bytes(name: &[u8]) -> Cow<'_, str> {
    let is_escape = |rest: &str| {
        matches!(rest.as_bytes(), [b'8'..=b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', ..])
    };
    match str::from_utf8(name) {
        Ok(text) if !text.contains('\\') || !text.split("\\x").skip(1).any(is_escape) => {
            text.into()
        }
        _ => name
            .utf8_chunks()
            .map(|chunk| {
                format!("{}{}", chunk.valid().replace('\\', r"\\"), chunk.invalid().escape_ascii())
            })
            .collect(),
    }
}

/// Escapes, as in `\u202e`, the unprintable characters that JSON allows unescaped. A JSON string or
/// list is then valid YAML too.
pub fn json(json: impl Display) -> String {
    let json = json.to_string();
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c > '~' && is_unprintable(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unprintable_characters_are_escaped() {
        let name = "é\u{301} '猫\"\\\n\t\x1b\u{9b}\u{202e}\u{2028}";
        assert_eq!(
            name.escaped().to_string(),
            "é\u{301} '猫\"\\".to_owned() + r"\n\t\u{1b}\u{9b}\u{202e}\u{2028}"
        );
        assert_eq!(json("\"é\x7f\u{85}\u{202e}\"\n"), "\"é\\u007f\\u0085\\u202e\"\n");
    }

    #[test]
    #[cfg(unix)]
    fn no_two_names_give_one_string() {
        use std::os::unix::ffi::OsStrExt;
        let parts: [&[u8]; 7] = [b"", b"\\", b"x", b"ff", b"\xff", b"\xfe", "\u{fffd}".as_bytes()];
        let mut names = std::collections::HashMap::new();
        for number in 0..7usize.pow(5) {
            let name = [1, 7, 49, 343, 2401].map(|unit| parts[number / unit % 7]).concat();
            let text = lossless(OsStr::from_bytes(&name)).into_owned();
            assert_eq!(*names.entry(text).or_insert(name.clone()), name);
        }
        assert_eq!(lossless(OsStr::from_bytes(b"caf\xe9.png")), r"caf\xe9.png");
        assert_eq!(lossless(r"chest\xray.png".as_ref()), r"chest\xray.png");
    }
}
