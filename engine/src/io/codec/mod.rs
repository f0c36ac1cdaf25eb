//! Image files.

#[derive(Clone, Copy, Debug)]
pub struct Header {}
