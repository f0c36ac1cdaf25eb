//! Each primitive, with and without SIMD, against a reference that goes element by element.

mod chains;
mod programs;
mod sampled;

use super::*;
use pasteup_ir::primitive::{Axis, Filter, Grid, Map, Normalize, Paste, Rect, Resample};
use pasteup_ir::tensor::{DType, Element, Extent, HostBlock, Layout, with_element};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

struct TestRng(SplitMix64);

impl TestRng {
    fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    fn below(&mut self, end: usize) -> usize {
        (self.0.next_u64() % end as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A random type. Half the time it is one of `likely`, which have fast paths.
    fn dtype(&mut self, likely: &[DType]) -> DType {
        if self.below(2) == 0 { self.pick(likely) } else { self.pick(&DType::ALL) }
    }

    fn extent(&mut self, channels: usize) -> Extent {
        let mut side = || {
            let most = self.pick(&[3, 40, 70]);
            1 + self.below(most)
        };
        Extent { height: side(), width: side(), channels }
    }

    fn rect(&mut self, height: usize, width: usize) -> Rect {
        let (y, x) = (self.below(height.div_ceil(2)), self.below(width.div_ceil(2)));
        Rect { y, x, height: 1 + self.below(height - y), width: 1 + self.below(width - x) }
    }

    fn image(&mut self, dtype: DType, layout: Layout, extent: Extent) -> Image {
        let mut image = Image::new(TensorInfo::image(dtype, layout, extent));
        for at in image.positions() {
            let scale = if dtype == DType::U8 { 0.3 } else { self.pick(&[0.25, 99.0, 1e7 + 1.0]) };
            image.set(at, number((self.below(1000) as f64 - 100.0) * scale, dtype));
        }
        image
    }
}

/// The bytes of one element.
type Value = smallvec::SmallVec<[u8; 8]>;

fn number(value: f64, dtype: DType) -> Value {
    with_element!(dtype, T => bytemuck::bytes_of(&<T as Element>::from_f64(value)).into())
}

fn from_f32(value: f32, dtype: DType) -> Value {
    with_element!(dtype, T => bytemuck::bytes_of(&<T as Element>::from_f32(value)).into())
}

struct Image {
    info: TensorInfo,
    bytes: Vec<u8>,
}

impl Image {
    fn new(info: TensorInfo) -> Self {
        Self { bytes: vec![0; info.byte_len()], info }
    }

    fn positions(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        let Extent { height, width, channels } = self.info.extent();
        (0..height * width * channels)
            .map(move |n| [n / channels / width, n / channels % width, n % channels])
    }

    fn range(&self, [y, x, channel]: [usize; 3]) -> std::ops::Range<usize> {
        let (strides, size) = (self.info.strides(), self.info.dtype.size());
        let start = (y * strides[0] + x * strides[1] + channel * strides[2]) * size;
        start..start + size
    }

    fn get<T: Element>(&self, at: [usize; 3]) -> T {
        let bytes = &self.bytes[self.range(at)];
        with_element!(self.info.dtype, S => bytemuck::pod_read_unaligned::<S>(bytes).convert())
    }

    fn converted(&self, at: [usize; 3], dtype: DType) -> Value {
        with_element!(dtype, T => bytemuck::bytes_of(&self.get::<T>(at)).into())
    }

    fn set(&mut self, at: [usize; 3], value: Value) {
        let range = self.range(at);
        self.bytes[range].copy_from_slice(&value);
    }

    fn source(&self) -> Source<'_> {
        Source { info: &self.info, bytes: &self.bytes }
    }
}

/// Runs `work` into poisoned, minimally aligned buffers, at each level of SIMD, and compares.
fn check(work: &Primitive, inputs: &[Source<'_>], expected: &Image) {
    for (level, (avx2, poison)) in Avx2::levels().into_iter().zip([0xA5, 0x5A, 0xC3]).enumerate() {
        let (offset, len) = (expected.info.dtype.size(), expected.bytes.len());
        let mut block = HostBlock::allocate(offset + len).unwrap();
        let out = &mut block.bytes_mut()[offset..offset + len];
        out.fill(poison);
        run_work(
            work,
            inputs,
            &expected.info,
            out,
            if avx2.is_some() { Reuse::Late } else { Reuse::Soon },
            avx2,
        )
        .unwrap();
        let inputs: Vec<_> = inputs.iter().map(|input| input.info.to_string()).collect();
        assert!(
            *out == expected.bytes,
            "{inputs:?} to {}, SIMD level {level}: {work:?}",
            expected.info
        );
    }
}

fn naive_resample(resample: &Resample, input: &Image, info: TensorInfo) -> Image {
    let taps = |axis: &Axis, start: usize, inputs, outputs| {
        let mut taps: Vec<Vec<(usize, f64)>> = Vec::new();
        axis.for_each_output(inputs, outputs, |span, weights| {
            taps.push(span.map(|at| start + at).zip(weights.iter().copied()).collect());
        });
        taps
    };
    let (window, to, dtype) = (resample.window, info.extent(), info.dtype);
    let rows = taps(&resample.vertical, window.y, window.height, to.height);
    let columns = taps(&resample.horizontal, window.x, window.width, to.width);
    let blend = |taps: &[(usize, f64)], value: &dyn Fn(usize) -> f32| {
        if [input.info.dtype, dtype] != [DType::U8; 2] {
            return taps.iter().fold(0.0, |sum, &(at, weight)| sum + value(at) * weight as f32);
        }
        let sum: i32 =
            taps.iter().map(|&(at, weight)| value(at) as i32 * Axis::fixed_point(weight)).sum();
        ((sum + (1 << 21)) >> 22).clamp(0, 255) as f32
    };
    let mut out = Image::new(info);
    for at @ [y, x, channel] in out.positions() {
        let value =
            if [resample.vertical.filter, resample.horizontal.filter] == [Filter::Nearest; 2] {
                input.converted([rows[y][0].0, columns[x][0].0, channel], dtype)
            } else {
                let across = |y| blend(&columns[x], &|x| input.get([y, x, channel]));
                number(blend(&rows[y], &across).into(), dtype)
            };
        out.set(at, value);
    }
    out
}

#[test]
fn resampling_equals_the_reference() {
    let mut rng = TestRng::new(1);
    for _ in 0..400 {
        let channels = rng.pick(&[1, 2, 3, 3, 4, 5]);
        let (from, mut to) = (rng.extent(channels), rng.extent(channels));
        let window = rng.rect(from.height, from.width);
        to.height = rng.pick(&[to.height, to.height, window.height]);
        to.width = rng.pick(&[to.width, to.width, window.width]);
        let mut axis = |inputs: usize, outputs: usize| Axis {
            filter: rng.pick(&[Filter::Nearest, Filter::Linear, Filter::Cubic, Filter::Lanczos3]),
            antialias: rng.below(2) == 0,
            start: rng.pick(&[0.0, 0.0, 0.3, 1.0]),
            step: inputs as f64 / outputs as f64,
        };
        let (vertical, horizontal) = (axis(window.height, to.height), axis(window.width, to.width));
        let resample = Resample { input: 0, window, vertical, horizontal };
        let dtypes = [rng.pick(&DType::ALL), rng.pick(&DType::ALL)];
        let dtypes = rng.pick(&[dtypes, [DType::U8; 2]]);
        let input = rng.image(dtypes[0], Layout::Hwc, from);
        let expected =
            naive_resample(&resample, &input, TensorInfo::image(dtypes[1], Layout::Hwc, to));
        check(&Primitive::Resample(resample), &[input.source()], &expected);
    }
}

fn naive_map(map: &Map, input: &Image, info: TensorInfo) -> Image {
    let (from, to, dtype) = (input.info.extent(), info.extent(), info.dtype);
    let place = |axis: usize, at: usize, outputs: usize, inputs: usize| {
        let at = if map.mirror[axis] { outputs - 1 - at } else { at };
        usize::try_from(map.anchor[axis].saturating_add(at as i64)).ok().filter(|&at| at < inputs)
    };
    let mut out = Image::new(info);
    for at @ [y, x, channel] in out.positions() {
        let inside = place(0, y, to.height, from.height).zip(place(1, x, to.width, from.width));
        let value = match (inside.filter(|_| channel < from.channels), &map.normalize) {
            (None, _) => number(map.fill[channel], dtype),
            (Some((y, x)), None) => input.converted([y, x, channel], dtype),
            (Some((y, x)), Some(normalize)) => {
                let Normalize { mean, scale, shift } = normalize[channel];
                number(((input.get::<f32>([y, x, channel]) - mean) * scale + shift).into(), dtype)
            }
        };
        out.set(at, value);
    }
    out
}

#[test]
fn mapping_equals_the_reference() {
    let mut rng = TestRng::new(2);
    for _ in 0..1200 {
        let channels = rng.pick(&[1, 2, 3, 3, 3, 4, 9]);
        let out_channels = channels + rng.pick(&[0, 0, 0, 1]);
        let (mut from, mut to) = (rng.extent(channels), rng.extent(out_channels));
        (from.height, to.height) = (1 + rng.below(5), 1 + rng.below(5));
        let layouts = [Layout::Hwc, Layout::Hwc, Layout::Chw];
        let (dtype, layout) = (rng.dtype(&[DType::U8]), rng.pick(&layouts));
        let input = rng.image(dtype, layout, from);
        let mut normalize = || Normalize {
            mean: rng.below(200) as f32 + 0.3,
            scale: rng.pick(&[0.017, -1.0, 900.0]),
            shift: rng.pick(&[0.0, 0.7]),
        };
        let map = Map {
            input: 0,
            normalize: Some((0..channels).map(|_| normalize()).collect())
                .filter(|_| rng.below(2) == 0),
            anchor: [
                rng.pick(&[0, 0, 0, 1, -2]),
                rng.pick(&[0, 0, 0, 0, 2, 5, -3, i64::MIN, i64::MAX]),
            ],
            mirror: [rng.below(2) == 0, rng.below(2) == 0],
            fill: (0..out_channels).map(|channel| 100.5 * channel as f64 - 7.0).collect(),
        };
        let info =
            TensorInfo::image(rng.dtype(&[dtype, DType::F16, DType::F32]), rng.pick(&layouts), to);
        let expected = naive_map(&map, &input, info);
        check(&Primitive::Map(map), &[input.source()], &expected);
    }
}

#[test]
fn plain_arrays_of_any_length_are_mapped() {
    for length in [0, 1, 10_000] {
        let mut input = TestRng::new(3).image(
            DType::I64,
            Layout::Hw,
            Extent { height: 1, width: length, channels: 1 },
        );
        input.info = TensorInfo::plain(DType::I64, &[length]);
        let fill = [0.0].into_iter().collect();
        let map = Map { input: 0, anchor: [0; 2], mirror: [false, true], normalize: None, fill };
        let expected = naive_map(&map, &input, TensorInfo::plain(DType::I32, &[length]));
        check(&Primitive::Map(map), &[input.source()], &expected);
    }
}

fn check_random_pastes(rng: &mut TestRng, canvas: Extent, from: DType, to: DType) {
    let fill = (0..canvas.channels).map(|channel| 3.5 + channel as f64).collect();
    let mut paste = Paste {
        inputs: Default::default(),
        shifts: Default::default(),
        grid: Grid::default(),
        fill,
    };
    let mut expected = Image::new(TensorInfo::image(to, Layout::Hwc, canvas));
    for at in expected.positions() {
        expected.set(at, number(paste.fill[at[2]], to));
    }
    let (mut sources, mut rects) = (Vec::new(), Vec::new());
    for index in 0..rng.below(7) {
        let rect = rng.rect(canvas.height, canvas.width);
        let (top, left) = (rng.below(3), rng.below(3));
        let extent = Extent { height: top + rect.height, width: left + rect.width, ..canvas };
        let source = rng.image(from, Layout::Hwc, extent);
        for at @ [y, x, channel] in source.positions().filter(|at| at[0] >= top && at[1] >= left) {
            expected.set([rect.y + y - top, rect.x + x - left, channel], source.converted(at, to));
        }
        paste.inputs.push(index);
        paste.shifts.push([top as i32 - rect.y as i32, left as i32 - rect.x as i32]);
        sources.push(source);
        rects.push(rect);
    }
    paste.grid = Grid::sweep(canvas.height, canvas.width, &rects);
    check(
        &Primitive::Paste(paste),
        &sources.iter().map(Image::source).collect::<Vec<_>>(),
        &expected,
    );
}

#[test]
fn pasting_equals_pasting_in_order() {
    let mut rng = TestRng::new(4);
    for _ in 0..200 {
        let (channels, from) = (1 + rng.below(5), rng.dtype(&[DType::U8]));
        let (canvas, to) = (rng.extent(channels), rng.dtype(&[from]));
        check_random_pastes(&mut rng, canvas, from, to);
    }
}

#[test]
fn a_window_outside_the_input_is_an_error() {
    let input =
        TestRng::new(6).image(DType::U8, Layout::Hw, Extent { height: 2, width: 2, channels: 1 });
    let axis = Axis { filter: Filter::Linear, antialias: true, start: 0.0, step: 1.0 };
    let window = Rect { y: 1, x: 0, height: 2, width: 2 };
    let work = Primitive::Resample(Resample { input: 0, window, vertical: axis, horizontal: axis });
    let error = run_work(&work, &[input.source()], &input.info, &mut [0; 4], Reuse::Soon, None)
        .unwrap_err();
    assert!(error.to_string().contains("its window is not inside its input"), "{error}");
}
