//! The frames that are kept to learn from: a few for each place, however often the robot passes.

use std::borrow::Borrow;

use crate::landmarks::map::{Basis, Map};
use crate::landmarks::training_frame::TrainingFrame;

/// The places share this many frames, and each may keep at least [`FEWEST`].
pub(super) const USUAL_FRAMES: usize = 1000;
pub(super) const FEWEST: usize = 8;
/// The most for a place with a pose. Those with labels, and the frames that are near no place, vary more.
const MOST_POSED: usize = 32;
const MOST_OTHER: usize = 250;
/// A visit ends once this many frames have gone by.
const VISIT_GAP: u64 = 30;
/// On a later visit, a frame this many radii from a kept one shows the same view.
const SAME_VIEW: f64 = 0.4;

/// A frame, after its number among all that were given.
pub(crate) type Numbered<F> = (u64, F);

#[derive(Debug, Clone)]
pub(crate) struct Memory<F> {
    /// The frames that are near no place, and then those of each place. Each list is in order of number.
    pub lists: Vec<Vec<Numbered<F>>>,
}

impl<F: Borrow<TrainingFrame>> Memory<F> {
    pub fn new() -> Self {
        Self { lists: vec![Vec::new()] }
    }

    pub fn of_place(&self, place: usize) -> &[Numbered<F>] {
        self.lists.get(place + 1).map_or(&[], Vec::as_slice)
    }

    /// Every frame in order, each with the index of its list.
    pub fn in_order(&self) -> Vec<(usize, &Numbered<F>)> {
        let lists = self.lists.iter().enumerate();
        let mut all: Vec<_> = lists.flat_map(|(at, list)| list.iter().map(move |it| (at, it))).collect();
        all.sort_by_key(|(_, (number, _))| *number);
        all
    }

    /// Offers a frame to its nearest place. Returns whether the place now has something new to learn.
    ///
    /// The first visit fills the place. A later one adds only views that it lacks, and otherwise renews up to half
    /// of its frames, so the place follows a site that changes and still knows how it first looked.
    pub fn keep(&mut self, map: &Map, new: Numbered<F>) -> bool {
        let place = map.nearest(&new.1.borrow().location).map(|(place, _)| place);
        let is_posed = place.is_some() && map.layout.basis != Basis::Labels;
        self.lists.resize_with(map.places() + 1, Vec::new);
        let list = &mut self.lists[place.map_or(0, |place| place + 1)];
        let apart = |a: &Numbered<F>, b: &Numbered<F>| {
            let poses = a.1.borrow().location.pose().zip(b.1.borrow().location.pose());
            poses.map_or(0.0, |(a, b)| map.layout.scale.apart(a, b))
        };
        let is_one_visit = |a: &Numbered<F>, b: &Numbered<F>| {
            a.1.borrow().run == b.1.borrow().run && a.0.abs_diff(b.0) <= VISIT_GAP
        };

        let first_visit = list.chunk_by(is_one_visit).next().map_or(0, <[_]>::len);
        let is_later = first_visit < list.len() || list.last().is_some_and(|last| !is_one_visit(last, &new));
        let nearest =
            (0..list.len()).min_by(|&a, &b| apart(&list[a], &new).total_cmp(&apart(&list[b], &new)));
        if let Some(same) = nearest.filter(|&at| is_posed && is_later && apart(&list[at], &new) < SAME_VIEW) {
            let is_spared = same < first_visit && 2 * first_visit <= list.len() + 1;
            if is_spared || is_one_visit(&list[same], &new) {
                return false;
            }
            list.remove(same);
            list.push(new);
            return true;
        }

        let share = if place.is_some() { USUAL_FRAMES / map.places() } else { MOST_OTHER };
        let most = share.clamp(FEWEST, if is_posed { MOST_POSED } else { MOST_OTHER });
        list.push(new);
        if list.len() <= most {
            return true;
        }
        // Of the two that are closest, in space and then in time, the later goes.
        let gap = |at: usize| (apart(&list[at - 1], &list[at]), list[at].0.abs_diff(list[at - 1].0));
        let closest =
            (1..list.len()).min_by(|&a, &b| gap(a).0.total_cmp(&gap(b).0).then(gap(a).1.cmp(&gap(b).1)));
        let dropped = closest.unwrap_or(0);
        list.remove(dropped);
        is_later && dropped < list.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Pose;
    use crate::landmarks::map::{Ground, Location};

    /// The numbers of the frames that one place keeps after each lap, with 100 frames a lap.
    fn kept(laps: u64) -> Vec<u64> {
        let (map, mut memory) =
            (Map::of_positions(&[Pose::default()], 1.0, Ground(1)).unwrap(), Memory::new());
        for (lap, at) in (0..laps).flat_map(|lap| (0..100).map(move |at| (lap, at))) {
            let location = Location::At(Pose::at(at as f64 / 200.0 - 0.25, 0.0, 0.0));
            memory.keep(
                &map,
                (1000 * lap + at, TrainingFrame { signal: Default::default(), location, run: 0 }),
            );
        }
        memory.of_place(0).iter().map(|it| it.0).collect()
    }

    #[test]
    fn a_place_spreads_its_frames_and_renews_half_of_them() {
        let first = kept(1);
        assert_eq!(first.len(), MOST_POSED);
        assert!(first.array_windows().all(|[a, b]| b - a <= 6) && first[MOST_POSED - 1] > 93, "{first:?}");
        let last = kept(11);
        assert_eq!(last.len(), MOST_POSED);
        assert_eq!(last.iter().filter(|&&number| number < 1000).count(), MOST_POSED / 2);
        assert!(last.iter().filter(|&&number| number >= 9000).count() >= MOST_POSED / 4, "{last:?}");
    }
}
