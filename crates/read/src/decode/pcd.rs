//! The Point Cloud Library's PCD files.
//!
//! `pcd-rs` is not used, as it panics on the compressed files in which PCL leaves out padding, and allocates
//! whatever size a file claims.

use super::points;
use super::points::{Column, Count, Field, Number, Storage, Text, axes_of, damaged};
use crate::error::{Error, Notes, quoted};
use crate::frame::Cloud;
use crate::options::MAX_BYTES;

pub fn points(bytes: &[u8], notes: &Notes) -> Result<Vec<[f32; 3]>, Error> {
    let mut text = Text::new(bytes);
    let (fields, count, storage) = header(&mut text, notes)?;
    match storage.to_ascii_lowercase().as_str() {
        "ascii" => text.points(&fields, Storage::Text, count, true),
        "binary" => text.points(&fields, Storage::LittleEndian, count, true),
        "binary_compressed" if count == 0 => Ok(Vec::new()),
        "binary_compressed" => compressed(text.rest, fields, count),
        _ => Err(text.error(format!("DATA is {}, not ascii, binary or binary_compressed", quoted(storage)))),
    }
}

/// All the values of one field come before those of the next.
fn compressed(packed: &[u8], mut fields: Vec<Field>, count: usize) -> Result<Vec<[f32; 3]>, Error> {
    Cloud::check_size(count)?;
    let data = unpack(packed)?;
    let bytes = |it: &Field| {
        if let Count::Fixed(count) = it.count { it.number.size() * usize::from(count) } else { 0 }
    };
    let size = |fields: &[Field]| fields.iter().map(bytes).sum::<usize>();
    // PCL leaves out padding when it compresses, and other writers keep it.
    if count.saturating_mul(size(&fields)) != data.len() {
        fields.retain(|field| field.name != "_");
    }
    if count.saturating_mul(size(&fields)) != data.len() {
        let (found, size) = (data.len(), size(&fields));
        return Err(damaged(format!("{found} unpacked bytes do not make {count} points of {size}")));
    }
    let columns = axes_of(&fields)?.map(|at| {
        let number = fields[at].number;
        Column { number, start: count * size(&fields[..at]), step: number.size() }
    });
    Ok(points::points(&data, count, columns, false).collect())
}

/// Gives the fields, the number of points and the word after `DATA`.
fn header<'a>(text: &mut Text<'a>, notes: &Notes) -> Result<(Vec<Field<'a>>, usize, &'a str), Error> {
    let (mut names, mut sizes, mut types, mut counts) = (Vec::new(), Vec::new(), Vec::new(), None);
    let (mut width, mut height, mut points) = (None::<usize>, 1, None);
    let storage = loop {
        let line = text.next_line().ok_or_else(|| damaged("the PCD header ends before its DATA line"))?;
        match &line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            _ if line.starts_with('#') => {}
            ["VERSION", ..] => {}
            ["FIELDS" | "COLUMNS", words @ ..] => names = words.to_vec(),
            ["SIZE", words @ ..] => sizes = words.to_vec(),
            ["TYPE", words @ ..] => types = words.to_vec(),
            ["COUNT", words @ ..] => {
                counts = Some(words.iter().map(|word| text.number(word)).collect::<Result<Vec<u16>, _>>()?);
            }
            ["WIDTH", word] => width = Some(text.number(word)?),
            ["HEIGHT", word] => height = text.number(word)?,
            ["POINTS", word] => points = Some(text.number(word)?),
            // Some programs mean the sensor's place among the points, and most its pose on a map.
            ["VIEWPOINT", words @ ..] => {
                let values = words.iter().map(|word| word.parse().ok());
                if !values.eq([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0].map(Some)) {
                    notes.add("VIEWPOINT is not applied: points are taken to be measured from the sensor");
                }
            }
            ["DATA", storage] => break *storage,
            _ => return Err(text.error(format!("{} is not a line of a PCD header", quoted(line)))),
        }
    };
    let counts = counts.unwrap_or_else(|| vec![1; names.len()]);
    if [sizes.len(), types.len(), counts.len()] != [names.len(); 3] {
        return Err(damaged("FIELDS, SIZE, TYPE and COUNT do not list equally many fields"));
    }
    let field = |at: usize| {
        let number = match (types[at], sizes[at].parse()) {
            ("F", Ok(4)) => Number::Float,
            ("F", Ok(8)) => Number::Double,
            ("I", Ok(size @ (1 | 2 | 4 | 8))) => Number::Signed(size),
            ("U", Ok(size @ (1 | 2 | 4 | 8))) => Number::Unsigned(size),
            _ => {
                let [name, kind, size] = [names[at], types[at], sizes[at]].map(quoted);
                return Err(damaged(format!("the field {name} has TYPE {kind} with SIZE {size}")));
            }
        };
        Ok(Field { name: names[at], number, count: Count::Fixed(counts[at]) })
    };
    // Some writers set POINTS, and leave WIDTH and HEIGHT at 0.
    let points = points.or(width.map(|width| width.saturating_mul(height)));
    let fields = (0..names.len()).map(field).collect::<Result<_, _>>()?;
    Ok((fields, points.ok_or_else(|| damaged("the header has neither POINTS nor WIDTH"))?, storage))
}

/// The data follows its packed and its unpacked size.
fn unpack(mut data: &[u8]) -> Result<Vec<u8>, Error> {
    let cut = || damaged("the file is cut short in its compressed data");
    let mut next_size = || Some(u32::from_le_bytes(*data.split_off(..4)?.first_chunk()?) as usize);
    let (length, size) = next_size().zip(next_size()).ok_or_else(cut)?;
    if size as u64 > MAX_BYTES {
        return Err(damaged(format!("the data unpacks to {size} bytes, and a cloud may have {MAX_BYTES}")));
    }
    unpack_lzf(data.get(..length).ok_or_else(cut)?, size)
        .ok_or_else(|| damaged("the compressed data is damaged"))
}

/// Unpacks LZF. `None` unless `packed` gives exactly `size` bytes. The buffer grows as they come, so a
/// false size takes no memory.
fn unpack_lzf(mut packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(2 * packed.len()));
    while let Some(&control) = packed.split_off_first() {
        // The top three bits are 0 for bytes that follow as they are, and otherwise the length of a repeat.
        let (code, low) = (usize::from(control >> 5), usize::from(control & 0x1F));
        if code == 0 {
            bytes.extend_from_slice(packed.split_off(..=low)?);
        } else {
            let more = if code == 7 { *packed.split_off_first()? } else { 0 };
            let distance = (low << 8) + usize::from(*packed.split_off_first()?) + 1;
            let start = bytes.len().checked_sub(distance)?;
            // A repeat may reach into its own output, so it is copied byte by byte.
            for at in start..start + code + usize::from(more) + 2 {
                bytes.push(bytes[at]);
            }
        }
        if bytes.len() > size {
            return None;
        }
    }
    (bytes.len() == size).then_some(bytes)
}
