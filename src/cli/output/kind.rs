//! What an output holds, and the file endings that suit it.

use std::path::Path;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Endings that tell other programs what format a file has.
const FORMAT_ENDINGS: &str = "csv tsv json jsonl ndjson html htm xml md pdf xls xlsx ods parquet feather h5 mat pkl npy npz \
                              onnx toml yaml yml png svg jpg jpeg gz zst zip bag mcap db3 nearmark learner";

#[derive(ValueEnum, Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Format {
    Csv,
    Jsonl,
    Tum,
    G2o,
}

impl Format {
    /// Parses the `--format` of a command that offers these.
    pub fn among(names: &'static [&'static str]) -> impl TypedValueParser<Value = Self> {
        PossibleValuesParser::new(names).try_map(|name| Self::from_str(&name, false))
    }

    /// The format that a file's ending asks for.
    pub fn of_file(path: &Path) -> Self {
        if ends_in(path, "jsonl") { Self::Jsonl } else { Self::Csv }
    }

    pub fn ending(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Model,
    /// A model with no training frames, which can be made again from the full one.
    Export,
    Learner,
    /// With a name for its rows.
    Table(Format, &'static str),
    Visits,
    Page,
    Picture,
    /// Either file of an occupancy map.
    Map,
    /// One of the demo's recordings.
    Simulated,
    Runs,
}

impl Kind {
    /// What to tell the user if the name's ending promises another format.
    pub(super) fn ending_warning(self, path: &Path) -> Option<String> {
        let (format, endings, remedy) = match self {
            Self::Model | Self::Export => ("a model", "nearmark", "name it .nearmark"),
            Self::Learner => ("a saved learner", "learner nearmark", "name it .learner"),
            Self::Table(Format::Csv, _) => ("CSV", "csv", "name it .csv, or give --format jsonl"),
            Self::Table(Format::Jsonl, _) => ("JSON", "jsonl ndjson", "name it .jsonl, or give --format csv"),
            Self::Table(Format::Tum, _) => ("a TUM trajectory", "tum", "name it .tum or .txt"),
            Self::Table(Format::G2o, _) => ("a graph for g2o", "g2o", "name it .g2o"),
            Self::Visits => ("CSV", "csv", "name it .csv, as --format does not apply to visits"),
            Self::Runs => ("CSV", "csv", "name it .csv, as --format does not apply to the table of runs"),
            Self::Page => ("HTML", "html htm", "name it .html"),
            Self::Picture | Self::Map | Self::Simulated => return None,
        };
        (ends_in(path, FORMAT_ENDINGS) && !ends_in(path, endings))
            .then(|| format!("the ending names another format, but the file will hold {format}; {remedy}"))
    }
}

/// Whether the name has any of these endings, which have spaces between them.
pub fn ends_in(path: &Path, endings: &str) -> bool {
    path.extension().is_some_and(|found| endings.split(' ').any(|ending| found.eq_ignore_ascii_case(ending)))
}
