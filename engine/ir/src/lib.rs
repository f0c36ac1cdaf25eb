//! The types that all of the engine shares: errors, tensors, randomness, annotations, and the plans
//! that the compiler makes and the back ends run.

pub mod annotation;
pub mod cache_hints;
pub mod error;
pub mod escape;
pub mod executor;
pub mod file;
pub mod parallel;
pub mod plan;
pub mod primitive;
pub mod random;
pub mod shell;
pub mod simd;
pub mod sparse_file;
pub mod tensor;
