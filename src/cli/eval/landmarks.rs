//! How each landmark did.

use std::path::Path;

use nearmark::input::Landmark;
use nearmark::landmarks::Passes;

use crate::cli::output::{self, Format, Kind, Outcome};

const COLUMNS: &str = "landmark,passed,found,confused_with,confusions,stale";
const MOST_NAMED: usize = 12;

pub fn kind(path: &Path) -> Kind {
    Kind::Table(Format::of_file(path), "landmarks")
}

pub fn write(path: &Path, landmarks: &[Landmark], passes: &[Passes], outcome: Outcome) -> anyhow::Result<()> {
    let format = Format::of_file(path);
    let name = |landmark: usize| format.text(&landmarks[landmark].name).into_owned();
    output::write(path, kind(path), outcome, |out| {
        if format == Format::Csv {
            writeln!(out, "{COLUMNS}")?;
        }
        for (landmark, it) in passes.iter().enumerate() {
            let [passed, found, confusions] =
                [it.passed, it.found, it.confusions].map(|count| Some(count.to_string()));
            let stale = Some(it.is_stale().to_string());
            format.row(
                out,
                COLUMNS,
                &[Some(name(landmark)), passed, found, it.confused_with.map(name), confusions, stale],
            )?;
        }
        Ok(())
    })
}

/// Names the landmarks that were missed more often than they were found.
pub fn stale(landmarks: &[Landmark], passes: &[Passes]) -> String {
    let stale = landmarks.iter().zip(passes).filter(|(_, passes)| passes.is_stale());
    let names: Vec<&str> = stale.map(|(landmark, _)| landmark.name.as_str()).collect();
    match names.split_at_checked(MOST_NAMED) {
        _ if names.is_empty() => "none".into(),
        Some((named, rest)) if !rest.is_empty() => {
            format!("{} and {} more, which --per-landmark lists", named.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
