//! `nearmark info`

mod landmarks;
mod poses;
mod run;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use nearmark::input::PoseFile;
use nearmark::landmarks::Model;

use super::{output, reading};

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
        return output::write_to(None, |out| Ok(out.write_all(config.as_bytes())?));
    }
    if args.landmarks {
        let model = Model::load(&args.path)?;
        return output::write_to(None, |out| landmarks::write(out, &model));
    }
    let source = args.reading.source(&args.path)?;
    output::print_facts(&if is_model(&args.path) {
        Model::load(&args.path)?.summary()
    } else if PoseFile::recognises(&args.path, &source.options) {
        poses::facts(&PoseFile::open(&args.path)?)
    } else {
        run::facts(&source, args.reading.topic.is_some())?
    })
}

fn is_model(path: &Path) -> bool {
    let mut start = [0; 8];
    let starts_as_one =
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && &start == b"nearmark";
    starts_as_one || output::ends_in(path, "nearmark")
}
