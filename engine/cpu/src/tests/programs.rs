//! Random pixel programs, compiled and interpreted, against an evaluation pixel by pixel.

use super::*;
use pasteup_ir::primitive::compute::{Tracer, Val};
use pasteup_ir::random::{Key, Stream};

/// Many values stay live, so that registers spill, and some steps are left to the interpreter.
fn random_values<'t>(rng: &mut TestRng, tracer: &'t Tracer, pixel: &[Val<'t>]) -> Vec<Val<'t>> {
    let mut values = pixel.to_vec();
    values.extend(tracer.position());
    values.extend([0.0, -2.5, 300.5, 1e9].map(|value| tracer.param(value)));
    let reach = rng.pick(&[4, 30, 200]);
    for _ in 0..rng.pick(&[3, 40, 300]) {
        let [a, b, c] =
            [(); 3].map(|()| values[values.len() - 1 - rng.below(reach.min(values.len()))]);
        let other = values[rng.below(values.len())];
        values.push(match rng.below(20) {
            0..=2 => a + other,
            3 => a - b,
            4 => a * 0.37,
            5 => a / b,
            6 => a.min(b),
            7 => a.max(b),
            8 => a.below(b),
            9 => a.at_most(b),
            10 => a.equals(b),
            11 => a.select(b, c),
            12 => -a,
            13 => a.abs(),
            14 => a.floor(),
            15 => a.round_even(),
            16 => a.sqrt(),
            17 => a.convert(rng.pick(&DType::ALL)),
            18 => [Val::sin, Val::cos, Val::log][rng.below(3)](a * b),
            _ if rng.below(8) == 0 => {
                tracer.noise(&mut Stream::new(Key::new(1), 0, 0), [a, b], 1).unwrap()[0]
            }
            _ => other - c,
        });
    }
    values
}

#[test]
fn compiled_arithmetic_gives_the_bits_of_an_evaluation() {
    let rng = &mut TestRng::new(21);
    for _ in 0..300 {
        let extent = Extent { height: 2, width: rng.pick(&[1, 9, 33, 270]), channels: 3 };
        let (input, tracer) = (rng.image(DType::F32, Layout::Hwc, extent), Tracer::default());
        let values = random_values(rng, &tracer, &tracer.input(0, &input.info).unwrap().here());
        // A NaN's sign and payload are not defined, so each is replaced.
        let results = Vec::from_iter(
            values
                .iter()
                .rev()
                .step_by(3)
                .take(24)
                .map(|value| value.equals(*value).select(*value, 7.0)),
        );
        let program = tracer.finish(&results, DType::F32);
        let size = Extent { channels: results.len(), ..extent };
        let mut expected = Image::new(TensorInfo::image(DType::F32, Layout::Chw, size));
        for (y, x) in (0..extent.height).flat_map(|y| (0..extent.width).map(move |x| (y, x))) {
            let pixel = program.evaluate([y, x], &[[2, extent.width]], |_, at| input.get(at));
            for (channel, value) in pixel.iter().enumerate() {
                expected.set([y, x, channel], value.to_ne_bytes()[..].into());
            }
        }
        check(&Primitive::PixelProgram(program), &[input.source()], &expected);
    }
}
