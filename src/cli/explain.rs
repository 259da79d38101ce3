//! `nearmark explain`

use std::path::PathBuf;

use crate::landmarks::Model;
use crate::report::Picture;
use anyhow::Context;

use super::output::{self, Kind, Outputs};
use super::{reading, values};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark explain site.nearmark frame.jpg -o why.png")]
pub struct Args {
    /// A model made by `train`
    model: PathBuf,
    /// An image, a ping, or a run to take one frame from
    file: PathBuf,
    /// Where to draw: a .png or .svg file
    #[arg(short, long, value_name = "PICTURE", value_parser = values::picture)]
    output: PathBuf,
    /// Which landmark [default: the one that scores best]
    #[arg(long, value_name = "NAME")]
    landmark: Option<String>,
    /// Which frame of a run, counting from 0
    #[arg(long, value_name = "N", default_value = "0")]
    frame: usize,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    let mut output = Outputs::new([&args.model, &args.file]).add(&args.output, Kind::Picture)?;
    let model = Model::load(&args.model)?;
    args.reading.follow(&model);
    let frame = args.reading.frame(&args.file, args.frame)?;
    let explanation =
        model.explain(&frame, args.landmark.as_deref()).with_context(|| args.file.display().to_string())?;
    output.draw(&Picture::of_explanation(&explanation)?)?;

    let mut facts = vec![("landmark", explanation.landmark().to_owned())];
    let totals = [("raw score", explanation.raw()), ("score", explanation.score())];
    let amounts = explanation.parts().iter().chain(&totals);
    // Adding 0 takes the sign off a negative zero.
    facts.extend(amounts.map(|&(name, amount)| (name, format!("{:7.4}", amount + 0.0))));
    output::print_facts(&facts)
}
