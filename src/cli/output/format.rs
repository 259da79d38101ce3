//! The fields of a row, as CSV or as JSON lines.

use std::borrow::Cow;
use std::io::{self, Write};

use super::csv_text;

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Format {
    Csv,
    Jsonl,
}

impl Format {
    /// The fields that every row starts with.
    pub fn first_fields(self, run: &str, frame: usize, source: &str, time: Option<f64>) -> String {
        let (run, source) = (self.text(run), self.text(source));
        let time = time.map_or(self.nothing().into(), |time| time.to_string());
        match self {
            Self::Csv => format!("{run},{frame},{source},{time}"),
            Self::Jsonl => format!(r#"{{"run":{run},"frame":{frame},"source":{source},"time":{time}"#),
        }
    }

    /// A user's text as one field.
    pub fn text(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Csv => csv_text(text),
            Self::Jsonl => serde_json::Value::from(text).to_string().into(),
        }
    }

    /// Ends a row with fields that are already written as text. `columns` has their names, with commas between.
    pub fn last_fields(
        self,
        out: &mut dyn Write,
        columns: &str,
        values: &[Option<String>],
    ) -> io::Result<()> {
        for (name, value) in columns.split(',').zip(values) {
            let value = value.as_deref().unwrap_or(self.nothing());
            match self {
                Self::Csv => write!(out, ",{value}")?,
                Self::Jsonl => write!(out, r#","{name}":{value}"#)?,
            }
        }
        out.write_all(self.end())
    }

    /// A whole row, for a table that does not have the [first fields](Self::first_fields).
    pub fn row(self, out: &mut dyn Write, columns: &str, values: &[Option<String>]) -> io::Result<()> {
        let ((name, rest), value) = (columns.split_once(',').unwrap_or_default(), values[0].as_deref());
        let value = value.unwrap_or(self.nothing());
        match self {
            Self::Csv => write!(out, "{value}")?,
            Self::Jsonl => write!(out, r#"{{"{name}":{value}"#)?,
        }
        self.last_fields(out, rest, &values[1..])
    }

    /// The format that a file's ending asks for.
    pub fn of_file(path: &std::path::Path) -> Self {
        if super::ends_in(path, "jsonl") { Self::Jsonl } else { Self::Csv }
    }

    pub fn ending(self) -> &'static str {
        if self == Self::Csv { "csv" } else { "jsonl" }
    }

    pub fn nothing(self) -> &'static str {
        if self == Self::Csv { "" } else { "null" }
    }

    pub fn end(self) -> &'static [u8] {
        if self == Self::Csv { b"\n" } else { b"}\n" }
    }
}
