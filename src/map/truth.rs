//! What is known of where a frame was taken.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::error::{Error, require};
use crate::input::Pose;
#[cfg(feature = "files")]
use crate::input::{PoseOrigin, Record};

/// What is known of where a frame was taken.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Truth {
    /// Its pose.
    Pose(Pose),
    /// Only its number in the run, which stands for its position.
    Order(usize),
    /// Its nearness to landmarks, by name. Those not listed are 0.
    Labels(Vec<(String, f64)>),
}

/// The kind of [`Truth`] that a model was trained on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Basis {
    Poses,
    Order,
    Labels,
    /// A mapper placed the frames by itself. Their coordinates say which places are neighbours, and nothing else.
    Tracked,
}

impl Basis {
    /// Of distances. Poses are taken to be in metres.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Poses => "m",
            Self::Order | Self::Labels => "frames",
            Self::Tracked => "m for scans and clouds, or else steps",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Poses => "poses",
            Self::Order | Self::Tracked => "only frame order",
            Self::Labels => "labels",
        }
    }
}

impl Truth {
    pub(crate) fn basis(&self) -> Basis {
        match self {
            Self::Pose(_) => Basis::Poses,
            Self::Order(_) => Basis::Order,
            Self::Labels(_) => Basis::Labels,
        }
    }

    /// Refuses a truth that cannot be compared with those of another run on this `basis`.
    pub(crate) fn check(&self, basis: Basis, aligned: bool) -> Result<(), Error> {
        require(self.basis() == basis, || {
            let (found, expected) = (self.basis().name(), basis.name());
            let remedy = if basis == Basis::Poses {
                "give its poses with the option `poses`"
            } else {
                "give every run the same"
            };
            format!("this run has {found}, but the landmarks are placed by {expected}; {remedy}")
        })?;
        require(basis != Basis::Order || aligned, || {
            "the runs have no poses, so nothing relates one to another; give poses, or the option `aligned` if \
             they correspond frame for frame"
                .into()
        })?;
        let Self::Labels(labels) = self else { return Ok(()) };
        let mut names = FxHashSet::default();
        labels.iter().try_for_each(|(name, label)| {
            require((0.0..=1.0).contains(label), || {
                format!("the label for {name:?} must be from 0 to 1, not {label}")
            })?;
            require(names.insert(name), || format!("the frame has two labels for {name:?}; remove one"))
        })
    }

    pub(crate) fn pose(&self) -> Option<Pose> {
        match *self {
            Self::Pose(pose) => Some(pose),
            Self::Order(index) => Some(Pose::at(index as f64, 0.0, 0.0)),
            Self::Labels(_) => None,
        }
    }
}

#[cfg(feature = "files")]
impl Truth {
    /// A warning, if a run's poses may not be in the same coordinates as the training run's.
    pub(crate) fn caveat(origin: PoseOrigin, earlier_was_odometry: bool) -> Option<&'static str> {
        let warning = "warning: odometry starts afresh in each run, so these poses match the training run's \
                       only if both began at the same pose; use map-frame poses or the option `poses` for every run";
        let is_odometry =
            origin == PoseOrigin::Odometry || origin != PoseOrigin::None && earlier_was_odometry;
        is_odometry.then_some(warning)
    }

    /// `None` for a frame that has no pose in a run that has them.
    pub(crate) fn of(record: &Record, origin: PoseOrigin) -> Option<Self> {
        let labels = record.labels().map(|labels| Self::Labels(labels.to_vec()));
        let order = (origin == PoseOrigin::None).then(|| Self::Order(record.index()));
        labels.or(record.pose().map(Self::Pose)).or(order)
    }
}

/// A [`Truth`] with frame numbers turned into poses, and landmarks' names into indices.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Location {
    At(Pose),
    /// Landmarks by index, with the frame's nearness to each.
    Near(Vec<(usize, f64)>),
}

impl Location {
    /// With each label's landmark renumbered, or left out where `index` gives `None`.
    pub fn renumbered(&self, index: impl Fn(usize) -> Option<usize>) -> Self {
        let Self::Near(labels) = self else { return self.clone() };
        Self::Near(labels.iter().filter_map(|&(landmark, label)| Some((index(landmark)?, label))).collect())
    }

    pub fn pose(&self) -> Option<&Pose> {
        match self {
            Self::At(pose) => Some(pose),
            Self::Near(_) => None,
        }
    }
}

/// One training run, thinned to evenly spaced locations, called stops.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Track {
    pub stops: Vec<Location>,
    /// The mean number of stops that the training run passed from one frame to the next.
    pub pace: f32,
}

pub(crate) fn is_finite(pose: &Pose) -> bool {
    pose.position.iter().chain(&pose.heading).all(|value| value.abs() < 1e100)
}
