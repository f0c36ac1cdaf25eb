//! Goes through a serialised pipeline, operator by operator.

use super::functions::snake_case;
use super::fuse_crop_resize::join_crops_and_resizes;
use super::proto::{self, Operator, Pipeline};
use super::{Builder, Function, Imported, differences};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Node, Value};
use pasteup_compiler::ops::schema;
use pasteup_compiler::schema::{Category, Schema};
use pasteup_ir::error::{Error, Result};
use std::collections::{HashMap, HashSet};

/// The length limit of an id or an argument's name, since each wire or message repeats it.
const MAX_NAME_LEN: usize = 64;

/// DALI's older names.
const LEGACY_NAMES: &[(&str, &str)] = &[
    ("image_decoder", "decoders.image"),
    ("image_decoder_crop", "decoders.image_crop"),
    ("image_decoder_random_crop", "decoders.image_random_crop"),
    ("image_decoder_slice", "decoders.image_slice"),
    ("file_reader", "readers.file"),
    ("coco_reader", "readers.coco"),
    ("numpy_reader", "readers.numpy"),
    ("uniform", "random.uniform"),
    ("coin_flip", "random.coin_flip"),
    ("normal_distribution", "random.normal"),
    ("transform_translation", "transforms.translation"),
    ("fast_resize_crop_mirror", "resize_crop_mirror"),
    ("warp_perspective", "perspective"),
    ("shapes", "shape"),
];

/// By function, DALI's defaults where the operator's own differ.
const DEFAULTS: &[(&str, &str, &str)] = &[
    ("hsv", "dtype", "U8"),
    ("resize", "subpixel_scale", "true"),
    ("multi_paste", "out_of_bounds", "Error"),
    ("noise.shot", "factor", "12"),
    ("readers.coco", "convention", "Dali"),
    ("readers.coco", "size_threshold", "0.1"),
];

/// By DALI's number for a type: pasteup's type, and DALI's name for it if pasteup lacks it.
const DTYPES: [(&str, &str); 12] = [
    ("U8", ""),
    ("U16", ""),
    ("I64", "UINT32"),
    ("I64", "UINT64"),
    ("I16", "INT8"),
    ("I16", ""),
    ("I32", ""),
    ("I64", ""),
    ("F16", ""),
    ("F32", ""),
    ("F32", "FLOAT64"),
    ("U8", ""),
];
const BOOL: Value = Value::Int(11);
/// DALI's triangular filter is its linear one: `antialias` alone decides whether either widens.
const FILTERS: &[&str] = &["Nearest", "Linear", "Cubic", "Lanczos3", "Linear", "Gaussian"];
const COLOURS: &[&str] = &["Rgb", "Bgr", "Gray", "YCbCr", "Any"];

const PLACEMENT: &str =
    "devices are dropped, as the engine places the nodes; `device: Cpu` keeps one off the GPU";
const OWN_DECODER: &str = "`hw_decoder_load` is dropped, as pasteup's own GPU decoder is faster; \
    set it on the Decode node to use the card's JPEG engines";

/// One of DALI's operators, with wires for its tensors.
#[derive(Clone)]
pub(super) struct Call {
    /// What follows `fn.`.
    pub function: String,
    /// The id that the user gave it.
    pub name: Option<String>,
    pub inputs: Vec<Value>,
    /// The keyword arguments, held in a node whose operator is unused.
    pub named: Node,
    pub gives_booleans: bool,
}

impl Call {
    pub fn take(&mut self, name: &str) -> Option<Value> {
        self.named.arguments.shift_remove(name)
    }

    pub fn take_or(&mut self, name: &str, default: impl Into<Value>) -> Value {
        self.take(name).unwrap_or_else(|| default.into())
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.take(name).is_some_and(|value| !super::call::is_zero(&value))
    }

    pub fn input(&self, at: usize) -> Result<Value> {
        self.inputs.get(at).cloned().ok_or_else(|| Error::invalid("it lacks an input"))
    }
}

#[derive(Default)]
pub(super) struct Translator {
    pub builder: Builder,
    /// The wires that DALI has as booleans.
    pub boolean_wires: HashSet<PortRef>,
    /// How many literals `one_hot` has generated so far, which the file's size doesn't bound.
    pub generated_literals: usize,
    /// The wire for each of DALI's tensor names.
    wires: HashMap<String, Value>,
    placeholders: Vec<(String, String)>,
}

