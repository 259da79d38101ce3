//! The subsets that axis-parallel boxes cut from a set of points, each as the smallest box that holds it.
//!
//! The search starts from the box around all points and moves one face inwards at a time. A face stops when
//! an earlier face would lose its last point. So each box is reached once, and the time follows their number.

use std::ops::ControlFlow;

use super::{Corner, Region};
use crate::MAX_AXES;

/// Calls `visit` on the box of each subset but the empty one, in no set order, until it breaks.
pub(crate) fn each_subset(points: &[Corner], axes: usize, mut visit: impl FnMut(Region) -> ControlFlow<()>) {
    if !points.is_empty() {
        _ = Search::new(points, axes).shrink(0, &mut visit);
    }
}

/// The points inside the current box, as a linked ring in order along one axis.
struct Ring {
    axis: usize,
    /// Each point's next and previous point. The last entry is no point: it links to the lowest and the highest.
    links: Vec<[usize; 2]>,
}

struct Search<'a> {
    points: &'a [Corner],
    /// Face `f` is the low side of ring `f / 2` if `f` is even, and its high side if odd.
    rings: Vec<Ring>,
    removed: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(points: &'a [Corner], axes: usize) -> Self {
        let ring = |axis: usize| {
            let mut order: Vec<usize> = (0..points.len()).collect();
            order.sort_by_key(|&point| points[point][axis]);
            let (mut links, mut previous) = (vec![[0; 2]; points.len() + 1], points.len());
            for &point in order.iter().chain([&points.len()]) {
                (links[previous][0], links[point][1]) = (point, previous);
                previous = point;
            }
            (order.chunk_by(|&a, &b| points[a][axis] == points[b][axis]).count(), Ring { axis, links })
        };
        let mut rings: Vec<_> = (0..axes).map(ring).collect();
        // The last faces move most often, so they should be those with the fewest ties to remove.
        rings.sort_by_key(|&(values, _)| values);
        Self { points, rings: rings.into_iter().map(|(_, ring)| ring).collect(), removed: Vec::new() }
    }

    fn point_on(&self, face: usize) -> usize {
        self.rings[face / 2].links[self.points.len()][face % 2]
    }

    fn coordinate(&self, face: usize) -> u32 {
        self.points[self.point_on(face)][self.rings[face / 2].axis]
    }

    /// Visits the boxes within the current one that share its faces before `face`.
    fn shrink(&mut self, face: usize, visit: &mut impl FnMut(Region) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut fixed = [0; 2 * MAX_AXES];
        (0..face).for_each(|earlier| fixed[earlier] = self.coordinate(earlier));
        if face == 2 * self.rings.len() {
            let mut region = Region::default();
            for (index, ring) in self.rings.iter().enumerate() {
                (region.first[ring.axis], region.last[ring.axis]) = (fixed[2 * index], fixed[2 * index + 1]);
            }
            return visit(region);
        }
        let removed = self.removed.len();
        loop {
            self.shrink(face + 1, visit)?;
            let at = self.coordinate(face);
            if at == self.coordinate(face ^ 1) {
                break;
            }
            while self.coordinate(face) == at {
                self.remove(self.point_on(face));
            }
            if (0..face).any(|earlier| self.coordinate(earlier) != fixed[earlier]) {
                break;
            }
        }
        self.restore(removed);
        ControlFlow::Continue(())
    }

    fn remove(&mut self, point: usize) {
        for Ring { links, .. } in &mut self.rings {
            let [next, previous] = links[point];
            (links[previous][0], links[next][1]) = (next, previous);
        }
        self.removed.push(point);
    }

    /// Puts back all but the first `count` removed points. The latest goes first, so its own links still hold.
    fn restore(&mut self, count: usize) {
        for point in self.removed.drain(count..).rev() {
            for Ring { links, .. } in &mut self.rings {
                let [next, previous] = links[point];
                (links[previous][0], links[next][1]) = (point, point);
            }
        }
    }
}
