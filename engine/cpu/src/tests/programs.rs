//! Random pixel programs, compiled and interpreted, against an evaluation pixel by pixel.

use super::*;
use pasteup_ir::primitive::compute::{PixelProgram, Place, Tracer, Val};
use pasteup_ir::random::{Key, Stream};

/// Many values stay live, so that registers spill, and some steps are left to the interpreter.
fn random_values<'t>(rng: &mut TestRng, tracer: &'t Tracer, seeds: &[Val<'t>]) -> Vec<Val<'t>> {
    let mut values = seeds.to_vec();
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
        let (height, width) = rng.pick(&[(2, 1), (35, 9), (2, 33), (3, 370)]);
        let extent = Extent { height, width, channels: 3 };
        let (input, tracer) = (rng.image(DType::F32, Layout::Hwc, extent), Tracer::default());
        // Values of the row alone and of the column alone are hoisted.
        let mut seeds = tracer.input(0, &input.info).unwrap().here().to_vec();
        for along in tracer.position() {
            seeds.extend(random_values(rng, &tracer, &[along]).iter().rev().step_by(2).take(5));
            seeds.push(along);
        }
        let values = random_values(rng, &tracer, &seeds);
        // A NaN's sign and payload are not defined, so each is replaced.
        let results = Vec::from_iter(
            values
                .iter()
                .rev()
                .step_by(3)
                .take(24)
                .map(|value| value.equals(*value).select(*value, 7.0)),
        );
        let size = Extent { channels: results.len(), ..extent };
        let output = TensorInfo::image(DType::F32, Layout::Chw, size);
        check_program(tracer.finish(&results, DType::F32), &[&input], output);
    }
}

fn check_program(program: PixelProgram, inputs: &[&Image], output: TensorInfo) {
    let sizes = Vec::from_iter(
        inputs.iter().map(|input| input.info.extent()).map(|size| [size.height, size.width]),
    );
    let (dtype, mut expected) = (output.dtype, Image::new(output));
    for [y, x, _] in expected.positions().filter(|at| at[2] == 0) {
        let pixel = program.evaluate([y, x], &sizes, |input, at| inputs[input].get(at));
        for (channel, value) in pixel.into_iter().enumerate() {
            expected.set([y, x, channel], from_f32(value, dtype));
        }
    }
    let sources = Vec::from_iter(inputs.iter().map(|input| input.source()));
    check(&Primitive::PixelProgram(program), &sources, &expected);
}

/// Some of these suit byte tables, and the others each miss one of the conditions.
#[test]
fn curves_on_a_window_of_bytes_equal_an_evaluation() {
    let rng = &mut TestRng::new(22);
    for _ in 0..150 {
        let (channels, width) = (1 + rng.below(5), rng.pick(&[1, 21, 67, 333]) + rng.below(3));
        let size = Extent { height: 2100 / width + 1, width, channels };
        let anchor = [rng.below(2), rng.below(3)];
        let from = Extent { height: size.height + anchor[0], width: width + anchor[1], channels };
        let mut layout = || if rng.below(8) == 0 { Layout::Chw } else { Layout::Hwc };
        let (layouts, extent) = ([layout(), layout()], Extent { height: 2, width: 256, channels });
        let (input, entries) =
            (rng.image(DType::U8, layouts[0], from), rng.image(DType::U8, Layout::Hwc, extent));
        let mirror = [rng.below(2) == 0, rng.below(4) == 0];
        let place = Place::of_window(anchor.map(|at| at as i64), [size.height, width], mirror);
        let tracer = Tracer::default();
        let (image, other) = (
            tracer.input_at(0, &input.info, place).unwrap(),
            tracer.input(1, &entries.info).unwrap(),
        );
        let (pixel, [y, x], kind) = (image.here(), tracer.position(), rng.below(8));
        let curve = |channel: usize| match (kind, pixel[channel]) {
            (0, level) => level + pixel[0],
            (1, level) => level + y - x,
            (2, level) => image.channel_at(channel, [tracer.constant(0.0), level]),
            (3 | 4, level) => other.channel_at(channel, [tracer.constant(1.0), level]),
            (5, level) => level * tracer.param(0.7 * channel as f64) - 9.5,
            (_, level) => (level - 3.0).sqrt() * 17.0,
        };
        let dtype = if rng.below(6) == 0 { DType::F32 } else { DType::U8 };
        let results = Vec::from_iter((0..channels).map(curve).map(|level| level.max(-1.0)));
        let output = TensorInfo::image(dtype, layouts[1], size);
        check_program(tracer.finish(&results, dtype), &[&input, &entries], output);
    }
}

#[test]
fn tables_and_gathers_of_any_size_clamp_their_positions() {
    let rng = &mut TestRng::new(23);
    for _ in 0..150 {
        let (dtype, channels) = (rng.dtype(&[DType::U8, DType::F32]), 1 + rng.below(5));
        let (extent, layout) = (rng.extent(channels), rng.pick(&[Layout::Hwc, Layout::Chw]));
        let (image, tracer) = (rng.image(dtype, layout, extent), Tracer::default());
        let [y, x] = tracer.position();
        // The first row has NaN in place of the negative positions.
        let at = y.select(x * 0.9 - 5.0, (x - 5.0).sqrt() * 19.0);
        let mut results = tracer.input(0, &image.info).unwrap().at([at * 0.3, at - y * 40.0]);
        let len = rng.pick(&[1, 16, 33, 255, 256, 257]);
        results.push(tracer.table((0..len).map(|_| rng.below(999) as f32 - 0.5)).at(at));
        let size = Extent { height: 3, width: 331, channels: channels + 1 };
        let output = TensorInfo::image(DType::F32, Layout::Hwc, size);
        check_program(tracer.finish(&results, DType::F32), &[&image], output);
    }
}
