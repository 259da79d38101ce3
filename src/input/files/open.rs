//! Chooses the reader for a path.

use std::path::Path;

use super::paths::{extension, not_a_file};
#[cfg(feature = "ros")]
use super::ros;
use super::{
    Error, Run, RunOptions, carmen, decode, file_list, folder, labels, long_recording, manifest, poses,
    traces, video,
};

impl Run {
    /// Opens an image, a WAV or FLAC file, a point cloud, a folder of those, a folder of such folders, a manifest,
    /// a table or array of traces, a CARMEN log or, with the feature `ros`, a ROS recording.
    ///
    /// ```no_run
    /// use nearmark::input::{Run, RunOptions};
    ///
    /// for record in Run::open("monday.csv", &RunOptions::default())? {
    ///     let record = record?;
    ///     println!("{} is a {} frame", record.source(), record.decode()?.sensor());
    /// }
    /// # Ok::<(), nearmark::input::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>, options: &RunOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let run = match extension(path).as_str() {
            #[cfg(feature = "ros")]
            _ if ros::is_recording(path) => ros::open(path, options),
            _ if manifest::is_euroc(&path.join("data.csv")) && path.join("data").is_dir() => {
                let list = path.join("data.csv");
                manifest::open(&list, options).map_err(|error| error.in_file(&list))
            }
            _ if path.is_dir() => folder::open(path, options),
            _ if !path.is_file() => Err(not_a_file(path)),
            "wav" | "flac" if let Some(period) = options.ping_period => {
                long_recording::open(path, period, options)
            }
            "npy" if traces::are_asked_for(options) || !decode::cloud::holds_points(path) => {
                traces::open(path, options)
            }
            "npy" => file_list::of_one(path, options).inspect(|run| {
                run.notes.add(
                    "read the array as one cloud; for a ping or scan in each row, give \
                     `RunOptions::sample_rate` or `RunOptions::field_of_view`"
                        .into(),
                );
            }),
            _ if decode::sensor_of(path).is_some() => file_list::of_one(path, options),
            _ if video::is_video(path) => Err(video::refusal(path)),
            "csv" | "tsv" | "txt" if traces::are_asked_for(options) => traces::open(path, options),
            "csv" | "tsv" => manifest::open(path, options),
            "log" | "clf" | "carmen" | "gz" => carmen::open(path),
            "tum" | "kitti" => Err(Error::new("this is a pose file, not a run")
                .option_remedy("give it with `RunOptions::poses`")),
            _ => Err(Error::new("the name's ending is not that of a run").remedy(format!(
                "give a folder, a manifest (.csv), traces (.npy, or .txt with `RunOptions::sample_rate` \
                 or `RunOptions::field_of_view`), a CARMEN log (.log, .clf, .gz), \
                 a ROS recording (.bag, .db3, .mcap) or a frame ({}); \
                 give a pose file with `RunOptions::poses`",
                decode::endings()
            ))),
        };
        let run = run
            .and_then(|run| poses::attach(run, options))
            .and_then(|run| labels::attach(run, path, options));
        let mut run = run.map_err(|error| error.in_file(path))?.named(path.display().to_string());
        run.own_contrast = options.decoding.own_contrast;
        Ok(run)
    }
}
