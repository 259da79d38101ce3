//! The vertices of a PLY file.

use super::binary::{self, Column, Number};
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
    if let Some(list) = properties.iter().find(|property| property.length.is_some()) {
        return Err(Error::new(format!("each vertex has a list, {}", quoted(list.name)))
            .remedy("save the cloud without it"));
    }
    let axes = find_axes(&properties.iter().map(|property| property.name).collect::<Vec<_>>())?;
    for element in elements[..at].iter().filter(|element| !element.properties.is_empty()) {
        (0..element.count)
            .try_for_each(|_| skip_row(&mut text, element, format))
            .ok_or_else(|| cut_short(0, count))?;
    }
    let is_last = elements[at + 1..].iter().all(|element| element.count == 0);
    let Format::Binary { big_endian } = format else {
        return text.points(count, properties.len(), axes, is_last);
    };
    let size = |properties: &[Property]| properties.iter().map(|property| property.number.size()).sum();
    let step = size(properties);
    binary::check_length(text.rest, count, step, is_last)?;
    let columns =
        axes.map(|at| Column { number: properties[at].number, start: size(&properties[..at]), step });
    Ok(binary::points(text.rest, count, columns, big_endian).collect())
}

/// `None` if the file ends first.
fn skip_row(text: &mut Text, element: &Element, format: Format) -> Option<()> {
    let Format::Binary { big_endian } = format else { return text.next_line().map(drop) };
    for Property { number, length, .. } in &element.properties {
        let values = match length {
            Some(length) => length.read(text.rest.split_off(..length.size())?, big_endian)? as usize,
            None => 1,
        };
        text.rest.split_off(..values.checked_mul(number.size())?)?;
    }
    Some(())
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
