//! The one place where a file's bytes become text.

use encoding_rs::{Encoding, UTF_8};
use pasteup_ir::error::{Result, fail};
use std::borrow::Cow;

/// A UTF-8 file's text, or that of a UTF-16 file with a byte-order mark. The mark is dropped.
pub fn text_of(bytes: &[u8]) -> Result<Cow<'_, str>> {
    text_in(UTF_8, bytes)
}

/// Like [`text_of`], for a format that declares its encoding, as XML does.
pub(crate) fn text_in<'a>(encoding: &'static Encoding, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let (text, encoding, is_malformed) = encoding.decode(bytes);
    if is_malformed {
        fail!("this is not {} text; save the file as UTF-8", encoding.name());
    }
    Ok(text)
}
