//! `nearmark learn`: the bare on-line learner, on bags written as JSON lines.

mod lines;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::learn::{Config, Learner, Prediction};
use anyhow::{Context, Result, anyhow, bail, ensure};
use lines::{BYTE_ORDER_MARK, TrialReader};

use super::output::{self, Kind, Outcome, Outputs};
use super::{console, stop};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"sizes\": [20, 20], \"shapes\": [[2, 2]]}' > config.json\n  \
    echo '{\"bag\": [[3, 4], [5, 5]], \"label\": 0.5}' | nearmark learn - --config config.json")]
pub struct Args {
    /// A trial on each line, such as {"bag": [[3, 4], [5, 5]], "label": 0.5}, or with no label to only predict; - for standard input
    #[arg(value_name = "BAGS.jsonl")]
    bags: PathBuf,
    /// The learner's settings, in a .json or .toml file; it needs `sizes` and `shapes`, or `ranges` with `half_widths` or `sample`
    #[arg(long, value_name = "FILE", required_unless_present = "resume")]
    config: Option<PathBuf>,
    /// Start from a saved learner, with its settings
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Save the learner after the last line; it may be the file given to --resume
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let saved = Outputs::new(args.config.iter().chain([&args.bags])).optional(&args.save, Kind::Learner)?;
    let saved = saved.map(|output| output.claim(args.resume.as_ref())).transpose()?;
    let mut learner = open_learner(&args)?;
    let config = learner.config();
    ensure!(config.outputs == 1, "setting `outputs` must be 1 here, as a line has one label");
    let mut reader = TrialReader::open(&args.bags, &config.views)?;
    if config.centre && learner.trials() == 0 {
        ensure!(args.bags.is_file(), "`centre` reads the bags twice, so save them to a file first");
        while let Some((bags, label)) = reader.read()? {
            label.map(|_| learner.centre_on(&bags)).transpose().with_context(|| reader.place())?;
        }
        reader = reader.reopen(&args.bags)?;
    }
    let first_trial = learner.trials();
    let mut summary = output::print(|out| stream(&mut learner, &mut reader, out));
    // A pipe cannot be read again, so what it taught before a fault is saved too.
    if summary.is_err() && (args.bags.is_file() || learner.trials() == first_trial) {
        summary = output::before(args.save.as_ref(), summary);
    } else if let Some(mut saved) = saved {
        saved.save(&learner.to_bytes()?, Outcome::failed_if(summary.is_err()))?;
        summary =
            summary.map_err(|error| anyhow!("{error:#}; what was learned is in {}", saved.path.display()));
    }
    console::say(summary?);
    Ok(())
}

/// Prints a row for each line as it is read, and returns a summary of them.
fn stream(learner: &mut Learner, reader: &mut TrialReader, out: &mut dyn Write) -> Result<String> {
    writeln!(out, "trial,label,raw,prediction")?;
    let (first_trial, mut unlabelled, mut loss) = (learner.trials(), 0_u64, 0.0);
    out.flush()?;
    while let Some((bags, label)) = reader.read().transpose().filter(stop::is_whole).transpose()? {
        let trial = learner.trials();
        let predictions = match label {
            Some(label) => learner.learn(&bags, &[(0, label)]),
            None => learner.predict(&bags),
        };
        for Prediction { raw, value, .. } in predictions.with_context(|| reader.place())? {
            if let Some(label) = label {
                loss += learner.config().loss.of(label, value);
                writeln!(out, "{trial},{label:?},{raw:?},{value:?}")?;
            } else {
                unlabelled += 1;
                writeln!(out, ",,{raw:?},{value:?}")?;
            }
        }
        // A program at the other end of a pipe may wait for each row before it sends the next line.
        out.flush()?;
    }
    let labelled = learner.trials() - first_trial;
    Ok(format!("total loss {loss:?} ({labelled} labelled, {unlabelled} unlabelled)"))
}

fn open_learner(args: &Args) -> Result<Learner> {
    let in_config = |path: &Path| format!("config {}", path.display());
    let Some(saved) = &args.resume else {
        let path = args.config.as_ref().context("give --config or --resume")?;
        return read_config(path)
            .and_then(|config| Ok(Learner::new(&config)?))
            .with_context(|| in_config(path));
    };
    let bytes = fs::read(saved).with_context(|| format!("cannot open {}", saved.display()))?;
    let mut learner = Learner::from_bytes(&bytes).with_context(|| saved.display().to_string())?;
    if let Some(path) = &args.config {
        let config = read_config(path).with_context(|| in_config(path))?;
        learner.set_memory_mb(config.memory_mb);
        ensure!(
            config == *learner.config(),
            "{} differs from the settings in {}, of which only `memory_mb` can change: leave out --config",
            in_config(path),
            saved.display()
        );
    }
    Ok(learner)
}

fn read_config(path: &Path) -> Result<Config> {
    let text = fs::read_to_string(path)?;
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => serde_json::from_str(text)?,
        Some("toml") => toml::from_str(text)?,
        _ => bail!("the name must end in .json or .toml"),
    })
}
