//! Reading bytes without trusting the length that a file claims for them.

use std::io::{self, Read};

use crate::error::Error;
use crate::options::MAX_BYTES;

pub fn array<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Reads at most `length` bytes. The buffer grows as bytes arrive, so a false length does not cause a large
/// allocation.
pub fn up_to(from: &mut impl Read, length: u64) -> Result<Vec<u8>, Error> {
    ensure!(length <= MAX_BYTES, "a record claims {length} bytes; it may have {MAX_BYTES}");
    let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
    from.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn exactly(from: &mut impl Read, length: u64) -> Result<Vec<u8>, Error> {
    let bytes = up_to(from, length)?;
    if (bytes.len() as u64) < length { Err(error!("a record ends too soon")) } else { Ok(bytes) }
}

/// Bytes that follow their little-endian 32-bit length.
pub fn prefixed(from: &mut impl Read) -> Result<Vec<u8>, Error> {
    let length = u32::from_le_bytes(array(from)?);
    exactly(from, length.into())
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
