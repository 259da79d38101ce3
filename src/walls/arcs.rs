//! Works out where the walls are from a ring's ranges. A range says that something is on an arc, but not where on it.

use rustc_hash::{FxHashMap, FxHashSet};
use rustfft::num_complex::Complex64;

use super::grid::cell_of;
use super::occupancy::PassGrid;

/// The points tried on each arc, and the most of them that are kept.
const TRIED: usize = 9;
/// A point that more cones than this saw through is no wall.
const MOST_PASSES: u16 = 3;

/// One range finder's reading, on the map.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cone {
    pub from: Complex64,
    pub bearing: f64,
    pub width: f64,
    pub range: f64,
    pub has_return: bool,
}

impl Cone {
    /// `across` runs from 0 to 1 over its width.
    fn point(&self, across: f64, range: f64) -> Complex64 {
        self.from + Complex64::from_polar(range, self.bearing + self.width * (across - 0.5))
    }

    fn arc(self) -> impl Iterator<Item = Complex64> {
        (0..TRIED).map(move |at| self.point((at as f64 + 0.5) / TRIED as f64, self.range))
    }
}

/// On each arc, the points that the fewest other cones saw through. There is at most one in a square of side `grain`.
pub(crate) fn walls_on_arcs(cones: &[Cone], grain: f64) -> Vec<Complex64> {
    let (square, mut passes) = (|point: Complex64| cell_of(point / grain), PassGrid::default());
    for cone in cones {
        let ring = |out: usize| {
            let across = (out as f64 * cone.width).ceil() as usize;
            (0..across)
                .map(move |at| square(cone.point((at as f64 + 0.5) / across as f64, out as f64 * grain)))
        };
        let seen_through: FxHashSet<_> = (1..(cone.range / grain - 1.0) as usize).flat_map(ring).collect();
        seen_through.into_iter().for_each(|cell| passes.count(cell));
    }
    let mut walls = FxHashMap::default();
    for cone in cones.iter().filter(|cone| cone.has_return) {
        let count = |point: &Complex64| passes.get(square(*point));
        let least = cone.arc().map(|point| count(&point)).min().unwrap_or(0).min(MOST_PASSES);
        for point in cone.arc().filter(|point| count(point) <= least) {
            walls.entry(square(point)).or_insert(point);
        }
    }
    walls.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cone_that_sees_past_part_of_an_arc_clears_it() {
        let cone = |bearing, range, has_return| Cone {
            from: Complex64::ZERO,
            bearing,
            width: 0.4,
            range,
            has_return,
        };
        assert_eq!(walls_on_arcs(&[cone(0.0, 3.0, true)], 0.05).len(), TRIED);
        let found =
            walls_on_arcs(&[cone(0.0, 3.0, true), cone(0.2, 6.0, false), cone(0.21, 6.0, false)], 0.05);
        assert!((4..=6).contains(&found.len()), "{found:?}");
        assert!(found.iter().all(|wall| wall.arg() < 0.05 && (wall.norm() - 3.0).abs() < 1e-9), "{found:?}");
    }
}
