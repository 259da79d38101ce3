//! `nearmark info`

mod run;

use std::f64::consts::TAU;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::input::{Landmark, Pose, PoseFile};
use crate::landmarks::Model;

use super::output::{self, Cell, Format, Table, geo_cells, geo_columns};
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
        return output::print(|out| Ok(write_landmarks(out, &model)?));
    }
    let mut source = args.reading.source(&args.path)?;
    source.options = source.options.reduced(false);
    let is_model = output::is_saved_model(&args.path) || output::ends_in(&args.path, "nearmark");
    output::print_facts(&if is_model {
        Model::load(&args.path)?.summary()
    } else if PoseFile::recognises(&args.path, &source.options) {
        run::pose_file_facts(&PoseFile::open(&args.path)?)
    } else {
        run::facts(&source, args.reading.topic.is_some())?
    })
}

/// In the form that `train --landmarks` reads.
fn write_landmarks(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    let filled = |pose: Pose| if pose.heading.is_some() { 5 } else { 4 };
    let columns =
        model.landmarks().iter().filter_map(|landmark| landmark.pose.map(filled)).max().unwrap_or(1);
    let names = [&["name", "x", "y", "z", "heading"][..columns], geo_columns(model.geo_origin())].concat();
    let mut table = Table::new(out, Format::Csv, &names);
    for Landmark { name, pose, .. } in model.landmarks() {
        let [x, y, z] = [0, 1, 2].map(|axis| Cell::Exact(pose.map(|pose| pose.position[axis])));
        // A log may count whole turns, which in a table would pass for degrees.
        let heading = Cell::Exact(pose.and_then(|pose| Some(pose.heading? % TAU)));
        let cells = [Cell::Text(Some(name)), x, y, z, heading].into_iter().take(columns);
        table.row(cells.chain(geo_cells(model.geo_origin(), *pose)))?;
    }
    Ok(())
}
