//! A model's landmarks as a table.

use std::f64::consts::TAU;
use std::io::Write;

use nearmark::input::Pose;
use nearmark::landmarks::Model;

use crate::cli::output::csv_text;

/// In the form that `train --landmarks` reads.
pub fn write(out: &mut dyn Write, model: &Model) -> anyhow::Result<()> {
    let has_headings =
        model.landmarks().iter().any(|landmark| landmark.pose.is_some_and(|pose| pose.heading.is_some()));
    let has_poses = model.landmarks().iter().any(|landmark| landmark.pose.is_some());
    writeln!(
        out,
        "name{}{}",
        if has_poses { ",x,y,z" } else { "" },
        if has_headings { ",heading" } else { "" }
    )?;
    for landmark in model.landmarks() {
        write!(out, "{}", csv_text(&landmark.name))?;
        if let Some(Pose { position: [x, y, z], heading, .. }) = landmark.pose {
            write!(out, ",{x},{y},{z}")?;
            if has_headings {
                // A log may count whole turns, which in a table would pass for degrees.
                write!(out, ",{}", heading.map(|heading| (heading % TAU).to_string()).unwrap_or_default())?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
