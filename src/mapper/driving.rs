//! The mapper: holds back the first frames, and then maps each as it comes.

use super::blocks::Blocks;
use super::closure::Closure;
use super::graph::PoseGraph;
use super::mapping::{Input, Mapping};
use super::path::{self, Measured};
use super::places::Places;
use super::start::{Start, reach_of};
use super::tracker::Tracker;
use crate::error::{Error, require};
use crate::extract::{Extractor, Signal};
use crate::input::{Frame, Landmark, Pose};
use crate::map::{Basis, GroundPlane, Map, Names, Truth, is_finite};
use crate::model::{LearnerSettings, Model, Origin, Settings};
use crate::tables::Centring;
use crate::train::{TrainOptions, adapt, boxes};

/// Learns places from frames as they come, and recognises those that it has been to.
///
/// The work for a frame grows only slowly with the map, and memory grows with the places and not with the frames.
///
/// ```
/// use nearmark::input::Frame;
/// use nearmark::landmarks::{Mapper, TrainOptions};
/// use nearmark::simulate::World;
///
/// let world = World::new(1, 20.0)?;
/// let mut mapper = Mapper::new(TrainOptions::default())?;
/// let mut closures = Vec::new();
/// for pose in [world.lap(80, 1), world.lap(80, 2)].concat() {
///     let scan = Frame::Scan(world.scan(pose, 181, 3.1, 0)?);
///     closures.push(mapper.add(&scan, None)?.closure);
/// }
/// // Halfway round the second lap, the robot is where it was halfway round the first.
/// assert!(closures[120].is_some_and(|closure| closure.frame.abs_diff(40) < 8));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mapper {
    pub(super) options: TrainOptions,
    pub(super) gap: u64,
    pub(super) min_score: f64,
    pub(super) names: Names,
    /// `None` until the first frame.
    pub(super) basis: Option<Basis>,
    pub(super) origin: Origin,
    pub(super) frames: u64,
    pub(super) run: u32,
    pub(super) odometry: Option<Pose>,
    pub(super) phase: Phase,
    /// Whether a first pose or label starts the map afresh.
    pub(super) may_restart: bool,
    pub(super) only_closes: bool,
    /// For each frame, if a graph is wanted.
    pub(super) measured: Option<Vec<Measured>>,
}

#[derive(Debug, Clone)]
pub(super) enum Phase {
    Starting(Box<Start>),
    Mapping(Box<Mapping>),
}

/// What a [`Mapper`] made of a frame, before it learned from it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Mapped {
    /// The frame's nearness to each of [`Mapper::landmarks`], from 0 to 1. It is 0 for one that is not learned yet.
    pub scores: Vec<f32>,
    /// The earlier frame that this one revisits. Only a mapper that is given no poses or labels looks for it.
    pub closure: Option<Closure>,
    /// `false` if the frame needed a pose or labels and had none, so that it was only scored.
    pub is_placed: bool,
}

impl Mapper {
    /// The usual [`gap`](Self::gap).
    pub const DEFAULT_GAP: usize = 30;

    /// Starts with no places. It does not try other settings, as [`Trainer`](crate::landmarks::Trainer) does.
    ///
    /// # Errors
    /// If an option is out of range, or two landmarks have one name.
    pub fn new(options: TrainOptions) -> Result<Self, Error> {
        options.check()?;
        Ok(Self {
            gap: Self::DEFAULT_GAP as u64,
            min_score: Closure::DEFAULT_MIN_SCORE,
            names: Names::new(&[], 0, &options.landmarks)?,
            basis: None,
            origin: Origin::default(),
            frames: 0,
            run: 0,
            odometry: None,
            phase: Phase::Starting(Box::default()),
            may_restart: true,
            only_closes: false,
            measured: None,
            options,
        })
    }

    /// A closure's earlier frame is at least this many frames old.
    #[must_use]
    pub fn gap(self, frames: usize) -> Self {
        Self { gap: frames.max(1) as u64, ..self }
    }

    /// The score under which a closure is not given. The default is [`Closure::DEFAULT_MIN_SCORE`]. It does not change
    /// what is learned.
    #[must_use]
    pub fn min_score(self, least: f64) -> Self {
        Self { min_score: least, ..self }
    }

    /// Says, before the first frame, that only closures are wanted. A long run is then quicker, and a
    /// [`model`](Self::model) slower to make.
    #[must_use]
    pub fn only_closures(self) -> Self {
        Self { only_closes: true, ..self }
    }

