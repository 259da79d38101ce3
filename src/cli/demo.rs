//! `nearmark demo`

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Parser;
use nearmark::input::Sensor;
use nearmark::simulate::World;

use super::console;

const LAP_METRES: f64 = 60.0;
const LAP_FRAMES: usize = 300;
const REPORT: &str = "report.html";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark demo")]
pub struct Args {
    /// The folder for the runs, models, scores and reports
    #[arg(default_value = "nearmark-demo")]
    dir: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let day = World::new(1, LAP_METRES)?;
    let dusk = day.clone().at_dusk();
    let mut out = io::stdout();
    writeln!(
        out,
        "A robot drives two laps of {:.0} m, the second at dusk and on another line.",
        day.length()
    )?;
    for sensor in [Sensor::Camera, Sensor::Sonar, Sensor::Laser] {
        let dir = args.dir.join(sensor.to_string());
        let first = day.record(dir.join("lap1"), sensor, &day.lap(LAP_FRAMES, 1), 1)?;
        let second = dusk.record(dir.join("lap2"), sensor, &dusk.lap(LAP_FRAMES, 2), 2)?;
        let (model, scores) = (dir.join("model.nearmark"), dir.join("scores.csv"));
        writeln!(out, "\n== {sensor} ==")?;
        show(&[&"train", &first, &"--radius", &"2", &"-o", &model])?;
        show(&[&"score", &model, &second, &"-o", &scores])?;
        show(&[&"eval", &model, &second, &"--report", &dir.join(REPORT)])?;
    }
    let report = args.dir.join(Sensor::Camera.to_string()).join(REPORT);
    console::say(format_args!("\nOpen {} in a browser; each sensor has one.", report.display()));
    Ok(())
}

/// Prints a command as a user would type it, and runs it.
fn show(words: &[&dyn AsRef<OsStr>]) -> anyhow::Result<()> {
    let words: Vec<&OsStr> =
        [OsStr::new("nearmark")].into_iter().chain(words.iter().map(|word| word.as_ref())).collect();
    let typed = |word: &&OsStr| match word.to_string_lossy() {
        plain if plain.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) => plain.into_owned(),
        other => format!("'{}'", other.replace('\'', r"'\''")),
    };
    writeln!(io::stdout(), "$ {}", words.iter().map(typed).collect::<Vec<_>>().join(" "))?;
    super::run(super::Cli::try_parse_from(words)?.command)
}
