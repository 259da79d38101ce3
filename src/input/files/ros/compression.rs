//! Compressed chunks, messages and files.

use std::io::{self, BufRead, ErrorKind, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::{Error, bytes};

/// Unpacks a chunk of `size` bytes. Of a file that was not closed, as much as is there will do.
pub(super) fn unpack(method: &str, packed: &[u8], size: u64, closed: bool) -> Result<Vec<u8>, Error> {
    bytes::check_length(size)?;
    let reader: Box<dyn Read> = match method {
        "" => Box::new(packed),
        "bz2" => Box::new(bzip2::bufread::BzDecoder::new(packed)),
        "lz4" => Box::new(lz4_flex::frame::FrameDecoder::new(packed)),
        "zstd" => Box::new(Zstd::new(packed)),
        _ => return Err(Error::new(format!("the compression {method:?} is not bz2, lz4 or zstd"))),
    };
    let mut bytes = Vec::new();
    // Asking for one byte more makes the decompressor reach its checksum.
    let read = reader.take(size + 1).read_to_end(&mut bytes);
    if closed && read? as u64 != size {
        return Err(Error::new(format!("a chunk does not unpack to the {size} bytes that it claims")));
    }
    Ok(bytes)
}

/// A whole zstd stream: ruzstd's own reader stops after one frame and checks no checksum.
///
/// A stream that is cut gives its whole blocks, and then [`ErrorKind::UnexpectedEof`].
pub(super) struct Zstd<R> {
    packed: R,
    frame: FrameDecoder,
    is_cut: bool,
}

impl<R: BufRead> Zstd<R> {
    pub(super) fn new(packed: R) -> Self {
        Self { packed, frame: FrameDecoder::new(), is_cut: false }
    }

    /// Decodes one more header or block. False at the end of the stream.
    fn advance(&mut self) -> io::Result<bool> {
        /// An empty block that is marked as the last, and room for a checksum.
        const ENDING: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
        const ONE_BLOCK: BlockDecodingStrategy = BlockDecodingStrategy::UptoBlocks(1);
        let damaged = |cause: String| io::Error::new(ErrorKind::InvalidData, cause);
        let checksum = self.frame.get_checksum_from_data();
        let step = if self.is_cut {
            return Err(ErrorKind::UnexpectedEof.into());
        } else if !self.frame.is_finished() {
            self.frame.decode_blocks(&mut self.packed, ONE_BLOCK).map(drop)
        } else if checksum.is_some() && checksum != self.frame.get_calculated_checksum() {
            return Err(damaged("the zstd data does not match its checksum".into()));
        } else if self.packed.fill_buf()?.is_empty() {
            return Ok(false);
        } else {
            self.frame.reset(&mut self.packed)
        };
        match step {
            Ok(()) => {}
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length, ..
            })) => {
                io::copy(&mut self.packed.by_ref().take(length.into()), &mut io::sink())?;
            }
            Err(_) if self.packed.fill_buf()?.is_empty() => {
                self.is_cut = true;
                // The decoder holds back its window, often all of a chunk, until the frame ends.
                if !self.frame.is_finished() {
                    self.frame.decode_blocks(ENDING, ONE_BLOCK).map_err(io::Error::other)?;
                }
            }
            Err(error) => return Err(damaged(format!("the zstd data cannot be unpacked ({error})"))),
        }
        Ok(true)
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 && self.advance()? {}
        self.frame.read(buffer)
    }
}
