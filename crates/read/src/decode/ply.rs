//! The vertices of a PLY file.
//!
//! `ply-rs-bw` refuses `nan` and merges PCL's repeated padding lists, and `serde-ply` reads text without regard
//! to lines, so a missing value shifts every later point. Neither reads 64-bit integers.

use super::points::{Count, Field, Number, Storage, Text, cut_short, damaged};
use crate::error::{Error, quoted};

struct Element<'a> {
    name: &'a str,
    count: usize,
    fields: Vec<Field<'a>>,
}

pub fn points(bytes: &[u8]) -> Result<Vec<[f32; 3]>, Error> {
    let mut text = Text::new(bytes);
    let (storage, elements) = header(&mut text)?;
    let at = elements.iter().position(|element| element.name == "vertex");
    let at = at.ok_or_else(|| damaged("the header has no `vertex` element"))?;
    for Element { count, fields, .. } in elements[..at].iter().filter(|it| !it.fields.is_empty()) {
        let skip_row = |_| match storage {
            Storage::Text => text.next_line().map(drop),
            _ => text.binary_row(fields, [usize::MAX; 3], storage).map(drop),
        };
        (0..*count).try_for_each(skip_row).ok_or_else(|| cut_short(0, elements[at].count))?;
    }
    let is_last = elements[at + 1..].iter().all(|element| element.count == 0);
    text.points(&elements[at].fields, storage, elements[at].count, is_last)
}

fn header<'a>(text: &mut Text<'a>) -> Result<(Storage, Vec<Element<'a>>), Error> {
    let is_ply = text.next_line() == Some("ply");
    ensure!(is_ply, "the file does not start as PLY", "check its name, or copy it again");
    let (mut format, mut elements) = (None, Vec::<Element>::new());
    loop {
        let line = text.next_line().ok_or_else(|| damaged("the PLY header ends before `end_header`"))?;
        let unknown = || text.error(format!("{} is not a line of a PLY header", quoted(line)));
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["comment" | "obj_info", ..] => {}
            ["format", "ascii", _] => format = Some(Storage::Text),
            ["format", "binary_little_endian", _] => format = Some(Storage::LittleEndian),
            ["format", "binary_big_endian", _] => format = Some(Storage::BigEndian),
            ["element", name, count] => {
                elements.push(Element { name, count: text.number(count)?, fields: Vec::new() });
            }
            ["property", ref words @ ..] => {
                let (element, property) = elements.last_mut().zip(property(words)).ok_or_else(unknown)?;
                element.fields.push(property);
            }
            ["end_header"] => {
                return Ok((format.ok_or_else(|| damaged("the header has no format"))?, elements));
            }
            _ => return Err(unknown()),
        }
    }
}

fn property<'a>(words: &[&'a str]) -> Option<Field<'a>> {
    let (count, kind, name) = match *words {
        [kind, name] => (Count::Fixed(1), kind, name),
        ["list", length, kind, name] => (Count::Listed(number(length)?), kind, name),
        _ => return None,
    };
    Some(Field { name, number: number(kind)?, count })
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
