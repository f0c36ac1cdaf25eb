//! A graph in the fragment of a link.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use pasteup_compiler::link::{MAX_BYTES, fragment_of, graph_in};

fn holding(bytes: &[u8]) -> String {
    format!("graph={}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(bytes, 1)))
}

#[test]
fn every_example_comes_back_whole() {
    for (name, _) in pasteup_assets::EXAMPLES {
        let graph = pasteup_assets::example(name).unwrap();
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
    let graph = pasteup_assets::example("imagenet").unwrap();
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
    assert!(refusal(&vec![b' '; 4 * MAX_BYTES]).contains("too large for a link"));
    assert!(refusal(b"\xff\xfe").contains("damaged"));
    assert!(refusal(b"Graph(version: 99, nodes: {}, outputs: {})").contains("version"));
}
