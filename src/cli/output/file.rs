//! The one rule by which every output takes its name: a job that failed replaces nothing, and a file that cannot
//! be made again is first kept as a backup.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

use super::stream::{buffered, print};
use super::{Kind, ends_in, receipt};
use crate::cli::console::say;
use crate::model::Model;
use crate::report::Picture;
use crate::whole_file;

/// How the job that filled an output went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
}

impl Outcome {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Succeeded }
    }
}

pub struct Output {
    /// It changes if the output has to take another name.
    pub path: PathBuf,
    pub kind: Kind,
    /// For a table of a batch, a hash of all that its rows depend on.
    pub recipe: Option<u64>,
    /// Whether its input cannot be read again.
    is_live: bool,
    /// The file that this command is updating or last wrote: its digest, and the handle that holds its lock.
    own: Option<(u64, File)>,
}

impl Output {
    pub fn new(path: &Path, kind: Kind, is_live: bool) -> Self {
        Self { path: path.to_owned(), kind, recipe: None, is_live, own: None }
    }

    /// For a model or a learner, which only one command at a time may update. Call it before `source` is read.
    pub fn claim(mut self, source: Option<&PathBuf>) -> Result<Self> {
        if let Some(file) = whole_file::target(&self.path)?.and_then(|target| File::open(target).ok()) {
            let name = self.path.display();
            ensure!(
                lock(&file),
                "{name}: another command is updating it; let that end, or give another name"
            );
            if source.is_some_and(|source| source.canonicalize().ok() == self.path.canonicalize().ok()) {
                self.own = Some((receipt::digest(&file)?, file));
            }
        }
        Ok(self)
    }

    /// If `fill` gives an error, no file is written.
    pub fn write(&mut self, fill: &mut dyn FnMut(&mut dyn Write) -> Result<Outcome>) -> Result<()> {
        let name = self.path.display().to_string();
        // A stream that is opened again has an offset of its own, so the shell's writes would land on ours.
        match name.as_str() {
            "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => return print(fill).map(drop),
            "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => {
                return buffered(&mut io::stderr(), "standard error", fill).map(drop);
            }
            _ => {}
        }
        let Some(target) = whole_file::target(&self.path).context(name.clone())? else {
            let mut device = File::options().append(true).open(&self.path).context(name.clone())?;
            return buffered(&mut device, &name, fill).map(drop);
        };
        let mut file = whole_file::start(&target).context(name.clone())?;
        let outcome = buffered(&mut file, &name, fill)?;
        self.finish(file, &target, outcome == Outcome::Failed).context(name)
    }

    pub fn save(&mut self, bytes: &[u8], outcome: Outcome) -> Result<()> {
        self.write(&mut |out| Ok(out.write_all(bytes).map(|()| outcome)?))
    }

    pub fn save_model(&mut self, model: &Model, outcome: Outcome) -> Result<()> {
        self.write(&mut |out| Ok(model.write(out).map(|()| outcome)?))
    }

    pub fn draw(&mut self, picture: &Picture) -> Result<()> {
        let bytes = if ends_in(&self.path, "svg") { picture.svg()?.into_bytes() } else { picture.png()? };
        self.save(&bytes, Outcome::Succeeded)
    }

    fn finish(&mut self, mut file: AtomicWriteFile, target: &Path, has_failed: bool) -> Result<()> {
        // A full disk may show only now.
        file.sync_all()?;
        file.rewind()?;
        let new = receipt::digest(&mut file)?;
        let is_learned = matches!(self.kind, Kind::Model | Kind::Learner);
        let turn = is_learned.then(|| wait_for_turn(folder_of(target)));
        let old = File::open(target).and_then(receipt::digest).ok();
        let differs = old != Some(new) && target.metadata().is_ok_and(|found| found.len() > 0);
        let incomplete = self.path.with_added_extension("incomplete");
        self.own.take_if(|(digest, _)| old != Some(*digest));

        let other_name = if has_failed && (differs || self.recipe.is_some()) {
            Some(("the job failed", incomplete.clone()))
        } else if is_learned && self.own.is_none() && File::open(target).is_ok_and(|file| !lock(&file)) {
            Some(("another command is updating it", backup_name(target)?))
        } else {
            None
        };
        if let Some((reason, other)) = other_name {
            say(format_args!(
                "warning: {}: {reason}, so the output goes to {}",
                self.path.display(),
                other.display()
            ));
            drop(turn);
            file.rewind()?;
            *self = Self::new(&other, self.kind, self.is_live);
            return self.write(&mut |out| Ok(io::copy(&mut file, out).map(|_| Outcome::Succeeded)?));
        }

        if whole_file::is_read_only(target) {
            keep(target, "was read-only")?;
        } else if differs && self.own.is_none() && receipt::recipe(target, self.kind).is_none() {
            keep(target, "may be the only copy")?;
        }
        let own = is_learned.then(|| file.try_clone()).transpose()?.filter(lock);
        file.commit()?;
        self.own = own.map(|file| (new, file));
        if !is_learned && !self.is_live {
            receipt::write(target, self.kind, new, self.recipe.unwrap_or(0));
        }
        if !has_failed && receipt::recipe(&incomplete, self.kind).is_some() {
            let _ = fs::remove_file(incomplete);
        }
        Ok(())
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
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
fn keep(path: &Path, reason: &str) -> Result<()> {
    let backup = backup_name(path)?;
    let kept = fs::hard_link(path, &backup).or_else(|_| fs::rename(path, &backup));
    kept.context("it cannot be backed up, so give another name")?;
    say(format_args!(
        "warning: the earlier {} {reason}, so it is kept as {}",
        path.display(),
        backup.display()
    ));
    Ok(())
}

/// `NAME.~N~`, where N is one more than the highest in use, as for `cp --backup=numbered`.
fn backup_name(path: &Path) -> io::Result<PathBuf> {
    // Some file systems ignore letter case.
    let prefix = format!("{}.~", path.file_name().unwrap_or_default().display()).to_lowercase();
    let number = |name: String| name.strip_prefix(&prefix)?.strip_suffix('~')?.parse::<u64>().ok();
    let names = fs::read_dir(folder_of(path))?.flatten().map(|entry| entry.file_name());
    let highest = names.filter_map(|name| number(name.to_string_lossy().to_lowercase())).max().unwrap_or(0);
    Ok(path.with_added_extension(format!("~{}~", u128::from(highest) + 1)))
}
