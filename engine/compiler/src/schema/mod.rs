//! What an operator takes and gives. One record drives the checker, the inspector, search and the
//! reference.

mod draws;
mod param;

pub use draws::{DRAWS, DrawSchema};
pub use param::{Arity, Kind, MAX_SIDE, Param};

/// What travels on a wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carries {
    /// The bytes of a file, not yet decoded.
    File,
    Image,
    /// Numbers that are no image, which arguments can take.
    Numbers,
    /// An image or numbers; the graph or the data decides.
    Array,
    /// A file or an array. Only an input can be declared so.
    Anything,
}

#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub name: &'static str,
    pub summary: &'static str,
    pub carries: Carries,
}

impl Port {
    pub const fn numbers(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, carries: Carries::Numbers }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Read,
    Geometry,
    Paste,
    /// Operators that look at annotations. A run makes none unless it has one of these.
    Labels,
    Color,
    /// Blurs and noise.
    Filter,
    Erase,
    /// Operators that choose between branches, or between other operators.
    Control,
    Convert,
    Numbers,
    /// The user's own functions and kernels. Their ports are those that `outputs` names.
    Code,
}

#[derive(Debug)]
pub struct Schema {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    /// What else a user needs to know; may be empty.
    pub details: &'static str,
    pub category: Category,
    /// The arguments, in groups so that operators can share them. Read them with [`Self::params`].
    pub groups: &'static [&'static [Param]],
    /// The output ports. `From("node")` means the first.
    pub ports: &'static [Port],
    /// Arguments, as RON, with which a node added in the designer does something at once.
    pub starter: &'static [(&'static str, &'static str)],
}

/// The `device` argument, which every node takes.
pub const DEVICE: Param = Param::choice("device", &["Cpu", "Gpu"])
    .about("Where the node runs. Without it the engine places the node and inserts the copies.")
    .fixed()
    .advanced();

/// The `bypass` argument. Every node takes it, but only one with [`passed_inputs`] can set it.
pub const BYPASS: Param = Param::bool("bypass")
    .about("Whether to leave the node out, and hand on its input in place of its result.")
    .default("false")
    .fixed()
    .advanced();

/// The names that a node's main input can have.
pub(crate) const MAIN_INPUTS: [&str; 4] = ["input", "inputs", "if_true", "a"];

/// The arguments whose first wire a bypassed node may pass on; the first that is set counts. There
/// are none if the node reads, decodes, draws or has several ports. `schema` is `None` for an
/// unknown operator.
pub fn passed_inputs(schema: Option<&Schema>) -> impl Iterator<Item = &'static str> {
    MAIN_INPUTS.into_iter().filter(move |name| {
        schema.is_none_or(|schema| {
            let kind = schema.param(name).map(|param| param.kind);
            schema.ports.len() == 1 && matches!(kind, Some(Kind::Input(of)) if of != Carries::File)
        })
    })
}

/// The `probability` argument, for nodes that keep their image's type, layout and channels.
pub const PROBABILITY: Param = Param::float("probability")
    .about("The fraction of samples that the node changes. The others pass as they are.")
    .default("1")
    .range(0.0, 1.0);

impl Schema {
    pub fn params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        self.groups.iter().copied().flatten().chain([&DEVICE, &BYPASS])
    }

    pub fn param(&self, name: &str) -> Option<&'static Param> {
        self.params().find(|param| param.name == name)
    }
}
