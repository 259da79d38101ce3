//! Where data goes: standard output, or a file that appears only once it is whole.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use nearmark::report::Picture;

use crate::whole_file;

pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    // Opened afresh, standard output would have an offset of its own, and the shell's writes would land on the table.
    match path.filter(|path| !["/dev/stdout", "/dev/fd/1"].map(Path::new).contains(path)) {
        Some(path) => whole_file::write(path, buffered).with_context(|| path.display().to_string())?,
        None => buffered(&mut io::stdout().lock()),
    }
}

/// Makes a closed pipe a failure. It would otherwise end the command quietly, as if `pending` had been written.
pub fn before<T>(pending: Option<&PathBuf>, result: anyhow::Result<T>) -> anyhow::Result<T> {
    match pending {
        Some(path) => result.map_err(|error| anyhow!("{error:#}; nothing was saved to {}", path.display())),
        None => result,
    }
}

pub fn write_picture(path: &Path, picture: &Picture) -> anyhow::Result<()> {
    let bytes = if ends_in(path, "svg") { picture.svg()?.into_bytes() } else { picture.png()? };
    write_to(Some(path), |out| Ok(out.write_all(&bytes)?))
}

pub fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

/// The endings of files that a robot wrote, and that no table, page or model should have.
const RECORDINGS: &str = "bag active db3 mcap zstd wav flac log clf carmen gz npy tum kitti png jpg jpeg tif tiff bmp pgm ppm pbm pnm";

/// As [`check_places`], and refuses to replace a recording, as `-o week/*.bag` with no name would.
pub fn check<'a>(outputs: &[&PathBuf], inputs: impl IntoIterator<Item = &'a PathBuf>) -> anyhow::Result<()> {
    check_places(outputs, inputs)?;
    for output in outputs {
        let is_recording = output.is_file() && RECORDINGS.split(' ').any(|ending| ends_in(output, ending));
        ensure!(
            !is_recording,
            "{}: the output would replace a recording; give it another name",
            output.display()
        );
    }
    Ok(())
}

/// Refuses, before any work is done, an output that has no folder to go in, or would replace an input or another output.
pub fn check_places<'a>(
    outputs: &[&PathBuf],
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let inputs: HashSet<PathBuf> = inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut taken = HashSet::new();
    for output in outputs {
        let (name, folder) = (output.display(), output.parent().filter(|folder| *folder != Path::new("")));
        let folder = folder.unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "{name}: there is no folder {}; make it first", folder.display());
        ensure!(!output.is_dir(), "{name}: this is a folder; name a file");
        let target = output.canonicalize().or_else(|_| std::path::absolute(output))?;
        ensure!(!inputs.contains(&target), "{name}: the output would replace an input; give it another name");
        ensure!(taken.insert(target), "{name}: two outputs have this name; change one");
    }
    Ok(())
}

/// Names with values, for a person to read.
pub type Facts = Vec<(&'static str, String)>;

/// Prints them in two columns.
pub fn print_facts(facts: &Facts) -> anyhow::Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    write_to(None, |out| {
        Ok(facts.iter().try_for_each(|(name, value)| writeln!(out, "{name:width$}  {value}"))?)
    })
}

/// A user's text as one field of CSV. An apostrophe keeps a spreadsheet from running it as a formula.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    let is_formula = text != "-" && text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula || text.starts_with(['\t', '\r']) { "'" } else { "" };
    if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else if guard.is_empty() {
        text.into()
    } else {
        format!("{guard}{text}").into()
    }
}
