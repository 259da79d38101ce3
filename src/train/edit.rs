//! Renames, moves, adds and removes a model's landmarks. The places that it has learned stay as they are.

use rustc_hash::FxHashMap;

use super::keep::Memory;
use super::{boxes, part};
use crate::boxes::Boxes;
use crate::error::{Error, require};
use crate::input::Landmark;
use crate::map::{Basis, Layout, Location, Map, TrainingFrame};
use crate::model::{Model, Parts, Resumable, Settings, Weights};
use crate::tables::{Indexed, Tables};

/// Changes to a model's landmarks, for [`Model::edit`].
///
/// Landmarks are removed, then renamed, then placed. All renames happen at once, so two can swap their names.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Edit {
    removed: Vec<String>,
    renamed: Vec<(String, String)>,
    placed: Vec<Landmark>,
}

impl Edit {
    /// Removes a landmark. If it has a pose, its place is still known, so the others keep their scores.
    pub fn remove(mut self, name: impl Into<String>) -> Self {
        self.removed.push(name.into());
        self
    }

    /// Gives a landmark another name.
    pub fn rename(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.renamed.push((old.into(), new.into()));
        self
    }

    /// Moves the landmark of this name, or adds it if there is none. It is learned from the model's kept frames.
    pub fn place(mut self, landmark: Landmark) -> Self {
        self.placed.push(landmark);
        self
    }

    /// The new landmarks, each with the old place that it keeps, if any.
    fn landmarks(&self, old: &[Landmark]) -> Result<Vec<(Landmark, Option<usize>)>, Error> {
        let mut unchanged: FxHashMap<&str, usize> = old.iter().map(|it| it.name.as_str()).zip(0..).collect();
        let mut take = |name: &str| {
            unchanged.remove(name).ok_or_else(|| {
                if old.iter().any(|it| it.name == name) {
                    Error::Request(format!("landmark {name:?} is removed or renamed twice; change it once"))
                } else {
                    Error::UnknownLandmark(name.into())
                }
            })
        };
        let new_names = self.renamed.iter().map(|it| &it.1).chain(self.placed.iter().map(|it| &it.name));
        new_names.map(String::as_str).try_for_each(Landmark::check_name).map_err(Error::Request)?;
        let mut all: Vec<_> = old.iter().cloned().zip((0..).map(Some)).collect();
        for name in &self.removed {
            all[take(name)?].1 = None;
        }
        for (name, new) in &self.renamed {
            all[take(name)?].0.name.clone_from(new);
        }
        all.retain(|(_, place)| place.is_some());

        let mut by_name: FxHashMap<String, usize> = all.iter().map(|it| it.0.name.clone()).zip(0..).collect();
        for landmark in &self.placed {
            match by_name.remove(&landmark.name) {
                Some(at) if is_unmoved(&all[at].0, landmark) => {}
                Some(at) => all[at] = (landmark.clone(), None),
                None => all.push((landmark.clone(), None)),
            }
        }
        Ok(all)
    }
}

/// A table of landmarks that was printed from the model has rounded numbers.
fn is_unmoved(old: &Landmark, new: &Landmark) -> bool {
    let Some((old, new)) = old.pose.zip(new.pose) else { return old.pose == new.pose };
    let turn = old.angle_to(&new);
    old.distance(&new) < 1e-6 && turn.map_or(old.heading == new.heading, |turn| turn < 1e-6)
}

