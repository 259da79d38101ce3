//! Runs in which each frame is a file of its own, as a folder or a manifest lists them.

use std::path::Path;

use super::entry::Entry;
use super::photographs::{self, Tagged};
use crate::error::{Error, Notes};
use crate::frame::Sensor;
use crate::options::RunOptions;
use crate::paths::sensor_of;
use crate::run::{PoseOrigin, Run};
use crate::{clock, decode};

/// Sets each entry's time from its file name. Returns `None`, and changes nothing, if the names are not times.
pub fn time_by_name(entries: &mut [Entry]) -> Option<()> {
    let names: Vec<_> =
        entries.iter().map(|entry| entry.file.file_stem()?.to_str()).collect::<Option<_>>()?;
    let times = clock::times_in_names(&names)?;
    entries.iter_mut().zip(times).for_each(|(entry, time)| entry.time = Some(time));
    Some(())
}

/// A run of one frame.
pub fn of_one(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let entry = Entry::new(path.file_name().unwrap_or_default());
    run_of(path.parent().unwrap_or(path), vec![entry], options, Notes::default())
}

pub fn run_of(
    folder: &Path,
    mut entries: Vec<Entry>,
    options: &RunOptions,
    notes: Notes,
) -> Result<Run, Error> {
    let first_from = |sensor| {
        Some((sensor, entries.iter().map(|entry| &entry.file).find(|file| sensor_of(file) == Some(sensor))?))
    };
    let mut sensors = [Sensor::Camera, Sensor::Sonar, Sensor::Lidar].into_iter().filter_map(first_from);
    match (sensors.next(), sensors.next()) {
        (Some((sensor, file)), Some((other_sensor, other_file))) => {
            let (file, other_file) = (file.display(), other_file.display());
            bail!(
                "the run mixes {sensor} frames ({file}) with {other_sensor} frames ({other_file})",
                "give each sensor its own folder or manifest"
            );
        }
        // Decode the first file now, so that the note about the chosen channel appears before any work starts.
        // An error is ignored here, as it occurs again when the frame is read.
        (Some((Sensor::Sonar, sound)), _) => drop(decode::file(&folder.join(sound), options, &notes)),
        (Some((sensor, _)), _) if options.channel.is_some() => {
            let frames = if sensor == Sensor::Camera { "images" } else { "clouds" };
            notes.add(format!("the option `channel` has no effect on {frames}"));
        }
        _ => {}
    }
    if options.ping_period.is_some() {
        notes.add(
            "the option `ping_period` has no effect here; \
             it splits a WAV or FLAC file given as a run",
        );
    }
    let is_placed = entries.iter().any(|entry| entry.pose.is_some() || entry.labels.is_some());
    let wants_poses = !is_placed && options.poses.is_none() && options.labels.is_none();
    let tagged = match entries.first().and_then(|entry| sensor_of(&entry.file)) {
        Some(Sensor::Camera) => photographs::fill(folder, &mut entries, wants_poses, &notes),
        _ => Tagged::default(),
    };
    let has_poses = entries.iter().any(|entry| entry.pose.is_some());
    let (folder, options, shared_notes) = (folder.to_owned(), options.clone(), notes.clone());
    let records = entries.into_iter().map(move |entry| {
        let source = entry.file.display().to_string();
        let mut record = decode::record(source, folder.join(&entry.file), &options, &shared_notes);
        (record.time, record.pose, record.labels) = (entry.time, entry.pose, entry.labels);
        Ok(record)
    });
    let mut run = Run::new(records, notes);
    run.pose_origin = if has_poses { PoseOrigin::Given } else { PoseOrigin::None };
    (run.geo, run.has_tagged_times) = (tagged.origin, tagged.has_times);
    Ok(run)
}
