//! A graph in the fragment of a URL, which a browser sends to no server.
//!
//! The fragment is `graph=` and the RON text, compressed by zlib, in base64url. zlib's checksum tells of damage.

use crate::Graph;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

const PREFIX: &str = "graph=";
const MOST_BYTES: usize = 1 << 20;
const TOO_LARGE: &str = "is too large for a link, which holds 1 MiB; pass it on as a .ron file";

/// Without the `#`.
pub fn fragment_of(graph: &Graph) -> Result<String, String> {
    let text = graph.to_string();
    if text.len() > MOST_BYTES {
        return Err(format!("This graph {TOO_LARGE}."));
    }
    Ok(format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(text.as_bytes(), 9))))
}

/// `None` for an empty fragment.
pub fn graph_in(fragment: &str) -> Result<Option<Graph>, String> {
    const DAMAGED: &str = "This link is damaged, so its graph can't be opened. It may have been cut \
        short on its way; ask for it again, or for the .ron file.";
    if fragment.is_empty() {
        return Ok(None);
    }
    let packed = fragment.strip_prefix(PREFIX).and_then(|text| URL_SAFE_NO_PAD.decode(text).ok());
    let bytes = decompress_to_vec_zlib_with_limit(&packed.ok_or(DAMAGED)?, MOST_BYTES).map_err(
        |error| match error.status {
            TINFLStatus::HasMoreOutput => format!("This link's graph {TOO_LARGE}."),
            _ => DAMAGED.to_owned(),
        },
    )?;
    let text = String::from_utf8(bytes).or(Err(DAMAGED))?;
    let graph = Graph::parse_named(&text, "the link");
    graph.map(Some).map_err(|cause| format!("This link's graph can't be opened: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(bytes: &[u8]) -> String {
        format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(bytes, 1)))
    }

    #[test]
    fn every_example_comes_back_whole() {
        for (name, _) in crate::examples::EXAMPLES {
            let graph = crate::example(name).unwrap();
            let back = graph_in(&fragment_of(&graph).unwrap()).unwrap().unwrap();
            assert_eq!(back.to_string(), graph.to_string());
        }
        assert_eq!(graph_in(""), Ok(None));
    }

    #[test]
    fn a_link_that_pythons_zlib_made_opens() {
        let graph = graph_in("graph=eJxzL0osyNAoSy0qzszPszLUKU5NTbEy1cnLT0kttqpWSlSycs7PzHPLySzQ0KzVyS8tKSgtAUrUagIARoQULg").unwrap().unwrap();
        assert_eq!((graph.seed, &*graph.nodes["a"].operator), (5, "CoinFlip"));
    }

    #[test]
    fn no_cut_and_no_changed_letter_gives_another_graph() {
        let graph = crate::example("imagenet").unwrap();
        let whole = fragment_of(&graph).unwrap();
        for at in 1..whole.len() {
            assert!(graph_in(&whole[..at]).unwrap_err().contains("damaged"), "cut at {at}");
            let other = if &whole[at..=at] == "A" { "B" } else { "A" };
            match graph_in(&format!("{}{other}{}", &whole[..at], &whole[at + 1..])) {
                // Some bits of a stream are only padding.
                Ok(same) => assert_eq!(same.unwrap().to_string(), graph.to_string()),
                Err(message) => assert!(message.contains("damaged"), "{message}"),
            }
        }
    }

    #[test]
    fn what_is_no_graph_is_refused_with_the_reason() {
        let refusal = |bytes: &[u8]| graph_in(&holding(bytes)).unwrap_err();
        assert!(refusal(&vec![b' '; 4 * MOST_BYTES]).contains("too large for a link"));
        assert!(refusal(b"\xff\xfe").contains("damaged"));
        assert!(refusal(b"Graph(version: 99, nodes: {}, outputs: {})").contains("version"));
    }
}
