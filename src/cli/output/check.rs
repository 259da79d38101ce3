//! Finds what is wrong with a command's outputs before it does any work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::{Format, Kind, ends_in, folder_of, is_saved_model, receipt};
use crate::cli::console;
use crate::whole_file;

/// The endings of files that a robot wrote. An existing one is refused, as `-o week/*.bag` has forgotten a name.
const RECORDINGS: &str = "bag active db3 mcap zstd wav flac log clf carmen gz npy tum kitti png jpg jpeg tif tiff bmp pgm ppm pbm pnm \
                          pcd ply bin mp4 m4v mkv mov avi webm mpg mpeg wmv flv mts m2ts 3gp ogv h264 h265 mjpeg";

/// Endings that tell other programs what format a file has.
const FORMAT_ENDINGS: &str = "csv tsv json jsonl ndjson html htm xml md pdf xls xlsx ods parquet feather h5 mat pkl npy npz \
                              onnx toml yaml yml png svg jpg jpeg gz zst zip bag mcap db3 nearmark learner";

/// Refuses an output that cannot be written, or would replace an input, a recording or another output.
pub fn check<'a>(
    outputs: impl IntoIterator<Item = (&'a PathBuf, Kind)>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let inputs: HashSet<PathBuf> = inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut taken = HashSet::new();
    for (output, kind) in outputs {
        let (name, folder) = (output.display(), folder_of(output));
        ensure!(folder.is_dir(), "{name}: there is no folder {}; make it first", folder.display());
        ensure!(!output.is_dir(), "{name}: this is a folder; name a file");
        let absolute = output.canonicalize().or_else(|_| std::path::absolute(output))?;
        ensure!(
            !inputs.contains(&absolute),
            "{name}: the output would replace an input; give it another name"
        );
        ensure!(taken.insert(absolute), "{name}: two outputs have this name; change one");
        let is_recording = output.is_file() && RECORDINGS.split(' ').any(|ending| ends_in(output, ending));
        // Models are often named `.bin` too, and located trajectories `.tum`.
        let is_replaceable = match kind {
            Kind::Picture => true,
            Kind::Trajectory if ends_in(output, "tum") => true,
            _ => {
                ends_in(output, "bin")
                    && (is_saved_model(output)
                        || receipt::recipe(output, kind).is_some()
                        || output.metadata().is_ok_and(|file| file.len() == 0))
            }
        };
        ensure!(
            !is_recording || is_replaceable,
            "{name}: the output would replace a recording; give it another name"
        );
        let Some(target) = whole_file::target(output)? else { continue };
        whole_file::start(&target).with_context(|| {
            format!(
                "{name}: no file can be written in {}, so choose another folder",
                folder_of(&target).display()
            )
        })?;
        if let Some(warning) = ending_warning(output, kind) {
            console::say(format_args!("warning: {name}: {warning}"));
        }
    }
    Ok(())
}

/// What to tell the user if the name's ending promises another format than this kind has.
fn ending_warning(path: &Path, kind: Kind) -> Option<String> {
    let (format, endings, remedy) = match kind {
        Kind::Model | Kind::Export => ("a model", "nearmark", "its usual ending is .nearmark"),
        Kind::Learner => ("a saved learner", "learner nearmark", "its usual ending is .learner"),
        Kind::Table(Format::Csv, _) => ("CSV", "csv", "name it .csv, or give --format jsonl for JSON lines"),
        Kind::Table(Format::Jsonl, _) => {
            ("JSON lines", "jsonl ndjson", "name it .jsonl, or give --format csv for CSV")
        }
        Kind::Visits => ("CSV", "csv", "name it .csv, as --format does not apply to visits"),
        Kind::Trajectory => ("a TUM trajectory", "", "name it .tum or .txt"),
        Kind::Edges => ("edges for g2o", "", "name it .g2o"),
        Kind::Page => ("HTML", "html htm", "name it .html"),
        Kind::Picture | Kind::Simulated => return None,
    };
    let is_among = |endings: &str| endings.split_whitespace().any(|ending| ends_in(path, ending));
    (is_among(FORMAT_ENDINGS) && !is_among(endings))
        .then(|| format!("the ending names another format, but the file will hold {format}; {remedy}"))
}
