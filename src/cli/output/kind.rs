//! The kinds of file that the commands write, and how to recognise each.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use nearmark::input::Landmark;

use super::{Format, csv_text, ends_in};

/// Enough of a file's start to recognise it. A row of JSON starts with a run's path.
const START_BYTES: u64 = 8192;

/// Endings that tell other programs what format a file has.
const FORMAT_ENDINGS: &str = "csv tsv json jsonl ndjson html htm xml md pdf xls xlsx ods parquet feather h5 mat pkl npy npz \
                              onnx toml yaml yml png svg jpg jpeg gz zst zip bag mcap db3 nearmark learner";

/// The columns of `score --visits`.
pub const VISITS_HEADER: &str = "run,landmark,first_frame,best_frame,last_frame,start,end,score";

/// The first line of `locate --format tum`.
pub const TUM_HEADER: &str = "# nearmark: timestamp tx ty tz qx qy qz qw";

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Model,
    Learner,
    /// With the landmarks that a matrix would have as its columns.
    Scores(Format, &'a [Landmark]),
    /// A row for each frame, with these columns after its time.
    Frames(Format, &'static str),
    /// Rows with only these columns.
    Table(Format, &'static str),
    Trajectory,
    Edges,
    Visits,
    Page,
    Picture,
    /// One of the demo's recordings. Only its exact bytes tell it from a real one.
    Simulated(&'a [u8]),
}

impl Kind<'_> {
    /// Whether the file is plainly an earlier output of this kind.
    pub fn recognises(self, path: &Path) -> bool {
        let length = match self {
            Self::Simulated(bytes) => bytes.len() as u64 + 1,
            // Room for each name, escaped, and for its score.
            Self::Scores(_, landmarks) => {
                landmarks.iter().fold(START_BYTES, |sum, it| sum + 6 * it.name.len() as u64 + 16)
            }
            // A user's graph may go on with vertices.
            Self::Edges => u64::MAX,
            _ => START_BYTES,
        };
        let mut start = Vec::new();
        if File::open(path).and_then(|file| file.take(length).read_to_end(&mut start)).is_err() {
            return false;
        }
        let text = String::from_utf8_lossy(&start);
        let line = |index: usize| text.split('\n').nth(index).unwrap_or_default();
        match self {
            // The zeros are the high bytes of the format number. A script may start with the same word.
            Self::Model => start.starts_with(b"nearmark") && start.get(10..12) == Some(&[0, 0]),
            Self::Learner => start.starts_with(b"nearmark learner") && start.get(18..20) == Some(&[0, 0]),
            Self::Scores(_, landmarks) => {
                let matrix = landmarks.iter().map(|landmark| landmark.name.as_str());
                has_columns(line(0), ["landmark", "score"]) || has_columns(line(0), matrix)
            }
            Self::Frames(_, columns) => has_columns(line(0), columns.split(',')),
            Self::Table(_, columns) => has_only(line(0), columns.split(',').collect()),
            Self::Trajectory => line(0) == TUM_HEADER,
            Self::Edges => text.lines().all(is_edge),
            Self::Visits => line(0) == VISITS_HEADER,
            Self::Page => line(0) == "<!doctype html>" && line(4).starts_with("<title>nearmark: "),
            Self::Picture => {
                // In a PNG file, the first chunk after the header.
                start.get(37..).is_some_and(|chunk| chunk.starts_with(b"tEXtSoftware\0nearmark"))
                    || line(0).starts_with("<svg ") && line(1) == "<!-- Drawn by nearmark -->"
            }
            Self::Simulated(bytes) => start == bytes,
        }
    }

    /// What to tell the user if the name's ending promises another format than this kind has.
    pub fn ending_warning(self, path: &Path) -> Option<String> {
        let (format, endings, remedy) = match self {
            Self::Model => ("a model", "nearmark", "its usual ending is .nearmark"),
            Self::Learner => ("a saved learner", "learner nearmark", "its usual ending is .learner"),
            Self::Scores(Format::Csv, _) | Self::Frames(Format::Csv, _) | Self::Table(Format::Csv, _) => {
                ("CSV", "csv", "name it .csv, or give --format jsonl for JSON lines")
            }
            Self::Scores(Format::Jsonl, _)
            | Self::Frames(Format::Jsonl, _)
            | Self::Table(Format::Jsonl, _) => {
                ("JSON lines", "jsonl ndjson", "name it .jsonl, or give --format csv for CSV")
            }
            Self::Visits => ("CSV", "csv", "name it .csv, as --format does not apply to visits"),
            Self::Trajectory => ("a TUM trajectory", "", "name it .tum or .txt"),
            Self::Edges => ("edges for g2o", "", "name it .g2o"),
            Self::Page => ("HTML", "html htm", "name it .html"),
            Self::Picture | Self::Simulated(_) => return None,
        };
        let is_among = |endings: &str| endings.split_whitespace().any(|ending| ends_in(path, ending));
        (is_among(FORMAT_ENDINGS) && !is_among(endings))
            .then(|| format!("the ending names another format, but the file will hold {format}; {remedy}"))
    }
}

/// Whether the line has exactly the columns of such a table. One that the user has added to is no longer only an output.
fn has_columns<'a>(line: &str, last: impl IntoIterator<Item = &'a str>) -> bool {
    has_only(line, ["run", "frame", "source", "time"].into_iter().chain(last).collect())
}

/// Whether `loops` wrote the line. Its file has no header, since GTSAM stops reading at a comment.
fn is_edge(line: &str) -> bool {
    let is_as_written = |word: &str| word.parse::<f64>().is_ok_and(|value| format!("{value:.9e}") == word);
    line.starts_with("EDGE_SE2 ") && line.split(' ').skip(6).filter(|word| is_as_written(word)).count() == 6
}

fn has_only(line: &str, columns: Vec<&str>) -> bool {
    let row = serde_json::from_str::<serde_json::Map<_, _>>(line).unwrap_or_default();
    line == columns.iter().map(|name| csv_text(name)).collect::<Vec<_>>().join(",")
        || row.len() == columns.len() && columns.iter().all(|&name| row.contains_key(name))
}
