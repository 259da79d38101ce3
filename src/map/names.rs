//! The landmarks, as they are gathered by name.

use rustc_hash::FxHashMap;

use super::truth::{Location, Truth, is_finite};
use crate::error::{Error, require};
use crate::input::{Landmark, Pose};

#[derive(Debug, Clone, Default)]
pub(crate) struct Names {
    pub landmarks: Vec<Landmark>,
    by_name: FxHashMap<String, usize>,
    /// Whether the user listed the landmarks, so that a label with another name is a mistake.
    is_listed: bool,
    /// That of the next automatic name. It only grows, so a name that was removed is never given again.
    pub next_number: u64,
}

impl Names {
    /// A model's `old` landmarks, and then those that the user has `listed`.
    pub fn new(old: &[Landmark], next_number: u64, listed: &[Landmark]) -> Result<Self, Error> {
        listed.iter().try_for_each(|it| Landmark::check_name(&it.name)).map_err(Error::Request)?;
        let mut names = Self { is_listed: !listed.is_empty(), next_number, ..Self::default() };
        for landmark in old.iter().chain(listed) {
            let (name, index) = (&landmark.name, names.index_of(landmark));
            require(names.landmarks[index] == *landmark, || {
                format!(
                    "landmark {name:?} is already at another pose; give the new one another name, or move it by \
                     editing the model"
                )
            })?;
        }
        Ok(names)
    }

    /// Adds the landmark if its name is new.
    pub fn index_of(&mut self, landmark: &Landmark) -> usize {
        *self.by_name.entry(landmark.name.clone()).or_insert_with(|| {
            let number = landmark.name.strip_prefix('L').and_then(|digits| digits.parse::<u32>().ok());
            self.next_number = self.next_number.max(number.map_or(0, |number| u64::from(number) + 1));
            self.landmarks.push(landmark.clone());
            self.landmarks.len() - 1
        })
    }

    /// Adds a landmark with an automatic name.
    pub fn add_numbered(&mut self, pose: Pose) {
        self.index_of(&Landmark::new(format!("L{:04}", self.next_number), pose));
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
