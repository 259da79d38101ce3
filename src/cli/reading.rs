//! The options that say how to read a run, and the files that several commands take.

use std::path::Path;

use anyhow::Context;
use nearmark::input::{Frame, Run, RunOptions};
use nearmark::landmarks::Config;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading runs")]
#[group(id = "reading")]
pub struct Args {
    /// Runs without poses correspond frame for frame
    #[arg(long)]
    pub aligned: bool,
    /// The audio channel, counting from 0
    #[arg(long, value_name = "N")]
    channel: Option<usize>,
}

impl Args {
    pub fn open(&self, path: &Path) -> anyhow::Result<Run> {
        let mut options = RunOptions::default();
        if let Some(channel) = self.channel {
            options = options.channel(channel);
        }
        Ok(Run::open(path, &options)?)
    }

    /// One frame of a run.
    pub fn frame(&self, path: &Path, index: usize) -> anyhow::Result<Frame> {
        let mut run = self.open(path)?;
        let missing =
            || format!("{}: there is no frame {index}; `nearmark info` counts them", path.display());
        let frame = run.nth(index).with_context(missing)??.decode()?;
        super::console::say_notes(&run);
        Ok(frame)
    }
}

pub fn config(path: &Path) -> anyhow::Result<Config> {
    let read = || anyhow::Ok(toml::from_str(&std::fs::read_to_string(path)?)?);
    read().with_context(|| path.display().to_string())
}

/// For clap, so that a wrong value is wrong usage.
pub fn positive(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|&value: &f64| value > 0.0).ok_or_else(|| "it must be a number above 0".into())
}

/// For clap, as [`positive`].
pub fn share(text: &str) -> Result<f32, String> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or_else(|| "it must be a number from 0 to 1".into())
}
