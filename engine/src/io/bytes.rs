//! A file's bytes, which a back end may have lent the memory for.

use std::any::Any;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

/// Memory that a device can copy from. Its lender knows it again by its type.
pub trait Lent: Any + Send + Sync + AsRef<[u8]> {}

pub trait Lender: Send + Sync {
    /// Reads a file's `len` bytes into its own memory, unless ordinary memory serves as well.
    fn read(
        &self,
        path: &Path,
        file: &mut dyn Read,
        len: usize,
    ) -> Option<io::Result<Box<dyn Lent>>>;
}

pub enum Bytes {
    Owned(Vec<u8>),
    Lent(Box<dyn Lent>),
}

impl Bytes {
    pub fn lent<T: Lent>(&self) -> Option<&T> {
        match self {
            Self::Owned(_) => None,
            Self::Lent(lent) => (&**lent as &dyn Any).downcast_ref(),
        }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Owned(bytes)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(bytes) => bytes,
            Self::Lent(lent) => (**lent).as_ref(),
        }
    }
}
