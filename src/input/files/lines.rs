//! The lines of a text file, numbered as an editor shows them. Every table and log is read through here.

use std::io::{self, BufRead, Read};

use super::Error;
use crate::ErrorKind;

pub(super) struct Lines {
    /// `None` at the end of the file, or after an error that makes further reading impossible.
    reader: Option<Box<dyn BufRead + Send>>,
    max_bytes: usize,
    after_return: bool,
    number: u64,
    /// The latest line, and how much of it `read` has given.
    text: io::Cursor<Vec<u8>>,
}

impl Lines {
    pub(super) fn new(reader: impl BufRead + Send + 'static, max_bytes: usize) -> Self {
        Self {
            reader: Some(Box::new(reader)),
            max_bytes,
            after_return: false,
            number: 0,
            text: Default::default(),
        }
    }

    /// The number of the latest line, counting from 1.
    pub(super) fn number(&self) -> u64 {
        self.number
    }

    pub(super) fn has_ended(&self) -> bool {
        self.reader.is_none()
    }

    /// Moves to the next line. Returns false at the end.
    pub(super) fn advance(&mut self) -> Result<bool, Error> {
        let Some(mut reader) = self.reader.take() else { return Ok(false) };
        self.text.set_position(0);
        let text = self.text.get_mut();
        text.clear();
        self.number += 1;
        while !text.ends_with(b"\n") {
            let bytes = reader.fill_buf().map_err(|error| {
                Error::new(format!("the file is cut short or damaged ({error})"))
                    .remedy("copy it again")
                    .with_kind(ErrorKind::of_io(&error))
            })?;
            if bytes.is_empty() && text.is_empty() {
                return Ok(false);
            }
            let start = usize::from(self.after_return && bytes.starts_with(b"\n"));
            let end =
                bytes[start..].iter().position(|&byte| byte == b'\n' || byte == b'\r').map(|at| start + at);
            text.extend(&bytes[start..end.unwrap_or(bytes.len())]);
            text.extend((end.is_some() || bytes.is_empty()).then_some(b'\n'));
            self.after_return = end.is_some_and(|end| bytes[end] == b'\r');
            let used = end.map_or(bytes.len(), |end| end + 1);
            reader.consume(used);
            if text.len() > self.max_bytes {
                let cause = format!("the line reaches the limit of {} bytes", self.max_bytes);
                return Err(Error::new(cause).remedy("give a text file with a row or message on each line"));
            }
        }
        self.reader = Some(reader);
        // A power loss leaves zero bytes in place of text, and may so join parts of two lines.
        if text.contains(&0) {
            return Err(Error::new("the line has zero bytes, so it is damaged or not UTF-8")
                .remedy("remove the line, or save the file as UTF-8"));
        }
        Ok(true)
    }

    /// The latest line, without a byte order mark. It ends with one `\n`.
    pub(super) fn text(&self) -> &[u8] {
        let text = self.text.get_ref();
        text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text)
    }
}

/// Gives at most a line at a time, so the number is that of the line which the CSV reader is on.
impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.fill_buf()?.is_empty() {
            self.advance().map_err(io::Error::other)?;
        }
        self.text.read(buffer)
    }
}
