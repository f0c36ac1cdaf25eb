//! Pixel programs and medians' networks as CUDA C++.

use pasteup_ir::primitive::Median;
use pasteup_ir::primitive::compute::{Binary, Instr, PixelIr, Unary};
use pasteup_ir::primitive::median_network::{MedianNetwork, Step};
use pasteup_ir::tensor::DType;
use pasteup_kernels::Program;

/// `follows` says whether the kernel has just made the first input's pixel.
pub fn program(code: &PixelIr, follows: bool) -> Program {
    let steps = code.instrs.iter().zip(shows_nan(code)).map(|(&instr, shows_nan)| {
        let value = expression(code, instr, follows);
        if shows_nan && is_arithmetic(instr) { format!("canonical({value})") } else { value }
    });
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

/// Whether a step computes its value. The others pass on bits that they were given.
pub fn is_arithmetic(instr: Instr) -> bool {
    matches!(instr, Instr::Unary(..) | Instr::Binary(..))
        && !matches!(instr, Instr::Binary(Binary::Min | Binary::Max, ..))
}

/// For each step, whether the bits of a NaN that it gives can reach the output.
fn shows_nan(code: &PixelIr) -> Vec<bool> {
    let keeps_bits = |dtype| matches!(dtype, DType::F32 | DType::BF16);
    let mut shows = vec![false; code.instrs.len()];
    code.results.iter().for_each(|&reg| shows[reg as usize] = keeps_bits(code.output));
    for (reg, &instr) in code.instrs.iter().enumerate().rev() {
        let passed_on = match instr {
            _ if !shows[reg] => continue,
            Instr::Select(_, a, b) | Instr::Binary(Binary::Min | Binary::Max, a, b) => [a, b],
            Instr::Convert(dtype, a) if keeps_bits(dtype) => [a, a],
            _ => continue,
        };
        passed_on.into_iter().for_each(|operand| shows[operand as usize] = true);
    }
    shows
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
        Instr::Unary(op, a) => unary(op, &format!("v{a}")),
        Instr::Binary(op, a, b) => binary(op, &format!("v{a}"), &format!("v{b}")),
        Instr::Select(condition, a, b) => format!("v{condition} != 0.0f ? v{a} : v{b}"),
        Instr::Convert(dtype, a) => format!("converted<{}>(v{a})", element(dtype)),
    }
}

pub fn unary(op: Unary, a: &str) -> String {
    match op {
        Unary::Neg => format!("-{a}"),
        Unary::Abs => format!("fabsf({a})"),
        Unary::Floor => format!("floorf({a})"),
        Unary::RoundEven => format!("rintf({a})"),
        Unary::Sqrt => format!("sqrtf({a})"),
        Unary::Exp => format!("expf(opaque({a}))"),
        Unary::Log => format!("logf(opaque({a}))"),
        Unary::Sin => format!("sinf(opaque({a}))"),
        Unary::Cos => format!("cosf(opaque({a}))"),
    }
}

pub fn binary(op: Binary, a: &str, b: &str) -> String {
    match op {
        Binary::Add => format!("{a} + {b}"),
        Binary::Sub => format!("{a} - {b}"),
        Binary::Mul => format!("{a} * {b}"),
        Binary::Div => format!("divide({a}, {b})"),
        Binary::Min => format!("{a} < {b} ? {a} : {b}"),
        Binary::Max => format!("{a} > {b} ? {a} : {b}"),
        Binary::Less => format!("{a} < {b}"),
        Binary::LessOrEqual => format!("{a} <= {b}"),
        Binary::Equal => format!("{a} == {b}"),
        Binary::Pow => format!("powf(opaque({a}), opaque({b}))"),
        Binary::Atan2 => format!("atan2f(opaque({a}), opaque({b}))"),
    }
}

/// The macro of `any.cuh` that goes through the element types and their numbers.
pub fn each_type() -> String {
    let types = DType::ALL.map(|dtype| format!("DO({}, {})", dtype as u32, element(dtype)));
    format!("#define EACH_TYPE(DO) {}\n", types.join(" "))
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
