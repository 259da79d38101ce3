//! The first frames. They are held back until they have shown the sensor's range and the robot's pace.

use super::blocks::Blocks;
use super::mapping::{Input, Mapping};
use super::places::Places;
use super::tracker::{LastView, Tracker};
use super::{Mapper, Phase};
use crate::extract::{Extractor, Points, Signal, Stage, Variation};
use crate::input::{Frame, Pose, Sensor};
use crate::landmarks::TrainOptions;
use crate::landmarks::calibration::Calibration;
use crate::landmarks::error::{Error, require};
use crate::landmarks::learner_settings::LearnerSettings;
use crate::landmarks::lookup::Centring;
use crate::landmarks::map::{Ground, Location, Map};
use crate::landmarks::model::Settings;
use crate::landmarks::train::{adapt, waiting};
use crate::landmarks::training_frame::TrainingFrame;

const HELD_BACK: usize = 32;

#[derive(Debug, Clone, Default)]
pub(super) struct Start {
    extractor: Option<Extractor>,
    inputs: Vec<Input>,
    last: LastView,
}

impl Start {
    pub fn reduce(&mut self, frame: &Frame, options: &TrainOptions) -> Result<Signal, Error> {
        let extractor = match &mut self.extractor {
            Some(extractor) => extractor,
            unset => {
                let config = options.config.clone().unwrap_or_default();
                require(config.extract.steps.is_none(), || super::saved::NO_TABLES.into())?;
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
        let sensor = extractor.stage().sensor();
        let views = extractor.points(&input.signal, Variation::default());
        let needs_pace = options.given_radius().is_none() && matches!(input.location, Some(Location::At(_)));
        // The radius follows the distance over which frames change, and not a speed that is still rising. Pings
        // are alike however far apart they are.
        let must_change = is_tracked || needs_pace && sensor != Sensor::Sonar;
        if !views.iter().all(Points::is_empty) && (!must_change || self.last.moves_on(views)) {
            self.inputs.push(input);
        }
        if self.inputs.len() >= HELD_BACK && needs_pace && waiting::is_still(&self.frames()) {
            self.inputs.drain(..HELD_BACK / 2);
        }
        self.inputs.truncate(HELD_BACK);
        self.inputs.len() == HELD_BACK
    }

    pub fn held_back(&self) -> usize {
        self.inputs.len()
    }

    /// Those without a location stand at x = 0, 1, 2 and so on.
    fn frames(&self) -> Vec<TrainingFrame> {
        let frame = |(input, at): (&Input, u32)| TrainingFrame {
            signal: input.signal.clone(),
            location: input.location.clone().unwrap_or(Location::At(Pose::at(at.into(), 0.0, 0.0))),
            run: input.run,
        };
        self.inputs.iter().zip(0..).map(frame).collect()
    }
}

impl Mapper {
    /// Chooses the settings, and learns the frames that were held back.
    pub(super) fn begin_mapping(&mut self) -> Result<(), Error> {
        let Phase::Starting(start) = &self.phase else { return Ok(()) };
        let (Some(basis), Some(extractor), false) = (self.basis, &start.extractor, start.inputs.is_empty())
        else {
            return Err(Error::Request("there are no frames to train on".into()));
        };
        let (mut stage, frames, inputs) = (extractor.stage().clone(), start.frames(), start.inputs.clone());
        let radius = self.options.radius_for(None, &frames, &self.names.landmarks);
        adapt(&mut stage, &frames, radius);
        let chosen = self.options.config.clone().unwrap_or_default();
        let learning = LearnerSettings::new(&stage, &chosen.learner)?;

        let tracker = self.origin.is_tracked.then(|| Tracker::new(&stage, &learning));
        let by_sensor = tracker.as_ref().and_then(|tracker| tracker.usual_radius());
        let options =
            self.options.clone().radius(self.options.given_radius().or(by_sensor).unwrap_or(radius));
        let mut layout = options.layout(basis, self.names.landmarks.clone(), None, &stage, &frames)?;
        layout.has_headings |= by_sensor.is_some();
        // Labelled frames may not have named a landmark yet.
        let ground = if layout.landmarks.is_empty() { Ground(1) } else { Map::new(layout.clone())?.ground };
        let map = Map::empty(&layout, ground);

        let means = stage.views().iter().map(|view| vec![0.0; view.weights().len()]).collect();
        let blocks =
            Blocks::new(Centring { means, normalise: learning.normalises(), familiar: 0.0 }, options.seed);
        let calibration = Calibration::default_for(learning.search, &stage, &map);
        let (extractor, places) = (Extractor::new(stage.clone()), Places::new(map, Vec::new(), &self.names));
        let settings =
            Settings { chosen, stage, learning, calibration, frames: 0, origin: self.origin.clone() };
        let mut mapping =
            Box::new(Mapping { settings, is_fitted: false, extractor, places, blocks, tracker });

        let (mut names, mut run) = (self.names.clone(), inputs[0].run);
        for mut input in inputs {
            if std::mem::replace(&mut run, input.run) != run {
                mapping.end_run();
            }
            mapping.settings.stage.convert(&mut input.signal);
            mapping.add(input, self.gap, &mut names)?;
        }
        if run != self.run {
            mapping.end_run();
        }
        (self.names, self.phase) = (names, Phase::Mapping(mapping));
        Ok(())
    }
}
