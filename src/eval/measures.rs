//! How well scores agree with the truth.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::passes::{PassCounts, Passes};
use super::pose_measures::{PoseErrors, PoseMeasures};
use crate::error::{Error, require};
use crate::map::{Basis, HORIZON, Location, Truth};
use crate::model::Model;
use crate::numbers::median;
use crate::track::Fix;

/// Scores are compared as they are printed, to six decimals. Counting them by level keeps the memory fixed.
const LEVELS: f64 = 1e6;
/// Thresholds are tried a thousandth apart.
const THRESHOLDS: usize = 1000;

/// The accuracy of a model on a run. A figure is `None` where the run gives nothing to measure it on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measures {
    /// The frames measured.
    pub frames: usize,
    /// Those that have a landmark within the tolerance.
    pub frames_near: usize,
    /// The distance within which a landmark counts as right.
    pub tolerance: f64,
    /// Of the frames near a landmark, the share whose best-scored landmark is right.
    pub recall: Option<f64>,
    /// Average precision over every pair of frame and landmark, with one threshold for all.
    #[serde(rename = "ap")]
    pub average_precision: Option<f64>,
    /// 1 - squared error / variance, against the true nearness: 0 is no better than a constant, and 1 is exact.
    pub skill: Option<f64>,
    /// The median distance from a frame near a landmark to its best-scored landmark.
    pub position_error: Option<f64>,
    /// The threshold with the highest F1, which is the harmonic mean of its precision and recall.
    pub threshold: Option<Threshold>,
    /// The accuracy of the poses, if any frame was [given with one](Evaluation::add_fix).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<PoseMeasures>,
}

/// What comes of taking every pair of frame and landmark that scores above some level as a match.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Threshold {
    /// The level.
    pub min_score: f64,
    /// Of the matches, the share that are right.
    pub precision: f64,
    /// Of the right pairs, the share that are matches.
    pub recall: f64,
}

impl Threshold {
    fn f1(&self) -> f64 {
        2.0 / (self.precision.recip() + self.recall.recip())
    }
}

/// Gathers [`Measures`], frame by frame.
#[derive(Debug, Clone)]
pub struct Evaluation {
    pub(crate) model: Model,
    by_name: FxHashMap<String, usize>,
    tolerance: f64,
    aligned: bool,
    frames: usize,
    frames_near: usize,
    found: f64,
    errors: Vec<f64>,
    /// For each level of score, the pairs that have it and how many of them are right.
    levels: FxHashMap<u32, (u64, u64)>,
    squared_error: f64,
    /// The sum of the true nearness, and of its square.
    moments: (f64, f64),
    poses: Option<PoseErrors>,
    passes: PassCounts,
}

