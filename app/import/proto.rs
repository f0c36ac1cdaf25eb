//! The parts of DALI's protocol buffer that matter here.
//!
//! Nested messages are declared as bytes and counted before they are decoded, as two bytes of a
//! file could otherwise claim hundreds in memory.

use pasteup_compiler::graph::Value;
use pasteup_ir::error::{Error, Result};
use prost::Message;
use prost::bytes::Bytes;
use prost::encoding::{DecodeContext, decode_key, skip_field};

/// The limit on a pipeline's operators and outputs.
const MAX_FIELDS: usize = 2048;
/// The limit on the wires and arguments of all operators.
const MAX_PARTS: usize = 1 << 17;
/// The limit on a string's bytes, which is enough for any path.
const MAX_TEXT_BYTES: usize = 4096;
/// The limit on the items of all lists. ImageNet's files and labels fit.
const MAX_ITEMS: usize = 1 << 22;

#[derive(Message)]
struct PipelineDef {
    #[prost(int32, optional, tag = "2")]
    batch_size: Option<i32>,
    #[prost(bytes = "bytes", repeated, tag = "5")]
    operators: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "7")]
    outputs: Vec<Bytes>,
    #[prost(int64, optional, tag = "9")]
    seed: Option<i64>,
}

#[derive(Message)]
struct OpDef {
    #[prost(string, tag = "1")]
    schema: String,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    inputs: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "3")]
    outputs: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "4")]
    arguments: Vec<Bytes>,
    #[prost(string, tag = "5")]
    name: String,
}

#[derive(Message)]
struct InputOutput {
    #[prost(string, tag = "1")]
    tensor: String,
    #[prost(string, optional, tag = "4")]
    argument: Option<String>,
}

/// DALI writes one value, or a list whose items are arguments again.
#[derive(Message)]
struct Argument {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, optional, tag = "3")]
    float: Option<f32>,
    #[prost(int64, optional, tag = "4")]
    int: Option<i64>,
    #[prost(string, optional, tag = "5")]
    text: Option<String>,
    #[prost(bool, optional, tag = "6")]
    flag: Option<bool>,
    #[prost(bytes = "bytes", repeated, tag = "7")]
    items: Vec<Bytes>,
}

pub struct Pipeline {
    pub batch_size: usize,
    pub seed: u64,
    /// The operators, in topological order.
    pub operators: Vec<Operator>,
    pub outputs: Vec<String>,
}

pub struct Operator {
    /// Such as `decoders__Image`.
    pub schema: String,
    /// The name that the user gave it, or one that DALI generated.
    pub name: String,
    /// Each tensor's name, and the argument that takes it unless it goes by position.
    pub inputs: Vec<(String, Option<String>)>,
    pub outputs: Vec<String>,
    pub arguments: Vec<(String, Value)>,
}

pub fn not_a_pipeline(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!(
        "it is not a pipeline as DALI writes one ({cause}); make it with \
         `pipeline.serialize(filename=\"pipeline.pb\")`"
    ))
}

/// Decodes a message, after subtracting its number of fields from the budget `room`.
fn decode<M: Message + Default>(bytes: Bytes, field_budget: &mut usize) -> Result<M> {
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let (tag, form) = decode_key(&mut rest).map_err(not_a_pipeline)?;
        skip_field(form, tag, &mut rest, DecodeContext::default()).map_err(not_a_pipeline)?;
        *field_budget = field_budget.checked_sub(1).ok_or_else(|| {
            Error::invalid(format!(
                "it is past the limit of {MAX_FIELDS} operators, {MAX_PARTS} wires and \
                 arguments, or {MAX_ITEMS} items in lists; name many files by `file_list`"
            ))
        })?;
    }
    M::decode(bytes).map_err(not_a_pipeline)
}

fn decode_small<M: Message + Default>(bytes: Bytes) -> Result<M> {
    decode(bytes, &mut { MAX_FIELDS })
}

pub fn parse(bytes: Vec<u8>) -> Result<Pipeline> {
    let pipeline: PipelineDef = decode_small(bytes.into())?;
    let batch_size = pipeline.batch_size.and_then(|size| size.try_into().ok());
    let (Some(batch_size), false) = (batch_size, pipeline.outputs.is_empty()) else {
        return Err(not_a_pipeline("it has no batch size, or no outputs"));
    };
    let (mut parts, mut items) = (MAX_PARTS, MAX_ITEMS);
    let each = |bytes| operator(decode(bytes, &mut parts)?, &mut items);
    let operators = pipeline.operators.into_iter().map(each);
    Ok(Pipeline {
        batch_size,
        seed: pipeline.seed.and_then(|seed| seed.try_into().ok()).unwrap_or(0),
        operators: operators.collect::<Result<_>>()?,
        outputs: tensors(pipeline.outputs)?.into_iter().map(|(tensor, _)| tensor).collect(),
    })
}

fn tensors(list: Vec<Bytes>) -> Result<Vec<(String, Option<String>)>> {
    let one = |bytes| decode_small(bytes).map(|end: InputOutput| (end.tensor, end.argument));
    list.into_iter().map(one).collect()
}

fn operator(operator: OpDef, field_budget: &mut usize) -> Result<Operator> {
    let mut arguments = Vec::new();
    for bytes in operator.arguments {
        let mut argument: Argument = decode(bytes, field_budget)?;
        // Arguments that start with `_` only record where in the user's program the call was.
        if argument.name.starts_with('_') {
            continue;
        }
        let (name, items) = (argument.name.clone(), std::mem::take(&mut argument.items));
        let item =
            |bytes| single(decode_small(bytes)?)?.ok_or_else(|| not_a_pipeline("an item is empty"));
        let list = || items.into_iter().map(item).collect::<Result<_>>().map(Value::List);
        arguments.push((name, single(argument)?.map_or_else(list, Ok)?));
    }
    Ok(Operator {
        schema: operator.schema,
        name: operator.name,
        inputs: tensors(operator.inputs)?,
        outputs: tensors(operator.outputs)?.into_iter().map(|(tensor, _)| tensor).collect(),
        arguments,
    })
}

fn single(argument: Argument) -> Result<Option<Value>> {
    if argument.text.as_ref().is_some_and(|text| text.len() > MAX_TEXT_BYTES) {
        return Err(Error::invalid(format!(
            "a string is past the limit of {MAX_TEXT_BYTES} bytes"
        )));
    }
    // Widen through text, so that the `f32` 0.1 becomes the `f64` 0.1.
    let float = argument.float.and_then(|float| float.to_string().parse().ok()).map(Value::Float);
    let others = argument.int.map(Value::Int).or(argument.flag.map(Value::Bool));
    Ok(float.or(others).or(argument.text.map(Value::Text)))
}
