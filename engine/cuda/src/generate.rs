//! Pixel programs and medians' networks as CUDA C++.

use pasteup_ir::primitive::Median;
use pasteup_ir::primitive::compute::{Binary, Instr, PixelIr, Unary};
use pasteup_ir::primitive::median_network::{MedianNetwork, Step};
use pasteup_ir::tensor::DType;
use pasteup_kernels::Program;

/// `follows` says whether the kernel has just made the first input's pixel.
pub fn program(code: &PixelIr, follows: bool) -> Program {
    let steps = code.instrs.iter().map(|&instr| expression(code, instr, follows));
    let steps = steps.enumerate().map(|(reg, value)| format!("const f32 v{reg} = {value};\n"));
    let results =
        code.results.iter().enumerate().map(|(at, reg)| format!("results[{at}] = v{reg};\n"));
    Program {
        inputs: code.inputs.len(),
        results: code.results.len(),
        output: element(code.output),
        declarations: String::new(),
        steps: steps.chain(results).collect(),
    }
}

fn expression(code: &PixelIr, instr: Instr, follows: bool) -> String {
    let source = |input: u16| {
        format!("<{}>(program.inputs[{input}]", element(code.inputs[usize::from(input)]))
    };
    match instr {
        Instr::Const(bits) => format!("__uint_as_float({bits:#x}u)"),
        Instr::Param(at) => format!("param(program, {at})"),
        Instr::X => "x".into(),
        Instr::Y => "y".into(),
        Instr::Here { input: 0, channel } if follows => format!("head[{channel}]"),
        Instr::Here { input, channel } => format!("here{}, y, x, {channel})", source(input)),
        Instr::Load { input, channel, y, x } => {
            format!("anywhere{}, v{y}, v{x}, {channel})", source(input))
        }
        Instr::Table { first, len, at } => {
            format!("__ldg(program.params + {first} + index(v{at}, {len}))")
        }
        Instr::Random { key, channel, y, x } => {
            format!("noise(program, {key}, v{y}, v{x}, {channel})")
        }
        Instr::Unary(op, a) => {
            let function = match op {
                Unary::Neg => "-",
                Unary::Abs => "fabsf",
                Unary::Floor => "floorf",
                Unary::RoundEven => "rintf",
                Unary::Sqrt => "sqrtf",
                Unary::Exp => "expf",
                Unary::Log => "logf",
                Unary::Sin => "sinf",
                Unary::Cos => "cosf",
            };
            format!("{function}(v{a})")
        }
        Instr::Binary(op, a, b) => match op {
            Binary::Add => format!("v{a} + v{b}"),
            Binary::Sub => format!("v{a} - v{b}"),
            Binary::Mul => format!("v{a} * v{b}"),
            Binary::Div => format!("divide(v{a}, v{b})"),
            Binary::Min => format!("v{a} < v{b} ? v{a} : v{b}"),
            Binary::Max => format!("v{a} > v{b} ? v{a} : v{b}"),
            Binary::Less => format!("v{a} < v{b}"),
            Binary::LessOrEqual => format!("v{a} <= v{b}"),
            Binary::Equal => format!("v{a} == v{b}"),
            Binary::Pow => format!("powf(v{a}, v{b})"),
            Binary::Atan2 => format!("atan2f(v{a}, v{b})"),
        },
        Instr::Select(condition, a, b) => format!("v{condition} != 0.0f ? v{a} : v{b}"),
        Instr::Convert(dtype, a) => format!("converted<{}>(v{a})", element(dtype)),
    }
}

/// The macros of `median.cu`, with the network for these radii or for none.
pub fn median(radius: Option<[usize; 2]>) -> String {
    let Some(radius) = radius else {
        return format!("#define MAX_RADIUS_Y {}\n", Median::MAX_RADIUS);
    };
    let MedianNetwork { steps, registers, medians } = MedianNetwork::of(radius);
    let steps = steps.iter().map(|(to, step)| match step {
        Step::Load { row, column } => format!("r[{to}] = load({row}, {column});"),
        Step::Min(a, b) => format!("r[{to}] = lower(r[{a}], r[{b}]);"),
        Step::Max(a, b) => format!("r[{to}] = higher(r[{a}], r[{b}]);"),
    });
    let results =
        medians.iter().enumerate().map(|(at, from)| format!("medians[{at}] = r[{from}];"));
    format!(
        "#define MAX_RADIUS_Y {}\n#define OUTPUTS {}\n#define NETWORK u32 r[{registers}]; {}\n",
        radius[0],
        medians.len(),
        steps.chain(results).collect::<String>()
    )
}

pub fn element(dtype: DType) -> pasteup_kernels::Element {
    match dtype {
        DType::U8 => "u8",
        DType::U16 => "u16",
        DType::I16 => "i16",
        DType::I32 => "i32",
        DType::I64 => "i64",
        DType::F16 => "f16",
        DType::BF16 => "bf16",
        DType::F32 => "f32",
    }
}