impl Evaluation {
    /// Starts with no frames.
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            by_name: model.landmarks().iter().map(|landmark| landmark.name.clone()).zip(0..).collect(),
            tolerance: model.radius() / 2.0,
            aligned: false,
            frames: 0,
            frames_near: 0,
            found: 0.0,
            errors: Vec::new(),
            levels: FxHashMap::default(),
            squared_error: 0.0,
            moments: (0.0, 0.0),
            poses: None,
            passes: PassCounts::default(),
        }
    }

    /// The distance within which a landmark counts as right, for the frames from now on. The default is half the radius.
    ///
    /// # Errors
    /// If it is not from 0 to twice the radius.
    pub fn tolerance(self, distance: f64) -> Result<Self, Error> {
        let most = HORIZON * self.model.radius();
        require((0.0..=most).contains(&distance), || {
            format!(
                "the option `tolerance` must be from 0 to {most}, which is twice the radius, not {distance}"
            )
        })?;
        Ok(Self { tolerance: distance, ..self })
    }

    /// Says that a run without poses corresponds frame for frame to the one that the model was trained on.
    #[must_use]
    pub fn aligned(self, aligned: bool) -> Self {
        Self { aligned, ..self }
    }

    /// Adds one frame's scores.
    ///
    /// # Errors
    /// If the truth cannot be related to the model's landmarks, or there is not one score for each.
    pub fn add(&mut self, truth: &Truth, scores: &[f32]) -> Result<(), Error> {
        self.add_with_distances(truth, scores).map(drop)
    }

    /// Adds one frame's pose, or that it got none. A frame that has only labels is left out.
    ///
    /// # Errors
    /// If the truth cannot be related to the model's landmarks.
    pub fn add_fix(&mut self, truth: &Truth, fix: Option<&Fix>) -> Result<(), Error> {
        if let Some(truth) = self.location(truth)?.pose() {
            self.poses.get_or_insert_default().add(&self.model, self.tolerance, truth, fix);
        }
        Ok(())
    }

    /// Adds a frame, and gives its distance to each landmark, in radii.
    pub(crate) fn add_with_distances(&mut self, truth: &Truth, scores: &[f32]) -> Result<Vec<f64>, Error> {
        let location = self.location(truth)?;
        require(scores.len() == self.model.landmarks().len(), || {
            "there must be one score for each landmark".into()
        })?;
        let distances = self.add_at(&location, scores);
        self.passes.add(
            &distances,
            self.limit(),
            self.model.best(scores).map(|best| (best.index, best.score)),
        );
        Ok(distances)
    }

    /// Says that the next frame starts another run, so that it starts new [passes](Self::passes).
    pub fn end_run(&mut self) {
        self.passes.end_run();
    }

    /// How each of [`Model::landmarks`] has done so far.
    pub fn passes(&self) -> Vec<Passes> {
        self.passes.all(self.model.landmarks().len())
    }

    /// The tolerance, in radii.
    pub(crate) fn limit(&self) -> f64 {
        self.tolerance / self.model.radius() + 1e-9
    }

    pub(crate) fn add_at(&mut self, location: &Location, scores: &[f32]) -> Vec<f64> {
        let distances = self.distances(location);
        let limit = self.limit();
        let level = |score: f32| (f64::from(score) * LEVELS).round() as u32;
        for (&score, &apart) in scores.iter().zip(&distances) {
            let (pairs, right) = self.levels.entry(level(score)).or_default();
            (*pairs, *right) = (*pairs + 1, *right + u64::from(apart <= limit));
            let nearness = (1.0 - apart).max(0.0);
            self.squared_error += (f64::from(level(score)) / LEVELS - nearness).powi(2);
            self.moments = (self.moments.0 + nearness, self.moments.1 + nearness * nearness);
        }
        self.frames += 1;
        if distances.iter().any(|&apart| apart <= limit) {
            let top = scores.iter().map(|&score| level(score)).max();
            let best: Vec<usize> = (0..scores.len()).filter(|&at| Some(level(scores[at])) == top).collect();
            self.frames_near += 1;
            self.found +=
                best.iter().filter(|&&at| distances[at] <= limit).count() as f64 / best.len() as f64;
            let poses = location.pose().zip(self.model.landmarks()[best[0]].pose);
            self.errors.extend(poses.map(|(a, b)| a.distance(&b)));
        }
        distances
    }

    fn location(&self, truth: &Truth) -> Result<Location, Error> {
        let map = &self.model.parts.map;
        require(map.layout.basis != Basis::Tracked || truth.basis() == Basis::Labels, || {
            "the model was mapped with no poses, so only labels can measure it".into()
        })?;
        // Labels name their landmarks, so they can be used to measure any model.
        truth.check(
            if truth.basis() == Basis::Labels { Basis::Labels } else { map.layout.basis },
            self.aligned,
        )?;
        Ok(match truth {
            Truth::Labels(labels) => {
                let index = |(name, label): &(String, f64)| match self.by_name.get(name) {
                    Some(&landmark) => Ok((landmark, *label)),
                    None => Err(Error::Request(format!(
                        "the model has no landmark named {name:?}; correct the label"
                    ))),
                };
                Location::Near(labels.iter().map(index).collect::<Result<_, _>>()?)
            }
            _ => Location::At(truth.pose().unwrap_or_default()),
        })
    }

    /// To each landmark, in radii; infinite for those far away.
    fn distances(&self, location: &Location) -> Vec<f64> {
        let map = &self.model.parts.map;
        let mut distances = vec![f64::INFINITY; map.places()];
        map.distances(location).for_each(|(place, apart)| distances[place] = apart);
        distances.truncate(map.layout.landmarks.len());
        distances
    }

    /// Precision against recall, from the highest threshold that finds a right pair down to 0.
    pub(crate) fn curve(&self) -> Vec<Threshold> {
        // The pairs, and the right ones, that score above each threshold but not above the next.
        let mut bands = [(0, 0); THRESHOLDS];
        for (&level, &(count, right)) in self.levels.iter().filter(|(level, _)| **level > 0) {
            let band =
                &mut bands[((level as usize - 1) / (LEVELS as usize / THRESHOLDS)).min(THRESHOLDS - 1)];
            *band = (band.0 + count, band.1 + right);
        }
        let all_right: u64 = self.levels.values().map(|(_, right)| right).sum();
        let (mut pairs, mut hits) = (0, 0);
        let lower = |(at, (count, right)): (usize, (u64, u64))| {
            (pairs, hits) = (pairs + count, hits + right);
            (count > 0 && hits > 0).then(|| Threshold {
                min_score: at as f64 / THRESHOLDS as f64,
                precision: hits as f64 / pairs as f64,
                recall: hits as f64 / all_right as f64,
            })
        };
        bands.into_iter().enumerate().rev().filter_map(lower).collect()
    }

    /// The figures so far.
    pub fn measures(&self) -> Measures {
        let mut levels: Vec<_> = self.levels.iter().collect();
        levels.sort_unstable_by(|a, b| b.cmp(a));
        let (mut pairs, mut hits, mut area) = (0, 0, 0.0);
        for (_, &(count, right)) in levels {
            (pairs, hits) = (pairs + count, hits + right);
            area += right as f64 * hits as f64 / pairs as f64;
        }
        let variation = self.moments.1 - self.moments.0 * self.moments.0 / pairs as f64;
        Measures {
            frames: self.frames,
            frames_near: self.frames_near,
            tolerance: self.tolerance,
            recall: (self.frames_near > 0).then(|| self.found / self.frames_near as f64),
            average_precision: (hits > 0).then(|| area / hits as f64),
            skill: (variation > 1e-12).then(|| 1.0 - self.squared_error / variation),
            position_error: median(self.errors.iter().copied()),
            pose: self.poses.as_ref().map(PoseErrors::measures),
            threshold: self.curve().into_iter().max_by(|a, b| a.f1().total_cmp(&b.f1())),
        }
    }
}
