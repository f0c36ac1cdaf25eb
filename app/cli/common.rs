//! The arguments that several commands take.

use clap::{Args, ValueEnum};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::setting::Setting;
use pasteup_ir::error::Result;
use pasteup_runtime::run::{Backend, Options};

pub const GRAPH_HELP: &str = "A .ron file, or example:NAME";

#[derive(Args)]
pub struct GraphChanges {
    /// Give a variable a value, as in data=photos or size=[64,64]; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<Setting>,
    /// Samples in a batch [default: the graph's]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<usize>,
    /// Let the graph's Python and CUDA code run; check and explain never run it
    #[arg(long)]
    allow_code: bool,
}

impl GraphChanges {
    pub fn options(&self, graph: &Graph) -> Result<Options> {
        let mut options = Options::new().allow_code(self.allow_code);
        for setting in &self.settings {
            options = options.set(&setting.name, setting.value_in(graph)?);
        }
        Ok(with(options, self.batch_size, Options::batch_size))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum BackendName {
    Auto,
    Cpu,
    Cuda,
    Wgpu,
}

impl From<BackendName> for Backend {
    fn from(name: BackendName) -> Self {
        match name {
            BackendName::Auto => Self::Auto,
            BackendName::Cpu => Self::Cpu,
            BackendName::Cuda => Self::Cuda,
            BackendName::Wgpu => Self::Wgpu,
        }
    }
}

#[derive(Args)]
pub struct Hardware {
    /// What works on the pixels; auto takes CUDA, else wgpu on a real GPU, else the CPU
    #[arg(long, value_enum, default_value = "auto")]
    pub backend: BackendName,
    /// Threads on the host; results don't depend on it [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

impl Hardware {
    pub fn apply(&self, options: Options) -> Options {
        with(options.backend(self.backend.into()), self.threads, Options::threads)
    }
}

/// Sets an option if its flag was given.
pub fn with<T>(options: Options, flag: Option<T>, set: fn(Options, T) -> Options) -> Options {
    flag.into_iter().fold(options, set)
}
