//! pasteup's WGSL, one file a primitive, and how the files make up a shader.
//!
//! Every shader has one entry point and binds four storage buffers: its table, the inputs, what
//! lies between a resample's passes, and the outputs. It needs no optional feature of WebGPU.

mod names;

/// Threads in a workgroup.
pub const THREADS: u32 = 256;
/// How many units of work a thread does in the common entry point.
pub const TURNS: u32 = 4;

/// An element type by its name in `types.wgsl`, such as `"U8"`.
pub type Element = &'static str;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShaderKind {
    /// A program alone.
    Compute,
    Map {
        normalize: bool,
    },
    Resample {
        down: bool,
    },
    Nearest,
    Paste,
    Warp {
        linear: bool,
        projective: bool,
        through_paste: bool,
    },
    Convolve,
    Median,
    Reduce {
        statistic: u32,
        /// Whether a whole workgroup makes each result.
        together: bool,
    },
    Equalize,
    JpegPlanes,
    JpegPixels,
    Rearrange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    pub primitive: ShaderKind,
    /// `input` is the type that the primitive reads, and `made` the type that it produces.
    pub input: Element,
    pub made: Element,
    /// The type that is stored. It differs from `made` only if a program follows.
    pub output: Element,
    /// Whether several threads write parts of one word.
    pub shares_words: bool,
}

/// A generated pixel program.
pub struct Program {
    pub inputs: usize,
    pub results: usize,
    /// The body of `fn evaluate(y: u32, x: u32) -> array<f32, RESULTS>`.
    pub steps: String,
    /// A user-written kernel's text, which comes first. All of pasteup's names then get
    /// [`RESERVED_PREFIX`].
    pub own: Option<String>,
}

pub const RESERVED_PREFIX: &str = "pasteup_";

macro_rules! files {
    ($($name:literal),*) => { concat!($(include_str!(concat!($name, ".wgsl"))),*) };
}

impl ShaderKind {
    /// The primitive's WGSL, and the constants that it needs.
    fn source(self) -> (&'static str, String) {
        match self {
            Self::Compute => ("", String::new()),
            Self::Map { normalize } => (files!("map"), format!("const NORMALIZE = {normalize};")),
            Self::Resample { down } => (files!("resample"), format!("const DOWN = {down};")),
            Self::Nearest => (files!("nearest"), String::new()),
            Self::Paste => (files!("canvas", "paste"), "const HAS_GRID = true;".into()),
            Self::Warp { linear, projective, through_paste } => (
                files!("canvas", "warp"),
                format!(
                    "const LINEAR = {linear}; const PROJECTIVE = {projective}; const HAS_GRID = {through_paste};"
                ),
            ),
            Self::Convolve | Self::Median => {
                (files!("neighbours"), format!("const MEDIAN = {};", self == Self::Median))
            }
            Self::Reduce { statistic, together } => (
                files!("reduce"),
                format!("const STATISTIC = {statistic}u; const TOGETHER = {together};"),
            ),
            Self::Equalize => (files!("equalize"), String::new()),
            Self::JpegPlanes => (files!("jpeg_planes"), String::new()),
            Self::JpegPixels => (files!("jpeg_pixels"), String::new()),
            Self::Rearrange => (files!("rearrange"), String::new()),
        }
    }

    /// The entry point that calls the primitive for each unit of work. Empty if it has its own.
    fn driver(self) -> String {
        let (file, make) = match self {
            Self::Reduce { .. } | Self::Equalize => return String::new(),
            Self::JpegPlanes => ("", "make_block(unit);"),
            Self::Rearrange => ("", "move_element(unit);"),
            Self::Paste => (files!("elements"), "if !copy_word(unit) { make_elements(unit); }"),
            _ => (files!("elements"), "make_elements(unit);"),
        };
        file.to_owned() + &turns("open_primitive();", make)
    }
}

fn turns(open: &str, make: &str) -> String {
    format!("{}fn open() {{ {open} }}\nfn make(unit: u32) {{ {make} }}\n", files!("turns"))
}

impl Program {
    fn driver(&self, primitive: ShaderKind) -> String {
        let Self { inputs, results, steps, own } = self;
        let head = if primitive == ShaderKind::Compute { "" } else { "open_primitive();" };
        format!(
            "const INPUTS = {inputs}u; const RESULTS = {results}u;\n{}{}\
             fn evaluate(y: u32, x: u32) -> array<f32, RESULTS> {{\n{steps}}}\n",
            if own.is_some() { files!("compute") } else { files!("functions", "noise", "compute") },
            turns(&format!("open_program(); {head}"), "make_pixels(unit);"),
        )
    }
}

impl Shader {
    /// The whole text, with the program that runs alone or takes the primitive's pixels.
    pub fn source(&self, program: Option<&Program>) -> String {
        let Self { primitive, input, made, output, shares_words } = *self;
        let (own, constants) = primitive.source();
        let users = program.and_then(|program| program.own.as_ref());
        let text = format!(
            "const THREADS = {THREADS}u; const TURNS = {TURNS}u; const SHARES_WORDS = {shares_words};\n\
             const IN = {input}; const MADE = {made}; const OUT = {output}; {constants}\n{}{}{own}{}",
            if users.is_some() {
                files!("types", "batch")
            } else {
                files!("types", "batch", "arithmetic")
            },
            if shares_words { files!("shared_words") } else { files!("words") },
            program.map_or_else(|| primitive.driver(), |program| program.driver(primitive)),
        );
        match users {
            Some(users) => users.clone() + &names::prefixed(&text, RESERVED_PREFIX),
            None => text,
        }
    }
}
