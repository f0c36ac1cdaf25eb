//! The stable API. Each type wraps or mirrors one of the engine's, so that the engine is free to change.
//!
//! The wrappers are `repr(transparent)`, which lets a slice of the engine's tensors be lent as ours.

/// Declares an enum that may gain variants, with conversions from and to the engine's of the same variants.
macro_rules! mirrored_enum {
    ($(#[$attribute:meta])* $name:ident = $engine:ty { $($(#[$own:meta])* $variant:ident,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$own])* $variant,)*
        }

        impl From<$engine> for $name {
            fn from(engine: $engine) -> Self {
                type Engine = $engine;
                match engine {
                    $(Engine::$variant => Self::$variant,)*
                }
            }
        }

        impl From<$name> for $engine {
            fn from(own: $name) -> Self {
                match own {
                    $($name::$variant => Self::$variant,)*
                }
            }
        }
    };
}

/// Declares a struct around one of the engine's, whose `Debug` form it keeps.
macro_rules! wrapper {
    ($(#[$attribute:meta])* $name:ident($engine:ty)) => {
        $(#[$attribute])*
        #[derive(bytemuck::TransparentWrapper)]
        #[repr(transparent)]
        pub struct $name(pub(super) $engine);

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.0, f)
            }
        }
    };
}

mod batch;
mod debugger;
mod error;
mod graph;
mod options;
mod pipeline;
mod tensor;

pub use batch::Batch;
pub use debugger::{Debugger, Draw, Replacement, Step};
pub use error::{Error, ErrorKind, Result};
pub use graph::{Graph, Node, Value, example};
pub use options::{Backend, Handover, LastBatch, OnError, Options};
pub use pasteup_data::sampler::Position;
pub use pasteup_runtime::run::{CacheUsage, ListedSample, Sample, Skipped};
pub use pipeline::{Classes, EpochLayout, OutputInfo, Pipeline};
pub use tensor::{DType, Element, Tensor};
