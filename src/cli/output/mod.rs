//! Where data goes: standard output, or a file that appears only once it is whole.

mod check;
mod format;
pub mod receipt;
mod replace;
mod text;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::anyhow;
pub use check::check;
pub use format::Format;
use nearmark::report::{Picture, Report};
pub use replace::{Outcome, Output};
pub use text::{Facts, csv_text, print_facts};

use super::{stop, with_flags};

/// What an output holds.
#[derive(Clone, Copy, Hash)]
pub enum Kind {
    Model,
    /// A model with no training frames, which can be made again from the full one.
    Export,
    Learner,
    /// With a name for its rows.
    Table(Format, &'static str),
    Trajectory,
    Edges,
    Visits,
    Page,
    Picture,
    /// One of the demo's recordings.
    Simulated,
}

/// Writes to standard output.
pub fn print<T>(fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>) -> anyhow::Result<T> {
    buffered(&mut Stdout(io::stdout().lock()), &"standard output", fill)
}

/// Writes a file for a job whose outcome is known.
pub fn write(
    path: &Path,
    kind: Kind,
    outcome: Outcome,
    fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    Output::new(path, kind).write(|out| fill(out).map(|()| outcome))
}

pub fn write_page(path: &Path, report: &Report, outcome: Outcome) -> anyhow::Result<()> {
    let mut page = Vec::new();
    report.write_html(&mut page)?;
    Output::new(path, Kind::Page).write_bytes(with_flags(String::from_utf8(page)?).as_bytes(), outcome)
}

pub fn write_picture(path: &Path, picture: &Picture, outcome: Outcome) -> anyhow::Result<()> {
    let bytes = if ends_in(path, "svg") { picture.svg()?.into_bytes() } else { picture.png()? };
    Output::new(path, Kind::Picture).write_bytes(&bytes, outcome)
}

/// Whether the file starts as a model or a saved learner does.
pub fn is_saved_model(path: &Path) -> bool {
    let mut start = [0; 8];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"nearmark"
}

/// Makes a closed pipe a failure. It would otherwise end the command quietly, as if `pending` had been written.
pub fn before<T>(pending: Option<&PathBuf>, result: anyhow::Result<T>) -> anyhow::Result<T> {
    match pending {
        Some(path) => result.map_err(|error| anyhow!("{error:#}; nothing was saved to {}", path.display())),
        None => result,
    }
}

pub fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

fn buffered<T>(
    out: &mut dyn Write,
    name: &dyn Display,
    fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, Named { out, name });
    let value = fill(&mut out)?;
    out.flush()?;
    Ok(value)
}

/// The signal that ends a live run also takes away the terminal, or the next command of a pipeline. The work
/// must still be saved.
struct Stdout(io::StdoutLock<'static>);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| if stop::is_asked() { Ok(bytes.len()) } else { Err(error) })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| if stop::is_asked() { Ok(()) } else { Err(error) })
    }
}

/// Puts the output's name in its errors, which tells them from those of the inputs that are read meanwhile.
struct Named<'a> {
    out: &'a mut dyn Write,
    name: &'a dyn Display,
}

impl Named<'_> {
    fn named(&self, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", self.name))
    }
}

impl Write for Named<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).map_err(|error| self.named(&error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| self.named(&error))
    }
}
