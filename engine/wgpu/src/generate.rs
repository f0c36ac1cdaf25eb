//! A pixel program as WGSL.

use indexmap::IndexSet;
use pasteup_ir::primitive::compute::{Binary, Instr, PixelIr, Unary};
use pasteup_ir::primitive::kernel::Script;
use pasteup_ir::tensor::DType;
use pasteup_shaders::Program;

/// Generates a program's WGSL. `follows` is whether it is fused after a primitive, which then
/// computes its first input's pixels.
pub fn program(code: &PixelIr, follows: bool) -> Program {
    let mut steps = String::new();
    if follows {
        steps += "let head = placed(0u, y, x);\naim(head.x, head.y);\n";
    }
    let mut blocks = IndexSet::new();
    for (reg, &instr) in code.instrs.iter().enumerate() {
        // Four channels share a block of noise.
        let mut block = 0;
        if let Instr::Random { key, channel, y, x } = instr {
            let draw = format!("noise({key}u, v{y}, v{x}, {}u)", channel / 4);
            let is_new;
            (block, is_new) = blocks.insert_full(draw);
            if is_new {
                steps += &format!("let block{block} = {};\n", blocks[block]);
            }
        }
        steps += &format!("let v{reg} = {};\n", expression(code, instr, follows, block));
    }
    let results: Vec<String> = code.results.iter().map(|reg| format!("v{reg}")).collect();
    steps += &format!("return array({});\n", results.join(", "));
    Program { inputs: code.inputs.len(), results: results.len(), steps, own: None }
}

/// Wraps a user-written kernel as a program.
pub fn script(script: &Script) -> Program {
    const P: &str = pasteup_shaders::RESERVED_PREFIX;
    let read = |at: usize| {
        let (dtype, image) = (element(script.inputs[at].dtype), format!("{P}operands[{at}].image"));
        let within = |axis, len| format!("min(u32(max({P}{axis}, 0)), {image}.{len} - 1u)");
        let [y, x, c] = [within("y", "height"), within("x", "width"), within("c", "channels")];
        format!("{P}element({P}{dtype}, {at}u, vec2u({y}, {x}), {c})")
    };
    let (kept, result) = script.kept();
    let mut before = format!("height = i32({P}output.height);\nwidth = i32({P}output.width);\n");
    for (at, name, _) in script.named_inputs() {
        for side in ["height", "width"] {
            before += &format!("{name}_{side} = i32({P}operands[{at}].image.{side});\n");
        }
    }
    for (name, output) in &script.outputs {
        before += &format!("{name} = array<f32, {}>();\n", output.channels);
    }
    for (at, name) in script.parameters.iter().enumerate() {
        before += &format!("{name} = {P}param({at}u);\n");
    }
    let own = format!(
        "{}fn {P}own({P}y: u32, {P}x: u32) -> array<f32, {}> {{\n\
         {before}pixel(i32({P}y), i32({P}x));\nreturn {kept};\n}}\n",
        script.declared_wgsl(read),
        result.channels
    );
    let steps = format!("return {P}own(y, x);\n");
    Program { inputs: script.inputs.len(), results: result.channels, steps, own: Some(own) }
}

fn expression(code: &PixelIr, instr: Instr, follows: bool, block: usize) -> String {
    let read = |input: u16, at: String, channel: u16| {
        format!("element({}, {input}u, {at}, {channel}u)", element(code.inputs[usize::from(input)]))
    };
    match instr {
        Instr::Const(bits) => format!("hidden({bits:#x}u)"),
        Instr::Param(at) => format!("param({at}u)"),
        Instr::X => "f32(x)".into(),
        Instr::Y => "f32(y)".into(),
        Instr::Here { input: 0, channel } if follows => {
            format!("to_f32(MADE, value_of({channel}u))")
        }
        Instr::Here { input, channel } => read(input, format!("placed({input}u, y, x)"), channel),
        Instr::Load { input, channel, y, x } => {
            read(input, format!("anywhere({input}u, v{y}, v{x})"), channel)
        }
        Instr::Table { first, len, at } => format!("param({first}u + index_of(v{at}, {len}u))"),
        Instr::Random { channel, .. } => format!("block{block}[{}]", channel % 4),
        Instr::Unary(op, a) => match op {
            Unary::Neg => format!("hidden(bitcast<u32>(v{a}) ^ SIGN)"),
            Unary::Abs => format!("hidden(magnitude(v{a}))"),
            Unary::Floor => format!("floor(v{a})"),
            Unary::RoundEven => format!("round(v{a})"),
            Unary::Sqrt => format!("square_root(v{a})"),
            Unary::Exp => format!("exponential(v{a})"),
            Unary::Log => format!("logarithm(v{a})"),
            Unary::Sin => format!("sine(v{a}, 0)"),
            Unary::Cos => format!("sine(v{a}, 1)"),
        },
        Instr::Binary(op, a, b) => match op {
            Binary::Add => format!("add(v{a}, v{b})"),
            Binary::Sub => format!("subtract(v{a}, v{b})"),
            Binary::Mul => format!("multiply(v{a}, v{b})"),
            Binary::Div => format!("divide(v{a}, v{b})"),
            Binary::Min => format!("select(v{b}, v{a}, is_less(v{a}, v{b}))"),
            Binary::Max => format!("select(v{b}, v{a}, is_less(v{b}, v{a}))"),
            Binary::Less => format!("rounded(f32(is_less(v{a}, v{b})))"),
            Binary::LessOrEqual => format!("rounded(f32(is_at_most(v{a}, v{b})))"),
            Binary::Equal => format!("rounded(f32(is_equal(v{a}, v{b})))"),
            Binary::Pow => format!("power(v{a}, v{b})"),
            Binary::Atan2 => format!("angle_of(v{a}, v{b})"),
        },
        Instr::Select(condition, a, b) => {
            format!("select(v{b}, v{a}, magnitude(v{condition}) != 0u)")
        }
        Instr::Convert(dtype, a) => format!("to_f32({0}, from_f32({0}, v{a}))", element(dtype)),
    }
}

pub fn element(dtype: DType) -> pasteup_shaders::Element {
    DType::NAMES[dtype as usize]
}
