//! Where data goes: standard output, or a file that appears only once it is whole.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use atomic_write_file::AtomicWriteFile;

pub fn write_to<T>(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let Some(path) = path else { return buffered(&mut io::stdout().lock(), write) };
    let name = || path.display().to_string();
    // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return buffered(&mut std::fs::File::create(path).with_context(name)?, write);
    }
    let mut file = AtomicWriteFile::open(path).with_context(name)?;
    let result = buffered(&mut file, write)?;
    file.commit().with_context(name)?;
    Ok(result)
}

/// Refuses, before any work is done, an output that has no folder to go in, or would replace an input or another output.
pub fn check<'a>(outputs: &[&PathBuf], inputs: impl IntoIterator<Item = &'a PathBuf>) -> anyhow::Result<()> {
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

fn buffered<T>(
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let result = write(&mut out)?;
    out.flush()?;
    Ok(result)
}

/// Writes names and values in two columns.
pub fn facts(out: &mut dyn Write, facts: &[(&str, String)]) -> io::Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    facts.iter().try_for_each(|(name, value)| writeln!(out, "{name:width$}  {value}"))
}
