//! Reads a formula by precedence climbing.

use super::functions::{COMPARISON, Function, INFIX, NAMED, POWER, PREFIX, SMALL_POWERS};
use super::{Formula, INPUTS, Number, Step};
use pasteup_ir::error::{Result, fail, suggestion};
use pasteup_ir::tensor::DType;

const MAX_CHARACTERS: usize = 1000;
const MAX_DEPTH: usize = 32;
/// How many characters a message shows on each side of a mistake.
const CONTEXT: usize = 20;

struct Parser<'a> {
    text: &'a str,
    /// The next token, which is empty at the end, and where it starts.
    token: &'a str,
    at: usize,
    wired: &'a [&'a str],
    formula: Formula,
}

impl Formula {
    /// Parses a formula. `wired` are the input names that it may use.
    pub fn parse(text: &str, wired: &[&str]) -> Result<Self> {
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            fail!(
                "it is past the limit of {MAX_CHARACTERS} characters; split it over several nodes"
            );
        }
        let mut parser = Parser { text, token: "", at: 0, wired, formula: Self::default() };
        parser.advance();
        parser.expression(0, 0)?;
        match parser.token {
            "" => Ok(parser.formula),
            "^" => parser.refuse("a power is written `**`", ""),
            _ => parser.expected("an operator"),
        }
    }
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
}

/// The length of the token that `text` starts with.
fn token_len(text: &str) -> usize {
    let continues = |&(at, c): &(usize, char)| {
        let is_exponent_sign = "+-".contains(c) && text[..at].ends_with(['e', 'E']);
        c.is_alphanumeric() || c == '_' || is_number(text) && (c == '.' || is_exponent_sign)
    };
    match text.char_indices().take_while(continues).last() {
        Some((at, last)) => at + last.len_utf8(),
        None if INFIX.iter().any(|(_, function)| text.get(..2) == Some(function.name)) => 2,
        None => text.chars().next().map_or(0, char::len_utf8),
    }
}

impl Parser<'_> {
    fn advance(&mut self) {
        let rest = self.text[self.at + self.token.len()..].trim_start();
        (self.at, self.token) = (self.text.len() - rest.len(), &rest[..token_len(rest)]);
    }

    /// Fails with a message that points at the next token.
    fn refuse<T>(&self, cause: &str, hint: &str) -> Result<T> {
        let (before, after) = (&self.text[..self.at], &self.text[self.at + self.token.len()..]);
        let place = before.chars().count();
        let before: String = before.chars().skip(place.saturating_sub(CONTEXT)).collect();
        let after: String = after.chars().take(CONTEXT).collect();
        let quoted = format!("{before}»{}«{after}", self.token).replace(char::is_control, " ");
        fail!("at character {} (`{quoted}`): {cause}{hint}", place + 1)
    }

    fn expected<T>(&self, wanted: &str) -> Result<T> {
        self.refuse(
            &format!("expected {wanted}"),
            if self.token.is_empty() { " before the end" } else { "" },
        )
    }

    fn skip(&mut self, token: &str, hint: impl Fn() -> String) -> Result<()> {
        if self.token != token {
            return self.refuse(&format!("expected `{token}`"), &hint());
        }
        self.advance();
        Ok(())
    }

    fn operator(&self, table: &'static [(u8, Function)]) -> Option<(u8, &'static Function)> {
        let found = table.iter().find(|(_, function)| function.name == self.token);
        found.map(|(precedence, function)| (*precedence, function))
    }

    /// Parses an expression whose operators have a higher precedence than `outer`.
    fn expression(&mut self, outer: u8, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return self.refuse(&format!("it is nested more than {MAX_DEPTH} deep"), "");
        }
        self.operand(depth + 1)?;
        let mut compared = false;
        while let Some((precedence, mut function)) =
            self.operator(INFIX).filter(|found| found.0 > outer)
        {
            if precedence == COMPARISON && std::mem::replace(&mut compared, true) {
                return self.refuse("comparisons don't chain", "; join them with `and`");
            }
            self.advance();
            // Powers group from the right.
            self.expression(precedence - u8::from(precedence == POWER), depth + 1)?;
            if precedence == POWER
                && let Some(&Step::Literal(at, _)) = self.formula.steps.last()
                && let Some(small) =
                    [2.0, 3.0, 4.0].iter().position(|&n| n == self.formula.literals[at].to_f64())
            {
                function = &SMALL_POWERS[small];
            }
            self.formula.steps.push(Step::Call(function));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<()> {
        if let Some((precedence, function)) = self.operator(PREFIX) {
            self.advance();
            self.expression(precedence, depth)?;
            self.formula.steps.push(Step::Call(function));
            return Ok(());
        }
        if self.token == "(" {
            self.advance();
            self.expression(0, depth)?;
            return self.skip(")", String::new);
        }
        let step = match NAMED.iter().find(|function| function.name == self.token) {
            Some(function) => self.call(function, depth)?,
            None => self.leaf()?,
        };
        self.formula.steps.push(step);
        Ok(())
    }

    fn call(&mut self, function: &'static Function, depth: usize) -> Result<Step> {
        let hint = || {
            format!(
                "; write {}({})",
                function.name,
                ["x", "y", "z"][..function.operands].join(", ")
            )
        };
        self.advance();
        for before in ["(", ",", ","].into_iter().take(function.operands) {
            self.skip(before, hint)?;
            self.expression(0, depth)?;
        }
        self.skip(")", hint)?;
        Ok(Step::Call(function))
    }

    fn leaf(&mut self) -> Result<Step> {
        let token = self.token;
        let step = match self.wired.iter().position(|&name| name == token) {
            Some(input) => Step::Input(input),
            None if token == "pi" => self.literal(Number::Float(std::f64::consts::PI)),
            None if is_number(token) => match token.parse::<f64>() {
                _ if let Ok(whole) = token.parse::<i64>() => {
                    self.literal(Number::Whole(whole.into()))
                }
                Ok(value) if (value as f32).is_finite() => self.literal(Number::Float(value)),
                _ => return self.refuse("this is no number that F32 holds", ""),
            },
            None if INPUTS.contains(&token) => {
                return self.refuse(&format!("nothing is wired to `{token}`"), "");
            }
            None if token.starts_with(char::is_alphabetic) => {
                let names = NAMED.iter().map(|function| function.name).chain(["pi"]);
                let hint = suggestion(token, self.wired.iter().copied().chain(names));
                return self.refuse("no input or function has this name", &hint);
            }
            None => return self.expected("a value"),
        };
        self.advance();
        Ok(step)
    }

    fn literal(&mut self, value: Number) -> Step {
        let dtype = match value {
            Number::Whole(whole) if i32::try_from(whole).is_ok() => DType::I32,
            Number::Whole(_) => DType::I64,
            Number::Float(_) => DType::F32,
        };
        self.formula.literals.push(value);
        Step::Literal(self.formula.literals.len() - 1, dtype)
    }
}
