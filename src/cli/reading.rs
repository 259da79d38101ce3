//! The options that say how to read a run.

use std::io::{BufReader, stdin};
use std::path::{Path, PathBuf};

use crate::input::{Frame, PingPeriod, Run, RunOptions};
use crate::landmarks::{Config, Model};
use anyhow::Context;

use super::console::{say_notes, usage};
use super::stop;
use super::values::{finite, limit, ping_period, size};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading runs")]
#[group(id = "reading")]
pub struct Args {
    /// Runs without poses correspond frame for frame
    #[arg(long)]
    pub aligned: bool,
    /// The ROS topic of the frames, if there are several. For a ring of Range topics, a list such as
    /// /left,/right or '/sonar/*'
    #[arg(long, value_name = "NAME")]
    pub topic: Option<String>,
    /// The ROS topic of the poses [default: the best there is]
    #[arg(long, value_name = "NAME", conflicts_with = "poses")]
    pose_topic: Option<String>,
    /// A TUM, KITTI or EuRoC trajectory, a GPX track, or a table with `x` and any of `time`, `y`, `z` and
    /// `heading`, or with `latitude` and `longitude`. Give it once for each run, in order
    #[arg(long, value_name = "FILE")]
    poses: Vec<PathBuf>,
    /// A table of `start,end,landmark` in seconds, or an Audacity label track. Give it once for each run, in order
    #[arg(long, value_name = "FILE", conflicts_with_all = ["poses", "pose_topic"])]
    labels: Vec<PathBuf>,
    /// Added to a frame's time to give the time on the clock of the poses or labels
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = finite)]
    time_offset: Option<f64>,
    /// A frame farther than this from every pose has none
    #[arg(long, value_name = "SECONDS", value_parser = limit)]
    max_time_gap: Option<f64>,
    /// The audio channel, counting from 0 [default: the model's, or all]
    #[arg(long, value_name = "N")]
    pub channel: Option<usize>,
    /// Split a long recording into pings: every so many seconds, or at each transmit pulse
    #[arg(long, value_name = "SECONDS|auto", value_parser = ping_period)]
    ping_period: Option<PingPeriod>,
    /// Read a bare table of traces as pings at this rate
    #[arg(long, value_name = "HZ", value_parser = size, conflicts_with = "field_of_view")]
    sample_rate: Option<f64>,
    /// Read a bare table of traces as scans over this angle
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, value_parser = finite)]
    field_of_view: Option<f64>,
    /// As a new model reads runs, until `follow` is given another.
    #[arg(skip = RunOptions::for_training())]
    defaults: RunOptions,
}

/// A run that is ready to be opened.
pub struct Source {
    pub path: PathBuf,
    pub options: RunOptions,
    /// The file of its poses or labels.
    pub truth: Option<PathBuf>,
}

impl Source {
    pub fn open(&self) -> anyhow::Result<Run> {
        if self.path == Path::new("-") {
            return Ok(Run::live(BufReader::new(stop::Input::new(stdin())?), &self.options));
        }
        Ok(Run::open(&self.path, &self.options)?)
    }
}

impl Args {
    /// Reads runs as the model's were read, unless a flag says otherwise.
    pub fn follow(&mut self, model: &Model) {
        self.defaults = model.run_options();
    }

    /// Keeps the colour of images if the config uses it.
    pub fn suit(&mut self, config: &Config) {
        if config.extract.colour {
            self.defaults = self.defaults.clone().colour(true);
        }
    }

    /// The files of poses and labels.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.poses.iter().chain(&self.labels)
    }

    /// Pairs each run with its options.
    pub fn sources(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<Source>> {
        let runs = paths.len();
        for (flag, files) in [("--poses", self.poses.len()), ("--labels", self.labels.len())] {
            if files != 0 && files != runs {
                return Err(usage(format!(
                    "give {flag} once for each run, in order: {runs} here, not {files}"
                )));
            }
        }
        if !self.labels.is_empty() && paths.iter().any(|path| path == "-") {
            return Err(usage("--labels needs a recorded run, and not live frames"));
        }
        let source = |(run, path): (usize, &PathBuf)| {
            let truth = self.poses.get(run).or(self.labels.get(run)).cloned();
            Source { path: path.clone(), options: self.options(run), truth }
        };
        Ok(paths.iter().enumerate().map(source).collect())
    }

    /// For a command that takes one run.
    pub fn source(&self, path: &Path) -> anyhow::Result<Source> {
        Ok(self.sources(&[path.to_owned()])?.swap_remove(0))
    }

    fn options(&self, run: usize) -> RunOptions {
        let mut options = self.defaults.clone();
        options = given(options, self.topic.as_ref(), RunOptions::topic);
        options = given(options, self.pose_topic.as_ref(), RunOptions::pose_topic);
        options = given(options, self.poses.get(run), RunOptions::poses);
        options = given(options, self.labels.get(run), RunOptions::labels);
        options = given(options, self.time_offset, RunOptions::time_offset);
        options = given(options, self.max_time_gap, RunOptions::max_time_gap);
        options = given(options, self.channel, RunOptions::channel);
        options = given(options, self.ping_period, RunOptions::ping_period);
        options = given(options, self.sample_rate, RunOptions::sample_rate);
        given(options, self.field_of_view.map(f64::to_radians), RunOptions::field_of_view)
    }

    /// One frame of a run.
    pub fn frame(&self, path: &Path, index: usize) -> anyhow::Result<Frame> {
        let mut run = self.source(path)?.open()?;
        let missing =
            || format!("{}: there is no frame {index}; `nearmark info` counts them", path.display());
        let frame = run.nth(index).with_context(missing)??.decode()?;
        say_notes(&run);
        Ok(frame)
    }
}

/// Sets an option on a builder if the user gave it.
pub fn given<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}