pub fn pipeline(pipeline: Pipeline) -> Result<Imported> {
    let mut translator = Translator::default();
    (translator.builder.graph.seed, translator.builder.graph.batch_size) =
        (pipeline.seed, pipeline.batch_size);
    pipeline.operators.into_iter().try_for_each(|operator| translator.operator(operator))?;
    let output = |(at, tensor): (usize, &String)| {
        let wire = translator.wire(tensor)?.wires().next().cloned().unwrap_or_default();
        Ok((format!("output{at}"), wire))
    };
    let outputs = pipeline.outputs.iter().enumerate().map(output).collect::<Result<_>>()?;
    let Translator { mut builder, mut placeholders, .. } = translator;
    if let Some((index, count @ 2..)) = builder.shard {
        builder.note(format!(
            "a graph holds no shard; run it with --shard {index}/{count}, which takes one sample in \
             {count} where DALI takes a block of them"
        ));
    }
    if builder.pads_last_batch {
        builder.note("for `pad_last_batch`, run it with --last-batch pad".to_owned());
    }
    let mut graph = builder.finished(outputs);
    join_crops_and_resizes(&mut graph);
    placeholders.retain(|(id, _)| graph.nodes.contains_key(id));
    differences::of(&graph).into_iter().for_each(|note| builder.note(note));
    Ok(Imported { graph, placeholders, notes: builder.notes })
}

/// Sanitises a name into a RON identifier.
fn identifier(name: &str) -> String {
    let kept = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).chars();
    let kept = kept.take(MAX_NAME_LEN).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    Some(kept.collect()).filter(|name: &String| !name.is_empty()).unwrap_or("unnamed".into())
}

/// `experimental__decoders__ImageCrop` gives `decoders.image_crop`.
fn function_name(schema: &str) -> String {
    let parts = schema.split("__").take(4).filter(|part| !["", "experimental"].contains(part));
    let parts: Vec<_> = parts.map(|part| snake_case(&identifier(part))).collect();
    let name = parts.join(".").trim_end_matches('_').to_owned();
    LEGACY_NAMES.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| (*new).to_owned())
}

impl Translator {
    fn wire(&self, tensor: &str) -> Result<Value> {
        let unknown = || proto::not_a_pipeline(format!("nothing gives `{}`", identifier(tensor)));
        self.wires.get(tensor).cloned().ok_or_else(unknown)
    }

    fn operator(&mut self, operator: Operator) -> Result<()> {
        let is_named = !operator.name.is_empty() && !operator.name.starts_with("__");
        let mut call = Call {
            function: function_name(&operator.schema),
            name: is_named.then(|| self.builder.next_id(&identifier(&operator.name))),
            inputs: Vec::new(),
            named: Node::new(""),
            gives_booleans: false,
        };
        for (name, value) in operator.arguments {
            self.argument(&mut call, identifier(&name), value);
        }
        for (tensor, argument) in operator.inputs {
            let wire = self.wire(&tensor)?;
            match argument {
                Some(name) => drop(call.named.arguments.insert(identifier(&name), wire)),
                None => call.inputs.push(wire),
            }
        }
        let count = operator.outputs.len();
        let mut attempt = call.clone();
        let wires = match self.translated(&mut attempt) {
            Ok(Some(wires)) if wires.len() >= count => wires,
            Ok(Some(_)) => self.placeholder(call, count, "with so many outputs".into())?,
            Ok(None) => self.placeholder(call, count, String::new())?,
            Err(cause) => self.placeholder(call, count, format!("as it is used: {cause}"))?,
        };
        if attempt.gives_booleans {
            self.boolean_wires.extend(wires.iter().flat_map(Value::wires).cloned());
        }
        self.wires.extend(operator.outputs.into_iter().zip(wires));
        Ok(())
    }

