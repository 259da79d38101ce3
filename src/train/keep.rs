//! Decides which frames are kept to learn from. A [`Memory`] holds a few for each place, however often the robot
//! passes. Before there are places, [`thin_waits`] leaves out most frames of a robot that stood still.

use std::borrow::Borrow;

use crate::map::{Basis, Map, Scale, TrainingFrame, poses, stretches};

/// The places share this many frames, and each may keep at least [`FEWEST`].
const USUAL_FRAMES: usize = 1000;
const FEWEST: usize = 8;
/// The least for a place in a sample. One pass gives it fewer, and so loses none.
pub(super) const FEWEST_SAMPLED: usize = 16;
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
    /// If it is a sample of all visits, the frames that the places share. Otherwise it favours the latest visit.
    sampled: Option<usize>,
}

impl<F: Borrow<TrainingFrame>> Memory<F> {
    pub fn new() -> Self {
        Self { lists: vec![Vec::new()], sampled: None }
    }

    /// With all these frames offered.
    pub fn of(map: &Map, frames: impl IntoIterator<Item = Numbered<F>>, sampled: Option<usize>) -> Self {
        let mut memory = Self { sampled, ..Self::new() };
        frames.into_iter().for_each(|frame| _ = memory.keep(map, frame));
        memory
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
        if let Some(budget) = self.sampled {
            list.push(new);
            // Each frame has a random rank for good, so all visits have the same chance.
            let last = (0..list.len()).max_by_key(|&at| fastrand::Rng::with_seed(list[at].0).u64(..));
            if let Some(at) = last.filter(|_| list.len() > FEWEST_SAMPLED.max(budget / map.places().max(1))) {
                list.remove(at);
            }
            return true;
        }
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

/// The frames that a model saves, so that more training does not forget old places. Given only those again, it
/// keeps nearly all of them, so resuming many times loses no more than resuming once.
pub(super) fn saved(map: &Map, frames: Vec<TrainingFrame>) -> Vec<TrainingFrame> {
    if frames.len() <= USUAL_FRAMES {
        return frames;
    }
    let mut kept = Vec::from_iter(Memory::of(map, (0..).zip(frames), None).lists.into_iter().flatten());
    kept.sort_by_key(|(number, _)| *number);
    kept.into_iter().map(|(_, frame)| frame).collect()
}

/// No radius is known yet, so stretches are cut as if it were this share of the site's width, with this turn in radians.
const RADIUS_SHARE: f64 = 0.04;
const TURN: f64 = 0.8;

/// The farthest poses that do not count towards the width, since they may be glitches.
const OUTLIERS: usize = 5;

/// A robot that stands ends up nearer to where it began than this share of the length of its poses' jitter.
const MOST_PROGRESS: f64 = 0.2;

/// Otherwise a dock would set the radius and be the mean frame. A wait keeps about twice the frames of a usual stretch.
/// Returns how many frames were left out.
pub(super) fn thin_waits(frames: &mut Vec<TrainingFrame>) -> usize {
    let Some(middle) = frames.get(frames.len() / 2).and_then(|frame| frame.location.pose()) else { return 0 };
    let mut distances: Vec<f64> = poses(frames).map(|pose| middle.distance(pose)).collect();
    distances.sort_unstable_by(f64::total_cmp);
    let width = distances.iter().nth_back(OUTLIERS).copied().unwrap_or(0.0);
    if width == 0.0 {
        return 0;
    }
    let scale = Scale { radius: RADIUS_SHARE * width, turn: Some(TURN) };
    let runs = frames.chunk_by(|a, b| a.run == b.run);
    let found: Vec<_> =
        runs.flat_map(|run| stretches(run, scale)).map(|it| (it.len(), is_still(it))).collect();
    let most = 2 * found.clone().select_nth_unstable(found.len() / 2).1.0 + 2;
    let mut kept = found.into_iter().flat_map(|(length, is_still)| {
        let stride = if is_still && length > 2 * most { length.div_ceil(most) } else { 1 };
        (0..length).map(move |at| at % stride == 0)
    });
    let before = frames.len();
    frames.retain(|_| kept.next() == Some(true));
    before - frames.len()
}

/// Judged on the middle half, since the robot may arrive and leave within the stretch.
pub(crate) fn is_still(stretch: &[TrainingFrame]) -> bool {
    let middle = &stretch[stretch.len() / 4..stretch.len() - stretch.len() / 4];
    let path: f64 = poses(middle).zip(poses(middle).skip(1)).map(|(a, b)| a.distance(b)).sum();
    poses(middle).next().zip(poses(middle).last()).is_some_and(|(a, b)| a.distance(b) <= MOST_PROGRESS * path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Pose;
    use crate::map::{GroundPlane, Location};

    /// The numbers of the frames that one place keeps after each lap, with 100 frames a lap.
    fn kept(laps: u64) -> Vec<u64> {
        let (map, mut memory) =
            (Map::of_positions(&[Pose::default()], 1.0, GroundPlane::XY).unwrap(), Memory::new());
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

    fn left_of(xs: impl Iterator<Item = f64>) -> usize {
        let frame = |x| TrainingFrame {
            signal: Default::default(),
            location: Location::At(Pose::at(x, 0.0, 0.0)),
            run: 0,
        };
        let mut frames: Vec<_> = xs.map(frame).collect();
        thin_waits(&mut frames);
        frames.len()
    }

    #[test]
    fn a_wait_is_thinned_and_a_slow_drive_is_not() {
        let drive = |count: u32| (1..=count).map(f64::from);
        assert_eq!(left_of((0..1000).map(|at| f64::from(at % 3) * 1e-3).chain(drive(50))), 54);
        assert_eq!(left_of(drive(5000)), 5000);
        assert_eq!(left_of(drive(20).flat_map(|x| [x; 30])), 600);
        assert_eq!(left_of([1e6].into_iter().chain(drive(200)).chain([1e6])), 202);
        assert_eq!(left_of(drive(200).chain(drive(100).map(|x| 200.0 + x / 100.0))), 300);
        assert_eq!(left_of([1.0; 40].into_iter()), 40);
    }
}
