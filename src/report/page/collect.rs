//! Collects what a page says of some scored runs.

use super::comparison::Comparison;
use super::mistakes::Mistakes;
use super::poses::Poses;
use super::timeline::Timeline;
use crate::eval::fleet::Fleet;
use crate::landmarks::{Error, Evaluation, Model, Scored, Truth};

/// Collects scored frames, and writes an HTML page about them that needs no other file and no script.
///
/// Frames and landmarks are binned as they come, so the page stays small however many there are.
#[derive(Debug)]
pub struct Report {
    pub(super) model: Model,
    pub(super) evaluation: Evaluation,
    /// Each run's name, and how many frames came before it.
    pub(super) runs: Vec<(String, usize)>,
    pub(super) notes: Vec<String>,
    /// Why a frame could not be compared with the ground truth. Only the first such frame's reason is kept.
    pub(super) why_not_evaluated: Option<String>,
    pub(super) timeline: Timeline,
    pub(super) mistakes: Mistakes,
    /// Each landmark's highest score.
    pub(super) peaks: Vec<f32>,
    pub(super) poses: Option<Poses>,
    /// If the runs were compared, the page opens with that.
    pub(crate) fleet: Option<Fleet>,
}

impl Report {
    /// An empty page. `evaluation` compares the frames that are added with the ground truth.
    pub fn new(evaluation: Evaluation) -> Self {
        let landmarks = evaluation.model.landmarks().len();
        Self {
            model: evaluation.model.clone(),
            evaluation,
            runs: Vec::new(),
            notes: Vec::new(),
            why_not_evaluated: None,
            timeline: Timeline::new(landmarks),
            mistakes: Mistakes::default(),
            peaks: vec![0.0; landmarks],
            poses: None,
            fleet: None,
        }
    }

    /// Also draws and measures the poses of a run that is [locating](crate::landmarks::ScoredRun::locating).
    #[must_use]
    pub fn with_poses(self) -> Self {
        Self { poses: Some(Poses::default()), ..self }
    }

    /// Adds the next frame of the run of this name. If its ground truth is missing or cannot be related to
    /// the model, the frame is drawn but left out of the accuracy figures, and the page says why.
    ///
    /// # Errors
    /// If there is not one score for each landmark.
    pub fn add(&mut self, run: &str, scored: Scored) -> Result<(), Error> {
        let Scored { record, scores, truth, fix, .. } = scored;
        if scores.len() != self.peaks.len() {
            return Err(Error::Request("there must be one score for each landmark".into()));
        }
        if self.runs.last().is_none_or(|(last, _)| last != run) {
            self.runs.push((run.into(), self.timeline.frames));
        }
        let distances = self.evaluate(run, truth.as_ref(), &scores);
        if let Some(poses) = &mut self.poses {
            let truth = truth.filter(|truth| self.evaluation.add_fix(truth, fix.as_ref()).is_ok());
            poses.add(&self.model, run, &record, truth.and_then(|truth| truth.pose()), fix);
        }
        let comparison =
            distances.map(|distances| Comparison::new(&scores, &distances, self.evaluation.limit()));
        self.peaks.iter_mut().zip(&scores).for_each(|(peak, &score)| *peak = peak.max(score));
        self.timeline.add(&scores, record.pose(), comparison.as_ref());
        if let Some(comparison) = comparison {
            self.mistakes.consider(run, record, &comparison);
        }
        Ok(())
    }

    /// Adds a remark to the top of the page, unless it is there already.
    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }

    /// Adds the frame to the evaluation, and returns its true distance to each landmark, in radii. If that is
    /// not known, records the reason and returns `None`.
    fn evaluate(&mut self, run: &str, truth: Option<&Truth>, scores: &[f32]) -> Option<Vec<f64>> {
        let cause = match truth.map(|truth| self.evaluation.add_with_distances(truth, scores)) {
            Some(Ok(distances)) => return Some(distances),
            Some(Err(error)) => error.to_string(),
            None => "a frame has no pose".into(),
        };
        self.why_not_evaluated.get_or_insert_with(|| format!("{run}: {cause}"));
        None
    }
}
