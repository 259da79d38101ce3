//! `nearmark export`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::console;
use super::output::{Kind, Outcome, Outputs, ends_in};
use crate::landmarks::Model;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark export site.nearmark -o robot.nearmark
  nearmark export site.nearmark -o map.yaml")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// A smaller model that gives the same scores and cannot be resumed, or a .yaml file for its walls as a ROS map
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    if ends_in(&args.output, "yaml yml") {
        return write_maps(&args);
    }
    let mut output = Outputs::new([&args.model]).add(&args.output, Kind::Export)?.claim(None)?;
    output.save_model(&Model::load(&args.model)?.export(), Outcome::Succeeded)?;
    console::say(format_args!("wrote {}", args.output.display()));
    Ok(())
}

/// Each floor after the first has its number added to the name.
fn write_maps(args: &Args) -> Result<()> {
    let (model, name) = (Model::load(&args.model)?, args.model.display());
    let no_walls = || {
        format!("{name}: the model has no walls; train one on scans or clouds, with poses that have headings")
    };
    let (wall_map, mut outputs) =
        (model.parts.wall_map.as_ref().with_context(no_walls)?, Outputs::new([&args.model]));
    let (cell, stem) =
        (wall_map.ranging.cell(), args.output.file_stem().unwrap_or_default().to_string_lossy());
    for (floor, number) in wall_map.floors.iter().zip(1..) {
        let (pixels, corner) = floor
            .occupancy
            .picture()
            .with_context(|| format!("{name}: floor {number} is empty, or too large for one image"))?;
        let image = if number == 1 { format!("{stem}.pgm") } else { format!("{stem}-{number}.pgm") };
        let keys = format!(
            "image: {}\nmode: trinary\nresolution: {cell}\norigin: [{}, {}, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n",
            serde_json::Value::from(&*image),
            corner.re * cell,
            corner.im * cell
        );
        let image = args.output.with_file_name(image);
        let path = image.with_extension(args.output.extension().unwrap_or_default());
        let files =
            [(outputs.add(&image, Kind::Map)?, pixels), (outputs.add(&path, Kind::Map)?, keys.into_bytes())];
        files.into_iter().try_for_each(|(mut output, bytes)| output.save(&bytes, Outcome::Succeeded))?;
        console::say(format_args!("wrote {} and {}", path.display(), image.display()));
    }
    Ok(())
}
