//! Finds what is wrong with a command's outputs before it does any work.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::file::{Output, folder_of};
use super::{Format, Kind, ends_in, receipt};
use crate::cli::console::{say, usage};
use crate::whole_file;

/// The endings of files that a robot wrote. An existing one is refused, as `-o week/*.bag` has forgotten a name.
const RECORDINGS: &str = "bag active db3 mcap zstd wav flac log clf carmen gz npy tum kitti gpx png jpg jpeg tif tiff bmp pgm ppm pbm pnm \
                          pcd ply bin mp4 m4v mkv mov avi webm mpg mpeg wmv flv mts m2ts 3gp ogv h264 h265 mjpeg";

/// The files that one command reads and writes.
pub struct Outputs {
    inputs: HashSet<PathBuf>,
    taken: HashSet<PathBuf>,
    is_live: bool,
}

impl Outputs {
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let inputs = Vec::from_iter(inputs);
        Self {
            inputs: inputs.iter().filter_map(|input| input.canonicalize().ok()).collect(),
            taken: HashSet::new(),
            is_live: inputs.iter().any(|input| *input == "-"),
        }
    }

    /// Refuses an output that cannot be written, or would replace an input, a recording or another output.
    pub fn add(&mut self, path: &Path, kind: Kind) -> Result<Output> {
        let (name, folder) = (path.display(), folder_of(path));
        ensure!(folder.is_dir(), "{name}: there is no folder {}; make it first", folder.display());
        ensure!(!path.is_dir(), "{name}: this is a folder; name a file");
        let absolute = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let would_replace = |what| format!("{name}: the output would replace {what}; give it another name");
        ensure!(!self.inputs.contains(&absolute), would_replace("an input"));
        ensure!(self.taken.insert(absolute), "{name}: two outputs have this name; change one");
        ensure!(!is_recording(path, kind), would_replace("a recording"));
        if let Some(target) = whole_file::target(path)? {
            let folder = folder_of(&target).display();
            whole_file::start(&target).with_context(|| {
                format!("{name}: no file can be written in {folder}, so choose another folder")
            })?;
            kind.ending_warning(path)
                .into_iter()
                .for_each(|warning| say(format_args!("warning: {name}: {warning}")));
        }
        Ok(Output::new(path, kind, self.is_live))
    }

    pub fn optional(&mut self, path: &Option<PathBuf>, kind: Kind) -> Result<Option<Output>> {
        path.as_ref().map(|path| self.add(path, kind)).transpose()
    }

    /// The file for a command's main table, or else standard output.
    pub fn table(&mut self, path: Option<&Path>, kind: Kind) -> Result<Output> {
        match path {
            None => Ok(Output::new(Path::new("/dev/stdout"), kind, self.is_live)),
            Some(_) if self.is_live => Err(usage(
                "a table gets its name only once it is whole, and a live run may never end; use `> FILE`",
            )),
            Some(path) => self.add(path, kind),
        }
    }
}

fn is_recording(path: &Path, kind: Kind) -> bool {
    let is_output = match kind {
        Kind::Picture | Kind::Map => true,
        Kind::Table(Format::Tum, _) if ends_in(path, "tum") => true,
        // Models are often named `.bin`, as KITTI's clouds are.
        _ if ends_in(path, "bin") => {
            let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
            is_empty || is_saved_model(path) || receipt::recipe(path, kind).is_some()
        }
        _ => false,
    };
    path.is_file() && ends_in(path, RECORDINGS) && !is_output
}

/// Whether the file starts as a model or a saved learner does.
pub fn is_saved_model(path: &Path) -> bool {
    let mut start = [0; 8];
    let read = |mut file: File| file.read_exact(&mut start);
    path.is_file() && File::open(path).and_then(read).is_ok() && start == *b"nearmark"
}
