//! `nearmark export`

use std::path::PathBuf;

use nearmark::landmarks::Model;

use super::console;
use super::output::{self, Kind, Outcome, Output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark export site.nearmark -o robot.nearmark")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// The smaller model to write. It gives the same scores, and cannot be resumed
    #[arg(short, long, value_name = "SMALL")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    output::check([(&args.output, Kind::Export)], [&args.model])?;
    let mut output = Output::claim(&args.output, Kind::Export, None)?;
    output.write_bytes(&Model::load(&args.model)?.export().to_bytes()?, Outcome::default())?;
    console::say(format_args!("wrote {}", args.output.display()));
    Ok(())
}
