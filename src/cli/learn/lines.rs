//! Trials written as JSON lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::learn::{Bag, View};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::cli::{console, stop};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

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

/// A bag for each view, and their label.
pub type Trial = (Vec<Bag>, Option<f64>);

pub struct TrialReader {
    name: String,
    lines: io::Lines<BufReader<Box<dyn Read>>>,
    line_number: u64,
    /// The unknown keys that have had their warning.
    ignored: BTreeSet<String>,
    views: Vec<View>,
}

impl TrialReader {
    pub fn open(path: &Path, views: &[View]) -> Result<Self> {
        let (name, source): (_, Box<dyn Read>) = if path == Path::new("-") {
            ("standard input".into(), Box::new(stop::Input::new(io::stdin())?))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
            (name, if path.is_file() { Box::new(file) } else { Box::new(stop::Input::new(file)?) })
        };
        let lines = BufReader::new(source).lines();
        Ok(Self { name, lines, line_number: 0, ignored: BTreeSet::new(), views: views.to_vec() })
    }

    /// Starts again from the top of `path`, without repeating any warning.
    pub fn reopen(self, path: &Path) -> Result<Self> {
        Ok(Self { ignored: self.ignored, ..Self::open(path, &self.views)? })
    }

    pub fn place(&self) -> String {
        format!("{}, line {}", self.name, self.line_number)
    }

    /// The next line that is not blank.
    pub fn read(&mut self) -> Result<Option<Trial>> {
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

    fn parse(&mut self, text: &str) -> Result<Trial> {
        // The parser sees one line at a time, so its own line number would mislead.
        let line: Line = serde_json::from_str(text)
            .map_err(|error| anyhow!(error.to_string().replace(" at line 1 ", " at ")))?;
        let views = match (line.bag, line.weights, line.views) {
            (Some(bag), weights, None) => vec![Points { bag, weights }],
            (None, None, Some(views)) => views,
            _ => bail!("give either `bag`, with optional `weights`, or `views`"),
        };
        let (needed, given) = (self.views.len(), views.len());
        ensure!(given == needed, "`views` needs a bag for each view in the config: {needed}, not {given}");
        let bags = views.into_iter().zip(&self.views).map(|(points, view)| points.into_bag(view));
        let bags = bags.collect::<Result<_>>()?;
        for key in line.others.into_keys() {
            let misspelt = matches!(key.trim().to_lowercase().as_str(), "label" | "labels");
            ensure!(line.label.is_some() || !misspelt, "write the key {key:?} as \"label\"");
            if self.ignored.insert(key.clone()) {
                console::say(format_args!("warning: {}: ignoring the key {key:?}", self.place()));
            }
        }
        Ok((bags, line.label))
    }
}

impl Points {
    fn into_bag(self, view: &View) -> Result<Bag> {
        let (points, mut bag) = (self.bag.len(), Bag::new(view.sizes.len()));
        let weights = self.weights.unwrap_or_else(|| vec![1.0; points]);
        ensure!(
            weights.len() == points,
            "`weights` needs an entry for each point: {points}, not {}",
            weights.len()
        );
        for ((number, point), weight) in (1_u64..).zip(&self.bag).zip(weights) {
            let pushed = view.locate(point).and_then(|point| bag.push(&point, weight));
            pushed.with_context(|| format!("point {number}"))?;
        }
        Ok(bag)
    }
}
