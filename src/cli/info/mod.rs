//! `nearmark info`

mod landmarks;
mod poses;
mod run;

use std::path::PathBuf;

use nearmark::input::PoseFile;
use nearmark::landmarks::Model;

use super::output;
use super::reading;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark info monday.bag
  nearmark info site.nearmark --config > site.toml")]
pub struct Args {
    /// A model, a run or a pose file
    #[arg(value_name = "MODEL|RUN")]
    path: PathBuf,
    /// Print the model's settings as a config file
    #[arg(long, conflicts_with = "landmarks")]
    config: bool,
    /// Print the model's landmarks as a table
    #[arg(long)]
    landmarks: bool,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.config {
        let config = toml::to_string(&Model::load(&args.path)?.config())?;
        return output::print(|out| Ok(out.write_all(config.as_bytes())?));
    }
    if args.landmarks {
        let model = Model::load(&args.path)?;
        return output::print(|out| landmarks::write(out, &model));
    }
    let mut source = args.reading.source(&args.path)?;
    source.options = source.options.reduced(false);
    let is_model = output::is_saved_model(&args.path) || output::ends_in(&args.path, "nearmark");
    output::print_facts(&if is_model {
        Model::load(&args.path)?.summary()
    } else if PoseFile::recognises(&args.path, &source.options) {
        poses::facts(&PoseFile::open(&args.path)?)
    } else {
        run::facts(&source, args.reading.topic.is_some())?
    })
}
