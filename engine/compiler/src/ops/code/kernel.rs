//! Kernels in CUDA C++ and WGSL. Both operators take both sources, and the back end picks its own.

use super::*;
use pasteup_ir::primitive::kernel::{Diagnostic, Kernel, Language, Operand, Script};
use pasteup_ir::primitive::{Primitive, Processor};
use pasteup_ir::tensor::{Extent, TensorInfo};

/// A thread keeps a pixel of each result in registers.
const MAX_CHANNELS: usize = 256;

const CUDA: Param = Param::source("cuda")
    .about("CUDA C++ with `__device__ void pixel(int y, int x)`, for the back end `cuda`.");

const WGSL: Param =
    Param::source("wgsl").about("WGSL with `fn pixel(y: i32, x: i32)`, for the back end `wgpu`.");

const WIRES: &[Param] = &[
    INPUTS.about("What the code reads as `a`, `b` and so on. The first is an image."),
    OUTPUTS.about("The name of each result: an array in the code, and a port of the node."),
];

const RESULTS: &[Param] = &[
    Param::int("channels")
        .about("The channels of each result, or one number for all, if not the first input's.")
        .arity(Arity::List)
        .range(1.0, MAX_CHANNELS as f64)
        .slider(1.0, 16.0)
        .fixed(),
    OUTPUT_DTYPES.about("The type of each result, or one for all, if not the first input's."),
    warping::SIZE.about("The size of the results, if not the first input's."),
];

macro_rules! details {
    () => {
        "`pixel` is called once for each pixel of the results. It reads any value as \
         `a(y, x, channel)`, in F32, and fills `output[channel]`. \
         [Your own operators](own-operators.md#kernels) has the rest."
    };
}

pub(crate) static CUDA_KERNEL: Operator = Operator {
    schema: Schema {
        name: "CudaKernel",
        summary: "Runs your CUDA function for each pixel.",
        details: concat!(details!(), " CUDA code runs only with `--allow-code`."),
        category: Category::Code,
        groups: &[&[CUDA.required(), WGSL], WIRES, PARAMETERS, RESULTS, following::PARAMS],
        ports: PORTS,
        starter: &[(
            "cuda",
            r#""__device__ void pixel(int y, int x) {\n    for (int c = 0; c < channels; ++c) {\n        output[c] = 255 - a(y, x, c);\n    }\n}\n""#,
        )],
    },
    role: Role::Kernel,
    check,
    plan,
};

pub(crate) static WGSL_KERNEL: Operator = Operator {
    schema: Schema {
        name: "WgslKernel",
        summary: "Runs your WGSL function for each pixel.",
        details: details!(),
        category: Category::Code,
        groups: &[&[WGSL.required(), CUDA], WIRES, PARAMETERS, RESULTS, following::PARAMS],
        ports: PORTS,
        starter: &[(
            "wgsl",
            r#""fn pixel(y: i32, x: i32) {\n    for (var c = 0; c < channels; c++) {\n        output[c] = 255 - a(y, x, c);\n    }\n}\n""#,
        )],
    },
    role: Role::Kernel,
    check,
    plan,
};

/// The node's script in a language, for inputs of these types and channels, storing its first
/// result.
fn script(args: &Arguments, language: Language, inputs: Vec<Operand>) -> Option<Script> {
    let first = *inputs.first()?;
    let output = |(at, name): (usize, &String)| {
        let channels = of_output(args, "channels", at).map_or(first.channels, |n| n as usize);
        let dtype = declared_dtype(args, at).unwrap_or(first.dtype);
        (name.clone(), Operand { dtype, channels })
    };
    Some(Script {
        language,
        source: args.text(language.argument())?.to_owned(),
        outputs: args.texts("outputs").iter().enumerate().map(output).collect(),
        parameters: args.texts("parameter_names").to_vec(),
        kept: 0,
        inputs,
    })
}

