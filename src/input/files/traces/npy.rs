//! NumPy's `.npy` files of one or two dimensions, read a block of rows at a time.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use crate::input::files::error::{Error, quoted};

const MAX_HEADER_BYTES: u64 = 1 << 16;
const BLOCK_BYTES: usize = 1 << 20;

/// The rows of an array.
pub(super) struct Array {
    file: File,
    data_start: u64,
    element: Element,
    /// NumPy saves a transposed array column by column.
    is_by_column: bool,
    height: usize,
    width: usize,
    next_row: usize,
    block: Vec<u8>,
    block_rows: Range<usize>,
}

impl Array {
    pub(super) fn open(path: &Path, max_width: usize) -> Result<Self, Error> {
        let mut file = File::open(path)?;
        let mut head = Vec::new();
        file.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut head)?;
        let damaged =
            || Error::new("this is not a whole NumPy header").remedy("write the file with numpy.save");
        let (header, data_start) = header(&head).ok_or_else(damaged)?;
        let kind = value(header, "descr").ok_or_else(damaged)?;
        let element = Element::named(kind).ok_or_else(|| {
            Error::new(format!("the array's type is {}", quoted(kind))).remedy("save array.astype('float32')")
        })?;
        let is_by_column = match value(header, "fortran_order") {
            Some(order @ ("True" | "False")) => order == "True",
            _ => return Err(damaged()),
        };
        let (height, width) = match shape(header).ok_or_else(damaged)?[..] {
            [width] if width > 1 => (1, width),
            [height, width] if height > 0 && width > 1 => (height, width),
            ref shape => {
                return Err(Error::new(format!("the array's shape is {shape:?}")).remedy(super::ONE_A_ROW));
            }
        };
        if width > max_width {
            return Err(Error::new(format!("a row has {width} numbers; it may have {max_width}"))
                .remedy(super::ONE_A_ROW));
        }
        let (needed, found) = (
            height as u128 * (width * element.size) as u128,
            file.metadata()?.len().saturating_sub(data_start),
        );
        if needed != u128::from(found) {
            return Err(Error::new(format!(
                "a {height} x {width} array takes {needed} bytes, but the file holds {found}"
            ))
            .remedy("copy it again, or save one array to it"));
        }
        Ok(Self {
            file,
            data_start,
            element,
            is_by_column,
            height,
            width,
            next_row: 0,
            block: Vec::new(),
            block_rows: 0..0,
        })
    }

    fn read_block(&mut self, first: usize) -> Result<(), Error> {
        let size = self.element.size;
        let rows = (BLOCK_BYTES / (self.width * size)).clamp(1, self.height - first);
        self.block.resize(rows * self.width * size, 0);
        let (piece, start) =
            if self.is_by_column { (rows, first) } else { (rows * self.width, first * self.width) };
        for (column, piece) in self.block.chunks_mut(piece * size).enumerate() {
            self.file.seek(SeekFrom::Start(
                self.data_start + (start + column * self.height) as u64 * size as u64,
            ))?;
            self.file.read_exact(piece)?;
        }
        self.block_rows = first..first + rows;
        Ok(())
    }

    fn row(&mut self, row: usize) -> Result<Vec<f32>, Error> {
        if !self.block_rows.contains(&row) {
            self.read_block(row)?;
        }
        let row = row - self.block_rows.start;
        let (start, step) =
            if self.is_by_column { (row, self.block_rows.len()) } else { (row * self.width, 1) };
        let cells = self.block.chunks_exact(self.element.size).skip(start).step_by(step);
        Ok(cells.take(self.width).map(|bytes| self.element.read(bytes)).collect())
    }
}

impl Iterator for Array {
    type Item = Result<Vec<f32>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        (self.next_row < self.height).then(|| {
            self.next_row += 1;
            self.row(self.next_row - 1)
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.height - self.next_row, Some(self.height - self.next_row))
    }
}

/// The Python dictionary that describes the array, and where it ends.
fn header(head: &[u8]) -> Option<(&str, u64)> {
    let (length, rest) = match *head.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return None,
    };
    let text = str::from_utf8(rest.get(..length as usize)?).ok()?;
    Some((text, (head.len() - rest.len() + text.len()) as u64))
}

/// Without its quotes or brackets.
fn value<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let rest = header.split_once(key)?.1.split_once(':')?.1.trim_start();
    match rest.strip_prefix('(') {
        Some(tuple) => Some(tuple.split_once(')')?.0),
        None => Some(rest.split([',', '}']).next()?.trim().trim_matches(['\'', '"'])),
    }
}

fn shape(header: &str) -> Option<Vec<usize>> {
    let lengths = value(header, "shape")?.split(',').map(str::trim).filter(|length| !length.is_empty());
    lengths.map(|length| length.parse().ok()).collect()
}

#[derive(Clone, Copy)]
struct Element {
    is_big_endian: bool,
    kind: u8,
    size: usize,
}

impl Element {
    fn named(name: &str) -> Option<Self> {
        let &[order @ (b'<' | b'>' | b'|'), kind, size] = name.as_bytes() else { return None };
        matches!((kind, size), (b'f', b'4' | b'8') | (b'i' | b'u', b'1' | b'2' | b'4' | b'8')).then(|| Self {
            is_big_endian: order == b'>',
            kind,
            size: usize::from(size - b'0'),
        })
    }

    fn read(self, bytes: &[u8]) -> f32 {
        let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = if self.is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        let unused = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (b'f', 4) => f32::from_bits(bits as u32),
            (b'f', _) => f64::from_bits(bits) as f32,
            (b'i', _) => ((bits << unused).cast_signed() >> unused) as f32,
            _ => bits as f32,
        }
    }
}
