//! Checks that every shader is valid WGSL without optional features. It needs no adapter.

use super::generate::element;
use super::task::Variant;
use pasteup_fixtures::every_step;
use pasteup_ir::tensor::DType;
use pasteup_shaders::{Shader, ShaderKind};
use wgpu::naga::{front::wgsl, valid};

fn validate(variant: Variant) {
    let source = variant.source();
    let module = wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{:?}: {}", variant.shader, error.emit_to_string(&source)));
    valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::empty())
        .validate(&module)
        .unwrap_or_else(|error| panic!("{:?}: {}", variant.shader, error.emit_to_string(&source)));
}

#[test]
fn every_shader_is_valid() {
    let heads = [
        ShaderKind::Resample { down: true },
        ShaderKind::Nearest,
        ShaderKind::Paste,
        ShaderKind::Warp { linear: true, projective: true, through_paste: true },
        ShaderKind::Warp { linear: false, projective: false, through_paste: false },
    ];
    let others = [
        ShaderKind::Resample { down: false },
        ShaderKind::Map { normalize: true },
        ShaderKind::Convolve,
        ShaderKind::Median,
        ShaderKind::Reduce { statistic: 3, together: true },
        ShaderKind::Equalize,
        ShaderKind::JpegPlanes,
        ShaderKind::JpegPixels,
        ShaderKind::Rearrange,
    ];
    let plain = heads.iter().chain(&others).map(|&primitive| (primitive, None));
    let programs = heads.into_iter().chain([ShaderKind::Compute]);
    let all = plain.chain(programs.map(|primitive| (primitive, Some(every_step().code))));
    // Types are only constants in the source, so not every pair of type and primitive is needed.
    for (number, (primitive, code)) in all.enumerate() {
        let [input, made, output] =
            [0, 1, 3].map(|ahead| element(DType::ALL[(number + ahead) % DType::ALL.len()]));
        let shader = Shader { primitive, input, made, output, shares_words: number % 2 == 0 };
        validate(Variant { shader, code, script: None });
    }
}
