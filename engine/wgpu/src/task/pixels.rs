//! The entries of `map.wgsl`, `paste.wgsl`, `warp.wgsl`, `neighbours.wgsl` and `jpeg_pixels.wgsl`.

use super::{PixelSource, SEARCH_STEPS, Writer};
use pasteup_ir::primitive::compute::Place;
use pasteup_ir::primitive::{Filter, JobId, Map, Paste, Primitive, Tap, Warp};
use pasteup_ir::tensor::{DType, TensorInfo};
use pasteup_shaders::ShaderKind;

impl Writer<'_> {
    /// Writes the entry of a primitive that gives pixels on demand. `None` for any other primitive.
    pub(super) fn maker(&mut self, id: JobId) -> Option<PixelSource> {
        let output = self.info(id);
        Some(match &self.plan.jobs[id].work {
            Primitive::Map(map) => self.map(map, output),
            Primitive::Resample(resample) => self.resample(resample, output)?,
            Primitive::Paste(paste) => {
                let input = self.grid(paste, output);
                PixelSource { primitive: ShaderKind::Paste, input, steps: 2 * SEARCH_STEPS }
            }
            Primitive::Warp(warp) => self.warp(warp),
            Primitive::Convolve(convolve) => {
                let input = self.neighbours(convolve.input, [0; 2], &convolve.taps);
                PixelSource {
                    primitive: ShaderKind::Convolve,
                    input,
                    steps: convolve.taps.len() + 1,
                }
            }
            Primitive::Median(median) => {
                let input = self.neighbours(median.input, median.radius, &[]);
                let bits = if input == DType::U8 { 8 } else { 32 };
                let window = (2 * median.radius[0] + 2) * (2 * median.radius[1] + 3);
                PixelSource { primitive: ShaderKind::Median, input, steps: bits * window }
            }
            Primitive::JpegPixels(pixels) => PixelSource {
                primitive: ShaderKind::JpegPixels,
                input: self.input(pixels.input),
                steps: 0,
            },
            Primitive::Constant(_)
            | Primitive::Decode(_)
            | Primitive::PixelProgram(_)
            | Primitive::Kernel(_)
            | Primitive::Reduce(_)
            | Primitive::Equalize(_)
            | Primitive::JpegPlanes(_)
            | Primitive::Rearrange(_) => return None,
        })
    }

    fn map(&mut self, map: &Map, output: &TensorInfo) -> PixelSource {
        let (input, size) = (self.input(map.input), output.extent());
        let window = Place::of_window(map.anchor, [size.height, size.width], map.mirror);
        self.entry.signed(window.first.into_iter().chain(window.step));
        self.entry.fill(&map.fill, output.dtype);
        let numbers = map.normalize.iter().flatten().flat_map(|by| [by.mean, by.scale, by.shift]);
        self.entry.list(|entry| entry.floats(numbers));
        PixelSource {
            primitive: ShaderKind::Map { normalize: map.normalize.is_some() },
            input,
            steps: 0,
        }
    }

    /// Writes the start of what `canvas.wgsl` reads, and gives the bytes of an input's pixel.
    fn canvas(&mut self, canvas: &TensorInfo, input: DType) -> usize {
        let size = canvas.extent();
        let pixel = size.channels * input.size();
        self.entry.sizes([size.height, size.width, pixel]);
        pixel
    }

    /// Writes a paste's grid, sources and fill, and returns the sources' type.
    fn grid(&mut self, paste: &Paste, canvas: &TensorInfo) -> DType {
        let input = paste.inputs.first().map_or(canvas.dtype, |&first| self.info(first).dtype);
        let pixel = self.canvas(canvas, input) as i32;
        self.entry.structs(&paste.grid.bands);
        self.entry.structs(&paste.grid.cells);
        let source = |&job: &JobId| (self.place(job), self.info(job).extent().width as i32 * pixel);
        let sources: Vec<_> = paste.inputs.iter().map(source).collect();
        self.entry.list(|entry| {
            for ((place, pitch), &[down, right]) in sources.into_iter().zip(&paste.shifts) {
                entry.address(place);
                entry.signed([
                    down.wrapping_mul(pitch).wrapping_add(right.wrapping_mul(pixel)),
                    pitch,
                ]);
            }
        });
        self.entry.fill(&paste.fill, canvas.dtype);
        input
    }

    fn warp(&mut self, warp: &Warp) -> PixelSource {
        let (source, info) = (&self.plan.jobs[warp.input], self.info(warp.input));
        match &source.work {
            Primitive::Paste(paste) if source.is_fused => drop(self.grid(paste, info)),
            _ => {
                self.canvas(info, info.dtype);
                self.entry.address(self.place(warp.input));
            }
        }
        let matrix = warp.coefficients();
        self.entry.floats(matrix.into_iter().flatten());
        self.entry.fill(warp.fill.as_deref().unwrap_or_default(), info.dtype);
        let primitive = ShaderKind::Warp {
            linear: warp.filter != Filter::Nearest,
            projective: matrix[2] != [0.0, 0.0, 1.0],
            through_paste: source.is_fused,
        };
        PixelSource { primitive, input: info.dtype, steps: 4 * SEARCH_STEPS }
    }

    fn neighbours(&mut self, input: JobId, radius: [usize; 2], taps: &[Tap]) -> DType {
        let input = self.input(input);
        self.entry.sizes(radius);
        self.entry.structs(taps);
        input
    }
}
