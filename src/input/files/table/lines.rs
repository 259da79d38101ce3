//! Evens out line endings, so that the CSV reader's line count is the one an editor shows.

use std::io::{self, Read};

const MAX_LINE_BYTES: usize = 1 << 24;

/// Text in which every line, the last too, ends with one `\n` and has a bounded length.
pub(super) struct Lines<R> {
    bytes: R,
    after_return: bool,
    line_bytes: usize,
    has_ended: bool,
}

impl<R> Lines<R> {
    pub(super) fn new(bytes: R) -> Self {
        Self { bytes, after_return: false, line_bytes: 0, has_ended: false }
    }

    /// Whether a reader has asked for more after the last line's end.
    pub(super) fn has_ended(&self) -> bool {
        self.has_ended
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 && !buffer.is_empty() {
            let mut length = self.bytes.read(buffer)?;
            match (length, self.line_bytes) {
                (0, 0) => break,
                (0, _) => (buffer[0], length) = (b'\n', 1),
                (_, MAX_LINE_BYTES..) => {
                    return Err(io::Error::other(format!("the line is longer than {MAX_LINE_BYTES} bytes")));
                }
                _ => {}
            }
            for at in 0..length {
                let byte = buffer[at];
                if !(self.after_return && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    self.line_bytes = if buffer[kept] == b'\n' { 0 } else { self.line_bytes + 1 };
                    kept += 1;
                }
                self.after_return = byte == b'\r';
            }
        }
        self.has_ended = kept == 0;
        Ok(kept)
    }
}
