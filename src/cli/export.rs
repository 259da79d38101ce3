//! `nearmark export`

use std::path::PathBuf;

use crate::landmarks::Model;

use super::console;
use super::output::{Kind, Outcome, Outputs};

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
    let mut output = Outputs::new([&args.model]).add(&args.output, Kind::Export)?.claim(None)?;
    output.save(&Model::load(&args.model)?.export().to_bytes()?, Outcome::Succeeded)?;
    console::say(format_args!("wrote {}", args.output.display()));
    Ok(())
}
