//! `nearmark demo`

mod files;
mod mcap;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::simulate::World;
use files::{Drive, Recorded, words};

use super::console;

const LAP_METRES: f64 = 60.0;
const LAP_FRAMES: usize = 300;
const REST_OF_WEEK: [&str; 3] = ["wednesday", "thursday", "friday"];

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark demo")]
pub struct Args {
    /// The folder for the runs, models, scores and reports
    #[arg(default_value = "nearmark-demo")]
    dir: PathBuf,
}

type Recorder = fn(&Drive, &Path) -> anyhow::Result<Recorded>;

pub fn run(Args { dir }: Args, execute: fn(Vec<OsString>) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let show = |phrases: &[&[OsString]]| execute(echo(phrases)?);
    let day = World::new(1, LAP_METRES)?;
    let dusk = day.clone().at_dusk();
    let (monday, tuesday) = (Drive::new(&day, LAP_FRAMES, 1), Drive::new(&dusk, LAP_FRAMES, 2));
    writeln!(
        io::stdout(),
        "A robot drives a loop of {:.0} m on Monday, and again at dusk on Tuesday.",
        day.length()
    )?;
    let recorders: [(_, Recorder); 4] = [
        ("camera", files::images),
        ("sonar", files::recording),
        ("lidar", files::clouds),
        ("laser", files::bag),
    ];
    for (sensor, record) in recorders {
        let dir = dir.join(sensor);
        let (first, second) =
            (record(&monday, &dir.join("monday"))?, record(&tuesday, &dir.join("tuesday"))?);
        let [model, scores, report] =
            ["model.nearmark", "scores.csv", "report.html"].map(|name| dir.join(name));
        writeln!(io::stdout(), "\n== {sensor} ==")?;
        show(&[&words(&[&"train"]), &first.run, &first.poses, &words(&[&"--radius", &"2", &"-o", &model])])?;
        show(&[&words(&[&"score", &model]), &second.run, &words(&[&"-o", &scores])])?;
        show(&[&words(&[&"eval", &model]), &second.run, &second.poses, &words(&[&"--report", &report])])?;
    }
    for (seed, name) in (3..).zip(REST_OF_WEEK) {
        files::bag(&Drive::new(&day, LAP_FRAMES / 2, seed), &dir.join("laser").join("week").join(name))?;
    }
    let [model, run, poses] =
        ["model.nearmark", "tuesday.mcap", "poses.csv"].map(|name| dir.join("laser").join(name));
    writeln!(io::stdout(), "\n== where the robot was on Tuesday ==")?;
    show(&[&words(&[&"locate", &model, &run, &"--route", &"-o", &poses])])?;
    std::fs::read_to_string(&poses)?.lines().take(4).try_for_each(|row| writeln!(io::stdout(), "{row}"))?;

    files::labelled_bags(&dir.join("learner"))?;
    let report = dir.join("camera").join("report.html");
    console::say(format_args!("\nOpen {} in a browser; each sensor has one.", report.display()));
    Ok(())
}

/// Prints a command as a user would type it, and gives its words.
fn echo(phrases: &[&[OsString]]) -> io::Result<Vec<OsString>> {
    let line = [words(&[&"nearmark"]), phrases.concat()].concat();
    let typed = |word: &OsString| match word.to_string_lossy() {
        plain if plain.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) => plain.into_owned(),
        other => format!("'{}'", other.replace('\'', r"'\''")),
    };
    writeln!(io::stdout(), "$ {}", line.iter().map(typed).collect::<Vec<_>>().join(" "))?;
    Ok(line)
}
