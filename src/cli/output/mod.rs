//! Where data goes: standard output, or a file that appears only once it is whole.

mod backup;
mod check;
mod format;
mod kind;
mod text;

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
pub use backup::{keep, make_room};
pub use check::check;
pub use format::Format;
pub use kind::{Kind, TUM_HEADER, VISITS_HEADER};
use nearmark::landmarks::Model;
use nearmark::report::{Picture, Report};
pub use text::{Facts, csv_text, print_facts};

use super::with_flags;
use crate::whole_file;

/// Writes to standard output.
pub fn print<T>(fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>) -> anyhow::Result<T> {
    buffered(&mut io::stdout().lock(), &"standard output", fill)
}

/// Writes a file. If `fill` fails, what had the name before is left as it was.
pub fn write(
    path: &Path,
    kind: Kind,
    fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    // A stream that is opened again has an offset of its own, so the shell's writes would land on ours.
    match path.to_str() {
        Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => return print(fill),
        Some("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2") => {
            return buffered(&mut io::stderr(), &"standard error", fill);
        }
        _ => {}
    }
    let written = whole_file::write(path, |out| {
        buffered(out, &path.display(), fill)?;
        whole_file::target(path)?.map_or(Ok(()), |target| make_room(&target, kind))
    });
    written.with_context(|| path.display().to_string())?
}

/// Gives a finished output its name.
pub fn rename(from: &Path, to: &Path, kind: Kind) -> anyhow::Result<()> {
    if to.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        // A link may lead to another disk, and a device must stay one.
        write(to, kind, |out| Ok(io::copy(&mut fs::File::open(from)?, out).map(drop)?))?;
        return fs::remove_file(from).with_context(|| from.display().to_string());
    }
    make_room(to, kind)?;
    fs::rename(from, to).with_context(|| to.display().to_string())
}

pub fn write_model(path: &Path, model: &Model) -> anyhow::Result<()> {
    write(path, Kind::Model, |out| Ok(out.write_all(&model.to_bytes()?)?))
}

pub fn write_page(path: &Path, report: &Report) -> anyhow::Result<()> {
    let mut page = Vec::new();
    report.write_html(&mut page)?;
    let page = with_flags(String::from_utf8(page)?);
    write(path, Kind::Page, |out| Ok(out.write_all(page.as_bytes())?))
}

pub fn write_picture(path: &Path, picture: &Picture) -> anyhow::Result<()> {
    let bytes = if ends_in(path, "svg") { picture.svg()?.into_bytes() } else { picture.png()? };
    write(path, Kind::Picture, |out| Ok(out.write_all(&bytes)?))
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
