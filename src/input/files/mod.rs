//! Runs and landmarks as files. Each kind of run is one module and one arm of [`Run::open`].
//!
//! A run finds its frames and gives each as a [`Record`]. `decode` turns the bytes of one into a frame, `table` reads
//! CSV for all who need it, and `poses` and `trajectory` say where each was taken.

mod carmen;
mod clock;
mod decode;
mod error;
mod file_list;
mod folder;
mod landmarks;
mod lines;
mod live;
mod long_recording;
mod manifest;
mod options;
mod poses;
mod record;
#[cfg(feature = "ros")]
mod ros;
mod run;
mod table;
mod traces;
mod trajectory;

use std::path::Path;

pub use error::Error;
pub use landmarks::read_landmarks;
pub use options::{PingPeriod, RunOptions};
pub use poses::PoseFile;
pub use record::Record;
#[cfg(feature = "ros")]
pub use ros::{RosContents, Topic};
pub use run::{PoseOrigin, Run};

impl Run {
    /// Opens an image, a WAV or FLAC file, a folder of those, a manifest, a table or array of traces, a CARMEN log
    /// or, with the feature `ros`, a ROS recording.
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
            _ if path.is_dir() => folder::open(path, options),
            _ if !path.is_file() => Err(not_a_file(path)),
            "wav" | "flac" if let Some(period) = options.ping_period => long_recording::open(path, period, options),
            _ if decode::sensor_of(path).is_some() => file_list::of_one(path, options),
            "npy" => traces::open(path, options),
            "csv" | "tsv" | "txt" if traces::are_asked_for(options) => traces::open(path, options),
            "csv" | "tsv" => manifest::open(path, options),
            "log" | "clf" | "carmen" | "gz" => carmen::open(path),
            "tum" | "kitti" => Err(Error::new("this is a pose file, not a run").remedy("put --poses before it")),
            _ => Err(Error::new("the name's ending is not that of a run").remedy(format!(
                "give a folder, a manifest (.csv), traces (.npy, or .txt with --sample-rate or --field-of-view), \
                 a CARMEN log (.log, .clf, .gz), \
                 a ROS recording (.bag, .db3, .mcap) or a frame ({}); a pose file goes after --poses",
                decode::endings()
            ))),
        };
        let run = run.and_then(|run| poses::attach(run, options));
        Ok(run.map_err(|error| error.in_file(path))?.named(path.display().to_string()))
    }
}

/// In lower case, and empty if there is none.
fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn not_a_file(path: &Path) -> Error {
    match path.metadata() {
        Ok(_) => Error::new("this is not an ordinary file").remedy("save the data to a file and give that"),
        Err(error) => error.into(),
    }
}
