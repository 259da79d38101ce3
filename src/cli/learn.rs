//! `nearmark learn`: the bare on-line learner, on bags written as JSON lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use nearmark::learn::{Bag, Config, Learner, Trial};
use serde::Deserialize;
use serde::de::IgnoredAny;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"sizes\": [20, 20], \"shapes\": [[2, 2]]}' > config.json\n  \
    echo '{\"bag\": [[3, 4], [5, 5]], \"label\": 0.5}' | nearmark learn - --config config.json")]
pub struct Args {
    /// A trial on each line, such as {"bag": [[3, 4], [5, 5]], "label": 0.5}; - for standard input
    #[arg(value_name = "BAGS.jsonl")]
    bags: PathBuf,
    /// The learner's settings, in a .json or .toml file; `sizes` and `shapes` are required
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `bag` and `label`")]
struct Line {
    bag: Option<Vec<Vec<f64>>>,
    weights: Option<Vec<f64>>,
    views: Option<Vec<Points>>,
    label: f64,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `bag`")]
struct Points {
    /// Read as reals, because array libraries write 3 as 3.0.
    bag: Vec<Vec<f64>>,
    weights: Option<Vec<f64>>,
}

pub fn run(args: Args) -> Result<()> {
    let in_config = || format!("config {}", args.config.display());
    let config = read_config(&args.config).with_context(in_config)?;
    let mut learner = Learner::new(&config).with_context(in_config)?;
    let mut reader = TrialReader::open(&args.bags, &config)?;
    if config.centre {
        ensure!(args.bags.is_file(), "`centre` reads the bags twice, so save them to a file first");
        while reader.advance()?.is_some() {
            learner.centre_on(&[&reader.bags]).with_context(|| reader.place())?;
        }
        reader = TrialReader { ignored: reader.ignored, ..TrialReader::open(&args.bags, &config)? };
    }
    // Standard output flushes each line, so a program at the other end of a pipe can answer it.
    let mut out = io::stdout().lock();
    writeln!(out, "trial,label,raw,prediction")?;
    while let Some(label) = reader.advance()? {
        let trial = learner.trials();
        for prediction in
            learner.learn(Trial::new(&reader.bags, &[(0, label)])).with_context(|| reader.place())?
        {
            ensure!(
                prediction.raw.is_finite(),
                "{}: the weights have diverged: lower `eta` or `step`",
                reader.place()
            );
            writeln!(out, "{trial},{label:?},{:?},{:?}", prediction.raw, prediction.value)?;
        }
    }
    Ok(())
}

fn read_config(path: &Path) -> Result<Config> {
    let text = fs::read_to_string(path)?;
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    let config: Config = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => serde_json::from_str(text)?,
        Some("toml") => toml::from_str(text)?,
        _ => bail!("the name must end in .json or .toml"),
    };
    ensure!(config.outputs == 1, "setting `outputs` must be 1 here, as a line has one label");
    Ok(config)
}

/// Reads one trial at a time into the same bags.
struct TrialReader {
    name: String,
    lines: io::Lines<BufReader<Box<dyn Read>>>,
    line_number: u64,
    /// The unknown keys that have had their warning.
    ignored: BTreeSet<String>,
    bags: Vec<Bag>,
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
            bags,
        })
    }

    fn place(&self) -> String {
        format!("{}, line {}", self.name, self.line_number)
    }

    /// Fills the bags from the next line that is not blank, and returns its label.
    fn advance(&mut self) -> Result<Option<f64>> {
        while let Some(text) = self.lines.next() {
            self.line_number += 1;
            let text = text.with_context(|| self.place())?;
            let text = text.trim_start_matches(BYTE_ORDER_MARK);
            if !text.trim().is_empty() {
                return self.parse(text).map(Some).with_context(|| self.place());
            }
        }
        Ok(None)
    }

    fn parse(&mut self, text: &str) -> Result<f64> {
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
        views.iter().zip(&mut self.bags).try_for_each(|(points, bag)| points.fill(bag))?;
        for key in line.others.into_keys() {
            if self.ignored.insert(key.clone()) {
                writeln!(io::stderr(), "warning: {}: ignoring the key {key:?}", self.place())?;
            }
        }
        Ok(line.label)
    }
}

impl Points {
    fn fill(&self, bag: &mut Bag) -> Result<()> {
        if let Some(weights) = &self.weights {
            ensure!(
                weights.len() == self.bag.len(),
                "`weights` needs an entry for each point: {}, not {}",
                self.bag.len(),
                weights.len()
            );
        }
        bag.clear();
        let mut coordinates = Vec::new();
        for (index, point) in self.bag.iter().enumerate() {
            let whole = point.iter().all(|c| c.fract() == 0.0 && *c >= 1.0);
            ensure!(whole, "point {}: coordinates are whole numbers from 1 up, not {point:?}", index + 1);
            coordinates.clear();
            coordinates.extend(point.iter().map(|&c| c as u64));
            let weight = self.weights.as_ref().map_or(1.0, |weights| weights[index]);
            bag.push(&coordinates, weight).with_context(|| format!("point {}", index + 1))?;
        }
        Ok(())
    }
}
