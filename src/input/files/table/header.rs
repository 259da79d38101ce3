//! Finds the row of a table that names its columns.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::text::{column_name, csv_reader, not_text};
use crate::input::files::error::{Error, quoted};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header must lie within this much of the start.
const HEAD_BYTES: u64 = 1 << 16;

/// Other names for a column. They are refused, not guessed at, since they may differ in unit.
const LOOKALIKES: [(&str, &[&str]); 3] = [
    ("heading", &["yaw", "theta", "angle"]),
    ("time", &["t", "timestamp", "stamp"]),
    ("label", &["labels", "nearness"]),
];

pub(super) struct Header {
    pub(super) separator: u8,
    /// The header's index among the rows that are not blank.
    pub(super) row: usize,
    pub(super) names: Vec<String>,
    /// The wanted columns that are present, and where.
    pub(super) columns: Vec<(&'static str, usize)>,
}

impl Header {
    /// Takes the row and separator that give the most wanted columns, so that a title is passed over.
    pub(super) fn find(path: &Path, wanted: &[&'static str]) -> Result<Self, Error> {
        let mut head = Vec::new();
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let required = wanted.first().copied().unwrap_or_default();
        let mut best: Option<Self> = None;
        for separator in SEPARATORS {
            for (row, cells) in csv_reader(&head[..], separator).into_byte_records().flatten().enumerate() {
                let names: Vec<_> = cells.iter().map(column_name).collect();
                let position = |column| Some((column, names.iter().position(|name| name == column)?));
                let columns = wanted.iter().copied().filter_map(position).collect();
                let header = Self { separator, row, names, columns };
                let is_better = best.as_ref().is_none_or(|best| header.columns.len() > best.columns.len());
                if is_better && header.position(required).is_some() {
                    best = Some(header);
                }
            }
        }
        best.ok_or_else(|| {
            let cause = match String::from_utf8_lossy(&head).trim().lines().next() {
                Some(_) if head.contains(&0) => return not_text(),
                Some(first) => {
                    format!("no header names a `{required}` column (the file begins {})", quoted(first))
                }
                None => "the file is empty".into(),
            };
            Error::new(cause)
                .remedy(format!("begin it with a row of column names, from `{}`", wanted.join(",")))
        })
    }

    pub(super) fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().find(|(name, _)| *name == column).map(|&(_, at)| at)
    }

    /// Refuses a wanted column that is there twice, or that seems to be there under another name.
    pub(super) fn check(&self, wanted: &[&str]) -> Result<(), Error> {
        for &column in wanted {
            if self.names.iter().filter(|name| *name == column).count() > 1 {
                return Err(
                    Error::new(format!("two columns are named `{column}`")).remedy("rename or remove one")
                );
            }
            let resembles = |name: &&String| {
                let is_alias =
                    |word| LOOKALIKES.iter().any(|(of, aliases)| *of == column && aliases.contains(&word));
                name.split(|c: char| !c.is_alphanumeric()).any(|word| word == column || is_alias(word))
            };
            if let (None, Some(name)) = (self.position(column), self.names.iter().find(resembles)) {
                return Err(Error::new(format!(
                    "there is a column {} but none named `{column}`",
                    quoted(name)
                ))
                .remedy(format!(
                    "rename it to `{column}` (times are seconds, headings radians), or remove it"
                )));
            }
        }
        Ok(())
    }
}
