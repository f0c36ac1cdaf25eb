//! A job, written out as the table entries that its shaders read.

mod entry;
mod pixels;
mod resample;
mod statistics;

pub use entry::{Entry, Place};

use super::Limits;
use crate::generate::element;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::compute::{self, PixelIr};
use pasteup_ir::primitive::kernel::Script;
use pasteup_ir::primitive::{Device, JobId, JpegPlanes, Primitive, Rearrange};
use pasteup_ir::tensor::{DType, TensorInfo};
use pasteup_shaders::{Shader, ShaderKind, TURNS};
use smallvec::SmallVec;

/// How many elements share a word.
fn lanes(dtype: DType) -> usize {
    (4 / dtype.size()).max(1)
}

/// All that decides which machine code a pass needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shader: Shader,
    pub code: Option<&'static PixelIr>,
    /// A user-written kernel, in place of `code`.
    pub script: Option<&'static Script>,
}

impl Variant {
    /// A variant without a pixel program.
    fn plain(primitive: ShaderKind, input: DType, output: DType, shares_words: bool) -> Self {
        let [input, output] = [input, output].map(element);
        let shader = Shader { primitive, input, made: output, output, shares_words };
        Self { shader, code: None, script: None }
    }

    pub fn source(&self) -> String {
        let follows = self.shader.primitive != ShaderKind::Compute;
        let generated = self.code.map(|code| super::generate::program(code, follows));
        self.shader.source(generated.or(self.script.map(super::generate::script)).as_ref())
    }
}

pub struct Task {
    pub job: JobId,
    /// The shader passes: two for a filtered resample, and one for anything else.
    pub passes: SmallVec<[(Variant, Entry); 2]>,
    /// The padded size in bytes of the intermediate between the passes.
    pub between: usize,
    /// An upper bound on one thread's loop iterations.
    pub steps: usize,
}

/// Builds a task.
struct Writer<'a> {
    plan: &'a Plan,
    limits: Limits,
    task: Task,
    /// The entry of the last pass.
    entry: Entry,
}

/// A primitive that gives an output pixel's channels on demand.
struct PixelSource {
    primitive: ShaderKind,
    input: DType,
    /// Its loop iterations for one element.
    steps: usize,
}

/// An upper bound on the iterations of a binary search in a table.
const SEARCH_STEPS: usize = 64;

impl Task {
    /// The task for a job, or `None` if the job is left to the CPU.
    pub fn of(plan: &Plan, id: JobId, limits: Limits) -> Option<Self> {
        let job = &plan.jobs[id];
        let suits =
            job.device == Device::Gpu && (1..=limits.buffer_bytes).contains(&job.output.byte_len());
        let task =
            suits.then(|| Self { job: id, passes: SmallVec::new(), between: 0, steps: 0 })?;
        let mut writer = Writer { plan, limits, task, entry: Entry::default() };
        let output = &job.output;
        let variant = match &job.work {
            Primitive::PixelProgram(program) => {
                let (code, params) = (program.code, &program.params);
                let shader = writer.program(id, program.operands(), params, code.instrs.len())?;
                Variant { shader, code: Some(code), script: None }
            }
            Primitive::Kernel(own) => {
                let shader = writer.program(id, own.operands(), &own.params, 0)?;
                Variant { shader, code: None, script: Some(own.script) }
            }
            Primitive::Reduce(reduce) => writer.reduce(reduce),
            Primitive::Equalize(equalize) => writer.equalize(equalize),
            Primitive::JpegPlanes(planes) => writer.jpeg_planes(planes, output),
            Primitive::Rearrange(rearrange) => writer.rearrange(rearrange, output),
            Primitive::Constant(_)
            | Primitive::Decode(_)
            | Primitive::Resample(_)
            | Primitive::Paste(_)
            | Primitive::Map(_)
            | Primitive::Warp(_)
            | Primitive::Convolve(_)
            | Primitive::Median(_)
            | Primitive::JpegPixels(_) => {
                writer.entry = elements(Place::Output, output);
                let PixelSource { primitive, input, steps } = writer.maker(id)?;
                writer.count_steps(output.dtype, steps);
                Variant::plain(primitive, input, output.dtype, false)
            }
        };
        let Writer { mut task, entry, .. } = writer;
        (entry.blocks > 0).then(|| {
            task.passes.push((variant, entry));
            task
        })
    }

    pub fn variants(&self) -> SmallVec<[Variant; 2]> {
        self.passes.iter().map(|&(variant, _)| variant).collect()
    }

