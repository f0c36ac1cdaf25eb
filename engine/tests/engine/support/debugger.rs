//! The engine's debugger, with blocking methods.

use pasteup_compiler::graph::Graph;
use pasteup_ir::error::Result;
use pasteup_runtime::debug::{self, Draw, Profile, Replacement};
use pasteup_runtime::run::{Batch, Options};
use pollster::block_on;
use std::ops::{Deref, DerefMut};

#[derive(Debug)]
pub struct Debugger(debug::Debugger);

macro_rules! waiting {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(&mut self, $($argument: $type),*) -> Result<$result> {
            block_on(self.0.$name($($argument),*))
        }
    )*};
}

impl Debugger {
    pub fn new(graph: &Graph, options: Options) -> Result<Self> {
        block_on(debug::Debugger::new(graph, options)).map(Self)
    }

    pub fn profile(self, report: impl FnMut(f32) -> bool) -> Result<Profile> {
        block_on(self.0.profile(report))
    }

    waiting! {
        run_through(node: &str) -> ();
        finish() -> Batch;
        draws(node: &str, sample: usize) -> Vec<Draw>;
        replace(wire: &str, sample: Option<usize>, with: &Replacement) -> ();
        redraw(node: &str, sample: Option<usize>, name: &str, values: &[f64]) -> ();
    }
}

impl Deref for Debugger {
    type Target = debug::Debugger;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Debugger {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
