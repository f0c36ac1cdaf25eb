//! Translates one call of a DALI `fn` function into nodes.

use super::{Builder, Function};
use pasteup_compiler::graph::{Node, Value};
use pasteup_compiler::schema::{Arity, Kind, Param};
use pasteup_ir::error::{Error, Result};

/// Arguments that are dropped: they tune DALI's engine, are deprecated, or are inferred here.
const TUNING: &str = "\
    affine batch_info blocking bytes_per_sample_hint cache_batch_copy cache_debug \
    cache_header_information cache_size cache_threshold cache_type case_sensitive_extensions \
    cycle device_memory_padding device_memory_padding_jpeg2k dont_use_mmap host_memory_padding \
    host_memory_padding_jpeg2k hybrid_huffman_threshold image_type index_paths initial_fill \
    jpeg_fancy_upsampling lazy_init memory_stats minibatch_size missing_component_behavior ndim \
    no_copy parallel preallocate_height_hint preallocate_width_hint prefetch_queue_depth \
    preserve read_ahead register_buffers skip_cached_images split_stages stick_to_shard \
    temp_buffer_hint tensor_init_bytes use_chunk_allocator use_copy_kernel use_fast_idct \
    use_o_direct";

/// Arguments that change nothing while they are false or 0.
const SWITCHES: &str = "batch crop_d depthwise repeat_last resize_z save_attrs \
    save_preprocessed_annotations";

/// The arguments in [`TUNING`] that change DALI's results, so that dropping one needs a note.
/// Each has its name, the value that matches pasteup (if any), and what pasteup does.
const AFFECT_RESULTS: &[(&str, &str, &str)] = &[
    ("use_fast_idct", "false", "JPEGs are decoded with the exact transform"),
    ("jpeg_fancy_upsampling", "true", "a JPEG's chroma is interpolated, as DALI's is on the CPU"),
    ("case_sensitive_extensions", "false", "a suffix matches in either case"),
    (
        "missing_component_behavior",
        "",
        "a sample without an image is left out, and one without a label is an error",
    ),
];

impl Builder {
    /// Adds the function's nodes, and returns the last one's id and the names of the arguments
    /// that no operator takes, which stay on a node. `call` holds the keyword arguments.
    pub fn call(
        &mut self,
        function: &Function,
        name: Option<&str>,
        positional: Vec<Value>,
        mut call: Node,
    ) -> Result<(String, Vec<String>)> {
        let mut name = name;
        if function.param("name").is_some() {
            call.arguments.extend(name.take().map(|name| ("name".into(), name.into())));
        }
        self.name_positional(function, positional, &mut call)?;
        self.refuse_paired_seed(function, &call)?;
        self.take_run_options(&mut call);
        normalize_spelling(function, &mut call);
        for &(name, default, note) in AFFECT_RESULTS {
            let is_set = call.arguments.get(name).is_some_and(|own| own.to_string() != default);
            if is_set && function.param(name).is_none() {
                self.note(format!("`{name}` is dropped: {note}"));
            }
        }
        call.arguments
            .retain(|name, value| function.param(name).is_some() || !is_droppable(name, value));
        for (name, value) in &mut call.arguments {
            match function.param(name) {
                Some(Param { kind: Kind::Choice(names), .. }) => normalize_choice(value, names),
                Some(Param { kind: Kind::Input(_), arity, .. }) => {
                    self.wire_literals(value, *arity)?
                }
                _ => {}
            }
        }

        let unknown = call.arguments.keys().filter(|name| function.param(name).is_none());
        let unknown = unknown.cloned().collect();
        let device = call.arguments.get("device").cloned();
        let recolour = color_conversion(function, &mut call);
        let mut chain = Vec::new();
        if function.second.is_some() {
            let mut first = Node::new(function.first.name);
            let is_own = |name: &String, _: &mut Value| function.first.param(name).is_some();
            first.arguments.extend(call.arguments.extract_if(.., is_own));
            chain.push(first);
        }
        call.operator = function.last().name.to_owned();
        if function.second.is_some() && call.operator == "RandomResizedCrop" {
            call.arguments.entry("size".into()).or_insert(Value::Int(0));
        }
        chain.extend([call].into_iter().chain(recolour));

        let (mut id, last) = (String::new(), chain.len() - 1);
        for (at, mut node) in chain.into_iter().enumerate() {
            if at > 0 {
                node.arguments.shift_insert(0, "input".into(), Value::wire(id));
                node.arguments.extend(device.clone().map(|device| ("device".into(), device)));
            }
            id = self.add(name.filter(|_| at == last), node)?;
        }
        Ok((id, unknown))
    }

    fn name_positional(
        &self,
        function: &Function,
        values: Vec<Value>,
        call: &mut Node,
    ) -> Result<()> {
        let (params, operator) = (function.positional(), function.last().name);
        let mut is_off =
            |name: &str| call.arguments.shift_remove(name).is_some_and(|v| is_zero(&v));
        let in_pixels = match operator {
            "Slice" => [is_off("normalized_anchor"), is_off("normalized_shape")],
            _ => [true; 2],
        };
        let named: Vec<(&str, Value)> = match (params.as_slice(), values.len()) {
            (_, 0) => Vec::new(),
            (_, 1) if operator == "MultiPaste" => ["input"].into_iter().zip(values).collect(),
            ([Param { name, kind: Kind::Input(_), arity: Arity::List, .. }], _) => {
                vec![(name, Value::List(values))]
            }
            (_, given) if given > params.len() => {
                let names: Vec<_> = params.iter().map(|param| param.name).collect();
                return Err(Error::invalid(format!(
                    "fn.{} takes only {names:?} by position; name the other arguments",
                    function.name
                )));
            }
            _ => params.iter().map(|param| param.name).zip(values).collect(),
        };
        for (at, (name, value)) in named.into_iter().enumerate() {
            let name = match name {
                "start" if !in_pixels[0] && !self.is_whole(&value) => "rel_start",
                "shape" if !in_pixels[1] && !self.is_whole(&value) => "rel_shape",
                name => name,
            };
            if call.arguments.contains_key(name) {
                let function = &function.name;
                return Err(Error::invalid(format!("fn.{function} is given `{name}` twice")));
            }
            call.arguments.shift_insert(at, name.to_owned(), value);
        }
        Ok(())
    }

