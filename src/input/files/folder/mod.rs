//! A folder of frames, or a folder of such folders.

mod labelled;
mod listing;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::notes::Notes;
use super::{Error, Run, RunOptions, decode, file_list, video};
use listing::{Listing, note_skipped, some_of};

pub(super) fn open(folder: &Path, options: &RunOptions) -> Result<Run, Error> {
    let Listing { frames, others } = Listing::of(folder)?;
    let has_images_or_pings = frames.first().is_some_and(|frame| decode::is_image_or_ping(&frame.file));
    let subfolders = if has_images_or_pings { Vec::new() } else { subfolders(folder, &others)? };
    // A few clouds beside folders of frames are maps or calibrations.
    if frames.len() > subfolders.len() {
        let notes = Notes::default();
        note_skipped(&others, &notes);
        return file_list::run_of(folder, frames, options, notes);
    }
    let mut names = others;
    names.extend(frames.into_iter().map(|frame| frame.file.into_os_string()));
    // Poses and spans of time belong to one sequence of frames.
    let may_be_landmarks = subfolders.len() > 1 && options.poses.is_none() && options.labels.is_none();
    let remark = match subfolders.iter().find(|(name, _)| labelled::is_data_set_name(name)) {
        _ if !may_be_landmarks => String::new(),
        Some((name, _)) => format!(" ({} names a part of a data set, so it is no landmark)", name.display()),
        None => {
            names.retain(|name| subfolders.iter().all(|(subfolder, _)| subfolder != name));
            return labelled::open(folder, subfolders, names, options);
        }
    };
    Err(no_frames(folder, &names, &remark))
}

/// Those that directly hold frames.
fn subfolders(folder: &Path, names: &[OsString]) -> Result<Vec<(OsString, Listing)>, Error> {
    let mut found = Vec::new();
    // Only an administrator may read the `lost+found` at the top of a disk.
    for name in names.iter().filter(|name| *name != "lost+found" && folder.join(name).is_dir()) {
        let path = folder.join(name);
        let listing = Listing::of(&path).map_err(|error| error.in_file(&path))?;
        found.extend((!listing.frames.is_empty()).then(|| (name.clone(), listing)));
    }
    Ok(found)
}

fn no_frames(folder: &Path, names: &[OsString], remark: &str) -> Error {
    let video = names.iter().map(|name| folder.join(name)).find(|path| video::is_video(path));
    let remedy = match (subfolder_of_frames(folder, names), video) {
        (Some(subfolder), _) => {
            format!("give the folder that directly holds them, such as {}", subfolder.display())
        }
        (None, Some(video)) => return video::refusal(&video),
        (None, None) => format!("give a manifest, a log, or a folder of frames ({})", decode::endings()),
    };
    let contents = if names.is_empty() { String::new() } else { format!(", only {}", some_of(names)) };
    Error::new(format!("the folder holds no frames{contents}{remark}")).remedy(remedy)
}

/// Data sets keep their frames a level or two down, often beside depth images.
fn subfolder_of_frames(folder: &Path, names: &[OsString]) -> Option<PathBuf> {
    let inside = |folder: &PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().take(20).map(|entry| entry.path())
    };
    let mut level: Vec<_> = names.iter().take(20).map(|name| folder.join(name)).collect();
    for _ in 0..3 {
        let with_frames =
            level.iter().filter(|folder| inside(folder).any(|file| decode::sensor_of(&file).is_some()));
        if let Some(found) = with_frames.min_by_key(|folder| (folder.ends_with("depth"), *folder)) {
            return Some(found.clone());
        }
        level = level.iter().flat_map(inside).collect();
    }
    None
}
