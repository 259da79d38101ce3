//! Sorts places into floors, so that no floor lies above itself. A hill or a ramp alone makes no new one.

use rustc_hash::FxHashSet;

use crate::extract::Ranging;
use crate::input::Pose;
use crate::map::{Map, SpatialIndex};

/// One place is above another if it is higher by this many metres, at a slope that no road has.
const HEADROOM: f64 = 2.0;
const STEEPEST: f64 = 0.25;

/// Each place is on the floor of the nearest earlier one, unless that floor has a place above or below it.
pub(super) fn of_places(map: &Map, ranging: Ranging) -> Vec<usize> {
    let height = |pose: &Pose| pose.position[3 - map.ground.axis];
    // In a smaller unit than the metre, the noise of a height is still under ten cells.
    let headroom = HEADROOM.max(10.0 * ranging.cell());
    if map.poses.iter().all(|pose| (height(pose) - height(&map.poses[0])).abs() < headroom / 2.0) {
        return vec![0; map.places()];
    }
    let (mut floors, mut index) = (Vec::<usize>::new(), SpatialIndex::new(ranging.reach));
    for pose in &map.poses {
        let at = map.ground.flat(pose);
        let around =
            Vec::from_iter(index.around(&Pose::at(at.re, at.im, 0.0)).map(|it| (&map.poses[it], floors[it])));
        let is_above = |other: &Pose| {
            (height(other) - height(pose)).abs()
                > headroom.max(STEEPEST * (map.ground.flat(other) - at).norm())
        };
        let taken = FxHashSet::from_iter(around.iter().filter(|(other, _)| is_above(other)).map(|it| it.1));
        let nearest = around
            .iter()
            .filter(|it| !taken.contains(&it.1))
            .min_by(|a, b| a.0.distance(pose).total_cmp(&b.0.distance(pose)));
        index.insert(floors.len(), &Pose::at(at.re, at.im, 0.0));
        floors.push(
            nearest.map(|it| it.1).or((0..=taken.len()).find(|floor| !taken.contains(floor))).unwrap_or(0),
        );
    }
    floors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::map::GroundPlane;

    #[test]
    fn a_hill_is_one_floor_and_a_spiral_is_one_for_each_turn() {
        let floors = |poses: Vec<Pose>| {
            of_places(
                &Map::of_positions(&poses, 2.0, GroundPlane::XY).unwrap(),
                Ranging { reach: 20.0, cells: 400.0, grain: 0.0 },
            )
        };
        assert_eq!(floors((0..200).map(f64::from).map(|x| Pose::at(x, 0.0, 0.15 * x)).collect()), [0; 200]);
        let spiral = floors(
            (0..300)
                .map(|at| f64::from(at) / 16.0)
                .map(|turn| Pose::at(20.0 * turn.cos(), 20.0 * turn.sin(), 0.5 * turn))
                .collect(),
        );
        assert!((0..200).all(|at| spiral[at] != spiral[at + 100]), "{spiral:?}");
        assert!(spiral.chunk_by(usize::eq).count() <= 4, "{spiral:?}");
    }
}