    /// Adds one argument to a call, converting DALI's numeric enumerations to names.
    fn argument(&mut self, call: &mut Call, name: String, value: Value) {
        let number = if let Value::Int(number) = value { number.try_into().ok() } else { None };
        let named =
            |names: &[&str]| number.and_then(|at: usize| Some(Value::from(*names.get(at)?)));
        let spelt = match name.as_str() {
            "device" if value == "cpu".into() => return,
            "device" => return self.builder.note(PLACEMENT.to_owned()),
            "hw_decoder_load" => return self.builder.note(OWN_DECODER.to_owned()),
            "preserve" | "preserve_name" => return,
            "dtype" | "output_dtype" if value == Value::Int(-1) => return,
            "dtype" | "output_dtype" => {
                number.and_then(|at| DTYPES.get(at)).map(|&(ours, lacked)| {
                    if !lacked.is_empty() {
                        self.builder
                            .note(format!("there is no type {lacked}; {ours} stands in for it"));
                    }
                    call.gives_booleans = value == BOOL;
                    Value::name(ours)
                })
            }
            "interp_type" | "min_filter" | "mag_filter" => named(FILTERS),
            "image_type" | "output_type" => named(COLOURS),
            _ => None,
        };
        call.named.arguments.entry(name).or_insert(spelt.unwrap_or(value));
    }

    /// Translates a call. Returns its outputs' wires, or `None` if pasteup has no such operator.
    fn translated(&mut self, call: &mut Call) -> Result<Option<Vec<Value>>> {
        if let Some(wires) = self.composed(call)? {
            let left = call.named.arguments.iter();
            for (name, _) in left.filter(|(name, value)| !super::call::is_droppable(name, value)) {
                self.builder.note(format!("`{name}` of DALI's `{}` is dropped", call.function));
            }
            return Ok(Some(wires));
        }
        // pasteup's RandomBBoxCrop crops the annotated image, while DALI's gives a window and
        // boxes. Code nodes are left out because a serialised pipeline holds no code.
        let is_alike = |function: &Function| match function.first {
            Schema { name: "RandomBBoxCrop", .. } => false,
            Schema { name, category, .. } => {
                *category != Category::Code || *name == "ExternalSource"
            }
        };
        let function = Function::named(&call.function).filter(is_alike);
        function.map(|function| self.direct(&function, call)).transpose()
    }

    /// Hands the call's inputs and remaining arguments to the function.
    pub(super) fn direct(&mut self, function: &Function, call: &mut Call) -> Result<Vec<Value>> {
        let mut named = std::mem::replace(&mut call.named, Node::new(""));
        for (_, name, value) in DEFAULTS.iter().filter(|(own, ..)| *own == function.name) {
            named.arguments.entry((*name).into()).or_insert(value.parse()?);
        }
        if let Some(root @ Value::Text(_)) = named.arguments.get_mut("file_root") {
            let variables = &mut self.builder.graph.variables;
            let name = match variables.len() {
                0 => "data".to_owned(),
                others => format!("data_{}", others + 1),
            };
            variables.insert(name.clone(), std::mem::replace(root, Value::Var(name)));
        }
        if function.first.name == "ExternalSource" {
            let note = "DALI doesn't serialise an external source's function; name it in `source`";
            self.builder.note(note.to_owned());
        }
        let inputs = std::mem::take(&mut call.inputs);
        let (id, _) = self.builder.call(function, call.name.take().as_deref(), inputs, named)?;
        let others =
            function.last().ports.iter().skip(1).map(|port| PortRef::named(&id, port.name));
        Ok([PortRef::first(&id)].into_iter().chain(others).map(Value::wire).collect())
    }

    fn placeholder(&mut self, call: Call, outputs: usize, how: String) -> Result<Vec<Value>> {
        let capital = |word: &str| {
            word.char_indices()
                .map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c })
                .collect::<String>()
        };
        let mut operator =
            identifier(&call.function.split(['.', '_']).map(capital).collect::<String>());
        if schema(&operator).is_some() || ["Feed", "Some", "None"].contains(&&*operator) {
            operator.insert_str(0, "Dali");
        }
        let mut node = Node::new(&operator);
        for (at, input) in call.inputs.into_iter().enumerate() {
            node = node.with(&if at == 0 { "input".into() } else { format!("input{at}") }, input);
        }
        node.arguments.extend(call.named.arguments);
        let name = call.name.filter(|name| !self.builder.graph.nodes.contains_key(name));
        let id = self.builder.add(name.as_deref(), node)?;
        let lacked = format!("DALI's `{}` {how}", call.function);
        self.placeholders.push((id.clone(), lacked.trim_end().to_owned()));
        let port = |at| if at == 0 { id.clone() } else { format!("{id}.output{at}") };
        Ok((0..outputs).map(port).map(Value::wire).collect())
    }
}
