//! Gathers training frames, and checks that they go together.

use rayon::prelude::*;

use super::gathered::{Gathered, bytes_of};
use super::options::TrainOptions;
use super::progress::{Monitor, Progress};
use super::room;
use super::training::{Trained, Training, adapt};
use crate::error::{Error, require};
use crate::extract::{self, Extractor, Search, Signal, Stage, Variation};
use crate::input::Frame;
use crate::map::{Basis, Map, Names, TrainingFrame, Truth};
use crate::model::{Config, LearnerSettings, Model, Origin, Settings};
use crate::words::counted;

/// The most frames in one training.
const MAX_FRAMES: usize = 500_000;

/// The free memory is checked once in this many frames.
const CHECKED: usize = 256;

/// What a frame is added for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Training,
    Validation,
}

/// What is known of the runs, by their numbers.
#[derive(Debug, Default)]
pub(super) struct Sources {
    /// Those whose poses are odometry, and those whose scans were cast in a map.
    pub drifting: Vec<u32>,
    pub cast: Vec<u32>,
    /// Warnings that hold unless a loop ties that run to the first.
    pub caveats: Vec<(Option<u32>, String)>,
}

/// Corrects the poses of some runs' frames. It gives a note, and the runs that are then in the first one's coordinates.
type CloseLoops = fn(&Stage, &mut [TrainingFrame], &[u32], &Monitor) -> Result<(String, Vec<u32>), Error>;

/// Takes frames with what is known of where they were taken, and then learns the landmarks.
#[derive(Debug)]
pub struct Trainer {
    pub(super) options: TrainOptions,
    config: Config,
    earlier: Option<Model>,
    /// Set by the first frame, unless the model is resumed.
    extractor: Option<Extractor>,
    pub(super) basis: Option<Basis>,
    names: Names,
    pub(super) training: Gathered,
    validation: Gathered,
    pub(super) run: u32,
    /// Earlier runs are those that a resumed model kept.
    first_run: u32,
    new_frames: u64,
    pub(super) origin: Origin,
    pub(super) sources: Sources,
    pub(super) notes: Vec<String>,
}

impl Trainer {
    /// Starts a new model.
    ///
    /// # Errors
    /// If an option is out of range, or two landmarks have one name.
    pub fn new(options: TrainOptions) -> Result<Self, Error> {
        Self::start(None, options)
    }

    /// Goes on from a model. The new frames are learned together with those that it kept, so old places are not forgotten.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if the options move one of the model's landmarks.
    pub fn resume(model: &Model, options: TrainOptions) -> Result<Self, Error> {
        if model.parts.map.layout.basis == Basis::Tracked {
            return Err(Error::NeedsMapper);
        }
        Self::start(Some(model), options)
    }

    fn start(earlier: Option<&Model>, options: TrainOptions) -> Result<Self, Error> {
        options.check()?;
        let chosen = earlier.map(|model| model.parts.settings.chosen.clone());
        let frames = earlier.map(Model::kept_frames).transpose()?.unwrap_or_default();
        let run = frames.last().map_or(0, |frame| frame.run.saturating_add(1));
        let mut trainer = Self {
            config: options.config.clone().or(chosen).unwrap_or_default(),
            earlier: earlier.cloned(),
            extractor: None,
            basis: earlier.map(|model| model.parts.map.layout.basis),
            names: earlier
                .map_or_else(|| Names::new(&[], 0, &options.landmarks), |it| it.names(&options.landmarks))?,
            run,
            first_run: run,
            training: Gathered::new(frames),
            validation: Gathered::new(Vec::new()),
            new_frames: 0,
            origin: earlier.map(|model| model.parts.settings.origin.clone()).unwrap_or_default(),
            notes: Vec::new(),
            sources: Sources::default(),
            options,
        };
        if let Some(model) = earlier {
            trainer.extractor =
                Some(Extractor::new(model.stage().with_config(trainer.config.extract.clone())?));
        }
        Ok(trainer)
    }

