//! NumPy's `.npy` files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use npyz::half::f16;
use npyz::{Deserialize, NpyFile, NpyHeader, Order};

use crate::error::{Error, quoted};

const BLOCK_NUMBERS: usize = 1 << 18;

type Reader = Box<dyn FnMut(usize, usize) -> io::Result<Vec<f32>> + Send>;

/// An open array of numbers.
pub struct Array {
    header: NpyHeader,
    /// The bytes after the header.
    data_bytes: u64,
    reader: Reader,
}

impl Array {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut file = BufReader::new(File::open(path)?);
        let is_plain = has_plain_header(file.fill_buf()?);
        let header = is_plain.then(|| NpyHeader::from_reader(&mut file).ok()).flatten().ok_or_else(|| {
            error!(
                "this is not the whole header of a NumPy array of numbers",
                "write the file with numpy.save"
            )
        })?;
        let data_bytes = path.metadata()?.len().saturating_sub(file.stream_position()?);
        Ok(Self { reader: reader(NpyFile::with_header(header.clone(), file))?, header, data_bytes })
    }

    pub fn shape(&self) -> &[u64] {
        self.header.shape()
    }

    /// NumPy saves a transposed array column by column.
    pub fn is_by_column(&self) -> bool {
        self.header.order() != Order::C
    }

    pub fn check_length(&self) -> Result<(), Error> {
        let needed = u128::from(self.header.len()) * self.header.dtype().num_bytes().unwrap_or(0) as u128;
        let (shape, found) = (self.shape(), self.data_bytes);
        ensure!(
            needed == found.into(),
            "an array of shape {shape:?} takes {needed} bytes, but the file holds {found}",
            "copy it again, or save one array to it"
        );
        Ok(())
    }

    /// Reads `count` numbers from the index `start`, in the order in which they are stored.
    pub fn read(&mut self, start: usize, count: usize) -> io::Result<Vec<f32>> {
        if count == 0 { Ok(Vec::new()) } else { (self.reader)(start, count) }
    }

    /// Reads a block of rows at a time.
    pub fn rows(mut self, height: usize, width: usize) -> impl Iterator<Item = io::Result<Vec<f32>>> {
        let (block_rows, mut columns) = ((BLOCK_NUMBERS / width).max(1), Vec::new());
        (0..height).map(move |row| {
            if !self.is_by_column() {
                return self.read(row * width, width);
            }
            let first = row - row % block_rows;
            let count = block_rows.min(height - first);
            if row == first || columns.len() != count * width {
                columns.clear();
                for column in 0..width {
                    columns.extend(self.read(column * height + first, count)?);
                }
            }
            Ok(columns.iter().copied().skip(row - first).step_by(count).collect())
        })
    }
}

/// The library trusts a header's length, its depth of brackets and the product of its sizes, so they are bounded here.
fn has_plain_header(head: &[u8]) -> bool {
    let text = match head.get(6..) {
        Some(&[1, _, a, b, ref rest @ ..] | &[_, _, a, b, 0, 0, ref rest @ ..]) => {
            rest.get(..u16::from_le_bytes([a, b]).into())
        }
        _ => None,
    };
    let count = |among: &[u8]| text.into_iter().flatten().filter(|byte| among.contains(byte)).count();
    (1..8).contains(&count(b"([{")) && count(b"0123456789") < 20
}

fn reader(array: NpyFile<BufReader<File>>) -> Result<Reader, Error> {
    let name = array.dtype().descr();
    let name = name.trim_matches('\'');
    let reader = match name.get(1..).unwrap_or_default() {
        "f2" => converting(array, f16::to_f32),
        "f4" => converting(array, |number: f32| number),
        "f8" => converting(array, |number: f64| number as f32),
        "i1" => converting::<i8>(array, f32::from),
        "i2" => converting::<i16>(array, f32::from),
        "i4" => converting(array, |number: i32| number as f32),
        "i8" => converting(array, |number: i64| number as f32),
        "u1" => converting::<u8>(array, f32::from),
        "u2" => converting::<u16>(array, f32::from),
        "u4" => converting(array, |number: u32| number as f32),
        "u8" => converting(array, |number: u64| number as f32),
        _ => None,
    };
    let cause = format!("the array's type is {}", quoted(name));
    reader.ok_or_else(|| Error::new(cause).remedy("save array.astype('float32')"))
}

fn converting<T>(array: NpyFile<BufReader<File>>, to_f32: fn(T) -> f32) -> Option<Reader>
where
    T: Deserialize<TypeReader: Send> + 'static,
{
    let mut numbers = array.data().ok()?;
    Some(Box::new(move |start, count| {
        numbers.seek_to(start as u64)?;
        numbers.by_ref().take(count).map(|number| number.map(to_f32)).collect()
    }))
}
