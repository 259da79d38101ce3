//! NumPy's `.npy` files of one or two dimensions, read a block of rows at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use npyz::{Deserialize, NpyFile, NpyHeader, Order, half::f16};

use crate::input::files::error::{Error, quoted};

pub(super) const ONE_A_ROW: &str = "give a row for each ping or scan, and a column for each sample or beam";
const BLOCK_NUMBERS: usize = 1 << 18;

/// Takes a start index and a count, and reads that many numbers in the order in which they are stored.
type Reader = Box<dyn FnMut(usize, usize) -> io::Result<Vec<f32>> + Send>;

pub(super) fn rows(
    path: &Path,
    max_width: usize,
) -> Result<impl Iterator<Item = io::Result<Vec<f32>>> + use<>, Error> {
    let mut file = BufReader::new(File::open(path)?);
    let is_plain = has_plain_header(file.fill_buf()?);
    let header = is_plain.then(|| NpyHeader::from_reader(&mut file).ok()).flatten().ok_or_else(|| {
        Error::new("this is not the whole header of a NumPy array of numbers")
            .remedy("write the file with numpy.save")
    })?;
    let found = path.metadata()?.len().saturating_sub(file.stream_position()?);
    let mut read = reader(NpyFile::with_header(header.clone(), file))?;
    let (height, width) = match *header.shape() {
        [width @ (2..)] => (1, width as usize),
        [height @ (1..), width @ (2..)] => (height as usize, width as usize),
        ref shape => return Err(Error::new(format!("the array's shape is {shape:?}")).remedy(ONE_A_ROW)),
    };
    if width > max_width {
        return Err(
            Error::new(format!("a row has {width} numbers; it may have {max_width}")).remedy(ONE_A_ROW)
        );
    }
    let needed = u128::from(header.len()) * header.dtype().num_bytes().unwrap_or(0) as u128;
    if needed != u128::from(found) {
        let cause = format!("a {height} x {width} array takes {needed} bytes, but the file holds {found}");
        return Err(Error::new(cause).remedy("copy it again, or save one array to it"));
    }
    let (block_rows, mut columns) = ((BLOCK_NUMBERS / width).max(1), Vec::new());
    Ok((0..height).map(move |row| {
        if header.order() == Order::C {
            return read(row * width, width);
        }
        // NumPy saves a transposed array column by column.
        let first = row - row % block_rows;
        let count = block_rows.min(height - first);
        if row == first || columns.len() != count * width {
            columns.clear();
            for column in 0..width {
                columns.extend(read(column * height + first, count)?);
            }
        }
        Ok(columns.iter().copied().skip(row - first).step_by(count).collect())
    }))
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
