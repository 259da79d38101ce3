//! One landmark's raw score on one frame, taken apart into what each point added.

use super::estimate::Estimate;
use super::frame::FrameScorer;
use crate::boxes::Matched;
use crate::error::{Error, require};
use crate::extract::Stage;
use crate::input::Frame;
use crate::model::{Model, Weights};
use crate::tables::{Contribution, Lookup, Scope};

/// Why a frame got its raw score for one landmark. Made by [`Model::explain`].
#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "report"), allow(dead_code))]
pub struct Explanation<'a> {
    landmark: &'a str,
    score: f32,
    raw: f32,
    parts: Vec<(&'static str, f32)>,
    pub(crate) stage: &'a Stage,
    pub(crate) frame: &'a Frame,
    pub(crate) contributions: Vec<Contribution>,
    pub(crate) boxes: Vec<Matched>,
}

impl Explanation<'_> {
    /// The landmark's name.
    pub fn landmark(&self) -> &str {
        self.landmark
    }

    /// Its score from 0 to 1, as a [`Scorer`](crate::landmarks::Scorer) gives it.
    pub fn score(&self) -> f32 {
        self.score
    }

    /// Its score before it is weighed against other places.
    pub fn raw(&self) -> f32 {
        self.raw
    }

    /// Named amounts that add up to [`raw`](Self::raw). Their wording may change.
    pub fn parts(&self) -> &[(&'static str, f32)] {
        &self.parts
    }
}

impl Model {
    /// Takes apart the frame's raw score for the landmark of this name, or for the one that scores best.
    ///
    /// # Errors
    /// If there is no such landmark, or the frame is flat, silent or unfit for the model, or the model has
    /// [`steps`](crate::extract::Config::steps).
    pub fn explain<'a>(&'a self, frame: &'a Frame, landmark: Option<&str>) -> Result<Explanation<'a>, Error> {
        let Weights::Tables(matcher) = &self.parts.weights else {
            let problem =
                "a model with `extract.steps` has no tables to take apart; train one without that setting";
            return Err(Error::Request(problem.into()));
        };
        let mut scorer = FrameScorer::new(self);
        scorer.score(frame, Scope::All)?;
        let Estimate { lookup: Lookup { raws, agreements, alignments, .. }, scores, .. } = &scorer.estimate;
        require(!raws.is_empty(), || "the frame is flat or silent, so it has no points to explain".into())?;
        let place = match landmark {
            Some(name) => self
                .landmarks()
                .iter()
                .position(|it| it.name == name)
                .ok_or_else(|| Error::UnknownLandmark(name.into()))?,
            None => (0..scores.len())
                .max_by(|&a, &b| scores[a].total_cmp(&scores[b]).then(raws[a].total_cmp(&raws[b])))
                .unwrap_or(0),
        };

        let (contributions, mut parts) =
            matcher.breakdown(scorer.extractor.views(), &self.parts.map, place, alignments[place].into());
        parts.extend(agreements.get(place).map(|&it| ("boxes", it)));
        let boxes = self.parts.boxes.as_ref().filter(|_| !agreements.is_empty());
        Ok(Explanation {
            boxes: boxes.map(|it| it.matched(place, &scorer.boxes)).unwrap_or_default(),
            landmark: &self.landmarks()[place].name,
            score: scores[place],
            raw: raws[place],
            parts,
            stage: self.stage(),
            frame,
            contributions,
        })
    }
}
