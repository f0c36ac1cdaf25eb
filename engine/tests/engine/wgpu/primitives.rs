//! What WGSL leaves to the driver, against the CPU's arithmetic. Operators seldom go to these values.

use crate::support::*;
use pasteup_ir::executor::{Executor, Host};
use pasteup_ir::parallel::Threads;
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::compute::{Tracer, Val};
use pasteup_ir::primitive::{
    Convolve, Device, Equalize, EqualizeRule, Job, Map, Median, Piece, Primitive, Rearrange,
    Reduce, Statistic, Stride, Tap,
};
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor, TensorInfo};

/// The results of work on an input, which is job 0: wgpu's, and the CPU's.
fn both(input: &Tensor, work: Primitive, output: TensorInfo) -> Option<[Tensor; 2]> {
    let gpu = works("wgpu", pasteup_wgpu::Gpu::open())?;
    let job = |work, output| Job {
        work,
        output,
        range: Default::default(),
        device: Device::Gpu,
        node: 0,
        slot: 0,
        is_fused: false,
    };
    let plan = Plan::new(
        vec![job(Primitive::Constant(input.clone()), input.info().clone()), job(work, output)],
        vec![Output { device: Device::Cpu, jobs: vec![1], annotations: Vec::new() }],
        ["x".to_owned()].into(),
    );
    let (cpu, threads) = (&pasteup_cpu::Executor::new(true), &Threads::default());
    let mut executor = pollster::block_on(pasteup_wgpu::Executor::new(gpu, true, false)).unwrap();
    let got = pollster::block_on(executor.run(&plan, Host { cpu, threads }, false)).unwrap();
    assert_eq!(got.fallbacks, 0);
    Some([got.outputs, cpu.run_plan(&plan).unwrap()].map(|outputs| outputs[0][0].clone()))
}

/// `tolerance` takes an element's number and its value on the CPU.
#[track_caller]
fn assert_near(
    input: &Tensor,
    work: Primitive,
    output: TensorInfo,
    tolerance: impl Fn(usize, f64) -> f64,
) {
    let Some([got, wanted]) = both(input, work, output.clone()) else { return };
    for (at, (got, wanted)) in values(&got).into_iter().zip(values(&wanted)).enumerate() {
        // A GPU may flush what is below F32's normal range to zero.
        let room = tolerance(at, wanted).max(2.0 * f64::from(f32::MIN_POSITIVE));
        let is_near = wanted.is_finite() && (got - wanted).abs() <= room;
        let agree = got == wanted || is_near || got.is_nan() && wanted.is_nan();
        assert!(agree, "{input:?} to {output}: element {at} is {got:e}, not {wanted:e}");
    }
}

fn exact(_: usize, _: f64) -> f64 {
    0.0
}

fn row(dtype: DType, width: usize, channels: usize) -> TensorInfo {
    TensorInfo::image(dtype, Layout::Hwc, Extent { height: 1, width, channels })
}

const INF: f32 = f32::INFINITY;
const SPECIAL: [f32; 20] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    2.0,
    -2.0,
    2.5,
    3.0,
    -3.0,
    0.499_999_97,
    255.0,
    17.0,
    65_520.0,
    3e-6,
    6.1e-5,
    INF,
    -INF,
    f32::NAN,
];

/// A row of pixels with each pair of special values, and then pairs between 2^-`reach` and 2^`reach`.
fn pairs(reach: i64) -> Tensor {
    let rng = &mut TestRng::new(9);
    let special = SPECIAL.iter().flat_map(|&a| SPECIAL.map(|b| [a, b])).flatten();
    let random = (0..40_000).map(|_| {
        f32::from_bits(
            rng.bits() as u32 & 0x807f_ffff | (rng.between(127 - reach, 126 + reach) as u32) << 23,
        )
    });
    let all: Vec<f32> = special.chain(random).collect();
    Tensor::from_vec(row(DType::F32, all.len() / 2, 2), all)
}

fn traced(
    input: &Tensor,
    steps: for<'t> fn(&'t Tracer, Val<'t>, Val<'t>) -> Vec<Val<'t>>,
) -> (Primitive, TensorInfo) {
    let tracer = Tracer::default();
    let pixel = tracer.input(0, input.info()).unwrap().here();
    let results = steps(&tracer, pixel[0], pixel[1]);
    let output = row(DType::F32, input.shape()[1], results.len());
    (Primitive::PixelProgram(tracer.finish(&results, DType::F32)), output)
}

