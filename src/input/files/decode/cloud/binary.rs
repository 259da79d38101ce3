//! Coordinates in binary data, as PCD, PLY and `PointCloud2` store them.

use super::too_long;
use crate::input::files::Error;

/// How one number is stored.
#[derive(Clone, Copy)]
pub(in crate::input::files) enum Number {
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
    pub(super) fn read(self, bytes: &[u8], big_endian: bool) -> Option<f64> {
        let integer = |size: usize| {
            let (bytes, append) =
                (bytes.get(..size)?.iter(), |bits: u64, &byte: &u8| bits << 8 | u64::from(byte));
            Some(if big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
        };
        Some(match (self, big_endian) {
            (Self::Float, false) => f32::from_le_bytes(*bytes.first_chunk()?).into(),
            (Self::Float, true) => f32::from_be_bytes(*bytes.first_chunk()?).into(),
            (Self::Double, false) => f64::from_le_bytes(*bytes.first_chunk()?),
            (Self::Double, true) => f64::from_be_bytes(*bytes.first_chunk()?),
            (Self::Unsigned(size), _) => integer(size)? as f64,
            // The shifts spread the sign.
            (Self::Signed(size), _) => ((integer(size)? << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
        })
    }
}

/// Where one coordinate of every point lies.
#[derive(Clone, Copy)]
pub(in crate::input::files) struct Column {
    pub number: Number,
    /// The byte at which the first point's value starts.
    pub start: usize,
    /// Bytes from one point's value to the next.
    pub step: usize,
}

/// The caller has checked that `data` holds `count` points.
pub(in crate::input::files) fn points(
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

/// Checks that only padding follows the last of `count` points: PCL fills the last page with zeros.
pub(super) fn check_end(rest: &[u8], count: usize) -> Result<(), Error> {
    if rest.iter().any(|byte| !b"\0\r\n".contains(byte)) { Err(too_long(count)) } else { Ok(()) }
}
