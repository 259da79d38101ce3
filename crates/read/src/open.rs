//! Chooses the reader for a path.

use std::path::Path;

use crate::decode::cloud;
use crate::error::{Error, Placed};
use crate::options::RunOptions;
use crate::paths::{endings, extension, file_size, is_video, sensor_of};
use crate::poses::file::PoseFile;
use crate::run::Run;
use crate::sources::{carmen, file_list, folder, long_recording, manifest, traces, video};
use crate::table::Table;
use crate::{labels, poses};

impl Run {
    /// Opens a video, an image, a WAV or FLAC file, a point cloud, a folder of those, a folder of such folders, a manifest,
    /// a table or array of traces, a CARMEN log or, with the feature `ros`, a ROS recording.
    ///
    /// ```no_run
    /// use nearmark_read::{Run, RunOptions};
    ///
    /// for record in Run::open("monday.csv", &RunOptions::default())? {
    ///     let record = record?;
    ///     println!("{} is a {} frame", record.source(), record.decode()?.sensor());
    /// }
    /// # Ok::<(), nearmark_read::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>, options: &RunOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let run = find_frames(path, options).and_then(|run| poses::attach(run, options));
        let mut run = run.and_then(|run| labels::attach(run, path, options)).in_file(path)?;
        (run.name, run.own_contrast) = (path.display().to_string(), options.decoding.own_contrast);
        options.geo_origin.into_iter().for_each(|origin| run.measure_from(origin));
        Ok(run)
    }
}

fn find_frames(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    #[cfg(feature = "ros")]
    if crate::ros::storage::names::is_recording(path) {
        return crate::ros::open(path, options);
    }
    let list = path.join("data.csv");
    if manifest::is_euroc(&list) && path.join("data").is_dir() {
        return manifest::open(&list, options).in_file(&list);
    }
    if path.is_dir() {
        return folder::open(path, options);
    }
    file_size(path)?;
    match extension(path).as_str() {
        "wav" | "flac" if let Some(period) = options.ping_period => {
            long_recording::open(path, period, options)
        }
        "npy" if options.asks_for_traces() || !cloud::holds_points(path) => traces::open(path, options),
        "npy" => file_list::of_one(path, options).inspect(|run| {
            run.notes.add(
                "read the array as one cloud; for a ping or scan in each row, give \
                 the option `sample_rate` or the option `field_of_view`",
            );
        }),
        _ if sensor_of(path).is_some() => file_list::of_one(path, options),
        _ if is_video(path) => video::open(path, options),
        "csv" | "tsv" | "txt" if options.asks_for_traces() => traces::open(path, options),
        "csv" | "tsv" => manifest::open(path, options),
        "log" | "clf" | "carmen" | "gz" => carmen::open(path),
        "yaml" | "yml" => crate::sources::occupancy::open(path),
        "tum" | "kitti" | "gpx" => {
            Err(error!("this is a pose file, not a run").option_remedy("give it with the option `poses`"))
        }
        _ => Err(error!("the name's ending is not that of a run").remedy(format!(
            "give a folder, a video, a manifest (.csv), traces (.npy, or .txt with the option `sample_rate` \
             or the option `field_of_view`), a CARMEN log (.log, .clf, .gz), \
             a ROS recording (.bag, .db3, .mcap) or a frame ({}); \
             give a pose file with the option `poses`",
            endings()
        ))),
    }
}

impl PoseFile {
    /// Whether a file is to be taken for poses, since with these options it cannot be a run.
    pub fn recognises(path: impl AsRef<Path>, options: &RunOptions) -> bool {
        let path = path.as_ref();
        ["txt", "tum", "kitti", "gpx", "csv", "tsv"].contains(&extension(path).as_str())
            && path.is_file()
            && !options.asks_for_traces()
            && !Table::has_column(path, "file")
            && !manifest::is_euroc(path)
    }
}