/// The node's script for the input types that the checker knows. Unknown channel counts are taken
/// as the maximum, so that no constant index is out of bounds.
pub(crate) fn inferred_script(
    args: &Arguments,
    types: &[WireType],
    language: Language,
) -> Option<Script> {
    let operand = |&port: &usize| Operand {
        dtype: types[port].dtype.unwrap_or(DType::U8),
        channels: types[port].sides()[2].unwrap_or(MAX_CHANNELS).min(MAX_CHANNELS),
    };
    script(args, language, args.inputs("inputs").iter().map(operand).collect())
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    check_declarations(cx, &["output_dtypes", "channels"])?;
    following::check(cx)?;
    let (input, outputs) = (cx.input(), cx.args.texts("outputs"));
    if input.carries() == Carries::Numbers {
        return CheckError::argument("inputs", format!("the first must be an image, not {input}"));
    }
    for (argument, others) in [("outputs", &[][..]), ("parameter_names", outputs)] {
        let is_taken = |name: &&String| others.contains(name) || Script::defines(name);
        if let Some(name) = cx.args.texts(argument).iter().find(is_taken) {
            return CheckError::argument(
                argument,
                format!("the code has a `{name}` already; rename it"),
            );
        }
    }
    if let Some(script) = inferred_script(cx.args, cx.types, Language::Wgsl) {
        script
            .check()
            .or_else(|mistakes| CheckError::argument("wgsl", Diagnostic::all(&mistakes)))?;
    }
    let [old_height, old_width, old_channels] = input.sides();
    let [height, width] = warping::checked_size(cx, [old_height, old_width]);
    let result = |at: usize| {
        let channels = of_output(cx.args, "channels", at).map(|n| n as usize);
        let layout = match (input.layout, channels) {
            (Some(layout), Some(channels)) => Some(layout.holding(channels)),
            (layout, _) => layout,
        };
        let dtype = declared_dtype(cx.args, at).or(input.dtype);
        WireType::image(dtype, layout, [height, width, channels.or(old_channels)])
    };
    Ok((0..outputs.len()).map(result).collect())
}

/// The language that the node runs in, or why it can't run.
pub fn language(args: &Arguments, on: Processor, allows_code: bool) -> Result<Language> {
    let (has_cuda, has_wgsl) = (args.given("cuda"), args.given("wgsl"));
    match on {
        _ if args.constant_choice("device") == Some("Cpu") => {
            fail!("a kernel can't run on the CPU; remove `device`")
        }
        Processor::Cuda(_) if has_cuda && allows_code => Ok(Language::Cuda),
        Processor::Cuda(_) if has_cuda => fail!("{}", not_allowed("CUDA")),
        Processor::Wgpu if has_wgsl => Ok(Language::Wgsl),
        Processor::Cuda(_) => {
            fail!("it has no source for CUDA; add `cuda`, or choose the back end `wgpu`")
        }
        _ if has_wgsl => fail!("a kernel can't run on the CPU; choose the back end `wgpu`"),
        Processor::Cpu | Processor::Wgpu => {
            fail!("it runs only on CUDA; add the same in `wgsl` for the back end `wgpu`")
        }
    }
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let language = language(cx.args, cx.processor, cx.allows_code)?;
    let inputs = cx.code_inputs()?;
    let Some(first) = inputs.first() else { fail!("it has no input") };
    let image = cx.image_info(first.job)?.clone();
    let operand = |input: &&PlannedTensor| match cx.info(input.job) {
        info if info.elements() == 0 => fail!("an input is {info}, which has no value to read"),
        info => Ok(Operand { dtype: info.dtype, channels: info.extent().channels }),
    };
    let operands = inputs.iter().map(operand).collect::<Result<_>>()?;
    let Some(script) = script(cx.args, language, operands) else { fail!("it has no source") };
    if let Some((name, _)) = script.outputs.iter().find(|(_, of)| of.channels > MAX_CHANNELS) {
        fail!("`{name}` would have more than {MAX_CHANNELS} channels; set `channels`");
    }
    let [height, width] = warping::size(cx, image.extent())?;
    let params: Vec<f32> = cx.code_parameters()?.into_iter().map(|value| value as f32).collect();
    let mut ports = Ports::new();
    for (kept, &(_, Operand { dtype, channels })) in script.outputs.iter().enumerate() {
        let kernel = Kernel {
            script: Script { kept, ..script.clone() }.intern()?,
            inputs: inputs.iter().map(|input| input.job).collect(),
            params: params.clone(),
        };
        let extent = Extent { height, width, channels };
        let output = TensorInfo::image(dtype, image.layout.holding(channels), extent);
        let job = cx.emit(Primitive::Kernel(kernel), output)?;
        let tensor = if kept == 0 {
            cx.follow_code(first, job, None, || {
                inputs.len() == 1 && pointwise::is_pointwise(&script.source)
            })?
        } else {
            PlannedTensor { job, annotations: None }
        };
        ports.push(tensor.into());
    }
    Ok(ports)
}
