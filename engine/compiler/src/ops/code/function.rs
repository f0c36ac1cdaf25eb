//! Python function nodes. The planner collects a request from each sample, makes one call, and then
//! has each sample [`receive`] its results.

use super::calling::{FunctionKind, Request};
use super::following::{self, MATRIX};
use super::*;
use crate::argument::Numbers;
use pasteup_ir::tensor::{Layout, Tensor};

const FUNCTION: &[Param] = &[
    Param::text("function", &[])
        .about("`module:function`. The module is on Python's path, or beside the graph file.")
        .required(),
    INPUTS.about("What the function gets, in this order. It may change these copies."),
    OUTPUTS,
];

const BATCH_PROCESSING: Param = Param::bool("batch_processing")
    .about("Whether the function takes and returns lists, with an item for each sample.")
    .default("false")
    .fixed();

pub(super) const RESULTS: &[Param] = &[
    OUTPUT_DTYPES.about("The type of each result, or one for all, for the checker.").advanced(),
    Param::text("output_layouts", &["HWC", "CHW", "HW", ""])
        .about(
            "The layout of each result, or one for all. Without it, a result with the first \
             input's axes has its layout; otherwise three axes are HWC and two are HW. But where \
             only the first or only the last of three is at most 4 long, that has the channels.",
        )
        .arity(Arity::List)
        .advanced(),
];

const LIKE_INPUT: &[Param] = &[Param::bool("like_input")
    .about(
        "Promises that the first result has the first input's type and shape. The checker then \
         sees past the node, and equal samples still arrive stacked.",
    )
    .default("false")
    .fixed()];

const STARTER: &[(&str, &str)] = &[("function", "\"steps:change\"")];

macro_rules! function {
    ($name:literal, $function_kind:ident, $batches:expr, $summary:literal, $details:literal) => {
        Operator {
            schema: Schema {
                name: $name,
                summary: $summary,
                details: concat!(
                    $details,
                    " The engine does all waiting for the GPU, before and after. It runs only with \
                     `--allow-code`; see [Your own operators](own-operators.md)."
                ),
                category: Category::Code,
                groups: &[
                    FUNCTION,
                    PARAMETERS,
                    &[$batches],
                    LIKE_INPUT,
                    RESULTS,
                    following::PARAMS,
                ],
                ports: PORTS,
                starter: STARTER,
            },
            role: Role::Function(FunctionKind::$function_kind),
            check,
            plan: ask,
        }
    };
}

pub static PYTHON_FUNCTION: Operator = function!(
    "PythonFunction",
    Arrays,
    BATCH_PROCESSING,
    "Calls your Python function on NumPy arrays, or on CuPy's.",
    "It gets CuPy's with `device: Gpu` on CUDA."
);

pub static TORCH_PYTHON_FUNCTION: Operator = function!(
    "TorchPythonFunction",
    Torch,
    BATCH_PROCESSING,
    "Calls your Python function on PyTorch tensors.",
    "On CUDA they are on the GPU, which is the current device, unless `device` is `Cpu`."
);

pub static DL_TENSOR_PYTHON_FUNCTION: Operator = function!(
    "DLTensorPythonFunction",
    DlPack,
    BATCH_PROCESSING.default("true"),
    "Calls your Python function on DLPack tensors, for any library.",
    "They are on the GPU with `device: Gpu` on CUDA. It may return capsules, or whatever has `__dlpack__`."
);

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    check_name(cx, "function")?;
    following::check(cx)?;
    let mut types = declared_types(cx)?;
    if cx.args.texts("outputs").first().is_some_and(|first| first == MATRIX) {
        return CheckError::argument("outputs", format!("the image must come before `{MATRIX}`"));
    }
    if is_like_input(cx.args) {
        types[0] = cx.input();
    } else if cx.args.skips_some() {
        let message = "some samples would pass unchanged, so the others must stay like them; set `like_input`";
        return CheckError::argument("probability", message);
    }
    Ok(types)
}

pub(super) fn check_name(cx: &CheckContext<'_>, argument: &'static str) -> Result<(), CheckError> {
    let name = cx.args.text(argument).unwrap_or_default();
    let is_path = |path: &str| path.split('.').all(|part| !part.is_empty());
    match name.split_once(':') {
        Some((module, inside)) if is_path(module) && is_path(inside) => Ok(()),
        _ => CheckError::argument(
            argument,
            format!("{name:?} is not `module:name`; for `blur` in steps.py, write \"steps:blur\""),
        ),
    }
}

