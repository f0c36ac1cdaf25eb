//! The record of what was drawn for each sample. Only debug mode and previews keep one.

use crate::schema::{Arity, Kind, Param};
use pasteup_ir::parallel::lock;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, OnceLock};

/// Something that a node drew for one sample, or took from a wire. It displays as its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// An argument's name, `applies` for the outcome of `probability`, or an operator's own, such as `window`.
    pub name: String,
    /// The drawn numbers. A flag is 1 or 0, and a choice is its index among the options.
    pub values: Vec<f64>,
    pub form: DrawForm,
}

/// What a draw's numbers mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DrawForm {
    Numbers,
    /// A name for each number.
    Named(Vec<String>),
    /// One number, which picks one of these.
    Choice(Vec<String>),
    /// A description in words, which can't be overridden.
    Told(String),
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

impl DrawForm {
    pub fn named(names: &[&str]) -> Self {
        if names.is_empty() { Self::Numbers } else { Self::Named(owned(names)) }
    }

    pub fn flag() -> Self {
        Self::Choice(owned(&["no", "yes"]))
    }

    pub(crate) fn of_argument(param: &Param) -> Self {
        match (param.kind, param.arity) {
            (Kind::Bool, Arity::One) => Self::flag(),
            (Kind::Choice(names) | Kind::Text(names), Arity::One) => Self::Choice(owned(names)),
            (_, Arity::Pair(names)) => Self::named(&names),
            _ => Self::Numbers,
        }
    }
}

/// Formats a number with about four significant digits, keeping all integer digits below 1e9.
pub fn format_number(value: f64) -> String {
    match value.abs() {
        size if size >= 1e9 || (size > 0.0 && size < 1e-4) => format!("{value:.3e}"),
        size if size > 0.0 && size < 1e3 => {
            let decimals = (3.0 - size.log10().floor()) as usize;
            format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => format!("{:.0}", value + 0.0),
    }
}

impl fmt::Display for Draw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_SHOWN: usize = 16;
        let word = |(at, &value): (usize, &f64)| match &self.form {
            DrawForm::Named(names) if let Some(name) = names.get(at) => {
                format!("{name} {}", format_number(value))
            }
            DrawForm::Choice(options) if let Some(option) = options.get(value as usize) => {
                option.clone()
            }
            _ => format_number(value),
        };
        if let DrawForm::Told(words) = &self.form {
            return f.write_str(words);
        }
        let words: Vec<String> = self.values.iter().enumerate().take(MAX_SHOWN).map(word).collect();
        write!(f, "{}{}", words.join(", "), if self.values.len() > MAX_SHOWN { ", …" } else { "" })
    }
}

/// Values that override draws, by node, name and slot. A slot of `None` matches all slots.
pub type Forced = HashMap<(usize, String, Option<usize>), Vec<f64>>;

/// The recorded draws, by node and slot.
pub type Draws = HashMap<(usize, usize), Vec<Draw>>;

#[derive(Default)]
pub struct DrawLog {
    forced: Forced,
    made: Mutex<Draws>,
    /// By slot, the samples' files.
    pub sources: OnceLock<Vec<String>>,
}

impl DrawLog {
    pub fn forcing(forced: Forced) -> Self {
        Self { forced, ..Self::default() }
    }

    /// Records a draw, first overwriting `values` with the forced ones if there are any.
    #[cold]
    pub fn pass(&self, node: usize, slot: usize, name: String, form: DrawForm, values: &mut [f64]) {
        let forced = |slot| self.forced.get(&(node, name.clone(), slot));
        if let Some(forced) =
            forced(Some(slot)).or_else(|| forced(None)).filter(|new| new.len() == values.len())
        {
            values.copy_from_slice(forced);
        }
        let mut made = lock(&self.made);
        let draws = made.entry((node, slot)).or_default();
        // An operator may ask for an argument twice.
        if draws.iter().all(|draw| draw.name != name) {
            draws.push(Draw { name, values: values.to_vec(), form });
        }
    }

    pub fn of(&self, node: usize, slot: usize) -> Vec<Draw> {
        lock(&self.made).get(&(node, slot)).cloned().unwrap_or_default()
    }

    pub fn into_draws(self) -> Draws {
        std::mem::take(&mut lock(&self.made))
    }
}

#[cfg(test)]
mod tests {
    use super::format_number;

    #[test]
    fn numbers_keep_four_digits() {
        let values = [0.0, -0.0, 100.0, 0.83, -2.117904, 999.96, 65535.0, 0.00123456, 3e-7, 1e20];
        let written = [
            "0", "0", "100", "0.83", "-2.118", "1000", "65535", "0.001235", "3.000e-7", "1.000e20",
        ];
        assert_eq!(values.map(format_number), written);
        assert_eq!([f64::NAN, f64::NEG_INFINITY].map(format_number), ["NaN", "-inf"]);
    }
}
