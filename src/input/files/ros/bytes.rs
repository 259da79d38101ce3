//! Reading counted bytes without trusting the count.

use std::io::{self, Read};

use super::Error;

/// The most bytes in a message or a chunk, packed or unpacked.
pub(super) const MAX_BYTES: u64 = 1 << 30;

pub(super) fn array<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn check_length(length: u64) -> Result<(), Error> {
    if length > MAX_BYTES {
        return Err(Error::new(format!("a record claims {length} bytes; it may have {MAX_BYTES}")));
    }
    Ok(())
}

/// Memory grows only as bytes arrive, so a false length takes none.
pub(super) fn up_to(from: &mut impl Read, length: u64) -> Result<Vec<u8>, Error> {
    check_length(length)?;
    let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
    from.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn exactly(from: &mut impl Read, length: u64) -> Result<Vec<u8>, Error> {
    let bytes = up_to(from, length)?;
    if (bytes.len() as u64) < length { Err(Error::new("a record ends too soon")) } else { Ok(bytes) }
}

/// Bytes that follow their little-endian 32-bit count.
pub(super) fn counted(from: &mut impl Read) -> Result<Vec<u8>, Error> {
    let length = u32::from_le_bytes(array(from)?);
    exactly(from, length.into())
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(super) fn decompressor<'a>(method: &str, packed: impl Read + 'a) -> Result<Box<dyn Read + 'a>, Error> {
    Ok(match method {
        "" => Box::new(packed),
        "bz2" => Box::new(bzip2::read::BzDecoder::new(packed)),
        "lz4" => Box::new(lz4_flex::frame::FrameDecoder::new(packed)),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(packed).map_err(Error::new)?),
        _ => return Err(Error::new(format!("the compression {method:?} is not bz2, lz4 or zstd"))),
    })
}

/// Unpacks a chunk of `size` bytes. Of a file that was not closed, as much as is there will do.
pub(super) fn unpack(method: &str, packed: &[u8], size: u64, closed: bool) -> Result<Vec<u8>, Error> {
    check_length(size)?;
    let mut bytes = Vec::new();
    // Asking for one byte more makes the decompressor reach its checksum.
    let read = decompressor(method, packed)?.take(size + 1).read_to_end(&mut bytes);
    if closed && read? as u64 != size {
        return Err(Error::new(format!("a chunk does not unpack to the {size} bytes that it claims")));
    }
    Ok(bytes)
}
