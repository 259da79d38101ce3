//! `nearmark edit`

use std::path::PathBuf;

use crate::input::read_landmarks_about;
use crate::landmarks::{Edit, Model};
use anyhow::Context;

use super::console;
use super::output::{Kind, Outcome, Outputs};
use crate::words::counted;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark edit site.nearmark --rename L0005=dock --remove L0030 -o named.nearmark
  nearmark edit site.nearmark --landmarks places.csv -o named.nearmark")]
#[group(id = "edit")]
#[command(group = clap::ArgGroup::new("change").args(["rename", "remove", "landmarks"]).multiple(true).required(true))]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// The model to write. It may be the same file
    #[arg(short, long, value_name = "NEW")]
    output: PathBuf,
    /// Give a landmark another name. It may be given many times
    #[arg(long, value_name = "OLD=NEW")]
    rename: Vec<String>,
    /// Remove a landmark. It may be given many times
    #[arg(long, value_name = "NAME")]
    remove: Vec<String>,
    /// A table of landmarks. Those that the model has, after any renaming, are moved, and the others are added
    #[arg(long, value_name = "FILE")]
    landmarks: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut output =
        Outputs::new(&args.landmarks).add(&args.output, Kind::Model)?.claim(Some(&args.model))?;
    let model = Model::load(&args.model)?;
    let mut edit = args.remove.iter().fold(Edit::default(), Edit::remove);
    for pair in &args.rename {
        // A name may hold an equals sign too.
        let splits = pair.match_indices('=').map(|(at, _)| (&pair[..at], &pair[at + 1..]));
        let known = splits.clone().find(|(old, _)| model.landmarks().iter().any(|it| it.name == *old));
        let (old, new) = known
            .or(splits.map(|(old, new)| (old.trim(), new)).next())
            .ok_or_else(|| console::usage(format!("--rename takes OLD=NEW, not {pair:?}")))?;
        edit = edit.rename(old, new.trim());
    }
    let placed =
        args.landmarks.as_ref().map(|path| read_landmarks_about(path, model.geo_origin())).transpose()?;
    let edit = placed.into_iter().flatten().fold(edit, Edit::place);
    let edited = model.edit(&edit).with_context(|| args.model.display().to_string())?;
    output.save_model(&edited, Outcome::Succeeded)?;
    let count = edited.landmarks().len();
    let added = count + args.remove.len() - model.landmarks().len();
    console::say(format_args!(
        "wrote {}, with {}, {added} of them new",
        output.path.display(),
        counted(count, "landmark")
    ));
    Ok(())
}
