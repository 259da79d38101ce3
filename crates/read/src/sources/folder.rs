//! A folder of frames, or a folder in which each subfolder holds the frames of one landmark.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::file_list;
use crate::error::{Error, Notes, Placed};
use crate::frame::Sensor;
use crate::labels::landmarks;
use crate::options::RunOptions;
use crate::paths::{endings, extension, is_image_or_ping, is_video, sensor_of};
use crate::run::Run;

pub fn open(folder: &Path, options: &RunOptions) -> Result<Run, Error> {
    let Listing { frames, others } = Listing::of(folder)?;
    let has_images_or_pings = frames.first().is_some_and(|frame| is_image_or_ping(&frame.file));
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
    let remark = match subfolders.iter().find(|(name, _)| is_data_set_name(name)) {
        _ if !may_be_landmarks => String::new(),
        Some((name, _)) => format!(" ({} names a part of a data set, so it is no landmark)", name.display()),
        None => {
            names.retain(|name| subfolders.iter().all(|(subfolder, _)| subfolder != name));
            return open_labelled(folder, subfolders, names, options);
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
        let listing = Listing::of(&path).in_file(&path)?;
        found.extend((!listing.frames.is_empty()).then(|| (name.clone(), listing)));
    }
    Ok(found)
}

fn no_frames(folder: &Path, names: &[OsString], remark: &str) -> Error {
    let video = names.iter().map(|name| folder.join(name)).find(|path| is_video(path));
    let remedy = match (subfolder_of_frames(folder, names), video) {
        (Some(subfolder), _) => {
            format!("give the folder that directly holds them, such as {}", subfolder.display())
        }
        (None, Some(video)) => format!("give each video as a run, such as {}", video.display()),
        (None, None) => format!("give a manifest, a log, or a folder of frames ({})", endings()),
    };
    let contents = if names.is_empty() { String::new() } else { format!(", only {}", some_of(names)) };
    error!("the folder holds no frames{contents}{remark}").remedy(remedy)
}

/// Data sets keep their frames a level or two down, often beside depth images.
fn subfolder_of_frames(folder: &Path, names: &[OsString]) -> Option<PathBuf> {
    let inside = |folder: &PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().take(20).map(|entry| entry.path())
    };
    let mut level: Vec<_> = names.iter().take(20).map(|name| folder.join(name)).collect();
    for _ in 0..3 {
        let with_frames = level.iter().filter(|folder| inside(folder).any(|file| sensor_of(&file).is_some()));
        if let Some(found) = with_frames.min_by_key(|folder| (folder.ends_with("depth"), *folder)) {
            return Some(found.clone());
        }
        level = level.iter().flat_map(inside).collect();
    }
    None
}

/// What data sets call the folders of their sensors and splits, without any number at the end.
const DATA_SET_NAMES: &str = "rgb depth color colour gray grey mono ir infra thermal image images img imgs frames \
    cam camera left right stereo mask masks labels velodyne lidar ouster livox pcd clouds scans data \
    train training test testing val valid validation query database seq sequence run";

/// Whether a subfolder's name is that of a part of a data set, such as `rgb`, `image_02` or `depth_left`.
fn is_data_set_name(name: &OsString) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| DATA_SET_NAMES.split(' ').any(|known| known == word))
}

/// `skipped` is what lies beside the subfolders.
fn open_labelled(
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
        landmarks::add_name(&landmark, &mut names).in_file(&folder.join(subfolder))?;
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

/// Files that Windows creates in folders. On other systems the names of such files start with a dot.
const SYSTEM_FILES: [&str; 2] = ["thumbs.db", "desktop.ini"];

struct Listing {
    /// In order of time if their names are times, and otherwise in natural order.
    frames: Vec<Entry>,
    others: Vec<OsString>,
}

impl Listing {
    /// The frames are the images and pings. If there is none, they are the clouds with the most common ending.
    fn of(folder: &Path) -> Result<Self, Error> {
        let mut names = Vec::new();
        for entry in folder.read_dir()? {
            let name = entry?.file_name();
            let key = name.to_string_lossy().to_lowercase();
            if !key.starts_with('.') && !SYSTEM_FILES.contains(&key.as_str()) {
                names.push((key, name));
            }
        }
        names.sort_unstable_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
        let mut clouds = BTreeMap::<_, usize>::new();
        for (_, name) in names.iter().filter(|(_, name)| sensor_of(name.as_ref()) == Some(Sensor::Lidar)) {
            *clouds.entry(extension(name.as_ref())).or_default() += 1;
        }
        let has_others = names.iter().any(|(_, name)| is_image_or_ping(name.as_ref()));
        let commonest = clouds.into_iter().max_by_key(|(_, count)| *count).filter(|_| !has_others);
        let is_frame = |name: &OsString| match &commonest {
            Some((ending, _)) => extension(name.as_ref()) == *ending,
            None => is_image_or_ping(name.as_ref()),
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

fn note_skipped(names: &[OsString], notes: &Notes) {
    if !names.is_empty() {
        notes.add(format!("skipped what is not a frame: {}", some_of(names)));
    }
}

fn some_of(names: &[OsString]) -> String {
    let shown: Vec<_> = names.iter().take(3).map(|name| name.to_string_lossy()).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