    /// Keeps what [`graph`](Self::graph) needs. Its memory then grows with the frames.
    #[must_use]
    pub fn with_graph(self) -> Self {
        Self { measured: (self.frames == 0).then(Vec::new), ..self }
    }

    /// The path of all the frames so far, by scan matching, odometry and the closures.
    ///
    /// # Errors
    /// Unless it was given [`with_graph`](Self::with_graph) before its first frame, and then scans or clouds with no truth.
    pub fn graph(&self) -> Result<PoseGraph, Error> {
        self.graph_around(|_| false)
    }

    pub(super) fn graph_around(&self, is_fixed: impl Fn(usize) -> bool) -> Result<PoseGraph, Error> {
        let mut begun = self.clone();
        begun.begin_mapping()?;
        let mut frames = begun.measured.unwrap_or_default();
        require(frames.iter().any(|it| it.is_followed), || {
            "a path needs scans or clouds, and a mapper that keeps a graph".into()
        })?;
        frames.iter_mut().for_each(|it| _ = it.closure.take_if(|closure| closure.score < self.min_score));
        Ok(path::graph(&frames, is_fixed))
    }

    /// Gives the robot's odometry at the time of the next frame. It helps to follow frames that have no truth.
    pub fn set_odometry(&mut self, pose: Pose) {
        self.odometry = Some(pose).filter(is_finite);
    }

    /// Scores the next frame, and then learns from it.
    ///
    /// The first frames settle how places are told apart: by poses, by labels or, with no `truth`, by how the frames
    /// follow each other. If they had a truth, a frame without one is only scored. If the first truth comes later in the
    /// first run, the map starts afresh from that frame.
    ///
    /// # Errors
    /// If the frame or its kind of truth does not go with those before it. It then keeps its number, and the mapper
    /// can go on.
    pub fn add(&mut self, frame: &Frame, truth: Option<Truth>) -> Result<Mapped, Error> {
        let (number, odometry) = self.next_frame();
        self.options.cancel.check()?;
        // A localiser often starts later than the sensor does, and a scanner may start under a cover.
        if self.may_restart && (self.is_tracked() && truth.is_some() || self.is_uncovered(frame)) {
            self.names = Names::new(&[], self.names.next_number, &self.options.landmarks)?;
            (self.phase, self.basis) = (Phase::Starting(Box::default()), None);
        }
        let signal = match &mut self.phase {
            Phase::Starting(start) => start.reduce(frame, &self.options)?,
            Phase::Mapping(mapping) => mapping.extractor.reduce(frame)?.clone(),
        };
        self.add_signal(signal, truth, number, odometry)
    }

    /// Counts a frame, and gives its number and its odometry.
    pub(super) fn next_frame(&mut self) -> (u64, Option<Pose>) {
        let odometry = self.odometry.take();
        self.measured
            .iter_mut()
            .for_each(|all| all.push(Measured { run: self.run, odometry, ..Measured::default() }));
        self.frames += 1;
        (self.frames - 1, odometry)
    }

    pub(super) fn add_signal(
        &mut self,
        signal: Signal,
        truth: Option<Truth>,
        number: u64,
        odometry: Option<Pose>,
    ) -> Result<Mapped, Error> {
        truth.as_ref().map_or(Ok(()), |truth| self.check(truth))?;
        let basis = truth.as_ref().map(Truth::basis);
        let location = truth.map(|truth| self.names.location(truth)).transpose()?;
        // Listed landmarks mean that poses or labels are to come.
        if self.basis.is_none() && (basis.is_some() || self.options.landmarks.is_empty()) {
            self.basis = basis.or(Some(Basis::Tracked));
        }

        let is_tracked = self.is_tracked();
        let is_placed = location.is_some() || is_tracked;
        let input = Input { number, run: self.run, signal, location, odometry };
        let (mut scores, mut closure) = match &mut self.phase {
            Phase::Mapping(mapping) => {
                let measured = self.measured.as_mut().and_then(|all| all.get_mut(number as usize));
                mapping.add(input, self.gap, &mut self.names, measured)?
            }
            Phase::Starting(start) => {
                let was_empty = start.held_back() == 0;
                if is_placed && start.add(input, is_tracked, &self.options) {
                    self.begin_mapping()?;
                } else if was_empty && start.held_back() > 0 {
                    // Options that do not suit the frames are refused at once.
                    self.clone().begin_mapping()?;
                }
                Default::default()
            }
        };
        scores.resize(self.names.landmarks.len(), 0.0);
        closure.take_if(|closure| closure.score < self.min_score);
        Ok(Mapped { scores, closure, is_placed })
    }

    /// Counts a frame that could not be read, so that the later ones keep their numbers.
    pub fn skip(&mut self) {
        self.next_frame();
    }

