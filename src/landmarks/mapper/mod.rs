//! Learning while driving. [`Mapping::add`] is the work for one frame, and the place to start reading.

// A module uses only those in its own group and in the groups above.
mod closure;
mod places;

mod blocks;

mod tracker;

mod mapping;

#[cfg(feature = "files")]
mod run;
mod saved;
mod start;

pub use closure::Closure;
use mapping::{Input, Mapping};
use start::Start;

use super::error::{Error, require};
use super::map::{Basis, is_finite};
use super::model::Origin;
use super::train::names::Names;
use super::{Model, TrainOptions, Truth};
use crate::input::{Frame, Landmark, Pose};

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
    options: TrainOptions,
    gap: u64,
    min_score: f64,
    names: Names,
    /// `None` until the first frame.
    basis: Option<Basis>,
    origin: Origin,
    frames: u64,
    run: u32,
    odometry: Option<Pose>,
    phase: Phase,
}

#[derive(Debug, Clone)]
enum Phase {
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

    /// Starts with no places. It does not try other settings, as [`Trainer`](super::Trainer) does.
    ///
    /// # Errors
    /// If an option is out of range, or two landmarks have one name.
    pub fn new(options: TrainOptions) -> Result<Self, Error> {
        options.check()?;
        Ok(Self {
            gap: Self::DEFAULT_GAP as u64,
            min_score: Closure::DEFAULT_MIN_SCORE,
            names: Names::new(&[], &options.landmarks)?,
            basis: None,
            origin: Origin::default(),
            frames: 0,
            run: 0,
            odometry: None,
            phase: Phase::Starting(Box::default()),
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

    /// Gives the robot's odometry at the time of the next frame. It helps to follow frames that have no truth.
    pub fn set_odometry(&mut self, pose: Pose) {
        self.odometry = Some(pose).filter(is_finite);
    }

    /// Scores the next frame, and then learns from it.
    ///
    /// The first frames settle how places are told apart: by poses, by labels or, with no `truth`, by how the frames
    /// follow each other. If they had a truth, a frame without one is only scored.
    ///
    /// # Errors
    /// If the frame or its kind of truth does not go with those before it. It then keeps its number, and the mapper
    /// can go on.
    pub fn add(&mut self, frame: &Frame, truth: Option<Truth>) -> Result<Mapped, Error> {
        let (number, odometry) = (self.frames, self.odometry.take());
        self.frames += 1;
        self.options.cancel.check()?;
        // Poses often start a little later than frames do.
        if let (Phase::Starting(start), true) = (&mut self.phase, self.origin.is_tracked && truth.is_some()) {
            (**start, self.basis, self.origin.is_tracked) = Default::default();
        }
        let signal = match &mut self.phase {
            Phase::Starting(start) => start.reduce(frame, &self.options)?,
            Phase::Mapping(mapping) => mapping.extractor.reduce(frame)?.clone(),
        };
        truth.as_ref().map_or(Ok(()), |truth| self.check(truth))?;
        let basis = truth.as_ref().map(Truth::basis);
        let location = truth.map(|truth| self.names.location(truth)).transpose()?;
        // Listed landmarks mean that poses or labels are to come.
        if self.basis.is_none() && (basis.is_some() || self.options.landmarks.is_empty()) {
            (self.basis, self.origin.is_tracked) = (basis.or(Some(Basis::Order)), basis.is_none());
        }

        let is_placed = location.is_some() || self.origin.is_tracked;
        let input = Input { number, run: self.run, signal, location, odometry };
        let (mut scores, mut closure) = match &mut self.phase {
            Phase::Mapping(mapping) => mapping.add(input, self.gap, &mut self.names)?,
            Phase::Starting(start) => {
                let was_empty = start.held_back() == 0;
                if is_placed && start.add(input, self.origin.is_tracked, &self.options) {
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
        (self.frames, self.odometry) = (self.frames + 1, None);
    }

    fn check(&self, truth: &Truth) -> Result<(), Error> {
        require(!self.origin.is_tracked, || {
            "this frame has a pose or labels, but the first 32 had none; give them from the start, or never"
                .into()
        })?;
        truth.check(
            self.basis.unwrap_or(truth.basis()),
            self.run == 0 || self.options.aligned,
            "`TrainOptions::aligned`",
        )
    }

    /// Says that the next frame starts another run, so the robot may be anywhere.
    pub fn end_run(&mut self) {
        self.run = self.run.saturating_add(1);
        if let Phase::Mapping(mapping) = &mut self.phase {
            mapping.end_run();
        }
    }

    /// How many frames it has been given, which is the number of the next.
    pub fn frames(&self) -> usize {
        self.frames as usize
    }

    /// The landmarks so far. New ones are added at the end, so each keeps its name and its index.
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
