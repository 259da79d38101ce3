//! The vertices of a PLY file.

use super::binary::{self, Number};
use super::text::Text;
use super::{cut_short, damaged, find_axes};
use crate::input::Cloud;
use crate::input::files::error::{Error, quoted};

struct Property<'a> {
    name: &'a str,
    number: Number,
    /// How the length is stored, if the property is a list.
    length: Option<Number>,
}

struct Element<'a> {
    name: &'a str,
    count: usize,
    properties: Vec<Property<'a>>,
}

#[derive(Clone, Copy)]
enum Format {
    Ascii,
    Binary { big_endian: bool },
}

pub(super) fn points(bytes: &[u8]) -> Result<Vec<[f32; 3]>, Error> {
    let mut text = Text::new(bytes);
    let (format, elements) = header(&mut text)?;
    let at = elements.iter().position(|element| element.name == "vertex");
    let at = at.ok_or_else(|| damaged("the header has no `vertex` element"))?;
    let (count, properties) = (elements[at].count, &elements[at].properties);
    Cloud::check_size(count)?;
    // A list is never a coordinate.
    let names = properties.iter().map(|it| if it.length.is_some() { "(list)" } else { it.name });
    let axes = find_axes(&names.collect::<Vec<_>>())?;
    for element in elements[..at].iter().filter(|element| !element.properties.is_empty()) {
        let skip_row = |_| match format {
            Format::Ascii => text.next_line().map(drop),
            Format::Binary { big_endian } => {
                row(&mut text, &element.properties, [usize::MAX; 3], big_endian).map(drop)
            }
        };
        (0..element.count).try_for_each(skip_row).ok_or_else(|| cut_short(0, count))?;
    }
    let is_last = elements[at + 1..].iter().all(|element| element.count == 0);
    let Format::Binary { big_endian } = format else {
        let layout = |words: &[&str]| {
            let after = |at: usize, property: &Property| {
                let length = property.length.and_then(|_| words.get(at)?.parse::<u32>().ok());
                at.saturating_add(1 + length.unwrap_or(0) as usize)
            };
            let start = |index: usize| properties[..index].iter().fold(0, after);
            (start(properties.len()), axes.map(start))
        };
        return text.points(count, layout, is_last);
    };
    let mut points = Vec::with_capacity(count.min(text.rest.len()));
    for found in 0..count {
        points.push(row(&mut text, properties, axes, big_endian).ok_or_else(|| cut_short(found, count))?);
    }
    if is_last {
        binary::check_end(text.rest, count)?;
    }
    Ok(points)
}

/// Reads a binary row, and gives the properties that `axes` lists. `None` if the file ends first.
fn row(text: &mut Text, properties: &[Property], axes: [usize; 3], big_endian: bool) -> Option<[f32; 3]> {
    let mut point = [0.0; 3];
    for (at, Property { number, length, .. }) in properties.iter().enumerate() {
        let values = match length {
            Some(length) => length.read(text.rest.split_off(..length.size())?, big_endian)? as usize,
            None => 1,
        };
        let bytes = text.rest.split_off(..values.checked_mul(number.size())?)?;
        if let Some(axis) = axes.iter().position(|&it| it == at) {
            point[axis] = number.read(bytes, big_endian)? as f32;
        }
    }
    Some(point)
}

fn header<'a>(text: &mut Text<'a>) -> Result<(Format, Vec<Element<'a>>), Error> {
    if text.next_line() != Some("ply") {
        return Err(Error::new("the file does not start as PLY").remedy("check its name, or copy it again"));
    }
    let (mut format, mut elements) = (None, Vec::<Element>::new());
    loop {
        let line = text.next_line().ok_or_else(|| damaged("the PLY header ends before `end_header`"))?;
        let unknown = || text.error(format!("{} is not a line of a PLY header", quoted(line)));
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["comment" | "obj_info", ..] => {}
            ["format", "ascii", _] => format = Some(Format::Ascii),
            ["format", "binary_little_endian", _] => format = Some(Format::Binary { big_endian: false }),
            ["format", "binary_big_endian", _] => format = Some(Format::Binary { big_endian: true }),
            ["element", name, count] => {
                elements.push(Element { name, count: text.number(count)?, properties: Vec::new() });
            }
            ["property", ref words @ ..] => {
                let (element, property) = elements.last_mut().zip(property(words)).ok_or_else(unknown)?;
                element.properties.push(property);
            }
            ["end_header"] => {
                return Ok((format.ok_or_else(|| damaged("the header has no format"))?, elements));
            }
            _ => return Err(unknown()),
        }
    }
}

fn property<'a>(words: &[&'a str]) -> Option<Property<'a>> {
    match *words {
        [kind, name] => Some(Property { name, number: number(kind)?, length: None }),
        ["list", length, kind, name] => {
            Some(Property { name, number: number(kind)?, length: Some(number(length)?) })
        }
        _ => None,
    }
}

fn number(kind: &str) -> Option<Number> {
    Some(match kind {
        "char" | "int8" => Number::Signed(1),
        "uchar" | "uint8" => Number::Unsigned(1),
        "short" | "int16" => Number::Signed(2),
        "ushort" | "uint16" => Number::Unsigned(2),
        "int" | "int32" => Number::Signed(4),
        "uint" | "uint32" => Number::Unsigned(4),
        "int64" => Number::Signed(8),
        "uint64" => Number::Unsigned(8),
        "float" | "float32" => Number::Float,
        "double" | "float64" => Number::Double,
        _ => return None,
    })
}
