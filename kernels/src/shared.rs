//! The structs that Rust writes and the kernels read. One definition gives both languages' layout.

macro_rules! field {
    ($name:ident: [$type:ident; $len:literal]) => {
        concat!(stringify!($type), " ", stringify!($name), "[", $len, "]; ")
    };
    ($name:ident: $type:ident) => {
        concat!(stringify!($type), " ", stringify!($name), "; ")
    };
}

macro_rules! shared {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:tt,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $type,)*
            }

            impl Default for $name {
                fn default() -> Self {
                    bytemuck::Zeroable::zeroed()
                }
            }
        )*

        /// The structs in CUDA C++, each asserting that it has Rust's size.
        pub(crate) fn declarations() -> String {
            [$(format!(
                "struct {0} {{ {1} }};\nstatic_assert(sizeof({0}) == {2}, \"{0}\");\n",
                stringify!($name),
                concat!($(field!($field: $type)),*),
                size_of::<$name>(),
            )),*]
            .concat()
        }
    };
}

shared! {
    /// Where a launch's parts are. These, and all fields that end in `_at`, count bytes into the table.
    struct Launch {
        /// One `u32` a job, rising from 0.
        first_blocks_at: u32,
        jobs_at: u32,
        jobs: u32,
    }

    /// An image in memory. Strides count elements.
    struct Image {
        address: u64,
        height: u32,
        width: u32,
        channels: u32,
        row_stride: u32,
        column_stride: u32,
        channel_stride: u32,
    }

    struct MapJob {
        input: Image,
        output: Image,
        /// The input pixel of the output's first, and which way to go from there.
        first_y: i32,
        first_x: i32,
        step_y: i32,
        step_x: i32,
        /// One [`MapChannel`] for each of the output's.
        channels_at: u64,
    }

    struct MapChannel {
        /// The bytes of an output element.
        fill: u64,
        mean: f32,
        scale: f32,
        shift: f32,
        /// Whether those three apply.
        normalizes: u32,
    }

    struct ResampleAxis {
        start: f64,
        step: f64,
        support: f64,
        /// One over how much the filter is widened.
        narrowing: f64,
        /// Nearest, linear, cubic or Lanczos, from 0.
        filter: u64,
    }

    /// Both images are interleaved, and start at the job's first channel. The input is the window.
    struct ResampleJob {
        input: Image,
        output: Image,
        vertical: ResampleAxis,
        horizontal: ResampleAxis,
        /// The [`ComputeJob`] that is fused after it, if the kernel has one.
        program_at: u64,
    }

    struct PasteJob {
        output: u64,
        height: u32,
        width: u32,
        /// Bytes in a pixel, or elements for the converting kernel.
        pixel: u32,
        pastes: u32,
        bands: u32,
        bands_at: u32,
        cells_at: u32,
        /// One [`PasteSource`] a paste, then one for the fill.
        sources_at: u32,
    }

    struct PasteBand {
        end_y: u32,
        end_cell: u32,
    }

    struct PasteCell {
        end_x: u32,
        owner: u32,
    }

    /// Unit `x` of canvas row `y` comes from unit `y * pitch + shift + x`, modulo 2³². Units are
    /// those of [`PasteJob::pixel`]. The fill is one row in the output's type, with a pitch of 0.
    struct PasteSource {
        address: u64,
        len: u32,
        pitch: u32,
        shift: u32,
        /// Whether `address` counts from the table's start.
        in_table: u32,
    }

    struct Vector {
        x: f32,
        y: f32,
        z: f32,
    }

    /// By rows.
    struct Matrix {
        x: Vector,
        y: Vector,
        z: Vector,
    }

    /// Both images are interleaved.
    struct WarpJob {
        input: Image,
        output: Image,
        matrix: Matrix,
        /// Whether there is a fill pixel. Otherwise the edge is repeated.
        fills: u32,
        fill_at: u32,
        /// The [`PasteJob`] before it and the [`ComputeJob`] after it, if the kernel has them.
        paste_at: u32,
        program_at: u32,
        /// Whether it interpolates. Otherwise it takes the nearest pixel.
        linear: u32,
    }

    struct ComputeJob {
        output: Image,
        /// One [`Operand`] an input.
        inputs_at: u32,
        params_at: u32,
    }

    struct InterpreterJob {
        program: ComputeJob,
        steps: u32,
        steps_at: u32,
    }

    /// What the `numbers` mean depends on the operation.
    struct Step {
        operation: u32,
        /// Registers.
        target: u8,
        operands: [u8; 3],
        numbers: [u32; 2],
    }

    /// An input of a program, with the pixel of the output's first, and which way to go from there.
    struct Operand {
        image: Image,
        first_y: i32,
        first_x: i32,
        step_y: i32,
        step_x: i32,
    }

    /// A sum reads the taps, a median the radii, and a sum on tiles both. The output has the input's size and strides.
    struct NeighboursJob {
        input: Image,
        output: u64,
        taps: u32,
        taps_at: u32,
        radius_y: u32,
        radius_x: u32,
    }

    struct Tap {
        down: i32,
        right: i32,
        weight: f32,
    }

    /// Three nested axes with `count` elements in all.
    struct Axes {
        count: u32,
        middle: u32,
        inner: u32,
        outer_stride: u32,
        middle_stride: u32,
        inner_stride: u32,
    }

    struct ReduceJob {
        input: u64,
        output: u64,
        kept: Axes,
        over: Axes,
        /// Those that share a result: 1, or the whole block.
        threads: u32,
        /// From each value of a result to the next, if that is always the same, or else 0.
        stride: u32,
        /// The mean, the least, the most or the deviation, from 0.
        statistic: u64,
    }

    struct EqualizeJob {
        input: Image,
        output: u64,
        /// Tiles in a row.
        across: u32,
        tile_height: u32,
        tile_width: u32,
        /// Stepped, stretched or limited, from 0.
        rule: u32,
        limit: u32,
        unused: u32,
    }

    struct JpegPlanesJob {
        input: Image,
        output: u64,
        /// The quantisation steps of luma and of chroma, row by row.
        steps: [u8; 128],
    }

    struct Stride {
        len: u32,
        from: u32,
        to: u32,
    }

    /// One piece. Both addresses are those of its first element.
    struct RearrangeJob {
        input: u64,
        output: u64,
        threads: u32,
        /// The [`Stride`]s from one thread's first element to another's, outermost first.
        axes: u32,
        axes_at: u32,
        /// Which of those a thread's run goes along, and that axis as the piece has it.
        run_axis: u32,
        run: Stride,
        /// The positions along it from one thread's first element to the next thread's, and to its own second.
        spread: u32,
        gap: u32,
        unused: u32,
    }

    struct HuffmanTable {
        /// For each length from 1: where its codes end, as the first of 16 bits.
        limits: [u32; 16],
        /// What to add to a code of that length, modulo 2³², for the index of its symbol.
        bases: [u32; 16],
        symbols: [u8; 256],
    }

    struct JpegTables {
        /// Each component's quantisation steps, in the file's order.
        steps: [u8; 192],
        /// The two DC tables, then the two AC tables.
        huffman: [HuffmanTable; 4],
    }

    /// Where a block's AC codes start, and its DC value.
    struct BlockStart {
        bit: u32,
        dc: i32,
    }

    /// A baseline JPEG in one scan, and the window of it to decode, before any turning.
    struct JpegJob {
        tables: u64,
        /// `len` bytes, which may be loaded 16 at a time.
        scan: u64,
        /// Room for the scan without its stuffing, and for the bit at which each restart comes.
        clean: u64,
        restart_bits: u64,
        /// Room for the two AC tables to look codes up in.
        symbols: u64,
        /// Room for a [`BlockStart`] for each block that is `needed`.
        starts: u64,
        /// Room for each component's samples in the window's MCUs.
        planes: u64,
        /// An `i32` that says whether the stream is damaged; 0 for planes that come of no stream.
        status: u64,
        /// Where the window's first pixel goes, and the bytes to the next down and across.
        output: u64,
        row_step: i32,
        column_step: i32,
        channels: u32,
        len: u32,
        /// How far the stream most likely has to be walked; not 0.
        likely_bits: u32,
        /// The blocks down to the window's end.
        needed: u32,
        restarts: u32,
        /// Blocks from one restart to the next.
        interval: u32,
        /// A bit for each block of an MCU: which of the two tables it uses.
        dc_tables: u32,
        ac_tables: u32,
        /// The blocks after which those repeat.
        period: u32,
        components: u32,
        /// Luma blocks in an MCU, 1 or 2 each way.
        luma_down: u32,
        luma_across: u32,
        mcus_across: u32,
        height: u32,
        width: u32,
        /// The MCUs that the window needs.
        top: u32,
        left: u32,
        rows: u32,
        columns: u32,
        /// The window, in pixels.
        y: u32,
        x: u32,
        window_height: u32,
        window_width: u32,
        unused: u32,
    }
}

impl JpegJob {
    /// The blocks of each component that the window needs.
    pub fn planes(&self) -> impl Iterator<Item = u32> {
        let mcus = self.rows * self.columns;
        let planes = [mcus * self.luma_down * self.luma_across, mcus, mcus];
        planes.into_iter().take(self.components.min(self.channels) as usize)
    }
}

impl From<[f32; 3]> for Vector {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<[[f32; 3]; 3]> for Matrix {
    fn from(rows: [[f32; 3]; 3]) -> Self {
        let [x, y, z] = rows.map(Vector::from);
        Self { x, y, z }
    }
}
