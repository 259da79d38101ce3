//! Buffered writing, to standard output or to a file.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow};

use crate::cli::stop;

const STDOUT: &str = "standard output";

/// Names with values, for a person to read.
pub type Facts = Vec<(&'static str, String)>;

/// Prints them in two columns.
pub fn print_facts(facts: &Facts) -> Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    print(|out| Ok(facts.iter().try_for_each(|(name, value)| writeln!(out, "{name:width$}  {value}"))?))
}

pub fn print<T>(fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    buffered(&mut io::stdout().lock(), STDOUT, fill)
}

/// Makes a closed pipe a failure. It would otherwise end the command quietly, as if `pending` had been written.
pub fn before<T>(pending: Option<&PathBuf>, result: Result<T>) -> Result<T> {
    let Some(path) = pending else { return result };
    result.map_err(|error| anyhow!("{error:#}; nothing was saved to {}", path.display()))
}

pub(super) fn buffered<T>(
    out: &mut dyn Write,
    name: &str,
    fill: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, Named { out, name });
    let value = fill(&mut out)?;
    out.flush()?;
    Ok(value)
}

/// Puts the output's name in its errors, which tells them from those of the inputs that are read meanwhile.
struct Named<'a> {
    out: &'a mut dyn Write,
    name: &'a str,
}

impl Named<'_> {
    fn fail(&self, error: io::Error) -> io::Result<()> {
        // The signal that ends a live run may also close the terminal or the pipe. The work must still be saved.
        if self.name == STDOUT && stop::is_asked() {
            return Ok(());
        }
        Err(io::Error::new(error.kind(), format!("{}: {error}", self.name)))
    }
}

impl Write for Named<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).or_else(|error| self.fail(error).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().or_else(|error| self.fail(error))
    }
}