    /// Adds the next frame of the current run.
    ///
    /// # Errors
    /// If the frame or its kind of truth does not go with those before it.
    pub fn add_frame(&mut self, frame: &Frame, truth: Truth) -> Result<(), Error> {
        let signal = self.extractor_for(frame)?.reduce(frame)?.clone();
        self.add_signal(signal, truth, Purpose::Training)
    }

    /// Adds a frame of a second run, which is not learned. Settings are chosen on it, and accuracy is measured.
    ///
    /// # Errors
    /// As for [`add_frame`](Self::add_frame).
    pub fn add_validation_frame(&mut self, frame: &Frame, truth: Truth) -> Result<(), Error> {
        let signal = self.extractor_for(frame)?.reduce(frame)?.clone();
        self.add_signal(signal, truth, Purpose::Validation)
    }

    /// Says that the next frame starts another run.
    pub fn end_run(&mut self) {
        self.run = self.run.saturating_add(1);
    }

    /// Forgets the frames so far if they are all of this run and had only their order. Returns how many they were.
    #[cfg(feature = "files")]
    pub(super) fn forget_ordered(&mut self) -> usize {
        if self.basis != Some(Basis::Order) || self.earlier.is_some() || self.run > 0 {
            return 0;
        }
        (self.basis, self.training) = (None, Gathered::new(Vec::new()));
        std::mem::take(&mut self.new_frames) as usize
    }

    pub(super) fn extractor_for(&mut self, frame: &Frame) -> Result<&mut Extractor, Error> {
        let extractor = match self.extractor.take() {
            Some(extractor) => extractor,
            None => Extractor::new(Stage::for_frame(&self.config.extract, frame)?),
        };
        Ok(self.extractor.insert(extractor))
    }

    pub(super) fn add_signal(&mut self, signal: Signal, truth: Truth, purpose: Purpose) -> Result<(), Error> {
        self.options.cancel.check()?;
        let count = self.training.given().len() + self.validation.given().len();
        require(count < MAX_FRAMES, || {
            format!(
                "training takes at most {MAX_FRAMES} frames; use fewer, or add the rest with the option `resume`"
            )
        })?;
        let (basis, found) = (self.basis.unwrap_or(truth.basis()), truth.basis());
        let is_first_run = purpose == Purpose::Training
            && self.training.given().first().is_none_or(|first| first.run == self.run);
        truth.check(basis, is_first_run || self.options.aligned)?;
        let location = self.names.location(truth)?;
        let frame = TrainingFrame { signal, location, run: self.run };
        if let Some(stage) =
            self.extractor.as_ref().map(Extractor::stage).filter(|_| count.is_multiple_of(CHECKED))
        {
            let places = self.names.landmarks.len();
            room::check(room::needed(stage, places).saturating_add(CHECKED * bytes_of([&frame])), places)?;
        }
        self.basis = Some(found);
        self.new_frames += u64::from(purpose == Purpose::Training);
        let earlier = self.earlier.as_ref().map(|model| &model.parts.map.layout);
        let frames = if purpose == Purpose::Training { &mut self.training } else { &mut self.validation };
        frames.push(frame, |given| self.options.radius_for(earlier, given, &self.names.landmarks));
        Ok(())
    }

