//! Trials written as JSON lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use nearmark::learn::{Bag, View};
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

/// Reads one trial at a time into the same bags.
pub struct TrialReader {
    name: String,
    lines: io::Lines<BufReader<Box<dyn Read>>>,
    line_number: u64,
    /// The unknown keys that have had their warning.
    ignored: BTreeSet<String>,
    views: Vec<View>,
    pub bags: Vec<Bag>,
    pub label: Option<f64>,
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
        let bags = views.iter().map(|view| Bag::new(view.sizes.len())).collect();
        Ok(Self {
            name,
            lines: BufReader::new(source).lines(),
            line_number: 0,
            ignored: BTreeSet::new(),
            views: views.to_vec(),
            bags,
            label: None,
        })
    }

    /// Starts again from the top of `path`, without repeating any warning.
    pub fn reopen(self, path: &Path) -> Result<Self> {
        Ok(Self { ignored: self.ignored, ..Self::open(path, &self.views)? })
    }

    pub fn place(&self) -> String {
        format!("{}, line {}", self.name, self.line_number)
    }

    /// Takes the bags and label from the next line that is not blank. Returns whether there was one.
    pub fn advance(&mut self) -> Result<bool> {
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
                console::say(format_args!("warning: {}: ignoring the key {key:?}", self.place()));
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
