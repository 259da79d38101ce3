//! Finds the row of a table that names its columns.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::lines::{column_name, csv_reader, not_text};
use crate::error::{Error, quoted};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header must lie within this much of the start.
const HEAD_BYTES: u64 = 1 << 16;

/// Other names for a column. They are refused, not guessed at, since they may differ in unit.
const LOOKALIKES: [(&str, &[&str]); 3] = [
    ("heading", &["yaw", "theta", "angle"]),
    ("time", &["t", "timestamp", "stamp"]),
    ("label", &["labels", "nearness"]),
];

pub struct Header {
    pub separator: u8,
    /// The header's index among the rows that are not blank.
    pub row: usize,
    pub names: Vec<String>,
    /// The wanted columns that are present, and where.
    pub columns: Vec<(&'static str, usize)>,
}

impl Header {
    /// Takes the row and separator that give the most wanted columns, so that a title is passed over.
    pub fn find(path: &Path, wanted: &[&'static str]) -> Result<Self, Error> {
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
        let (text, names) = (String::from_utf8_lossy(&head), wanted.join(","));
        let cause = match (best, text.trim().lines().next()) {
            (Some(header), _) => return Ok(header),
            (_, Some(_)) if head.contains(&0) => return Err(not_text()),
            (_, Some(first)) => {
                format!("no header names a `{required}` column (the file begins {})", quoted(first))
            }
            (_, None) => "the file is empty".into(),
        };
        bail!("{cause}", "begin it with a row of column names, from `{names}`")
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().find(|(name, _)| *name == column).map(|&(_, at)| at)
    }

    /// Refuses a wanted column that is there twice, or that seems to be there under another name.
    pub fn check(&self, wanted: &[&str]) -> Result<(), Error> {
        for &column in wanted {
            let count = self.names.iter().filter(|name| *name == column).count();
            ensure!(count < 2, "two columns are named `{column}`", "rename or remove one");
            let resembles = |name: &&String| {
                let is_alias =
                    |word| LOOKALIKES.iter().any(|(of, aliases)| *of == column && aliases.contains(&word));
                name.split(|c: char| !c.is_alphanumeric()).any(|word| word == column || is_alias(word))
            };
            if let (0, Some(name)) = (count, self.names.iter().find(resembles).map(|name| quoted(name))) {
                bail!(
                    "there is a column {name} but none named `{column}`",
                    "rename it to `{column}` (times are seconds, headings radians), or remove it"
                );
            }
        }
        Ok(())
    }
}
