//! The Point Cloud Library's PCD files.

use super::binary::{self, Column, Number};
use super::text::Text;
use super::{MAX_BYTES, cut_short, damaged, find_axes, lzf};
use crate::input::Cloud;
use crate::input::files::error::{Error, quoted};
use crate::input::files::notes::Notes;

struct Field<'a> {
    name: &'a str,
    number: Number,
    count: usize,
}

struct Header<'a> {
    fields: Vec<Field<'a>>,
    points: usize,
    storage: &'a str,
}

pub(super) fn points(bytes: &[u8], notes: &Notes) -> Result<Vec<[f32; 3]>, Error> {
    let mut text = Text::new(bytes);
    let Header { mut fields, points: count, storage } = header(&mut text, notes)?;
    Cloud::check_size(count)?;
    match storage.to_ascii_lowercase().as_str() {
        "ascii" => {
            let values = |fields: &[Field]| fields.iter().map(|field| field.count).sum();
            let layout = (values(&fields), axes(&fields)?.map(|at| values(&fields[..at])));
            text.points(count, |_| layout, true)
        }
        "binary" => {
            let (axes, step) = (axes(&fields)?, size(&fields));
            let rest = text.rest.get(count.saturating_mul(step)..);
            binary::check_end(rest.ok_or_else(|| cut_short(text.rest.len() / step, count))?, count)?;
            let columns =
                axes.map(|at| Column { number: fields[at].number, start: size(&fields[..at]), step });
            Ok(binary::points(text.rest, count, columns, false).collect())
        }
        "binary_compressed" if count == 0 => Ok(Vec::new()),
        "binary_compressed" => {
            let data = unpack(text.rest)?;
            // PCL leaves out padding when it compresses, and other writers keep it.
            if count.saturating_mul(size(&fields)) != data.len() {
                fields.retain(|field| field.name != "_");
            }
            if count.saturating_mul(size(&fields)) != data.len() {
                let (found, size) = (data.len(), size(&fields));
                return Err(damaged(format!("{found} unpacked bytes do not make {count} points of {size}")));
            }
            // All the values of one field come before those of the next.
            let columns = axes(&fields)?.map(|at| {
                let number = fields[at].number;
                Column { number, start: count * size(&fields[..at]), step: number.size() }
            });
            Ok(binary::points(&data, count, columns, false).collect())
        }
        _ => Err(text.error(format!("DATA is {}, not ascii, binary or binary_compressed", quoted(storage)))),
    }
}

fn size(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.number.size() * field.count).sum()
}

fn axes(fields: &[Field]) -> Result<[usize; 3], Error> {
    let axes = find_axes(&fields.iter().map(|field| field.name).collect::<Vec<_>>())?;
    match axes.iter().map(|&at| &fields[at]).find(|field| field.count != 1) {
        Some(Field { name, count, .. }) => Err(damaged(format!("`{name}` has a COUNT of {count}, not 1"))),
        None => Ok(axes),
    }
}

fn header<'a>(text: &mut Text<'a>, notes: &Notes) -> Result<Header<'a>, Error> {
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
                    notes.add(
                        "VIEWPOINT is not applied: points are taken to be measured from the sensor".into(),
                    );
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
        Ok(Field { name: names[at], number, count: counts[at].into() })
    };
    // Some writers set POINTS, and leave WIDTH and HEIGHT at 0.
    let points = points.or(width.map(|width| width.saturating_mul(height)));
    Ok(Header {
        fields: (0..names.len()).map(field).collect::<Result<_, _>>()?,
        points: points.ok_or_else(|| damaged("the header has neither POINTS nor WIDTH"))?,
        storage,
    })
}

/// The data follows its packed and its unpacked size.
fn unpack(mut data: &[u8]) -> Result<Vec<u8>, Error> {
    let mut next_size = || Some(u32::from_le_bytes(*data.split_off(..4)?.first_chunk()?) as usize);
    let (packed, size) = (next_size(), next_size());
    let (packed, size) = packed
        .and_then(|length| data.get(..length))
        .zip(size)
        .ok_or_else(|| damaged("the file is cut short in its compressed data"))?;
    if size as u64 > MAX_BYTES {
        return Err(damaged(format!("the data unpacks to {size} bytes, and a cloud may have {MAX_BYTES}")));
    }
    lzf::unpack(packed, size).ok_or_else(|| damaged("the compressed data is damaged"))
}
