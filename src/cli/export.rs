//! `nearmark export`

use std::path::PathBuf;

use nearmark::landmarks::Model;

use super::{console, output};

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
    output::check(&[&args.output], [&args.model])?;
    Model::load(&args.model)?.export().save(&args.output)?;
    console::say(format_args!("wrote {}", args.output.display()));
    Ok(())
}