impl Model {
    /// A model with the changes made. It needs none of the training runs.
    ///
    /// # Errors
    /// If a name is unknown or taken, no landmark would be left, or a new pose is far from all that the model has
    /// seen. An exported model, and one without poses, can only have landmarks renamed and removed.
    pub fn edit(&self, edit: &Edit) -> Result<Self, Error> {
        let Parts { settings, map, weights, boxes, wall_map } = &*self.parts;
        let (landmarks, mut sources): (Vec<_>, Vec<_>) =
            edit.landmarks(self.landmarks())?.into_iter().unzip();
        let mut new_index = vec![None; map.places()];
        sources.iter().zip(0..).for_each(|(old, new)| old.iter().for_each(|&old| new_index[old] = Some(new)));
        let mut waypoints = Vec::new();
        for (old, pose) in map.poses.iter().enumerate() {
            new_index[old].get_or_insert_with(|| {
                waypoints.push(*pose);
                sources.push(Some(old));
                sources.len() - 1
            });
        }
        let added: Vec<usize> = (0..sources.len()).filter(|&place| sources[place].is_none()).collect();
        require(
            added.is_empty() || map.layout.basis != Basis::Labels && map.layout.basis != Basis::Tracked,
            || {
                "the model has no poses, so a landmark cannot be placed in it; train on frames of that place"
                    .into()
            },
        )?;

        let renumber = |location: &mut Location| *location = location.renumbered(|old| new_index[old]);
        let mut layout = Layout { landmarks, waypoints, ..map.layout.clone() };
        layout.tracks.iter_mut().flat_map(|track| &mut track.stops).for_each(renumber);
        let new_map = Map::new(layout)?;
        let needs_frames = !added.is_empty() || !self.resumable.frames.is_empty();
        let mut frames = needs_frames.then(|| self.kept_frames()).transpose()?.unwrap_or_default();
        frames.iter_mut().for_each(|frame| renumber(&mut frame.location));

        let weights = match weights {
            Weights::Tables(matcher) => {
                let learned = self.learn(&matcher.tables, &new_map, &frames, &added)?;
                let mut new = (0..).map(|at| (&learned[at / part::PLACES], at % part::PLACES));
                let table =
                    |old: &Option<usize>| old.map(|old| (&matcher.tables, old)).or_else(|| new.next());
                let places: Vec<_> = sources.iter().filter_map(table).collect();
                let tables = Tables::gather(matcher.tables.centring.clone(), &places);
                Weights::Tables(Indexed::new(tables, settings.learning.search, &new_map))
            }
            Weights::Learner(learner) => {
                require(sources.iter().copied().eq((0..map.places()).map(Some)), || {
                    "a model with `extract.steps` can only have landmarks renamed; train it again".into()
                })?;
                Weights::Learner(Box::new(crate::learn::Learner::from_bytes(&learner.to_bytes()?)?))
            }
        };
        let renumbered = |old: &Boxes| {
            let keyframes =
                sources.iter().map(|it| it.map(|place| old.keyframes[place].clone()).unwrap_or_default());
            let kept = Boxes { keyframes: keyframes.collect(), whitening: old.whitening.clone(), ..*old };
            boxes::learn(kept, settings, (&new_map, &Vec::from_iter(&frames)), |place| {
                sources[place].is_none()
            })
        };
        let boxes = boxes.as_ref().map(renumbered).transpose()?;
        let wall_map =
            wall_map.as_ref().map(|it| it.renumbered(|old| new_index[old], &new_map)).transpose()?;
        let kept = if needs_frames { Resumable::of(frames) } else { Resumable::default() };
        let settings = Settings { next_number: self.names(&[])?.next_number, ..settings.clone() };
        Ok(Self::new(settings, new_map, (weights, boxes), wall_map).resuming(kept))
    }

    /// The tables of the `added` places, [`part::PLACES`] at a time.
    fn learn(
        &self,
        old: &Tables,
        map: &Map,
        frames: &[TrainingFrame],
        added: &[usize],
    ) -> Result<Vec<Tables>, Error> {
        let (memory, mut is_seen) = (Memory::of(map, (0..).zip(frames), None), vec![false; map.places()]);
        for frame in frames {
            map.distances(&frame.location).for_each(|(place, apart)| is_seen[place] |= apart < 1.0);
        }
        for &place in added {
            require(is_seen[place], || {
                let name = &map.layout.landmarks[place].name;
                format!(
                    "the model has seen nothing near landmark {name:?}; check its position and heading, or drive \
                     there and add that run with the option `resume`"
                )
            })?;
        }
        let learn = |places| {
            part::tables(&self.parts.settings, &old.centring, (map, &memory), places, part::Effort::FULL, 0)
        };
        added.chunks(part::PLACES).map(learn).collect()
    }
}
