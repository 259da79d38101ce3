//! Scores as rows of CSV or JSON lines.

use std::io::{self, Write};
use std::num::NonZeroUsize;

use nearmark::landmarks::{Match, Model, Scored};

use crate::cli::output::Format;
use crate::cli::values;

#[derive(clap::Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Rows")]
pub struct Layout {
    /// Give each frame a row for each of its K best landmarks
    #[arg(long, value_name = "K", default_value = "1", conflicts_with = "matrix")]
    top: NonZeroUsize,
    /// Name a landmark only if its score is above this
    #[arg(long, value_name = "SCORE", default_value = "0", value_parser = values::share, conflicts_with = "matrix")]
    min_score: f32,
    /// Give each landmark a column, in place of `landmark` and `score`
    #[arg(long)]
    matrix: bool,
    /// The kind of table
    #[arg(long, value_enum, default_value = "csv")]
    pub format: Format,
}

impl Layout {
    /// How many of a frame's best landmarks are written, unless all are.
    pub fn wanted(&self) -> Option<usize> {
        (!self.matrix).then_some(self.top.get())
    }

    pub fn visit_threshold(&self) -> f32 {
        if self.min_score > 0.0 { self.min_score } else { 0.5 }
    }
}

pub struct Rows<'a> {
    out: &'a mut dyn Write,
    layout: Layout,
    /// The landmarks' names, already quoted.
    names: Vec<String>,
    model: &'a Model,
    needs_header: bool,
}

impl<'a> Rows<'a> {
    pub fn new(out: &'a mut dyn Write, layout: Layout, model: &'a Model) -> Self {
        let names = model
            .landmarks()
            .iter()
            .map(|landmark| layout.format.text(&landmark.name).into_owned())
            .collect();
        Self { out, layout, names, model, needs_header: layout.format == Format::Csv }
    }

    /// The header waits for the first row, so that a run that cannot be read prints only its error.
    fn start(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.needs_header) {
            let last = if self.layout.matrix { self.names.join(",") } else { "landmark,score".into() };
            writeln!(self.out, "run,frame,source,time,{last}")?;
        }
        Ok(())
    }

    pub fn write(&mut self, run: &str, Scored { record, scores, .. }: &Scored) -> io::Result<()> {
        self.start()?;
        let start = self.layout.format.first_fields(run, record.index(), record.source(), record.time());
        if self.layout.matrix {
            self.write_all_scores(&start, scores)
        } else {
            self.write_best(&start, scores)
        }
    }

    /// A row with no landmark and no score, for a frame that could not be scored.
    pub fn write_failed(&mut self, run: &str, frame: usize, source: &str) -> io::Result<()> {
        self.start()?;
        let format = self.layout.format;
        write!(self.out, "{}", format.first_fields(run, frame, source, None))?;
        let best = [r#""landmark""#.to_owned(), r#""score""#.to_owned()];
        for key in if self.layout.matrix { &self.names[..] } else { &best } {
            match format {
                Format::Csv => write!(self.out, ",")?,
                Format::Jsonl => write!(self.out, ",{key}:null")?,
            }
        }
        self.out.write_all(format.end())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.start()?;
        self.out.flush()
    }

    fn write_all_scores(&mut self, start: &str, scores: &[f32]) -> io::Result<()> {
        let mut row = Vec::with_capacity(start.len() + 9 * scores.len() + 2);
        row.extend(start.as_bytes());
        for (name, &score) in self.names.iter().zip(scores) {
            row.push(b',');
            if self.layout.format == Format::Jsonl {
                write!(row, "{name}:")?;
            }
            row.extend(digits(score));
        }
        row.extend(self.layout.format.end());
        self.out.write_all(&row)
    }

    /// A frame that no landmark passes still gets one row, with its best score.
    fn write_best(&mut self, start: &str, scores: &[f32]) -> io::Result<()> {
        let format = self.layout.format;
        for (rank, Match { index: landmark, .. }) in
            self.model.top(scores, self.layout.top.get()).into_iter().enumerate()
        {
            let passes = millionths(scores[landmark]) > millionths(self.layout.min_score);
            if passes || rank == 0 {
                let name = if passes { &self.names[landmark] } else { format.nothing() };
                match format {
                    Format::Csv => write!(self.out, "{start},{name},")?,
                    Format::Jsonl => write!(self.out, r#"{start},"landmark":{name},"score":"#)?,
                }
                self.out.write_all(&digits(scores[landmark]))?;
                self.out.write_all(format.end())?;
            }
        }
        Ok(())
    }
}

fn millionths(score: f32) -> u32 {
    (f64::from(score) * 1e6).round() as u32
}

/// A score to six decimals. General float formatting would cost more than scoring a scan does.
fn digits(score: f32) -> [u8; 8] {
    let digit = |unit: u32| b'0' + (millionths(score) / unit % 10) as u8;
    [digit(1_000_000), b'.', digit(100_000), digit(10_000), digit(1000), digit(100), digit(10), digit(1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_match_general_formatting() {
        let mut rng = fastrand::Rng::with_seed(1);
        for score in [0.0, 1.0, 0.999_999_9].into_iter().chain((0..1000).map(|_| rng.f32())) {
            assert_eq!(digits(score), format!("{score:.6}").as_bytes());
        }
    }
}