pub(super) fn declared_types(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    check_declarations(cx, &["output_dtypes", "output_layouts"])?;
    let declared = |output: usize| match (declared_dtype(cx.args, output), layout(cx.args, output))
    {
        (dtype, layout @ (None | Some(Layout::Plain))) => {
            WireType { dtype, layout, early: true, ..WireType::default() }
        }
        (dtype, layout) => WireType::image(dtype, layout, [None; 3]),
    };
    Ok((0..cx.args.texts("outputs").len()).map(declared).collect())
}

fn is_like_input(args: &Arguments) -> bool {
    args.is_true("like_input")
}

fn layout(args: &Arguments, output: usize) -> Option<Layout> {
    let name = args.choice_at("output_layouts", of_output(args, "output_layouts", output)?)?;
    Some(Layout::from_name(name).unwrap_or(Layout::Plain))
}

/// Queues this sample's request for the planner's call. An earlier stage has computed the inputs.
pub(super) fn ask(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let known = |input: &&PlannedTensor| cx.known(input.job).cloned();
    let inputs = cx.code_inputs()?.iter().map(known).collect::<Option<_>>();
    let (Supply::Asking(requests), Some(inputs)) = (&cx.supply, inputs) else {
        fail!("its function can't be called without data");
    };
    let Sample { counter, index, slot, .. } = cx.sample;
    let request =
        Request { inputs, parameters: cx.code_parameters()?, position: counter.position, index };
    requests.borrow_mut().push((slot, request));
    Ok(cx.ports.iter().map(|_| PortValue::Absent).collect())
}

/// Puts what the function returned for this sample on the node's ports.
pub fn receive(cx: &mut LowerContext<'_>, results: &[Tensor]) -> Result<Ports<PortValue>> {
    let first = cx.code_inputs()?.first().copied();
    let (mut tensors, mut matrix) = (Vec::new(), None);
    for (output, (name, result)) in cx.ports.iter().zip(results).enumerate() {
        let about = |error: pasteup_ir::error::Error| error.about(format_args!("result `{name}`"));
        let mut result = result.clone();
        if name == MATRIX && first.is_some() {
            matrix = Some(following::transform(&Numbers::from_tensor(&result)?).map_err(about)?);
            result = result.with_layout(Layout::Plain);
        } else {
            result = conformed(cx, output, result, first).map_err(about)?;
        }
        let info = result.info().clone();
        let job = cx.emit(pasteup_ir::primitive::Primitive::Constant(result), info)?;
        tensors.push(PlannedTensor { job, annotations: None });
    }
    if let (Some(from), Some(image)) = (first, tensors.first_mut()) {
        *image = cx.follow_code(from, image.job, matrix, || false)?;
    }
    Ok(tensors.into_iter().map(PortValue::from).collect())
}

/// Guesses the layout from a shape whose channels can only be at one end, as after torchvision's
/// `ToTensor`.
fn evident_layout(shape: &[usize]) -> Option<Layout> {
    match shape {
        [1..=4, _, (5..)] => Some(Layout::Chw),
        [(5..), _, 1..=4] => Some(Layout::Hwc),
        // A square multispectral tile, with its bands first.
        [bands @ (5..), height, width] if height == width && bands < height => Some(Layout::Chw),
        _ => None,
    }
}

/// Gives a result its layout, and checks it against what the node declares.
fn conformed(
    cx: &LowerContext<'_>,
    output: usize,
    result: Tensor,
    first: Option<&PlannedTensor>,
) -> Result<Tensor> {
    let (input, axes) = (first.map(|first| cx.info(first.job)), result.shape().len());
    let promised = input.filter(|_| output == 0 && is_like_input(cx.args));
    let inherited = input.filter(|input| input.shape.len() == axes).map(|input| input.layout);
    // A narrow crop of the input may look transposed, but keeps the input's channels.
    let keeps_channels = input.is_some_and(|input| match (input.layout, result.shape()) {
        (Layout::Hwc, &[.., channels]) | (Layout::Chw, &[channels, ..]) => {
            channels == input.extent().channels
        }
        (Layout::Plain, _) => true,
        _ => false,
    });
    let evident =
        evident_layout(result.shape()).filter(|_| !(keeps_channels && inherited.is_some()));
    let stated = promised.and(inherited).or(layout(cx.args, output)).or(evident).or(inherited);
    let result = result.with_layout(Layout::of_array(axes, stated, "output_layouts")?);
    let info = result.info();
    if let Some(input) = promised.filter(|&input| input != info) {
        fail!("it is {info}, but `like_input` promises {input}; return that, or drop the promise");
    }
    match declared_dtype(cx.args, output).filter(|&dtype| dtype != info.dtype) {
        Some(dtype) => fail!("it is {info}, but `output_dtypes` says {dtype}; change one of them"),
        None => Ok(result),
    }
}
