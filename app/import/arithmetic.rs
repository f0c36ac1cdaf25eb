//! DALI's arithmetic, which has one operation a node, as in `mul(&0 $0:int32)`.

use super::translate::{Call, Translator};
use pasteup_compiler::graph::Value;
use pasteup_ir::error::{Error, Result};

const NUMBERS: &[(&str, &str)] = &[
    ("add", "{0} + {1}"),
    ("sub", "{0} - {1}"),
    ("mul", "{0} * {1}"),
    ("fdiv", "{0} / {1}"),
    ("mod", "{0} % {1}"),
    ("pow", "{0} ** {1}"),
    ("fpow", "(1.0 * {0}) ** {1}"),
    ("plus", "{0}"),
    ("minus", "-{0}"),
    ("fabs", "abs(1.0 * {0})"),
    ("rsqrt", "1 / sqrt({0})"),
    ("cbrt", "where({0} < 0, -1, 1) * abs({0}) ** (1 / 3)"),
    ("sinh", "(exp({0}) - exp(-{0})) / 2"),
    ("cosh", "(exp({0}) + exp(-{0})) / 2"),
    ("asinh", "log({0} + sqrt({0} ** 2 + 1))"),
    ("acosh", "log({0} + sqrt({0} ** 2 - 1))"),
    ("atanh", "log((1 + {0}) / (1 - {0})) / 2"),
    ("min", "min({0}, {1})"),
    ("max", "max({0}, {1})"),
    ("atan2", "atan2({0}, {1})"),
    ("clamp", "clamp({0}, {1}, {2})"),
];

/// The unary functions that have the same name in a formula.
const SAME_NAME_FUNCTIONS: &str =
    "abs floor ceil sqrt exp log log2 log10 sin cos tan asin acos atan tanh";

const COMPARISONS: &[(&str, &str)] =
    &[("eq", "=="), ("neq", "!="), ("lt", "<"), ("leq", "<="), ("gt", ">"), ("geq", ">=")];

/// DALI's bitwise operations, and their equivalents on booleans.
const LOGIC: &[(&str, &str)] = &[("bitand", "and"), ("bitor", "or"), ("bitxor", "!=")];

impl Translator {
    pub(super) fn arithmetic(&mut self, call: &mut Call) -> Result<Value> {
        let unreadable = || Error::invalid("its expression can't be read");
        let Some(Value::Text(text)) = call.take("expression_desc") else {
            return Err(unreadable());
        };
        let (name, list) =
            text.strip_suffix(')').and_then(|text| text.split_once('(')).ok_or_else(unreadable)?;
        let constants = ["integer_constants", "real_constants"].map(|name| call.take_or(name, 0));
        let operand = |word: &str| {
            if let Some(input) = word.strip_prefix('&') {
                return call.inputs.get(input.parse::<usize>().ok()?).cloned();
            }
            let (at, dtype) = word.strip_prefix('$')?.split_once(':')?;
            let list = constants.get(usize::from(dtype.starts_with("float")))?;
            let constant = list.children().get(at.parse::<usize>().ok()?);
            constant.filter(|value| matches!(value, Value::Int(_) | Value::Float(_))).cloned()
        };
        let operands: Vec<Value> =
            list.split(' ').take(4).map(operand).collect::<Option<_>>().ok_or_else(unreadable)?;

        let find = |table: &[(&str, &'static str)]| {
            table.iter().find(|(own, _)| *own == name).map(|&(_, found)| found)
        };
        let are_truths = operands.iter().all(|operand| self.is_boolean(operand));
        let test = find(COMPARISONS).or(find(LOGIC).filter(|_| are_truths));
        call.gives_booleans = test.is_some() || name == "mul" && are_truths;
        let template = match (test, find(NUMBERS)) {
            (Some(sign), _) => format!("{{0}} {sign} {{1}}"),
            (_, Some(template)) => template.to_owned(),
            // DALI's `//` is integer division only for integer operands.
            _ if name == "div" && operands.iter().all(|operand| self.builder.is_whole(operand)) => {
                "{0} // {1}".to_owned()
            }
            _ if name == "div" => "{0} / {1}".to_owned(),
            _ if SAME_NAME_FUNCTIONS.split(' ').any(|own| own == name) => format!("{name}({{0}})"),
            _ => return Err(Error::invalid("a formula has no such operation, and none on bits")),
        };
        if operands.iter().all(|operand| self.builder.is_whole(operand)) {
            let note = match name {
                "div" | "mod" => Some("`//` and `%` round down, where DALI's round towards 0"),
                "add" | "sub" | "mul" | "pow" | "minus" if !are_truths => {
                    Some("arithmetic on whole numbers never wraps around, where DALI's does")
                }
                _ => None,
            };
            note.into_iter().for_each(|note| self.builder.note(note.to_owned()));
        }
        self.builder.formula(&template, &operands, None)
    }
}
