//! `nearmark extract`

use std::path::PathBuf;

use crate::extract::{Extractor, Stage};
use crate::input::Sensor;
use crate::landmarks::Model;
use crate::report::Picture;
use anyhow::Context;

use super::output::{self, Kind, Outputs};
use super::{config, console, reading, values};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark extract frame.jpg --model site.nearmark")]
pub struct Args {
    /// An image, a ping, a cloud, or a run to take one frame from
    file: PathBuf,
    /// Which frame of a run, counting from 0
    #[arg(long, value_name = "N", default_value = "0")]
    frame: usize,
    /// Use the [extract] table of this TOML file
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    config: Option<PathBuf>,
    /// Use this model's settings
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Also draw the signal above its points, in a .png or .svg file
    #[arg(long, value_name = "FILE", value_parser = values::picture)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    let mut outputs = Outputs::new(args.model.iter().chain(&args.config).chain([&args.file]));
    let plot = outputs.optional(&args.plot, Kind::Picture)?;
    let config = args.config.as_deref().map(config::read).transpose()?.unwrap_or_default();
    let model = args.model.as_ref().map(Model::load).transpose()?;
    model.iter().for_each(|model| args.reading.follow(model));
    args.reading.channel = args.reading.channel.or(config.extract.channel);
    args.reading.suit(&config);
    let frame = args.reading.frame(&args.file, args.frame)?;
    let stage = match &model {
        Some(model) => model.stage().clone(),
        None => Stage::for_frame(&config.extract, &frame)?,
    };
    if stage.config().steps.is_some() {
        console::say("these points are on the usual grid, and not on that of `extract.steps`");
    }
    let mut extractor = Extractor::new(stage.clone());
    let views = extractor.extract(&frame).with_context(|| args.file.display().to_string())?;
    if let Some(mut plot) = plot {
        plot.draw(&Picture::of_points(&stage, &frame)?)?;
    }
    output::print(|out| {
        // The views of a stage differ only in what their last axis holds.
        let axes = views.first().map_or(&[][..], |view| view.axes());
        let (last, positions) = axes.split_last().unwrap_or((&"", &[]));
        // For a cloud and for a ring of range finders, the last axis is not a derivative.
        let last = if stage.sensor() == Sensor::Lidar || *last == "third" { last } else { "derivative" };
        let channel = if stage.config().colour { ",channel" } else { "" };
        writeln!(out, "view,weight,{},{last}{channel}", positions.join(","))?;
        for (view, points) in views.iter().enumerate() {
            for (point, weight) in points.iter() {
                let coordinates: Vec<String> =
                    point.iter().chain(&points.channel()).map(u32::to_string).collect();
                writeln!(out, "{view},{weight},{}", coordinates.join(","))?;
            }
        }
        Ok(())
    })
}
