//! `nearmark learn`: the bare on-line learner, on bags written as JSON lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use nearmark::learn::{Bag, Config, Learner, Prediction, Trial, View};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::output;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"sizes\": [20, 20], \"shapes\": [[2, 2]]}' > config.json\n  \
    echo '{\"bag\": [[3, 4], [5, 5]], \"label\": 0.5}' | nearmark learn - --config config.json")]
pub struct Args {
    /// A trial on each line, such as {"bag": [[3, 4], [5, 5]], "label": 0.5}, or with no label to only predict; - for standard input
    #[arg(value_name = "BAGS.jsonl")]
    bags: PathBuf,
    /// The learner's settings, in a .json or .toml file; it needs `sizes` and `shapes`, or `ranges` and `half_widths`
    #[arg(long, value_name = "FILE", required_unless_present = "resume")]
    config: Option<PathBuf>,
    /// Start from a saved learner, with its settings
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Save the learner after the last line; it may be the file given to --resume
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `bag` and `label`")]
struct Line {
    bag: Option<Vec<Vec<f64>>>,
    weights: Option<Vec<f64>>,
    views: Option<Vec<Points>>,
    label: Option<f64>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `bag`")]
struct Points {
    bag: Vec<Vec<f64>>,
    weights: Option<Vec<f64>>,
}

pub fn run(args: Args) -> Result<()> {
    output::check(&Vec::from_iter(&args.save), [&args.bags].into_iter().chain(&args.config))?;
    let mut learner = open_learner(&args)?;
    let config = learner.config().clone();
    ensure!(config.outputs == 1, "setting `outputs` must be 1 here, as a line has one label");
    let mut reader = TrialReader::open(&args.bags, &config)?;
    if config.centre && learner.trials() == 0 {
        ensure!(args.bags.is_file(), "`centre` reads the bags twice, so save them to a file first");
        while reader.advance()? {
            if reader.label.is_some() {
                learner.centre_on(&[&reader.bags]).with_context(|| reader.place())?;
            }
        }
        reader = TrialReader { ignored: reader.ignored, ..TrialReader::open(&args.bags, &config)? };
    }
    let summary = stream(&mut learner, &mut reader);
    let summary = if let Some(path) = &args.save {
        // As text, because a closed pipe would otherwise end the command quietly, as if all were saved.
        let summary =
            summary.map_err(|error| anyhow!("{error:#}; nothing was saved to {}", path.display()))?;
        output::write_to(Some(path), |out| Ok(out.write_all(&learner.to_bytes()?)?))?;
        summary
    } else {
        summary?
    };
    Ok(writeln!(io::stderr(), "{summary}")?)
}

/// Prints a row for each line as it is read, and returns a summary of them.
fn stream(learner: &mut Learner, reader: &mut TrialReader) -> Result<String> {
    // Standard output flushes each line, so a program at the other end of a pipe can answer it.
    let mut out = io::stdout().lock();
    writeln!(out, "trial,label,raw,prediction")?;
    let (first_trial, mut unlabelled, mut loss) = (learner.trials(), 0_u64, 0.0);
    while reader.advance()? {
        let trial = learner.trials();
        let predictions = match reader.label {
            Some(label) => learner.learn(Trial::new(&reader.bags, &[(0, label)])),
            None => learner.predict(&reader.bags),
        };
        for Prediction { raw, value, .. } in predictions.with_context(|| reader.place())? {
            ensure!(raw.is_finite(), "{}: the weights have diverged: lower `eta` or `step`", reader.place());
            if let Some(label) = reader.label {
                loss += learner.config().loss.of(label, value);
                writeln!(out, "{trial},{label:?},{raw:?},{value:?}")?;
            } else {
                unlabelled += 1;
                writeln!(out, ",,{raw:?},{value:?}")?;
            }
        }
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

/// Reads one trial at a time into the same bags.
struct TrialReader {
    name: String,
    lines: io::Lines<BufReader<Box<dyn Read>>>,
    line_number: u64,
    /// The unknown keys that have had their warning.
    ignored: BTreeSet<String>,
    views: Vec<View>,
    bags: Vec<Bag>,
    label: Option<f64>,
}

impl TrialReader {
    fn open(path: &Path, config: &Config) -> Result<Self> {
        let (name, source): (_, Box<dyn Read>) = if path == Path::new("-") {
            ("standard input".into(), Box::new(io::stdin()))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
            (name, Box::new(file))
        };
        let bags = config.views.iter().map(|view| Bag::new(view.sizes.len())).collect();
        Ok(Self {
            name,
            lines: BufReader::new(source).lines(),
            line_number: 0,
            ignored: BTreeSet::new(),
            views: config.views.clone(),
            bags,
            label: None,
        })
    }

    fn place(&self) -> String {
        format!("{}, line {}", self.name, self.line_number)
    }

    /// Takes the bags and label from the next line that is not blank. Returns whether there was one.
    fn advance(&mut self) -> Result<bool> {
        while let Some(text) = self.lines.next() {
            self.line_number += 1;
            let text = text.with_context(|| self.place())?;
            let text = text.trim_start_matches(BYTE_ORDER_MARK);
            if !text.trim().is_empty() {
                return self.parse(text).map(|()| true).with_context(|| self.place());
            }
        }
        Ok(false)
    }

    fn parse(&mut self, text: &str) -> Result<()> {
        // The parser sees one line at a time, so its own line number would mislead.
        let line: Line = serde_json::from_str(text)
            .map_err(|error| anyhow!(error.to_string().replace(" at line 1 ", " at ")))?;
        let views = match (line.bag, line.weights, line.views) {
            (Some(bag), weights, None) => vec![Points { bag, weights }],
            (None, None, Some(views)) => views,
            _ => bail!("give either `bag`, with optional `weights`, or `views`"),
        };
        ensure!(
            views.len() == self.bags.len(),
            "`views` needs a bag for each view in the config: {}, not {}",
            self.bags.len(),
            views.len()
        );
        for ((points, view), bag) in views.iter().zip(&self.views).zip(&mut self.bags) {
            points.fill(view, bag)?;
        }
        for key in line.others.into_keys() {
            let misspelt = matches!(key.trim().to_lowercase().as_str(), "label" | "labels");
            ensure!(line.label.is_some() || !misspelt, "write the key {key:?} as \"label\"");
            if self.ignored.insert(key.clone()) {
                writeln!(io::stderr(), "warning: {}: ignoring the key {key:?}", self.place())?;
            }
        }
        self.label = line.label;
        Ok(())
    }
}

impl Points {
    fn fill(&self, view: &View, bag: &mut Bag) -> Result<()> {
        if let Some(weights) = &self.weights {
            ensure!(
                weights.len() == self.bag.len(),
                "`weights` needs an entry for each point: {}, not {}",
                self.bag.len(),
                weights.len()
            );
        }
        bag.clear();
        for (index, point) in self.bag.iter().enumerate() {
            let weight = self.weights.as_ref().map_or(1.0, |weights| weights[index]);
            view.locate(point)
                .and_then(|point| bag.push(&point, weight))
                .with_context(|| format!("point {}", index + 1))?;
        }
        Ok(())
    }
}
