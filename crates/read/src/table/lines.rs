//! The lines and cells of a text file. Lines are numbered as an editor shows them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use csv::{Reader, ReaderBuilder};

use crate::error::Error;
use crate::kind::ErrorKind;

const MAX_TABLE_LINE_BYTES: usize = 1 << 24;

#[derive(Default)]
pub struct Lines {
    /// `None` at the end of the file, or after an error that makes further reading impossible.
    reader: Option<Box<dyn BufRead + Send>>,
    max_bytes: usize,
    after_return: bool,
    number: u64,
    /// The latest line, and how much of it `read` has given.
    text: io::Cursor<Vec<u8>>,
}

impl Lines {
    pub fn new(reader: impl BufRead + Send + 'static, max_bytes: usize) -> Self {
        Self { reader: Some(Box::new(reader)), max_bytes, ..Self::default() }
    }

    /// Opens a table.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self::new(BufReader::new(File::open(path)?), MAX_TABLE_LINE_BYTES))
    }

    /// The number of the latest line, counting from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn has_ended(&self) -> bool {
        self.reader.is_none()
    }

    /// Moves to the next line. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool, Error> {
        let Some(mut reader) = self.reader.take() else { return Ok(false) };
        self.text.set_position(0);
        let text = self.text.get_mut();
        text.clear();
        self.number += 1;
        while !text.ends_with(b"\n") {
            let bytes = reader.fill_buf().map_err(|error| {
                error!("the file is cut short or damaged ({error})", "copy it again")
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
            let most = self.max_bytes;
            ensure!(
                text.len() <= most,
                "the line reaches the limit of {most} bytes",
                "give a text file with a row or message on each line"
            );
        }
        self.reader = Some(reader);
        // A power loss leaves zero bytes in place of text, and may so join parts of two lines.
        ensure!(
            !text.contains(&0),
            "the line has zero bytes, so it is damaged or not UTF-8",
            "remove the line, or save the file as UTF-8"
        );
        Ok(true)
    }

    /// The latest line, without a byte order mark. It ends with one `\n`.
    pub fn text(&self) -> &[u8] {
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

pub fn csv_reader<R: Read>(bytes: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes)
}

/// NumPy and others put a `#` before the header. GPS loggers have many spellings of latitude and longitude.
pub fn column_name(cell: &[u8]) -> String {
    let name = String::from_utf8_lossy(cell)
        .trim_start_matches(['\u{FEFF}', '#'])
        .trim()
        .trim_matches('"')
        .to_lowercase();
    let is_word = |word: &&str| !["", "deg", "degrees"].contains(word);
    let mut words = name.split(|c: char| !c.is_alphanumeric()).filter(is_word);
    match (words.next(), words.next()) {
        (Some("lat" | "latitude"), None) => "latitude".into(),
        (Some("lon" | "lng" | "long" | "longitude"), None) => "longitude".into(),
        _ => name,
    }
}

/// For quotes that the CSV reader leaves on, as it does after a separator and a space.
pub fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

pub fn not_text() -> Error {
    error!("the text is not UTF-8", "save the table as \"CSV UTF-8\"")
}
