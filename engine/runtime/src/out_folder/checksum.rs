//! Checksums, which distinguish a file that pasteup wrote from one that the user has edited.

use std::io::{self, BufReader, Read, Write};

/// The length and the CRC-32 of some bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Checksum {
    pub len: u64,
    pub crc: u32,
}

impl Checksum {
    /// The checksum once `bytes` are appended.
    #[must_use]
    pub fn then(self, bytes: &[u8]) -> Self {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        Self { len: self.len + bytes.len() as u64, crc: hasher.finalize() }
    }

    pub fn read(source: impl Read) -> io::Result<Self> {
        let mut summing = ChecksumWriter::new(io::sink());
        io::copy(&mut BufReader::with_capacity(1 << 16, source), &mut summing)?;
        Ok(summing.checksum)
    }
}

/// A writer that keeps the checksum of what has gone through it.
pub struct ChecksumWriter<W> {
    inner: W,
    pub checksum: Checksum,
}

impl<W> ChecksumWriter<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, checksum: Checksum::default() }
    }
}

impl<W: Write> Write for ChecksumWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.inner.write(bytes)?;
        self.checksum = self.checksum.then(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
