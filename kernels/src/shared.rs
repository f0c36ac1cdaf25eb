//! The structs that Rust writes and the kernels read. One definition gives both languages' layout.

macro_rules! shared {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ident,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $type,)*
            }
        )*

        /// The structs in CUDA C++, each asserting that it has Rust's size.
        pub(crate) fn declarations() -> String {
            [$(format!(
                "struct {0} {{ {1} }};\nstatic_assert(sizeof({0}) == {2}, \"{0}\");\n",
                stringify!($name),
                concat!($(stringify!($type), " ", stringify!($field), "; "),*),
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
        unused: u32,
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
        unused: u32,
    }

    struct BlendJob {
        a: u64,
        b: u64,
        mask: u64,
        output: u64,
        elements: u32,
        /// Element `n` has the mask's pixel `n / pixel_elements % pixels`.
        pixel_elements: u32,
        pixels: u32,
        weight: f32,
    }

    /// A kernel reads either the matrix, or the gains on hue, saturation and value and the shift.
    struct RecolorJob {
        input: u64,
        output: u64,
        elements: u32,
        matrix: Matrix,
        gains: Vector,
        hue_shift: f32,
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
