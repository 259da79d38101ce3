//! A folder of folders, in which each subfolder holds the frames of one landmark.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use super::listing::{Listing, note_skipped, some_of};
use crate::input::files::file_list::{self, Entry};
use crate::input::files::notes::Notes;
use crate::input::files::{Error, Run, RunOptions, landmarks};

/// What data sets call the folders of their sensors and splits, without any number at the end.
const DATA_SET_NAMES: &str = "rgb depth color colour gray grey mono ir infra thermal image images img imgs frames \
    cam camera left right stereo mask masks labels velodyne lidar ouster livox pcd clouds scans data \
    train training test testing val valid validation query database seq sequence run";

/// Whether a subfolder's name is that of a part of a data set, such as `rgb`, `image_02` or `depth_left`.
pub(super) fn is_data_set_name(name: &OsString) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| DATA_SET_NAMES.split(' ').any(|known| known == word))
}

/// `skipped` is what lies beside the subfolders.
pub(super) fn open(
    folder: &Path,
    subfolders: Vec<(OsString, Listing)>,
    mut skipped: Vec<OsString>,
    options: &RunOptions,
) -> Result<Run, Error> {
    let (notes, mut names, mut entries) = (Notes::default(), HashSet::new(), Vec::new());
    let listed: Vec<_> = subfolders.iter().map(|(name, _)| name.clone()).collect();
    notes.add(format!("each subfolder is a landmark: {}", some_of(&listed)));
    for (name, Listing { frames, others }) in subfolders {
        let (subfolder, landmark) = (Path::new(&name), name.to_string_lossy().into_owned());
        landmarks::add_name(&landmark, &mut names).map_err(|error| error.in_file(&folder.join(subfolder)))?;
        entries.extend(frames.into_iter().map(|entry| Entry {
            file: subfolder.join(&entry.file),
            labels: Some(vec![(landmark.clone(), 1.0)]),
            ..entry
        }));
        skipped.extend(others.iter().map(|other| subfolder.join(other).into_os_string()));
    }
    note_skipped(&skipped, &notes);
    file_list::run_of(folder, entries, options, notes)
}