    /// The results that it reads, none of them empty.
    pub fn inputs(&self) -> impl Iterator<Item = JobId> {
        let places = self.passes.iter().flat_map(|(_, entry)| &entry.addresses);
        places
            .filter_map(|(_, place)| if let Place::Input(job) = place { Some(*job) } else { None })
    }
}

/// The start of an entry for `elements.wgsl`.
fn elements(place: Place, output: &TensorInfo) -> Entry {
    Entry::in_turns(output.elements().div_ceil(lanes(output.dtype)), place, output)
}

impl<'a> Writer<'a> {
    fn info(&self, job: JobId) -> &'a TensorInfo {
        &self.plan.jobs[job].output
    }

    /// Where a job's result is stored. `None` if it is fused or empty.
    fn place(&self, job: JobId) -> Option<Place> {
        (!self.plan.jobs[job].is_fused && self.info(job).elements() > 0)
            .then_some(Place::Input(job))
    }

    /// Writes an input's image, and gives its type.
    fn input(&mut self, job: JobId) -> DType {
        self.entry.image(self.place(job), self.info(job));
        self.info(job).dtype
    }

    /// Accounts for a pass through the common entry point, with `each` loop iterations per element.
    fn count_steps(&mut self, output: DType, each: usize) {
        let steps = each.saturating_add(1).saturating_mul(TURNS as usize * lanes(output));
        self.task.steps = self.task.steps.max(steps);
    }

    /// Writes the entry of `compute.wgsl`.
    fn program(
        &mut self,
        id: JobId,
        operands: impl Iterator<Item = (JobId, compute::Place)>,
        params: &[f32],
        instrs: usize,
    ) -> Option<Shader> {
        let job = &self.plan.jobs[id];
        let (output, size) = (&job.output, job.output.extent());
        let (pixels, lanes) = (size.height * size.width, lanes(output.dtype));
        self.entry = Entry::in_turns(pixels.div_ceil(lanes), Place::Output, output);
        for (input, place) in operands {
            self.input(input);
            self.entry.signed(place.first.into_iter().chain(place.step));
        }
        self.entry.structs(params);
        let (head, made) = match self.plan.fused_into(job) {
            Some(head) => (self.maker(job.work.inputs()[0])?, head.output.dtype),
            None => (
                PixelSource { primitive: ShaderKind::Compute, input: DType::U8, steps: 0 },
                DType::U8,
            ),
        };
        let head_channels =
            self.plan.fused_into(job).map_or(0, |head| head.output.extent().channels);
        self.count_steps(output.dtype, head.steps * head_channels + 3 * instrs + 3 * size.channels);
        // Planes that don't fill whole words begin in the middle of one.
        let shares_words = size.channels > 1 && output.strides()[2] > 1 && pixels % lanes != 0;
        let [input, made, output] = [head.input, made, output.dtype].map(element);
        Some(Shader { primitive: head.primitive, input, made, output, shares_words })
    }

    /// Writes the entry of `jpeg_planes.wgsl`.
    fn jpeg_planes(&mut self, planes: &JpegPlanes, output: &TensorInfo) -> Variant {
        const STEPS_PER_BLOCK: usize = 1280;
        self.entry = Entry::in_turns(output.elements() / 64, Place::Output, output);
        self.input(planes.input);
        self.entry.list(|entry| entry.sizes(planes.steps().into_iter().flatten().map(usize::from)));
        self.task.steps = STEPS_PER_BLOCK * TURNS as usize;
        Variant::plain(ShaderKind::JpegPlanes, DType::U8, DType::U8, false)
    }

    /// Writes the entry of `rearrange.wgsl`.
    fn rearrange(&mut self, rearrange: &Rearrange, output: &TensorInfo) -> Variant {
        let all = rearrange.inputs.iter().zip(&rearrange.pieces);
        let pieces = || all.clone().filter(|(_, piece)| piece.elements() > 0);
        let units = pieces().map(|(_, piece)| piece.elements()).sum();
        self.entry = Entry::in_turns(units, Place::Output, output);
        let (mut end, mut axes) = (0, Vec::new());
        self.entry.list(|entry| {
            for (&input, piece) in pieces() {
                end += piece.elements();
                entry.sizes([end]);
                entry.address(Some(Place::Input(input)));
                entry.sizes([piece.from, piece.to, 3 * axes.len()]);
                axes.extend(piece.axes.iter().rev().copied());
                entry.sizes([3 * axes.len()]);
            }
        });
        self.entry.structs(&axes);
        let rank = pieces().map(|(_, piece)| piece.axes.len()).max().unwrap_or(0);
        self.count_steps(output.dtype, SEARCH_STEPS + rank);
        Variant::plain(ShaderKind::Rearrange, output.dtype, output.dtype, lanes(output.dtype) > 1)
    }
}
