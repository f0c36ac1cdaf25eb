//! Finds the archive member that holds a sample's class, and parses it.

use crate::labels::{number_in, whole_label};
use crate::tar::{Archive, Stored};
use crate::text::text_of;
use pasteup_ir::error::{Error, Result, fail};
use serde_json::Value;

/// A longer text can't be a class label.
const MAX_LABEL_BYTES: usize = 256;
const MAX_JSON_BYTES: usize = 64 << 20;

pub enum Label {
    Number(i32),
    Name(Box<str>),
}

/// Where in a member the label is: the whole text, or a JSON field.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Whole,
    /// With dots between the names of nested fields.
    Field(&'a str),
}

impl<'a> Place<'a> {
    /// `wanted` is an extension, such as `output.cls`, or a JSON member's and a field: `json.class`.
    pub fn of(wanted: &'a str, extension: &str) -> Option<Self> {
        let (start, rest) = wanted.split_at_checked(extension.len())?;
        let is_json =
            || extension.rsplit('.').next().is_some_and(|end| end.eq_ignore_ascii_case("json"));
        match rest {
            _ if !start.eq_ignore_ascii_case(extension) => None,
            "" => Some(Self::Whole),
            _ => rest.strip_prefix('.').filter(|_| is_json()).map(Self::Field),
        }
    }
}

pub async fn read(archive: &mut Archive<'_>, file: &Stored, place: Place<'_>) -> Result<Label> {
    let limit = match place {
        Place::Whole => MAX_LABEL_BYTES,
        Place::Field(_) => MAX_JSON_BYTES,
    };
    let Some(len) = usize::try_from(file.len).ok().filter(|&len| len <= limit) else {
        fail!("its {} bytes are too many for a class; {ADVICE}", file.len)
    };
    let Some(bytes) = archive.bytes_at(file.start, len).await?.get(..len) else {
        fail!("the archive is cut short here; copy or download it again")
    };
    let text = text_of(bytes)?;
    match place {
        Place::Whole => parse(&text),
        Place::Field(field) => in_json(&text, field),
    }
}

const ADVICE: &str = "write a number or a name, as in 7 or cat, or set `label` to a field of JSON, as in \"json.class\"";

fn parse(text: &str) -> Result<Label> {
    if let Some(number) = number_in::<f64>(text).filter(|number| number.is_finite()) {
        return whole_label(number).map(Label::Number);
    }
    let name = text.trim().trim_matches('"');
    // `3 7` and `3,7` are several labels, not a name.
    let has_letters = name.contains(|c: char| c.is_alphabetic() || !c.is_ascii());
    if !has_letters || name.starts_with(['{', '[']) || name.contains(char::is_control) {
        fail!("it holds {text:?}, which is not one class; {ADVICE}");
    }
    Ok(Label::Name(name.into()))
}

fn in_json(text: &str, field: &str) -> Result<Label> {
    let document: Value = serde_json::from_str(text)
        .map_err(|cause| Error::failed(format!("it is not JSON ({cause}); fix it")))?;
    let nested = || {
        field.split('.').try_fold(&document, |value, name| match value {
            Value::Array(items) => items.get(name.parse::<usize>().ok()?),
            _ => value.get(name),
        })
    };
    match document.get(field).or_else(nested) {
        Some(Value::String(text)) => parse(text),
        Some(Value::Number(number)) => parse(&number.to_string()),
        Some(&Value::Bool(flag)) => Ok(Label::Number(flag.into())),
        Some(Value::Null) => {
            fail!("its field {field:?} is null; give it a class, or remove the sample")
        }
        Some(_) => {
            fail!("its field {field:?} is not one class; set `label` to a number or a name in it")
        }
        None => {
            let fields = Vec::from_iter(
                document.as_object().into_iter().flat_map(|own| own.keys()).take(20),
            );
            fail!("it has no field {field:?}, but {fields:?}; fix it, or check `label`")
        }
    }
}
