//! The user's own source as a pixel program, and what NVRTC has against it.

use super::generate::element;
use super::nvrtc::{Nvrtc, Target};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::kernel::{Diagnostic, Script};
use pasteup_kernels::{Kernel, Program};

/// What the compiler calls the user's lines.
const FILE: &str = "source";

/// The source goes inside a struct, whose members are then in scope in all its functions.
pub fn program(script: &Script) -> Program {
    let (kept, result) = script.kept();
    let mut members = format!(
        "int height, width;\nstatic constexpr int channels = {};\n",
        script.outputs[0].1.channels
    );
    let mut steps = String::from(
        "Own own = {};\nown.height = program.output.height;\nown.width = program.output.width;\n",
    );
    for (at, name, input) in script.named_inputs() {
        members += &format!(
            "Clamped<{}> {name};\nint {name}_height, {name}_width;\nstatic constexpr int {name}_channels = {};\n",
            element(input.dtype),
            input.channels
        );
        steps += &format!(
            "own.{name}.image = program.inputs[{at}].image;\n\
             own.{name}_height = own.{name}.image.height;\nown.{name}_width = own.{name}.image.width;\n"
        );
    }
    for (name, output) in &script.outputs {
        members += &format!("float {name}[{}];\n", output.channels);
    }
    for (at, name) in script.parameters.iter().enumerate() {
        members += &format!("float {name};\n");
        steps += &format!("own.{name} = param(program, {at});\n");
    }
    steps += &format!(
        "own.pixel(y, x);\n#pragma unroll\nfor (u32 c = 0; c < RESULTS; ++c) results[c] = own.{kept}[c];\n"
    );
    Program {
        inputs: script.inputs.len(),
        results: result.channels,
        output: element(result.dtype),
        declarations: format!(
            "struct Own {{\n{members}#line 1 \"{FILE}\"\n{}\n#line 1 \"pasteup\"\n}};\n",
            script.source
        ),
        steps,
    }
}

pub(super) fn compile(
    nvrtc: &Nvrtc,
    script: &Script,
    target: Target,
) -> Result<Result<Vec<u8>, Vec<Diagnostic>>> {
    let source = Kernel::Compute.source(Some(&program(script)));
    let log = match nvrtc.compile_or_log(&source, target)? {
        Ok(image) => return Ok(Ok(image)),
        Err(log) => log,
    };
    // As in `source(3): error: identifier "z" is undefined`.
    let mistake = |text: &str| {
        let (place, message) = text.split_once("): ")?;
        let ((file, line), (severity, message)) =
            (place.split_once('(')?, message.split_once(": ")?);
        let message = match message.contains("has no member \"pixel\"") {
            true => "it needs `__device__ void pixel(int y, int x)`",
            false => message,
        };
        let line = line.parse().ok().filter(|_| file == FILE);
        severity.contains("error").then(|| script.mistake(line, message))
    };
    let mut mistakes: Vec<Diagnostic> = log.lines().filter_map(mistake).collect();
    if mistakes.iter().any(|mistake| mistake.line.is_some()) {
        // The others only follow from those.
        mistakes.retain(|mistake| mistake.line.is_some());
    } else {
        mistakes.truncate(1);
    }
    if mistakes.is_empty() { nvrtc.cannot_compile(target, &log) } else { Ok(Err(mistakes)) }
}

/// Compiles a source without running it. That needs NVRTC, but no GPU.
pub fn mistakes(script: &Script) -> Result<Vec<Diagnostic>> {
    let (nvrtc, target) = Nvrtc::any()?;
    Ok(compile(&nvrtc, script, target)?.err().unwrap_or_default())
}
