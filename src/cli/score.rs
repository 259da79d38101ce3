//! `nearmark score`

use std::path::PathBuf;

use nearmark::landmarks::Model;

use super::console::{self, Bar};
use super::rows::{Layout, Rows};
use super::{output, reading};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark score site.nearmark tuesday --top 3 -o scores.csv")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// The runs to score
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Write the table to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if let Some(path) = &args.output {
        output::check(path, args.runs.iter().chain([&args.model]))?;
    }
    let model = Model::load(&args.model)?;
    output::write_to(args.output.as_deref(), |out| {
        let mut rows = Rows::start(out, args.layout, model.landmarks())?;
        for source in args.reading.sources(&args.runs)? {
            let (mut frames, bar) = (model.score_run(source.open()?), Bar::new());
            while let Some(scored) = frames.next().transpose()? {
                rows.write(frames.run().name(), &scored)?;
                bar.show("scoring", scored.record.index() + 1, frames.run().frame_count());
            }
            drop(bar);
            console::say_notes(frames.run());
        }
        Ok(())
    })
}
