//! Reads a file's pieces, and checks its length and its checksum.

use std::io::Read;

use crate::error::{Error, damaged};

pub(super) const MAX_BYTES: u64 = 16 << 30;
const CHECKSUM: u64 = 4;

pub(super) struct Source<R> {
    reader: R,
    size: u64,
    /// The bytes before the checksum that are not yet read.
    pub left: u64,
    checksum: crc32fast::Hasher,
}

impl<R: Read> Source<R> {
    pub fn new(reader: R, size: u64) -> Self {
        Self { reader, size, left: size.saturating_sub(CHECKSUM), checksum: crc32fast::Hasher::new() }
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.bytes(N as u64).map(|bytes| std::array::from_fn(|at| bytes[at]))
    }

    pub fn bytes(&mut self, length: u64) -> Result<Vec<u8>, Error> {
        let too_short = || damaged(format_args!("it has {} bytes, and its headers ask for more", self.size));
        self.left = self.left.checked_sub(length).ok_or_else(too_short)?;
        let bytes = usize::try_from(length).ok().and_then(|it| bytemuck::try_zeroed_vec(it).ok());
        let mut bytes = bytes.ok_or(std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        // In pieces, so that each is summed while it is still in the cache.
        for piece in bytes.chunks_mut(1 << 18) {
            self.reader.read_exact(piece)?;
            self.checksum.update(piece);
        }
        Ok(bytes)
    }

    pub fn finish(mut self) -> Result<(), Error> {
        let mut stored = [0; CHECKSUM as usize];
        self.reader.read_exact(&mut stored)?;
        let is_whole = self.left == 0 && u32::from_le_bytes(stored) == self.checksum.finalize();
        is_whole.then_some(()).ok_or_else(|| damaged("its checksum is wrong"))
    }
}