    /// In DALI, two calls of one operator with one seed draw alike, which pairs an image with its mask.
    fn refuse_paired_seed(&mut self, function: &Function, call: &Node) -> Result<()> {
        if let (Some(seeded), Some(&Value::Int(seed @ 0..))) =
            (&mut self.seeded_calls, call.arguments.get("seed"))
            && !function.name.starts_with("readers.")
            && !seeded.insert((function.name.to_string(), seed))
        {
            return Err(Error::invalid(format!(
                "two calls have the seed {seed}, but here each draws on its own; draw once and pass \
                 that to both, use `fn.attach` for a mask, or remove the seeds"
            )));
        }
        Ok(())
    }

    fn take_run_options(&mut self, call: &mut Node) {
        let mut whole = |name: &str| match call.arguments.shift_remove(name) {
            Some(Value::Int(number)) => Some(number),
            Some(Value::Bool(flag)) => Some(flag.into()),
            _ => None,
        };
        let (index, count) = (whole("shard_id"), whole("num_shards"));
        self.shard = count.map(|count| (index.unwrap_or(0), count)).or(self.shard);
        self.pads_last_batch |= whole("pad_last_batch").is_some_and(|flag| flag != 0);
        // Dropped: like all per-operator seeds, it is replaced by the graph's seed.
        whole("shuffle_after_epoch_seed");
        if let Some(seed) = whole("seed").filter(|&seed| seed >= 0 && !self.seeds.insert(seed)) {
            self.note(format!(
                "several operators have the seed {seed}, but here each node draws on its own; wire \
                 one random node to all that must agree, or use Attach"
            ));
        }
        if whole("shuffle_after_epoch").is_some_and(|flag| flag != 0) {
            call.arguments.insert("random_shuffle".into(), true.into());
        }
    }

    /// Replaces literal numbers, given where a wire is expected, with a wire from a constant.
    fn wire_literals(&mut self, value: &mut Value, arity: Arity) -> Result<()> {
        let is_list = arity == Arity::List && matches!(value, Value::List(_));
        for input in if is_list { value.children_mut() } else { std::slice::from_mut(value) } {
            *input = self.as_wire(std::mem::replace(input, Value::Int(0)))?;
        }
        Ok(())
    }
}

/// Whether an argument that no operator takes can be dropped.
pub(super) fn is_droppable(name: &str, value: &Value) -> bool {
    let is_in = |list: &str| list.split(' ').any(|own| own == name);
    is_in(TUNING) || is_in(SWITCHES) && is_zero(value)
}

pub(super) fn is_zero(value: &Value) -> bool {
    matches!(value, Value::Bool(false) | Value::Int(0) | Value::Float(0.0))
}

/// Rewrites DALI's alternative spellings of arguments and values as pasteup's.
fn normalize_spelling(function: &Function, call: &mut Node) {
    let pairs =
        [("output_dtype", "dtype"), ("dtype", "output_dtypes"), ("layout", "output_layouts")];
    for (theirs, ours) in pairs.into_iter().filter(|(_, ours)| function.param(ours).is_some()) {
        if let Some(value) = call.arguments.shift_remove(theirs) {
            call.arguments.insert(ours.into(), value);
        }
    }
    if let Some(Value::Text(device)) = call.arguments.get_mut("device")
        && device == "mixed"
    {
        *device = "gpu".into();
    }
    if function.first.name == "Erase" {
        let axis = |axis: &Value| match axis {
            Value::Int(0) => Some('H'),
            Value::Int(1) => Some('W'),
            _ => None,
        };
        let axes = call.arguments.get("axes").map(Value::walk).into_iter().flatten();
        let names: Option<String> =
            axes.filter(|part| part.children().is_empty()).map(axis).collect();
        if let Some(names) = names.filter(|names| !names.is_empty()) {
            call.arguments.shift_remove("axes");
            call.arguments.insert("axis_names".into(), names.into());
        }
    }
}

/// `"trim_to_shape"` becomes `TrimToShape`. An unknown name is left for the checker to report.
fn normalize_choice(value: &mut Value, names: &[&str]) {
    if let Value::Text(text) = value {
        let plain = text.replace('_', "");
        if let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(&plain)) {
            *value = Value::name(name);
        }
    }
    value.children_mut().iter_mut().for_each(|item| normalize_choice(item, names));
}

/// The conversion node for an `output_type` that DALI's decoder has and Decode lacks.
fn color_conversion(function: &Function, call: &mut Node) -> Option<Node> {
    let wanted = call.arguments.get("output_type").filter(|_| function.first.name == "Decode")?;
    let space = ["Bgr", "YCbCr"].into_iter().find(|&space| *wanted == space.into())?;
    call.arguments.shift_remove("output_type");
    let node = Node::new("ColorSpaceConversion").with("image_type", Value::name("Rgb"));
    Some(node.with("output_type", Value::name(space)))
}
