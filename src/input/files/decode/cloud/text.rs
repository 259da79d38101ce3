//! The lines of a cloud's header, and points that are written as text.

use std::str::FromStr;

use super::{cut_short, damaged, too_long};
use crate::input::files::error::{Error, quoted};

/// The unread part of a file that starts as text, and may go on in binary.
pub(super) struct Text<'a> {
    pub rest: &'a [u8],
    /// The number of the latest line.
    pub line: u64,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes), line: 0 }
    }

    /// The next line that is not blank, up to any bytes that are not UTF-8.
    pub fn next_line(&mut self) -> Option<&'a str> {
        loop {
            let line = self.rest.split_inclusive(|&byte| byte == b'\n').next()?;
            (self.rest, self.line) = (&self.rest[line.len()..], self.line + 1);
            if let Some(text) = line.trim_ascii().utf8_chunks().next() {
                return Some(text.valid());
            }
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        damaged(cause).at_line(self.line)
    }

    /// A word of the latest line, as a number.
    pub fn number<T: FromStr>(&self, word: &str) -> Result<T, Error> {
        word.parse().map_err(|_| self.error(format!("{} is not a valid number here", quoted(word))))
    }

    /// Reads a line for each point. `layout` says how many values a line must have, and which are its coordinates.
    pub fn points(
        &mut self,
        count: usize,
        layout: impl Fn(&[&str]) -> (usize, [usize; 3]),
        is_last: bool,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let (mut points, mut words) = (Vec::with_capacity(count.min(self.rest.len())), Vec::new());
        while points.len() < count {
            let line = self.next_line().ok_or_else(|| cut_short(points.len(), count))?;
            words.clear();
            words.extend(line.split_ascii_whitespace());
            let (width, axes) = layout(&words);
            if words.len() < width && self.rest.is_empty() && points.len() + 1 < count {
                return Err(cut_short(points.len(), count));
            }
            if words.len() != width {
                let found = words.len();
                return Err(self.error(format!("a point has {width} values, and this line has {found}")));
            }
            let [x, y, z] = axes.map(|at| words[at]);
            points.push([self.number(x)?, self.number(y)?, self.number(z)?]);
        }
        if is_last && self.next_line().is_some() {
            return Err(too_long(count).at_line(self.line));
        }
        Ok(points)
    }
}
