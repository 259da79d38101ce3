//! The config file of `train` and `extract`.

use std::path::Path;

use crate::extract::Pulse;
use crate::input::{Frame, Run, RunOptions};
use crate::landmarks::Config;
use anyhow::Context;

/// With the samples of any pulse that it names.
pub fn read(path: &Path) -> anyhow::Result<Config> {
    let parse = || {
        let mut config: Config = toml::from_str(&std::fs::read_to_string(path)?)?;
        if let Some(Pulse::File(file)) = &config.extract.pulse {
            let file = path.parent().unwrap_or(path).join(file);
            config.extract.pulse = Some(pulse(&file).context("setting `extract.pulse`")?);
        }
        anyhow::Ok(config)
    };
    parse().with_context(|| path.display().to_string())
}

fn pulse(path: &Path) -> anyhow::Result<Pulse> {
    let mut run = Run::open(path, &RunOptions::default())?;
    let frame = run.next().transpose()?.map(|record| record.decode()).transpose()?;
    super::console::say_notes(&run);
    match (frame, run.next()) {
        (Some(Frame::Waveform(pulse)), None) => Ok(Pulse::from(&pulse)),
        _ => anyhow::bail!("{}: this is not one sound; give a WAV or FLAC file", path.display()),
    }
}
