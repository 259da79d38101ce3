//! One self-contained HTML page on how a model scored some runs.

mod charts;
mod html;
mod map;
mod mistakes;
mod plot;
mod thumbnail;
mod timeline;
mod verdict;

use std::io::{self, Write};

use crate::landmarks::{Error, Evaluation, Model, Scored, Truth};
use mistakes::Mistakes;
use timeline::Timeline;
use verdict::Verdict;

/// Gathers scored frames, and writes them up as a page that needs no other file and no script.
///
/// Frames and landmarks are binned as they come, so the page stays small however many there are.
#[derive(Debug)]
pub struct Report {
    model: Model,
    evaluation: Evaluation,
    /// Each run's name, and how many frames came before it.
    runs: Vec<(String, usize)>,
    notes: Vec<String>,
    /// Why the first frame that was not judged could not be.
    unjudged: Option<String>,
    timeline: Timeline,
    mistakes: Mistakes,
    /// Each landmark's highest score.
    peaks: Vec<f32>,
}

impl Report {
    /// An empty page, whose frames the `evaluation` will judge.
    pub fn new(evaluation: Evaluation) -> Self {
        let landmarks = evaluation.model.landmarks().len();
        Self {
            model: evaluation.model.clone(),
            evaluation,
            runs: Vec::new(),
            notes: Vec::new(),
            unjudged: None,
            timeline: Timeline::new(landmarks),
            mistakes: Mistakes::default(),
            peaks: vec![0.0; landmarks],
        }
    }

    /// Adds the next frame of the run of this name. If its truth is missing or cannot be related to the
    /// model, the frame is drawn but not judged, and the page says why.
    ///
    /// # Errors
    /// If there is not one score for each landmark.
    pub fn add(&mut self, run: &str, scored: Scored) -> Result<(), Error> {
        let Scored { record, scores, truth } = scored;
        if scores.len() != self.peaks.len() {
            return Err(Error::Request("there must be one score for each landmark".into()));
        }
        if self.runs.last().is_none_or(|(last, _)| last != run) {
            self.runs.push((run.into(), self.timeline.frames));
        }
        let distances = self.judge(run, truth.as_ref(), &scores);
        let verdict = distances.map(|distances| Verdict::new(&scores, &distances, self.evaluation.limit()));
        self.peaks.iter_mut().zip(&scores).for_each(|(peak, &score)| *peak = peak.max(score));
        self.timeline.add(&scores, record.pose(), verdict.as_ref());
        if let Some(verdict) = verdict {
            self.mistakes.consider(run, record, &verdict);
        }
        Ok(())
    }

    /// Adds a remark to the top of the page, unless it is there already.
    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }

    /// Writes the page. The frames of the worst mistakes are decoded again for it.
    ///
    /// # Errors
    /// If `out` cannot be written to.
    pub fn write_html(&self, mut out: impl Write) -> io::Result<()> {
        out.write_all(html::page(self)?.as_bytes())
    }

    /// The frame's distance to each landmark, in radii, if that can be known.
    fn judge(&mut self, run: &str, truth: Option<&Truth>, scores: &[f32]) -> Option<Vec<f64>> {
        let cause = match truth.map(|truth| self.evaluation.add_with_distances(truth, scores)) {
            Some(Ok(distances)) => return Some(distances),
            Some(Err(error)) => error.to_string(),
            None => "a frame has no pose".into(),
        };
        self.unjudged.get_or_insert_with(|| format!("{run}: {cause}"));
        None
    }
}
