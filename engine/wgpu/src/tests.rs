//! Checks that every shader is valid WGSL without optional features. It needs no adapter.

use super::generate::element;
use super::task::Variant;
use pasteup_fixtures::{each_variant, every_step};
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
    use ShaderKind::*;
    let both = [false, true];
    let kinds: Vec<ShaderKind> = each_variant! {
        Compute => [Compute],
        Map { .. } => both.map(|normalize| Map { normalize }),
        Resample { .. } => both.map(|down| Resample { down }),
        Nearest => [Nearest],
        Paste => [Paste],
        Warp { .. } => both.map(|all| Warp { linear: all, projective: all, through_paste: all }),
        Convolve => [Convolve],
        Median => [Median],
        Reduce { .. } => both.map(|together| Reduce { statistic: 3, together }),
        Equalize => [Equalize],
        JpegPlanes => [JpegPlanes],
        JpegPixels => [JpegPixels],
        Rearrange => [Rearrange],
    };
    let takes_program = |kind: &ShaderKind| {
        matches!(kind, Compute | Resample { down: true } | Nearest | Paste | Warp { .. })
    };
    let plain = kinds.iter().filter(|&&kind| kind != Compute).map(|&kind| (kind, None));
    let programs = kinds.iter().copied().filter(takes_program);
    let all = Vec::from_iter(plain.chain(programs.map(|kind| (kind, Some(every_step().code)))));
    // Types are only constants in the source, so not every pair of type and primitive is needed.
    assert!(all.len() >= DType::ALL.len());
    for (number, (primitive, code)) in all.into_iter().enumerate() {
        let [input, made, output] =
            [0, 1, 3].map(|ahead| element(DType::ALL[(number + ahead) % DType::ALL.len()]));
        let shader = Shader { primitive, input, made, output, shares_words: number % 2 == 0 };
        validate(Variant { shader, code, script: None });
    }
}