#[test]
fn arithmetic_comparisons_and_noise_are_exact() {
    let input = pairs(60);
    let (work, output) = traced(&input, |tracer, a, b| {
        let table = tracer.table([3.0, -1.5, 200.25]);
        let mut results = vec![a * b + a, (a + b) - b, a / b, a / 255.0, a.sqrt(), a * 0.0 + 1.0];
        results.extend([
            a.min(b),
            a.max(b),
            a.below(b),
            a.at_most(b),
            a.equals(b),
            a.select(b, 7.0),
        ]);
        results.extend([a.floor(), a.round_even(), -a.abs(), table.at(a)]);
        results.extend(DTYPES.map(|dtype| a.convert(dtype)));
        results.extend(tracer.noise(&mut Stream::new(Key::new(1), 0, 0), [a, b], 6).unwrap());
        results
    });
    assert_near(&input, work, output, exact);
}

#[test]
fn powers_and_circular_functions_are_right_but_for_their_last_bits() {
    let input = pairs(6);
    let (work, output) =
        traced(&input, |_, a, b| vec![a.exp(), a.log(), a.atan2(b), a.sin(), a.cos(), a.pow(b)]);
    assert_near(&input, work, output, |at, wanted| match at % 6 {
        0..3 => 5e-7 * wanted.abs(),
        3..5 => 2e-6,
        _ => 5e-7 * wanted.abs() * (wanted.abs().ln().abs() + 2.0),
    });
}

#[test]
fn long_integers_convert_exactly() {
    let rng = &mut TestRng::new(3);
    // Just past a tie between two floats, by less than the top 32 bits show.
    let edges = [i64::MIN, i64::MAX, -1 << 31, 1 << 31, 1 << 32, (1 << 60) + (1 << 36) + 1];
    let random = (0..2000).map(|n| rng.bits() as i64 >> (n % 64));
    let longs: Vec<i64> = edges.into_iter().chain(random).collect();
    let input = Tensor::from_vec(row(DType::I64, longs.len(), 1), longs);
    for dtype in DTYPES {
        let map = Map {
            input: 0,
            anchor: [0; 2],
            mirror: [false, true],
            normalize: None,
            fill: [0.0][..].into(),
        };
        let output = row(dtype, input.shape()[1], 1);
        let Some([got, wanted]) = both(&input, Primitive::Map(map), output) else { return };
        assert!(got.bytes().unwrap() == wanted.bytes().unwrap(), "{dtype}");
    }
}

fn noise(dtype: DType, size: [usize; 3]) -> Tensor {
    TestImage::noise(&mut TestRng::new(5), dtype, Layout::Hwc, size).tensor()
}

#[test]
fn neighbours_and_moved_elements_are_exact() {
    for dtype in [DType::U8, DType::F16, DType::I64] {
        for size in [[1, 1, 1], [19, 23, 3]] {
            let (input, [height, width, channels]) = (noise(dtype, size), size.map(|n| n as u32));
            let taps = [(0, 0, 0.7), (-30, 2, -0.31), (1, 47, 0.113)];
            let taps = taps.map(|(down, right, weight)| Tap { down, right, weight }).into();
            let transposed = [
                (width, channels, height * channels),
                (height, width * channels, channels),
                (channels, 1, 1),
            ];
            let axes = transposed.map(|(len, from, to)| Stride { len, from, to }).into();
            let pieces = vec![Piece { from: 0, to: 0, axes }];
            for work in [
                Primitive::Convolve(Convolve { input: 0, taps }),
                Primitive::Median(Median { input: 0, radius: [Median::MAX_RADIUS, 2] }),
                Primitive::Rearrange(Rearrange { inputs: [0][..].into(), pieces }),
            ] {
                assert_near(&input, work, input.info().clone(), exact);
            }
        }
    }
}

#[test]
fn statistics_are_the_cpus_but_for_the_last_bit() {
    let size = [131, 157, 3];
    let flat = TestImage::from_fn(DType::F32, Layout::Hwc, size, |_, _, _| 0.1).tensor();
    for input in [noise(DType::F32, size), flat] {
        for statistic in [Statistic::Mean, Statistic::Min, Statistic::Max, Statistic::Deviation] {
            for (axes, results) in [([true, true, false], 3), ([false, true, false], 131 * 3)] {
                let work = Primitive::Reduce(Reduce { input: 0, axes, statistic });
                let output = TensorInfo::plain(DType::F32, &[results]);
                assert_near(&input, work, output, |_, wanted| 2.4e-7 * wanted.abs() + 1e-12);
            }
        }
    }
    for rule in [EqualizeRule::Stepped, EqualizeRule::Stretched, EqualizeRule::Limited(9)] {
        let work = Primitive::Equalize(Equalize { input: 0, tiles: [2, 3], tile: [66, 53], rule });
        let tables = TensorInfo::image(
            DType::U8,
            Layout::Hwc,
            Extent { height: 6, width: 256, channels: 3 },
        );
        assert_near(&noise(DType::U8, size), work, tables, exact);
    }
}
