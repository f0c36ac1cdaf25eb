//! A graph in the fragment of a URL, which a browser sends to no server.
//!
//! The fragment is `graph=` and the RON text, compressed by zlib, in base64url. zlib's checksum
//! detects damaged links.

use crate::graph::Graph;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

const PREFIX: &str = "graph=";
pub const MAX_BYTES: usize = 1 << 20;
const TOO_LARGE: &str = "is too large for a link, which holds 1 MiB; pass it on as a .ron file";

/// Encodes a graph as a URL fragment, without the `#`.
pub fn fragment_of(graph: &Graph) -> Result<String, String> {
    let text = graph.to_string();
    if text.len() > MAX_BYTES {
        return Err(format!("This graph {TOO_LARGE}."));
    }
    Ok(format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(text.as_bytes(), 9))))
}

/// Decodes the graph in a URL fragment. `None` for an empty fragment.
pub fn graph_in(fragment: &str) -> Result<Option<Graph>, String> {
    const DAMAGED: &str = "This link is damaged, so its graph can't be opened. It may have been cut \
        short on its way; ask for it again, or for the .ron file.";
    if fragment.is_empty() {
        return Ok(None);
    }
    let packed = fragment.strip_prefix(PREFIX).and_then(|text| URL_SAFE_NO_PAD.decode(text).ok());
    let bytes =
        decompress_to_vec_zlib_with_limit(&packed.ok_or(DAMAGED)?, MAX_BYTES).map_err(|error| {
            match error.status {
                TINFLStatus::HasMoreOutput => format!("This link's graph {TOO_LARGE}."),
                _ => DAMAGED.to_owned(),
            }
        })?;
    let text = String::from_utf8(bytes).or(Err(DAMAGED))?;
    let graph = Graph::parse_named(&text, "the link");
    graph.map(Some).map_err(|cause| format!("This link's graph can't be opened: {cause}"))
}
