//! Finds what is wrong with a command's outputs before it does any work.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::{Kind, ends_in, folder_of};
use crate::cli::console;
use crate::whole_file;

/// The endings of files that a robot wrote. An existing one is refused, as `-o week/*.bag` has forgotten a name.
const RECORDINGS: &str = "bag active db3 mcap zstd wav flac log clf carmen gz npy tum kitti png jpg jpeg tif tiff bmp pgm ppm pbm pnm \
                          pcd ply bin mp4 m4v mkv mov avi webm mpg mpeg wmv flv mts m2ts 3gp ogv h264 h265 mjpeg";

/// Refuses an output that cannot be written, or would replace an input, a recording or another output.
pub fn check<'a>(
    outputs: impl IntoIterator<Item = (&'a PathBuf, Kind<'a>)>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let inputs: HashSet<PathBuf> = inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut taken = HashSet::new();
    for (output, kind) in outputs {
        let (name, folder) = (output.display(), folder_of(output));
        ensure!(folder.is_dir(), "{name}: there is no folder {}; make it first", folder.display());
        ensure!(!output.is_dir(), "{name}: this is a folder; name a file");
        let absolute = output.canonicalize().or_else(|_| std::path::absolute(output))?;
        ensure!(
            !inputs.contains(&absolute),
            "{name}: the output would replace an input; give it another name"
        );
        ensure!(taken.insert(absolute), "{name}: two outputs have this name; change one");
        let is_recording = output.is_file() && RECORDINGS.split(' ').any(|ending| ends_in(output, ending));
        // Models are often named `.bin` too, and located trajectories `.tum`.
        let is_replaceable = (ends_in(output, "bin") || matches!(kind, Kind::Trajectory))
            && (kind.recognises(output) || output.metadata().is_ok_and(|file| file.len() == 0));
        ensure!(
            !is_recording || is_replaceable || matches!(kind, Kind::Picture),
            "{name}: the output would replace a recording; give it another name"
        );
        let Some(target) = whole_file::target(output)? else { continue };
        whole_file::start(&target).with_context(|| {
            format!(
                "{name}: no file can be written in {}, so choose another folder",
                folder_of(&target).display()
            )
        })?;
        if let Some(warning) = kind.ending_warning(output) {
            console::say(format_args!("warning: {name}: {warning}"));
        }
    }
    Ok(())
}
