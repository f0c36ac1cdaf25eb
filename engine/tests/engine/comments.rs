//! A graph's comments survive reading, editing and writing it.

use pasteup_compiler::graph::{Graph, Value};

/// Laid out as a graph is written.
const COMMENTED: &str = r##"// Training.

/* Two
   lines, /* nested */. */
Graph( // Opening.
    version: 1,
    seed: 5, // Lucky.
    batch_size: 16,
    variables: {
        // Where.
        "data": "http://not/* a comment",
    },
    nodes: {
        "files": FileReader(file_root: Var("data")), // The reader.

        // Geometry.

        // The usual crop.
        "a \" // b": Crop(
            input: From("files"),
            /* Why. */
            crop: [
                224, // Height.
                200, // Width.
            ],
            crop_pos_x: Uniform(
                0,
                // Not 1.
                0.5,
            ),
            // crop_pos_y: 0,
        ),
        "code": WgslKernel(source: r#"// Code, "quoted".
"#),
        "new": Sparkle(at: (1, /* Inside. */ '"', From("files"))), // Unknown.
        // "old": Flip(),
    },
    outputs: {
        "images": "files", /* One. */ // Two.
    },
    layout: (
        positions: {
            "files": (0, 0), // Left.
        },
    ),
) // Closing.
// The end.
"##;

fn rewritten(text: &str) -> String {
    text.parse::<Graph>().unwrap().to_string()
}

#[test]
fn comments_stay_where_they_were_whatever_ends_the_lines() {
    assert_eq!(rewritten(COMMENTED), COMMENTED);
    assert_eq!(rewritten(&COMMENTED.replace('\n', "\r")), COMMENTED);
    let without_code = COMMENTED.replace("r#\"// Code, \"quoted\".\n\"#", "\"\"");
    assert_eq!(rewritten(&without_code.replace('\n', "\r\n")), without_code);
}

#[test]
fn a_comment_between_any_two_tokens_is_kept_once() {
    let text = r#"Graph( version : 1 , variables : { } , nodes : { "a" : Crop( input : From( "b" ) ,
        crop : [ [ 1 , 2 ] , Coin( 1 ) , [ ] ] ) , "b" : CoinFlip , "c" : Flip( ) ,
        "d" : Sparkle( x : ( 1 , Var( "v" ) ) , y : 2 ) , "e" : Glow( 1 , From( "a" ) ) } ,
        outputs : { "x" : "a" , } , layout : ( notes : { "n" : ( size : ( 1 , 2 ) ) } ) )"#;
    let tokens: Vec<&str> = text.split_whitespace().collect();
    let forms = ["/* <N> */", "// <N>\n", "\n\n// <N>\n\n", "\n/* <N>\n*/"];
    for round in 0..forms.len().pow(2) {
        let form = |at: usize| forms[(round + at * (round / forms.len())) % forms.len()];
        let comment = |at: usize| form(at).replace('N', &at.to_string());
        let commented =
            tokens.iter().enumerate().map(|(at, token)| format!("{token} {}", comment(at)));
        let graph: Graph = commented.collect::<String>().parse().unwrap();
        let written = graph.to_string();
        for at in 0..tokens.len() {
            assert_eq!(written.matches(&format!("<{at}>")).count(), 1, "{at} in {written}");
        }
        assert_eq!(written.parse::<Graph>().unwrap(), graph, "{written}");
        assert_eq!(rewritten(&written), written);
    }
}

#[test]
fn comments_follow_edits_and_outlive_what_they_stood_beside() {
    let edited = |edit: &dyn Fn(&mut Graph)| {
        let mut graph: Graph = COMMENTED.parse().unwrap();
        edit(&mut graph);
        let text = graph.to_string();
        assert_eq!(text.parse::<Graph>().unwrap(), graph);
        assert_eq!(text.matches("//").count(), COMMENTED.matches("//").count(), "{text}");
        Vec::from_iter(text.split_whitespace()).join(" ")
    };
    let cropped = |crop: Value| edited(&|graph| graph.nodes[1].arguments["crop"] = crop.clone());
    let renamed = edited(&|graph| {
        let node = graph.nodes.shift_remove("files").unwrap();
        graph.nodes.insert("last".into(), node);
        graph.move_comments(&["nodes"], "files", "last");
    });
    let removed = edited(&|graph| drop(graph.nodes.shift_remove("files")));
    for (text, part) in [
        (renamed, r#""last": FileReader(file_root: Var("data")), // The reader."#),
        (removed, r#"// Unknown. // The reader. // "old""#),
        (cropped([256, 200].into()), "[ 256, // Height. 200, // Width. ]"),
        (cropped([200, 224].into()), "[ 200, // Width. 224, // Height. ]"),
        (cropped([200].into()), "[ 200, // Width. // Height. ]"),
        (cropped(8.into()), "/* Why. */ // Height. // Width. crop: 8,"),
    ] {
        assert!(text.contains(part), "no {part} in {text}");
    }
}
