//! The learner's settings for a sensor: the user's choices, and the sensor's defaults for the rest.

use serde::{Deserialize, Serialize};

use super::config::LearnerConfig;
use crate::error::{Error, require};
use crate::extract::{Points, Search, Stage, Tuning};
use crate::learn::{self, Algorithm, Initial, Step, Transfer, View};

/// Errors this small change nothing, which skips most updates.
pub(crate) const DEAD_ZONE: f64 = 0.02;

/// Wide boxes cover more points, so their attributes are scaled down by their volume to this power.
const VOLUME_POWER: f64 = -0.75;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LearnerSettings {
    pub algorithm: Algorithm,
    pub shapes: Vec<Vec<u64>>,
    pub step: f64,
    pub passes: u32,
    pub margin: f64,
    pub search: Search,
    /// Whether the mean training frame is subtracted from each frame.
    pub centre: bool,
    pub memory_mb: u64,
}

impl LearnerSettings {
    pub fn new(stage: &Stage, config: &LearnerConfig) -> Result<Self, Error> {
        let Tuning { search, shapes, passes, margin, step, centres, .. } = stage.tuning();
        let search = if config.search == Some(false) { Search::Fixed } else { search };
        let settings = Self {
            algorithm: config.algorithm.unwrap_or(Algorithm::Gd),
            shapes: config.shapes.clone().unwrap_or(shapes),
            step: config.step.unwrap_or(step),
            passes: config.passes.unwrap_or(passes),
            margin: config.margin.unwrap_or(margin),
            search,
            centre: centres && search != Search::Headings,
            memory_mb: config.memory_mb.unwrap_or(6000),
        };
        settings.check(stage)?;
        Ok(settings)
    }

    pub fn check(&self, stage: &Stage) -> Result<(), Error> {
        let Self { step, passes, margin, .. } = *self;
        require(matches!(self.algorithm, Algorithm::Gd | Algorithm::Egu), || {
            "setting `learner.algorithm` must be \"gd\" or \"egu\" for landmarks: the others are for the bare learner".into()
        })?;
        require(step > 0.0 && step <= 1.5, || {
            format!("setting `learner.step` must be above 0 and at most 1.5, not {step}")
        })?;
        require((1..=1000).contains(&passes), || {
            format!("setting `learner.passes` must be from 1 to 1000, not {passes}")
        })?;
        require((0.0..=1.0).contains(&margin), || {
            format!("setting `learner.margin` must be from 0 to 1, not {margin}")
        })?;
        let (views, widest) = (stage.views(), stage.fine_grid().map_or(256, |grid| grid.steps));
        let fits = |shape: &Vec<u64>| {
            shape.len() == views[0].axes().len() && shape.iter().all(|&half| half <= widest)
        };
        require((1..=16).contains(&self.shapes.len()) && self.shapes.iter().all(fits), || {
            let axes = views[0].axes().join(", ");
            format!(
                "setting `learner.shapes` needs 1 to 16 shapes, each with a half-width up to {widest} for: {axes}"
            )
        })?;
        let suits = match (self.search, stage.tuning().search) {
            (Search::Fixed, _) => true,
            (Search::Shifts { is_tall, cost }, Search::Shifts { is_tall: usual, .. }) => {
                is_tall == usual && (0.0..1.0).contains(&cost)
            }
            (search, usual) => search == usual && !self.centre,
        };
        require(suits, || format!("a {} cannot be searched that way", stage.sensor()))
    }

    /// GD learns best on inputs of unit norm. EGU's weights are all positive, so it needs their sum to stay the same.
    pub fn normalises(&self) -> bool {
        self.algorithm == Algorithm::Gd
    }

    /// EGU's weights are positive, so this is subtracted from its output to let a point count against a place.
    pub fn offset(&self) -> f64 {
        if self.algorithm == Algorithm::Gd { 0.0 } else { 4.0 }
    }

    /// The last two passes take shorter steps, unless they are among the first two. Otherwise, of two places that look alike, whichever was shown last would win.
    pub fn step_in(&self, pass: u32) -> f64 {
        self.step
            * match self.passes - pass {
                1 if pass >= 2 => 0.2,
                2 if pass >= 2 => 0.5,
                _ => 1.0,
            }
    }

    pub fn learner(&self, views: &[Points], outputs: usize, initial: f64) -> learn::Config {
        let mut config = learn::Config::new(views.iter().map(|points| self.view(points)).collect());
        config.outputs = outputs;
        config.algorithm = self.algorithm;
        config.step = Step::Normalised(self.step);
        config.initial = Initial::Uniform(initial);
        config.transfer = Transfer::Clamp { offset: self.offset() + self.margin, floor: -self.margin };
        config.dead_zone = DEAD_ZONE;
        config.centre = self.centre && self.algorithm == Algorithm::Gd;
        config.memory_mb = self.memory_mb;
        config
    }

    fn view(&self, points: &Points) -> View {
        let mut view =
            View::new(points.sizes().iter().map(|&size| size as u64).collect(), self.shapes.clone());
        let last = points.sizes().len() - 1;
        view.cyclic = (0..=last).map(|axis| axis == last && points.is_cyclic()).collect();
        let volume = |shape: &Vec<u64>| shape.iter().map(|&half| (2 * half + 1) as f64).product::<f64>();
        view.scales = self.shapes.iter().map(|shape| volume(shape).powf(VOLUME_POWER)).collect();
        view
    }

    /// The config that gives these settings whatever the defaults.
    pub fn config(&self) -> LearnerConfig {
        LearnerConfig {
            algorithm: Some(self.algorithm),
            shapes: Some(self.shapes.clone()),
            step: Some(self.step),
            passes: Some(self.passes),
            margin: Some(self.margin),
            search: Some(self.search != Search::Fixed),
            memory_mb: Some(self.memory_mb),
            boxes: None,
            fit: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Frame;
    use crate::simulate::World;

    #[test]
    fn only_gd_and_egu_learn_landmarks() {
        let world = World::new(3, 30.0).unwrap();
        let frame = Frame::Scan(world.scan(world.lap(24, 1)[0], 91, 3.1, 0).unwrap());
        let stage = Stage::for_frame(&crate::extract::Config::default(), &frame).unwrap();
        for algorithm in [Algorithm::Eg, Algorithm::EgPlusMinus] {
            let config = LearnerConfig { algorithm: Some(algorithm), ..LearnerConfig::default() };
            let error = LearnerSettings::new(&stage, &config).unwrap_err().to_string();
            assert!(error.contains(r#"`learner.algorithm` must be "gd" or "egu""#), "{error}");
        }
    }
}
