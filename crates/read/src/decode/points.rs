//! Points in text and in binary data, as PCD, PLY and `PointCloud2` store them.

use std::str::FromStr;

use crate::error::{Error, quoted};
use crate::frame::Cloud;

/// How one number is stored.
#[derive(Clone, Copy)]
pub enum Number {
    Signed(usize),
    Unsigned(usize),
    Float,
    Double,
}

impl Number {
    /// In bytes, from 1 to 8.
    pub fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) => size,
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    /// The number at the start of `bytes`, if they are enough.
    pub fn read(self, bytes: &[u8], big_endian: bool) -> Option<f64> {
        let integer = |size: usize| {
            let (bytes, append) =
                (bytes.get(..size)?.iter(), |bits: u64, &byte: &u8| bits << 8 | u64::from(byte));
            Some(if big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
        };
        Some(match self {
            Self::Float => f32::from_bits(integer(4)? as u32).into(),
            Self::Double => f64::from_bits(integer(8)?),
            Self::Unsigned(size) => integer(size)? as f64,
            // The shifts spread the sign.
            Self::Signed(size) => ((integer(size)? << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
        })
    }
}

/// Where one coordinate of every point lies.
#[derive(Clone, Copy)]
pub struct Column {
    pub number: Number,
    /// The byte at which the first point's value starts.
    pub start: usize,
    /// Bytes from one point's value to the next.
    pub step: usize,
}

/// The caller has checked that `data` holds `count` points.
pub fn points(
    data: &[u8],
    count: usize,
    columns: [Column; 3],
    big_endian: bool,
) -> impl Iterator<Item = [f32; 3]> {
    let value = move |Column { number, start, step }, index: usize| {
        let value = data.get(start + index * step..).and_then(|bytes| number.read(bytes, big_endian));
        value.unwrap_or(f64::NAN) as f32
    };
    (0..count).map(move |index| columns.map(|column| value(column, index)))
}

/// A value of each point, or several.
pub struct Field<'a> {
    pub name: &'a str,
    pub number: Number,
    pub count: Count,
}

/// How many values a field has.
#[derive(Clone, Copy)]
pub enum Count {
    Fixed(u16),
    /// As many as the number before them says.
    Listed(Number),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Text,
    LittleEndian,
    BigEndian,
}

/// The unread part of a file that starts as text, and may go on in binary.
pub struct Text<'a> {
    pub rest: &'a [u8],
    /// The number of the latest line.
    line: u64,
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

    /// Reads `count` points. Only padding may follow if they are the file's last data.
    pub fn points(
        &mut self,
        fields: &[Field],
        storage: Storage,
        count: usize,
        is_last: bool,
    ) -> Result<Vec<[f32; 3]>, Error> {
        Cloud::check_size(count)?;
        let axes = axes_of(fields)?;
        let (mut points, mut words) = (Vec::with_capacity(count.min(self.rest.len())), Vec::new());
        while points.len() < count {
            let point = match storage {
                Storage::Text => self.text_row(fields, axes, &mut words, points.len() + 1 < count)?,
                _ => self.binary_row(fields, axes, storage),
            };
            points.push(point.ok_or_else(|| cut_short(points.len(), count))?);
        }
        let too_long =
            || damaged(format!("the file holds more than the {count} points that its header states"));
        match storage {
            Storage::Text if is_last && self.next_line().is_some() => Err(too_long().at_line(self.line)),
            // PCL fills the last page with zeros.
            _ if is_last && self.rest.iter().any(|byte| !b"\0\r\n".contains(byte)) => Err(too_long()),
            _ => Ok(points),
        }
    }

    /// `None` if the file ends first.
    fn text_row(
        &mut self,
        fields: &[Field],
        axes: [usize; 3],
        words: &mut Vec<&'a str>,
        more_follow: bool,
    ) -> Result<Option<[f32; 3]>, Error> {
        let Some(line) = self.next_line() else { return Ok(None) };
        words.clear();
        words.extend(line.split_ascii_whitespace());
        let after = |at: usize, field: &Field| match field.count {
            Count::Fixed(count) => at.saturating_add(count.into()),
            Count::Listed(_) => {
                at.saturating_add(1).saturating_add(words.get(at).and_then(|it| it.parse().ok()).unwrap_or(0))
            }
        };
        let start = |field: usize| fields[..field].iter().fold(0, after);
        let (width, found) = (start(fields.len()), words.len());
        if found < width && self.rest.is_empty() && more_follow {
            return Ok(None);
        }
        if found != width {
            return Err(self.error(format!("a point has {width} values, and this line has {found}")));
        }
        let [x, y, z] = axes.map(|axis| self.number(words[start(axis)]));
        Ok(Some([x?, y?, z?]))
    }

    /// Gives the fields that `axes` lists. `None` if the file ends first.
    pub fn binary_row(&mut self, fields: &[Field], axes: [usize; 3], storage: Storage) -> Option<[f32; 3]> {
        let (mut point, big_endian) = ([0.0; 3], storage == Storage::BigEndian);
        for (at, Field { number, count, .. }) in fields.iter().enumerate() {
            let values = match *count {
                Count::Fixed(count) => count.into(),
                Count::Listed(length) => {
                    length.read(self.rest.split_off(..length.size())?, big_endian)? as usize
                }
            };
            let bytes = self.rest.split_off(..values.checked_mul(number.size())?)?;
            if let Some(axis) = axes.iter().position(|&it| it == at) {
                point[axis] = number.read(bytes, big_endian)? as f32;
            }
        }
        Some(point)
    }
}

/// Where `x`, `y` and `z` are among the names of a point's fields.
pub fn find_axes(names: &[&str]) -> Result<[usize; 3], Error> {
    let find = |axis: &str| {
        let mut found = (0..names.len()).filter(|&at| names[at].eq_ignore_ascii_case(axis));
        if let (Some(at), None) = (found.next(), found.next()) {
            return Ok(at);
        }
        let names = quoted(&names.join(" "));
        bail!(
            "a point's fields are {names}, and must have `{axis}` once",
            "save the points with `x`, `y` and `z`"
        )
    };
    Ok([find("x")?, find("y")?, find("z")?])
}

/// As [`find_axes`], where each must be one value.
pub fn axes_of(fields: &[Field]) -> Result<[usize; 3], Error> {
    let axes = find_axes(&fields.iter().map(|field| field.name).collect::<Vec<_>>())?;
    for Field { name, count, .. } in axes.map(|at| &fields[at]) {
        match count {
            Count::Fixed(1) => {}
            Count::Fixed(count) => return Err(damaged(format!("`{name}` has a COUNT of {count}, not 1"))),
            Count::Listed(_) => return Err(damaged(format!("`{name}` is a list, not one value"))),
        }
    }
    Ok(axes)
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).remedy("copy the file again, or save the cloud afresh")
}

pub fn cut_short(found: usize, count: usize) -> Error {
    damaged(format!("the file is cut short: it holds {found} of {count} points"))
}
