//! [`View::overlap`] for the few points of a scan or cloud, worked out once for each ring of directions.

use rustc_hash::FxHashMap;

use super::sparse::{Chunk, Sparse, WIDTH, plus};
use crate::extract::laser::DIRECTIONS;
use crate::learn::View;

#[derive(Debug)]
pub(super) struct Stencil {
    /// For a point in each ring, the rings that it adds to, each with the index of its pattern.
    rings: Vec<Vec<(u32, u32)>>,
    /// What a point at direction 0 adds at each direction, twice round so that a turn needs no division.
    patterns: Vec<[f32; 2 * DIRECTIONS]>,
    /// The most directions from a point at which it adds anything.
    reach: usize,
}

impl Stencil {
    /// The view has three axes, of which the last is the direction.
    pub fn new(view: &View) -> Self {
        let reach = |axis: usize| 2 * view.shapes.iter().map(|shape| shape[axis] as usize).max().unwrap_or(0);
        let (rows, columns) = (view.sizes[0] as usize, view.sizes[1] as usize);
        let around = |at: usize, axis: usize, size: usize| {
            at.saturating_sub(reach(axis))..size.min(at + reach(axis) + 1)
        };
        let (mut rings, mut patterns) = (vec![Vec::new(); rows * columns], Vec::new());
        let mut known = FxHashMap::default();

        // Points that are this far apart add to different rings, so one overlap shows the patterns of them all.
        let phase = |ring: &usize| (ring / columns % (2 * reach(0) + 1), ring % columns % (2 * reach(1) + 1));
        let mut order = Vec::from_iter(0..rings.len());
        order.sort_by_key(phase);
        for together in order.chunk_by(|a, b| phase(a) == phase(b)) {
            let mut points = vec![0.0; rings.len() * DIRECTIONS];
            together.iter().for_each(|ring| points[ring * DIRECTIONS] = 1.0);
            let overlap = view.overlap(&points);
            for &ring in together {
                for row in around(ring / columns, 0, rows) {
                    for other in around(ring % columns, 1, columns).map(|column| row * columns + column) {
                        let own = overlap.as_chunks::<DIRECTIONS>().0[other];
                        let pattern = *known.entry(own.map(f32::to_bits)).or_insert_with(|| {
                            patterns.push(std::array::from_fn(|at| own[at % DIRECTIONS]));
                            patterns.len() as u32 - 1
                        });
                        rings[ring].push((other as u32, pattern));
                    }
                }
            }
        }
        Self { rings, patterns, reach: reach(2) }
    }

    #[inline(always)]
    pub fn add_overlap(&self, points: &Sparse, sums: &mut [Chunk]) {
        const CHUNKS: usize = DIRECTIONS / WIDTH;
        let patterns = &self.patterns[..];
        for (first, weights) in points.iter() {
            for (cell, weight) in (first..).zip(weights).filter(|it| it.1 != 0.0) {
                for chunk in 0..CHUNKS {
                    let start = (DIRECTIONS + chunk * WIDTH - cell % DIRECTIONS) % DIRECTIONS;
                    if start > self.reach && start + WIDTH + self.reach <= DIRECTIONS {
                        continue;
                    }
                    for &(ring, pattern) in &self.rings[cell / DIRECTIONS] {
                        let sum = &mut sums[ring as usize * CHUNKS + chunk];
                        *sum =
                            plus(*sum, [weight; WIDTH], patterns[pattern as usize][start..].as_chunks().0[0]);
                    }
                }
            }
        }
    }
}