    /// Whether it has not yet left its first places, and this scan reaches several times as far as those did.
    fn is_uncovered(&self, frame: &Frame) -> bool {
        let before = match &self.phase {
            Phase::Starting(start) => start.reach,
            Phase::Mapping(it) if it.places.map.places() <= self.options.landmarks.len() + 2 => {
                it.settings.stage.ranging().map(|it| it.reach)
            }
            Phase::Mapping(_) => None,
        };
        self.basis != Some(Basis::Labels)
            && before.is_some_and(|before| reach_of(frame, &self.options) > Some(5.0 * before))
    }

    pub(super) fn is_tracked(&self) -> bool {
        self.basis == Some(Basis::Tracked)
    }

    fn check(&self, truth: &Truth) -> Result<(), Error> {
        require(!self.is_tracked(), || {
            "this frame has a pose or labels, but the map was made without any; give them in the first run, or never"
                .into()
        })?;
        truth.check(self.basis.unwrap_or(truth.basis()), self.run == 0 || self.options.aligned)
    }

    /// Says that the next frame starts another run, so the robot may be anywhere.
    pub fn end_run(&mut self) {
        self.run = self.run.saturating_add(1);
        self.may_restart &= matches!(self.phase, Phase::Starting(_));
        if let Phase::Mapping(mapping) = &mut self.phase {
            mapping.end_run();
        }
    }

    /// How many frames it has been given, which is the number of the next.
    pub fn frames(&self) -> usize {
        self.frames as usize
    }

    /// The landmarks so far. New ones are added at the end, so each keeps its name and its index unless the map
    /// starts afresh.
    pub fn landmarks(&self) -> &[Landmark] {
        &self.names.landmarks
    }

    /// A model of all that it has learned, from which it can also [`resume`](Self::resume). The mapper is unchanged.
    ///
    /// It first learns the places that have changed, and for scans and clouds with poses it draws the walls. To go
    /// on adding frames meanwhile, call this on a clone, which shares the frames and the tables.
    ///
    /// # Errors
    /// If it has no landmark yet, or no frame that is not flat or silent.
    pub fn model(&self) -> Result<Model, Error> {
        let Phase::Mapping(mapping) = &self.phase else {
            let mut begun = self.clone();
            begun.begin_mapping()?;
            return begun.model();
        };
        self.saved(mapping)
    }
}

impl Mapper {
    /// Chooses the settings, and learns the frames that were held back.
    fn begin_mapping(&mut self) -> Result<(), Error> {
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

        let tracker = self.is_tracked().then(|| Tracker::new(&stage, &learning));
        let by_sensor = tracker.as_ref().and_then(|tracker| tracker.usual_radius());
        let options =
            self.options.clone().radius(self.options.given_radius().or(by_sensor).unwrap_or(radius));
        let mut layout = options.layout(basis, &mut self.names.clone(), None, &stage, &frames)?;
        layout.has_headings |= by_sensor.is_some();
        // Labelled frames may not have named a landmark yet.
        let ground =
            if layout.landmarks.is_empty() { GroundPlane::XY } else { Map::new(layout.clone())?.ground };
        let map = Map::empty(&layout, ground);

        let means = stage.views().iter().map(|view| vec![0.0; view.weights().len()]).collect();
        let mut blocks =
            Blocks::new(Centring { means, normalise: learning.normalises(), familiar: 0.0 }, options.seed);
        blocks.keeps_drafts = self.only_closes;
        let settings = Settings::new(chosen, stage.clone(), &map)?;
        let (extractor, places) = (Extractor::new(stage.clone()), Places::new(map, Vec::new(), &self.names));

        let (boxes, scratch) =
            (boxes::start(&settings, basis, &Vec::from_iter(&frames)), crate::boxes::Scratch::thorough());
        let mut mapping = Box::new(Mapping {
            settings,
            is_fitted: false,
            extractor,
            places,
            blocks,
            boxes,
            scratch,
            tracker,
        });

        let (mut names, mut run) = (self.names.clone(), inputs[0].run);
        for mut input in inputs {
            if std::mem::replace(&mut run, input.run) != run {
                mapping.end_run();
            }
            mapping.settings.stage.convert(&mut input.signal);
            let measured = self.measured.as_mut().and_then(|all| all.get_mut(input.number as usize));
            mapping.add(input, self.gap, &mut names, measured)?;
        }
        if run != self.run {
            mapping.end_run();
        }
        (self.names, self.phase) = (names, Phase::Mapping(mapping));
        Ok(())
    }
}
