//! The landmarks, as they are gathered by name.

use rustc_hash::FxHashMap;

use crate::input::Landmark;
use crate::landmarks::Truth;
use crate::landmarks::error::{Error, require};
use crate::landmarks::map::{Location, is_finite};

#[derive(Debug, Clone, Default)]
pub(crate) struct Names {
    pub landmarks: Vec<Landmark>,
    by_name: FxHashMap<String, usize>,
    /// Whether the user listed the landmarks, so that a label with another name is a mistake.
    is_listed: bool,
}

impl Names {
    /// A model's `old` landmarks, and then those that the user has `listed`.
    pub fn new(old: &[Landmark], listed: &[Landmark]) -> Result<Self, Error> {
        let mut names = Self { is_listed: !listed.is_empty(), ..Self::default() };
        for landmark in old.iter().chain(listed) {
            let (name, index) = (&landmark.name, names.index_of(landmark));
            require(names.landmarks[index] == *landmark, || {
                format!(
                    "landmark {name:?} is already at another pose; give the new one another name, or move it with \
                     `Model::edit`"
                )
            })?;
        }
        Ok(names)
    }

    /// Adds the landmark if its name is new.
    pub fn index_of(&mut self, landmark: &Landmark) -> usize {
        *self.by_name.entry(landmark.name.clone()).or_insert_with(|| {
            self.landmarks.push(landmark.clone());
            self.landmarks.len() - 1
        })
    }

    /// Adds the landmarks that the truth's labels name.
    pub fn location(&mut self, truth: Truth) -> Result<Location, Error> {
        let Truth::Labels(labels) = truth else {
            let pose = truth.pose().filter(is_finite);
            return Ok(Location::At(pose.ok_or(Error::Request("the pose is not finite".into()))?));
        };
        for (name, _) in &labels {
            Landmark::check_name(name).map_err(Error::Request)?;
            require(!self.is_listed || self.by_name.contains_key(name), || {
                format!(
                    "the label's landmark {name:?} is not among the landmarks; add it, or correct its name"
                )
            })?;
        }
        let indexed = |(name, label)| (self.index_of(&Landmark::named(name)), label);
        Ok(Location::Near(labels.into_iter().map(indexed).collect()))
    }
}

/// The number of the next landmark that is placed along a run. It follows the highest, so a gap is not filled.
pub(crate) fn next_number(landmarks: &[Landmark]) -> u64 {
    let number = |landmark: &Landmark| landmark.name.strip_prefix('L')?.parse::<u32>().ok();
    landmarks.iter().filter_map(number).max().map_or(0, |highest| u64::from(highest) + 1)
}

pub(crate) fn numbered(number: u64) -> String {
    format!("L{number:04}")
}
