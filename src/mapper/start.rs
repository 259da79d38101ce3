//! The first frames. They are held back until they have shown the sensor's range and the robot's pace.

use super::mapping::Input;
use super::tracker::LastView;
use crate::error::{Error, require};
use crate::extract::{Extractor, Points, Signal, Stage, Variation};
use crate::input::{Frame, Pose, Sensor};
use crate::map::{Location, TrainingFrame};
use crate::model::LearnerSettings;
use crate::train::{TrainOptions, is_still};

const HELD_BACK: usize = 32;
pub(super) const NO_TABLES: &str =
    "a mapper cannot learn on the grid of `extract.steps`; remove that setting";

#[derive(Debug, Clone, Default)]
pub(super) struct Start {
    pub extractor: Option<Extractor>,
    pub inputs: Vec<Input>,
    last: LastView,
    /// The farthest that a scan or cloud has reached.
    pub reach: Option<f64>,
}

impl Start {
    pub fn reduce(&mut self, frame: &Frame, options: &TrainOptions) -> Result<Signal, Error> {
        self.reach = self.reach.into_iter().chain(reach_of(frame, options)).reduce(f64::max);
        let extractor = match &mut self.extractor {
            Some(extractor) => extractor,
            unset => {
                let config = options.config.clone().unwrap_or_default();
                require(config.extract.steps.is_none(), || NO_TABLES.into())?;
                let stage = Stage::for_frame(&config.extract, frame)?;
                LearnerSettings::new(&stage, &config.learner)?;
                unset.insert(Extractor::new(stage))
            }
        };
        Ok(extractor.reduce(frame)?.clone())
    }

    /// Returns whether there are enough. A robot that has not yet moved shows nothing, however long it waits.
    pub fn add(&mut self, input: Input, is_tracked: bool, options: &TrainOptions) -> bool {
        let Some(extractor) = &mut self.extractor else { return false };
        if is_tracked && extractor.stage().is_noise(&input.signal) {
            return false;
        }
        let sensor = extractor.stage().sensor();
        let views = extractor.points(&input.signal, Variation::default());
        let needs_pace = options.given_radius().is_none() && matches!(input.location, Some(Location::At(_)));
        // The radius follows the distance over which frames change, and not a speed that is still rising. Pings
        // are alike however far apart they are.
        let must_change = is_tracked || needs_pace && sensor != Sensor::Sonar;
        if !views.iter().all(Points::is_empty) && (!must_change || self.last.moves_on(views)) {
            self.inputs.push(input);
        }
        if self.inputs.len() >= HELD_BACK && needs_pace && is_still(&self.frames()) {
            self.inputs.drain(..HELD_BACK / 2);
        }
        self.inputs.truncate(HELD_BACK);
        self.inputs.len() == HELD_BACK
    }

    pub fn held_back(&self) -> usize {
        self.inputs.len()
    }

    /// Those without a location stand at x = 0, 1, 2 and so on.
    pub fn frames(&self) -> Vec<TrainingFrame> {
        let frame = |(input, at): (&Input, u32)| TrainingFrame {
            signal: input.signal.clone(),
            location: input.location.clone().unwrap_or(Location::At(Pose::at(at.into(), 0.0, 0.0))),
            run: input.run,
        };
        self.inputs.iter().zip(0..).map(frame).collect()
    }
}

/// `None` unless the frame shows walls.
pub(super) fn reach_of(frame: &Frame, options: &TrainOptions) -> Option<f64> {
    let has_return = !matches!(frame, Frame::Scan(scan) if scan.ranges().iter().all(|it| it.is_infinite()));
    let stage = Stage::for_frame(&options.config.clone().unwrap_or_default().extract, frame).ok()?;
    stage.ranging().filter(|_| has_return).map(|it| it.reach)
}