    /// The mapper is built on training, so its `close_loops` is handed in.
    pub(crate) fn learn(
        mut self,
        close_loops: CloseLoops,
        progress: &dyn Fn(Progress),
    ) -> Result<Trained, Error> {
        let (Some(basis), Some(extractor)) = (self.basis, self.extractor.take()) else {
            return Err(Error::Request("there are no frames to train on".into()));
        };
        let earlier = self.earlier.as_ref().map(|model| &model.parts.map.layout);
        let radius = |given: &[TrainingFrame]| self.options.radius_for(earlier, given, &self.names.landmarks);
        if basis == Basis::Poses && extractor.stage().ranging().is_some() {
            // The whole run shows how far the sensor reaches.
            let mut stage = extractor.stage().clone();
            stage.adapt(&Vec::from_iter(self.training.frames.iter().map(|it| &it.signal)), &[]);
            let is_checked = |run: u32| run >= self.first_run && !self.sources.cast.contains(&run);
            self.notes.extend(self.training.check(&stage, radius(self.training.given()), is_checked)?);
            if !self.sources.drifting.is_empty() && stage.tuning().search == Search::Headings {
                let monitor = Monitor { report: progress, cancel: &self.options.cancel };
                let (note, tied) =
                    close_loops(&stage, &mut self.training.frames, &self.sources.drifting, &monitor)?;
                self.sources.caveats.retain(|(run, _)| run.is_none_or(|it| !tied.contains(&it)));
                self.training.path = None;
                self.notes.push(note);
            }
        }
        self.notes.extend(self.sources.caveats.drain(..).map(|it| it.1));
        self.origin.is_from_map |= !self.sources.cast.is_empty();
        let waited = self.training.finish(basis, radius);
        if let Some(path) = &self.training.path {
            let (kept, all) = (self.training.frames.len(), path.len());
            self.notes.push(format!("kept {kept} of the {all} frames, spread over the places and visits"));
        }
        if waited > 0 {
            self.notes.push(format!("left out {} taken while standing still", counted(waited, "frame")));
        }
        let mut stage = extractor.stage().clone();
        if self.earlier.is_none() {
            let radius = self.options.radius_for(None, self.training.given(), &self.names.landmarks);
            adapt(&mut stage, &self.training.frames, radius);
            let all = self.training.frames.par_iter_mut().chain(&mut self.validation.frames);
            all.for_each(|frame| stage.convert(&mut frame.signal));
        }
        LearnerSettings::new(&stage, &self.config.learner)?;
        self.drop_blank_frames(&stage)?;
        let Self {
            options,
            config: chosen,
            earlier,
            mut names,
            training,
            validation,
            new_frames,
            origin,
            notes,
            ..
        } = self;
        let earlier = earlier.as_ref().map(|model| &*model.parts);
        let map = Map::new(options.layout(
            basis,
            &mut names,
            earlier.map(|parts| &parts.map.layout),
            &stage,
            training.given(),
        )?)?;
        let (frames, validation) = (training.frames, validation.frames);
        let count = earlier.map_or(0, |parts| parts.settings.frames).saturating_add(new_frames);
        let settings = Settings {
            frames: count,
            next_number: names.next_number,
            origin,
            ..Settings::new(chosen, stage, &map)?
        };
        Training { settings, map, frames, validation, seed: options.seed, notes }
            .run(&Monitor { report: progress, cancel: &options.cancel })
    }

    fn drop_blank_frames(&mut self, stage: &Stage) -> Result<(), Error> {
        let has_points = |extractor: &mut Extractor, frame: &TrainingFrame| {
            !extractor.points(&frame.signal, Variation::default()).iter().all(extract::Points::is_empty)
        };
        let frames = self.training.frames.par_iter().with_min_len(32);
        let kept: Vec<bool> = frames.map_init(|| Extractor::new(stage.clone()), has_points).collect();
        let (before, mut kept) = (self.training.frames.len(), kept.into_iter());
        self.training.frames.retain(|_| kept.next() == Some(true));
        if self.training.frames.len() < before {
            self.notes.push(format!(
                "left out {}",
                counted(before - self.training.frames.len(), "flat or silent frame")
            ));
        }
        require(self.training.frames.len() >= 2, || {
            let hint = stage.tuning().remedy_for_one_frame.map(|it| format!("; {it}")).unwrap_or_default();
            format!(
                "training needs at least 2 frames that are not flat or silent, and has {}{hint}",
                self.training.frames.len()
            )
        })
    }
}
