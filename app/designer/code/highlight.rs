//! Syntax highlighting for CUDA C++ and WGSL, which are alike enough to share one lexer.

use crate::theme;
use eframe::egui::text::LayoutJob;
use eframe::egui::{FontId, TextFormat};
use pasteup_ir::primitive::kernel::Script;

const KEYWORDS: &str = "__device__ __forceinline__ alias auto break case const constexpr continue \
    continuing default do else false fn for if inline let loop private return static struct switch \
    template true typedef typename using var while";
const TYPES: &str = "array bool char double f32 float float2 float3 float4 i32 int long mat2x2f \
    mat3x3f mat4x4f ptr short u32 unsigned vec2 vec2f vec2i vec2u vec3 vec3f vec3i vec3u vec4 vec4f \
    vec4i vec4u void";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    Plain,
    Comment,
    Keyword,
    Type,
    Number,
    /// A name that the kernel node predefines, such as an input, an output or a parameter.
    Given,
}

/// The first token of a text that is not empty, and its length.
fn first_token(text: &str, declared: &[&str]) -> (Token, usize) {
    let until = |found: Option<usize>| found.unwrap_or(text.len());
    let word = until(text.find(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_among = |names: &str| names.split(' ').any(|name| name == &text[..word]);
    match text.chars().next().unwrap_or_default() {
        _ if text.starts_with("//") => (Token::Comment, until(text.find('\n'))),
        _ if text.starts_with("/*") => {
            (Token::Comment, until(text[2..].find("*/").map(|at| at + 4)))
        }
        '#' => (Token::Keyword, until(text.find(char::is_whitespace))),
        '0'..='9' => (Token::Number, until(text.find(|c: char| !c.is_alphanumeric() && c != '.'))),
        other if word == 0 => (Token::Plain, other.len_utf8()),
        _ if is_among(KEYWORDS) => (Token::Keyword, word),
        _ if is_among(TYPES) => (Token::Type, word),
        // A lone letter is an input only where it is called.
        _ if word == 1 && !text[1..].starts_with('(') => (Token::Plain, word),
        _ if Script::defines(&text[..word]) || declared.contains(&&text[..word]) => {
            (Token::Given, word)
        }
        _ => (Token::Plain, word),
    }
}

fn tokens<'a>(mut text: &'a str, declared: &[&str]) -> impl Iterator<Item = (Token, &'a str)> {
    std::iter::from_fn(move || {
        let (token, len) = first_token(Some(text).filter(|text| !text.is_empty())?, declared);
        let piece;
        (piece, text) = text.split_at(len);
        Some((token, piece))
    })
}

/// Highlights `source` without wrapping, so that each row is one line. `declared` are the node's
/// outputs and parameters.
pub fn layout(source: &str, declared: &[&str], font: &FontId) -> LayoutJob {
    let (mut job, colors) = (LayoutJob::default(), theme::colors());
    for (token, piece) in tokens(source, declared) {
        let color = match token {
            Token::Plain => colors.text,
            Token::Comment => colors.faint,
            Token::Keyword => colors.violet,
            Token::Type => colors.green,
            Token::Number => colors.amber,
            Token::Given => colors.blue,
        };
        job.append(piece, 0.0, TextFormat::simple(font.clone(), color));
    }
    if source.is_empty() {
        job.append("", 0.0, TextFormat::simple(font.clone(), colors.text));
    }
    job
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    #[test]
    fn tokens_cover_the_text_and_are_told_apart() {
        let source = "let c: f32 = a(y, 1.5f) * gain; // é\n/*/ open";
        let all: Vec<_> = tokens(source, &["gain"]).collect();
        assert_eq!(all.iter().map(|(_, piece)| *piece).collect::<String>(), source);
        let coloured: Vec<_> = all.into_iter().filter(|(token, _)| *token != Plain).collect();
        let expected = [
            (Keyword, "let"),
            (Type, "f32"),
            (Given, "a"),
            (Number, "1.5f"),
            (Given, "gain"),
            (Comment, "// é"),
            (Comment, "/*/ open"),
        ];
        assert_eq!(coloured, expected);
    }
}
