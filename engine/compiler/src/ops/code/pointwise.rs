//! Tells from a kernel's source that it moves no pixel, so that it needn't declare so.

/// Whether every read of the input is spelled `a(y, x, ..)`, inside a `pixel(y, x)` that
/// leaves `y` and `x` as they are. Any other kernel may move the image.
pub fn is_pointwise(source: &str) -> bool {
    let tokens = tokens(source);
    let Some(start) = tokens.windows(2).position(|pair| pair == ["pixel", "("]) else {
        return false;
    };
    let (before, rest) = tokens.split_at(start);
    let (signature, rest) = rest.split_at(rest.iter().take_while(|&&token| token != "{").count());
    let mut depth = 0;
    let is_inside = |token: &&&str| {
        depth += i32::from(**token == "{") - i32::from(**token == "}");
        depth > 0
    };
    let (body, after) = rest.split_at(rest.iter().take_while(is_inside).count());
    signature.iter().filter(|token| is_axis(token)).eq(&["y", "x"])
        && reads(before).chain(reads(after)).next().is_none()
        && reads(body).all(|arguments| arguments.starts_with(&["y", ",", "x", ","]))
        && !changes_an_axis(body)
        && !has_indirection(&tokens)
}

fn is_axis(token: &str) -> bool {
    matches!(token, "y" | "x")
}

/// What follows each `a(`.
fn reads<'a>(tokens: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    (0..tokens.len()).filter_map(|at| tokens[at..].strip_prefix(&["a", "("]))
}

/// Whether `y` or `x` is assigned or declared again.
fn changes_an_axis(body: &[&str]) -> bool {
    (1..body.len()).filter(|&at| is_axis(body[at])).any(|at| {
        let closing = body[at + 1..].iter().take_while(|&&token| token == ")").count();
        match (&body[..at], &body[at + 1 + closing..]) {
            ([.., "."], _) | (_, ["=", "=", ..]) => false,
            ([.., "int"] | [.., "+", "+"] | [.., "-", "-"], _) | (_, [":", ..]) => true,
            (_, ["=", ..] | ["+" | "-" | "*" | "/" | "%" | "|" | "^", "=", ..]) => true,
            (_, ["+", "+", ..] | ["-", "-", ..] | ["<", "<", "=", ..] | [">", ">", "=", ..]) => {
                true
            }
            _ => false,
        }
    })
}

/// Whether a macro, a reference or a pointer could hide a read or an assignment.
fn has_indirection(tokens: &[&str]) -> bool {
    tokens.chunk_by(|a, b| a == b).any(|run| matches!(run, ["&"] | ["#", ..]))
}

/// Words and single signs, without comments.
fn tokens(source: &str) -> Vec<&str> {
    let is_sign = |c: char| !c.is_alphanumeric() && c != '_';
    let code = source.lines().filter_map(|line| line.split("//").next());
    let mut is_comment = false;
    let parts = code
        .flat_map(|line| line.split_inclusive("/*").flat_map(|part| part.split_inclusive("*/")));
    let code = parts.filter_map(|part| {
        let was_comment = is_comment;
        is_comment = part.ends_with("/*") || was_comment && !part.ends_with("*/");
        (!was_comment).then(|| part.trim_end_matches("/*"))
    });
    let pieces = code.flat_map(|line| line.split_inclusive(is_sign));
    let pairs = pieces.map(|piece| piece.split_at(piece.trim_end_matches(is_sign).len()));
    pairs.flat_map(<[_; 2]>::from).filter(|token| !token.trim().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(body: &str) -> String {
        format!("float half(float x) {{ x /= 2; return x; }} void pixel(int y, int x) {{ {body} }}")
    }

    #[test]
    fn reading_only_its_own_pixel_moves_nothing() {
        for body in [
            "for (int c = 0; c < 3; ++c) { output[c] = half(a(y, x, c)); }",
            "if (x == 0 || y <= 1 && x >= 2) { output[0] = a( y,x,0 ) /* a(x, y, 0) */; }",
            "p.x = gamma(x - 1); // a(x, y, 0)\n output[0] = a(y, x, 0) * p.x;",
        ] {
            assert!(is_pointwise(&kernel(body)), "{body}");
        }
    }

    #[test]
    fn any_other_read_may_move_the_image() {
        for body in [
            "output[0] = a(y, x + 1, 0);",
            "output[0] = a(x, y, 0);",
            "x = width - 1 - x; output[0] = a(y, x, 0);",
            "y += 3; output[0] = a(y, x, 0);",
            "--y; output[0] = a(y, x, 0);",
            "{ var<function> /* mirrored */ x /* too */ : i32 = 3; output[0] = a(y, x, 0); }",
            "(x) = 3; output[0] = a(y, x, 0);",
            "flip(x); output[0] = a(y, x, 0); } void flip(int &v) { v = 9 - v;",
            "turn(&y, &x); output[0] = a(y, x, 0);",
            "{ let x: i32 = 3; output[0] = a(y, x, 0); }",
            "output[0] = at(x, y); } float at(int y, int x) { return a(y, x, 0);",
        ] {
            assert!(!is_pointwise(&kernel(body)), "{body}");
        }
        assert!(!is_pointwise("fn pixel(x: i32, y: i32) { output[0] = a(y, x, 0); }"));
    }
}
