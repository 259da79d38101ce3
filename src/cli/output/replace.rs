//! The one rule by which every output takes its name: a job that failed replaces nothing, and a file that cannot
//! be made again is first kept as a backup.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use atomic_write_file::AtomicWriteFile;

use super::{Kind, buffered, folder_of, print, receipt};
use crate::cli::console;
use crate::whole_file;

/// How the job that filled an output went.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    has_failed: bool,
    /// Its input cannot be read again.
    is_live: bool,
}

impl Outcome {
    /// Of a job that read these runs with no failure.
    pub fn of<'a>(runs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self { has_failed: false, is_live: runs.into_iter().any(|run| run == "-") }
    }

    pub fn failed(self, has_failed: bool) -> Self {
        Self { has_failed, ..self }
    }
}

pub struct Output {
    /// It changes if the output has to take another name.
    pub path: PathBuf,
    kind: Kind,
    /// For a table of a batch, a hash of all that its rows depend on.
    pub recipe: Option<u64>,
    /// The file that this command is updating or last wrote: its digest, and the handle that holds its lock.
    own: Option<(u64, File)>,
}

impl Output {
    pub fn new(path: &Path, kind: Kind) -> Self {
        Self { path: path.to_owned(), kind, recipe: None, own: None }
    }

    /// For a model or a learner, which only one command at a time may update. Call it before `source` is read.
    pub fn claim(path: &Path, kind: Kind, source: Option<&PathBuf>) -> anyhow::Result<Self> {
        let mut output = Self::new(path, kind);
        if let Some(file) = whole_file::target(path)?.and_then(|target| File::open(target).ok()) {
            let name = path.display();
            ensure!(
                lock(&file),
                "{name}: another command is updating it; let that end, or give another name"
            );
            if source.is_some_and(|source| source.canonicalize().ok() == path.canonicalize().ok()) {
                output.own = Some((receipt::digest(&file)?, file));
            }
        }
        Ok(output)
    }

    /// If `fill` gives an error, nothing is written.
    pub fn write(
        &mut self,
        fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<Outcome>,
    ) -> anyhow::Result<()> {
        let name = self.path.display().to_string();
        // A stream that is opened again has an offset of its own, so the shell's writes would land on ours.
        match name.as_str() {
            "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => return print(fill).map(drop),
            "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => {
                return buffered(&mut io::stderr(), &"standard error", fill).map(drop);
            }
            _ => {}
        }
        let Some(target) = whole_file::target(&self.path).context(name.clone())? else {
            return whole_file::write(&self.path, |out| buffered(out, &name, fill).map(drop))
                .context(name)?;
        };
        let mut file = whole_file::start(&target).context(name.clone())?;
        let outcome = buffered(&mut file, &name, fill)?;
        self.finish(file, &target, outcome).context(name)
    }

    pub fn write_bytes(&mut self, bytes: &[u8], outcome: Outcome) -> anyhow::Result<()> {
        self.write(|out| Ok(out.write_all(bytes).map(|()| outcome)?))
    }

    fn finish(&mut self, mut file: AtomicWriteFile, target: &Path, outcome: Outcome) -> anyhow::Result<()> {
        // A full disk may show only now.
        file.sync_all()?;
        file.rewind()?;
        let new = receipt::digest(&mut file)?;
        let is_learned = matches!(self.kind, Kind::Model | Kind::Learner);
        let turn = is_learned.then(|| wait_for_turn(folder_of(target)));
        let old = File::open(target).and_then(receipt::digest).ok();
        let differs = old != Some(new) && target.metadata().is_ok_and(|found| found.len() > 0);
        let (name, incomplete) = (self.path.display(), self.path.with_added_extension("incomplete"));
        self.own.take_if(|(digest, _)| old != Some(*digest));

        let other_name = if outcome.has_failed && (differs || self.recipe.is_some()) {
            Some(("the job failed", incomplete.clone()))
        } else if is_learned && self.own.is_none() && File::open(target).is_ok_and(|file| !lock(&file)) {
            Some(("another command is updating it", backup_name(target)?))
        } else {
            None
        };
        if let Some((reason, other)) = other_name {
            console::say(format_args!(
                "warning: {name}: {reason}, so the output goes to {}",
                other.display()
            ));
            drop(turn);
            file.rewind()?;
            *self = Self::new(&other, self.kind);
            return self.write(|out| Ok(io::copy(&mut file, out).map(|_| outcome.failed(false))?));
        }

        if whole_file::is_read_only(target) {
            keep(target, "was read-only")?;
        } else if differs && self.own.is_none() && receipt::recipe(target, self.kind).is_none() {
            keep(target, "may be the only copy")?;
        }
        let own = is_learned.then(|| file.try_clone()).transpose()?.filter(lock);
        file.commit()?;
        self.own = own.map(|file| (new, file));
        if !is_learned && !outcome.is_live {
            receipt::write(target, self.kind, new, self.recipe.unwrap_or(0));
        }
        if receipt::recipe(&incomplete, self.kind).is_some() && !outcome.has_failed {
            let _ = fs::remove_file(incomplete);
        }
        Ok(())
    }
}

/// False if another command holds the lock. On Windows a lock would keep readers out, so none is taken.
fn lock(file: &File) -> bool {
    cfg!(windows) || !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

/// Makes looking at a file and replacing it one step. The wait is bounded, as any program can lock a folder.
fn wait_for_turn(folder: &Path) -> Option<File> {
    let folder = File::open(folder).ok()?;
    (0..500).take_while(|_| !lock(&folder)).for_each(|_| std::thread::sleep(Duration::from_millis(10)));
    Some(folder)
}

/// Gives the file a second name, so that it keeps its first until the new file takes that. FAT can only move it.
fn keep(path: &Path, reason: &str) -> anyhow::Result<()> {
    let backup = backup_name(path)?;
    let kept = fs::hard_link(path, &backup).or_else(|_| fs::rename(path, &backup));
    kept.context("it cannot be backed up, so give another name")?;
    console::say(format_args!(
        "warning: the earlier {} {reason}, so it is kept as {}",
        path.display(),
        backup.display()
    ));
    Ok(())
}

/// `NAME.~N~`, where N is one more than the highest in use, as for `cp --backup=numbered`.
fn backup_name(path: &Path) -> io::Result<PathBuf> {
    let prefix = format!("{}.~", path.file_name().unwrap_or_default().to_string_lossy());
    let number = |name: &str| name.strip_prefix(&prefix)?.strip_suffix('~')?.parse::<u32>().ok();
    let names = fs::read_dir(folder_of(path))?.flatten().map(|entry| entry.file_name());
    let highest = names.filter_map(|name| number(&name.to_string_lossy())).max().unwrap_or(0);
    let mut next = u64::from(highest) + 1;
    // A file system that ignores letter case may hold a backup that the listing did not match.
    while path.with_added_extension(format!("~{next}~")).symlink_metadata().is_ok() {
        next += 1;
    }
    Ok(path.with_added_extension(format!("~{next}~")))
}
