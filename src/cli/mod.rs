//! Arguments in, library calls out. The only place that prints.

mod batch;
mod config;
mod console;
mod demo;
mod edit;
mod eval;
mod explain;
mod export;
mod extract;
mod info;
mod learn;
mod locate;
mod loops;
mod output;
mod reading;
mod score;
mod stop;
mod train;
mod values;
mod visits;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use clap::{Parser, Subcommand};

use crate::landmarks::Error;
pub use batch::table_paths;
pub use console::with_flags;

/// Learns places from a recorded robot run, then scores frames from 0 to 1 for nearness to each.
#[derive(Parser)]
#[command(
    name = "nearmark",
    version,
    after_help = "Examples:
  nearmark demo
  nearmark train monday.bag -o site.nearmark
  nearmark score site.nearmark tuesday.bag
  nearmark locate site.nearmark tuesday.bag"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulates a robot with a camera, a sonar, a lidar and a laser, trains on one lap and scores another
    Demo(demo::Args),
    /// Learns landmarks from recorded runs
    Train(train::Args),
    /// Scores each frame of a run for nearness to each landmark
    Score(score::Args),
    /// Gives the robot's pose at each frame of a run, where it is sure
    Locate(locate::Args),
    /// Finds the frames of a run that revisit earlier ones, with no model and no poses
    Loops(loops::Args),
    /// Measures a model's accuracy against a run's poses or labels
    Eval(eval::Args),
    /// Prints a frame's points
    Extract(extract::Args),
    /// Draws which points of a frame spoke for and against a landmark
    Explain(explain::Args),
    /// Renames, moves, adds and removes a model's landmarks
    Edit(edit::Args),
    /// Writes a compact model that cannot be resumed, or a model's walls as a ROS map
    Export(export::Args),
    /// Describes a model or a run
    Info(info::Args),
    /// Runs the bare on-line learner on bags of points
    Learn(learn::Args),
}

/// Runs a command line, which starts with the program's name, and gives the exit status.
pub fn main(line: Vec<OsString>) -> u8 {
    let Some(error) = execute(line).err().filter(|error| !is_closed_pipe(error)) else { return 0 };
    // Clap gives the help and the version as errors too.
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        let _ = error.print();
        return if error.use_stderr() { 2 } else { 0 };
    }
    let remedy = match error.downcast_ref() {
        Some(Error::UnknownLandmark(_)) => "; `nearmark info MODEL --landmarks` lists them",
        Some(Error::NeedsMapper) => "; give --save-every with --resume",
        _ => "",
    };
    console::say(format_args!("error: {error:#}{remedy}"));
    if error.is::<console::Usage>() { 2 } else { 1 }
}

/// As [`main`], but a failure is returned and not printed.
pub fn execute(line: Vec<OsString>) -> anyhow::Result<()> {
    match Cli::try_parse_from(line)?.command {
        Command::Demo(args) => demo::run(args, execute),
        Command::Train(args) => train::run(args),
        Command::Score(args) => score::run(args),
        Command::Locate(args) => locate::run(args),
        Command::Loops(args) => loops::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Extract(args) => extract::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Edit(args) => edit::run(args),
        Command::Export(args) => export::run(args),
        Command::Info(args) => info::run(args),
        Command::Learn(args) => learn::run(args),
    }
}

/// Replaces a file only once the new one is whole.
pub fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    crate::whole_file::write(path, |out| out.write_all(bytes))?
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|io| io.kind() == io::ErrorKind::BrokenPipe)
}
