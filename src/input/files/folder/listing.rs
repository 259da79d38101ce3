//! Sorts what a folder holds into frames and other things.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use crate::input::files::file_list::{self, Entry};
use crate::input::files::notes::Notes;
use crate::input::files::paths::extension;
use crate::input::files::{Error, decode};

/// Files that Windows creates in folders. On other systems the names of such files start with a dot.
const SYSTEM_FILES: [&str; 2] = ["thumbs.db", "desktop.ini"];

pub(super) struct Listing {
    /// In order of time if their names are times, and otherwise in natural order.
    pub frames: Vec<Entry>,
    pub others: Vec<OsString>,
}

impl Listing {
    /// The frames are the images and pings. If there is none, they are the clouds with the most common ending.
    pub fn of(folder: &Path) -> Result<Self, Error> {
        let mut names = Vec::new();
        for entry in folder.read_dir()? {
            let name = entry?.file_name();
            let key = name.to_string_lossy().to_lowercase();
            if !key.starts_with('.') && !SYSTEM_FILES.contains(&key.as_str()) {
                names.push((key, name));
            }
        }
        names.sort_unstable_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
        let cloud_ending = cloud_ending(names.iter().map(|(_, name)| name.as_ref()));
        let is_frame = |name: &OsString| match &cloud_ending {
            Some(ending) => extension(name.as_ref()) == *ending,
            None => decode::is_image_or_ping(name.as_ref()),
        };
        let (frames, others): (Vec<_>, Vec<_>) = names.into_iter().map(|(_, name)| name).partition(is_frame);
        let mut frames: Vec<_> = frames.into_iter().map(Entry::new).collect();
        if file_list::time_by_name(&mut frames).is_some() {
            // Natural order would put 0.5 before 0.25.
            frames.sort_by(|a, b| a.time.unwrap_or_default().total_cmp(&b.time.unwrap_or_default()));
        }
        Ok(Self { frames, others })
    }
}

/// `None` if there is an image or a ping, or no cloud.
fn cloud_ending<'a>(names: impl Iterator<Item = &'a Path>) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for name in names.filter(|name| decode::sensor_of(name).is_some()) {
        if decode::is_image_or_ping(name) {
            return None;
        }
        *counts.entry(extension(name)).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(ending, _)| ending)
}

pub(super) fn note_skipped(names: &[OsString], notes: &Notes) {
    if !names.is_empty() {
        notes.add(format!("skipped what is not a frame: {}", some_of(names)));
    }
}

pub(super) fn some_of(names: &[OsString]) -> String {
    let shown: Vec<_> = names.iter().take(3).map(|name| name.to_string_lossy()).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
