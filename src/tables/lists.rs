//! The places of an index in short lists of those that look alike, so that a search can pass most lists over.

use std::array::from_fn;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::axes::{AXES, Codes};
use super::kernel::{LANES, Lanes, sum_pairs};
use crate::simd::vectorised;

/// The places in a list.
pub(super) const LENGTH: usize = 2 * LANES;
/// The most times that a split is refined.
const ROUNDS: usize = 32;

/// The rounded coordinates and the biases of places, or of the means of lists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coded {
    pub codes: Codes,
    pub biases: Vec<Lanes>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lists {
    /// The places, list after list.
    pub order: Vec<usize>,
    pub places: Coded,
    pub means: Coded,
}

impl Coded {
    fn is_valid_for(&self, count: usize) -> bool {
        let (Codes { scales, entries }, blocks) = (&self.codes, count.div_ceil(LANES));
        [scales.len(), self.biases.len()] == [blocks; 2]
            && entries.len() == blocks * AXES
            && scales.iter().chain(&self.biases).flatten().all(|it| it.abs() < 1e12)
    }
}

impl Lists {
    pub fn of(codes: &Codes, biases: &[f32]) -> Self {
        let unit = |place| {
            let own = codes.coordinates(place);
            let length = sum_pairs(&own, &own, |a, b| a * b).sqrt().max(1e-30);
            own.map(|it| it / length)
        };
        let mut order = Vec::from_iter((0..biases.len()).map(|place| (0.0, place)));
        halve(&mut order, &(0..biases.len()).into_par_iter().map(unit).collect::<Vec<_>>());
        let order = Vec::from_iter(order.into_iter().map(|(_, place)| place));

        let coded = |size: usize| {
            let mean = |block: &[usize], lane: usize| {
                let own = block.chunks(size).nth(lane).unwrap_or_default();
                let share = (own.len().max(1) as f32).recip();
                let sum = sum(own.iter().map(|&place| codes.coordinates(place)));
                (sum.map(|it| share * it), share * own.iter().map(|&place| biases[place]).sum::<f32>())
            };
            let blocks = || {
                order.par_chunks(size * LANES).map(|block| from_fn::<_, LANES, _>(|lane| mean(block, lane)))
            };
            Coded {
                codes: Codes::of(blocks().map(|it| it.map(|it| it.0))),
                biases: blocks().map(|it| it.map(|it| it.1)).collect(),
            }
        };
        Self { places: coded(1), means: coded(LENGTH), order }
    }

    pub fn is_valid_for(&self, places: usize) -> bool {
        self.order.len() == places
            && self.order.iter().all(|&place| place < places)
            && self.places.is_valid_for(places)
            && self.means.is_valid_for(places.div_ceil(LENGTH))
    }
}

/// Splits places into two halves that differ most, and those likewise, down to lists. Each has room for a number.
fn halve(places: &mut [(f32, usize)], points: &[[f32; AXES]]) {
    let middle = places.len().div_ceil(LENGTH) / 2 * LENGTH;
    if middle == 0 {
        return;
    }
    vectorised(
        #[inline(always)]
        || {
            for _ in 0..ROUNDS {
                let (first, second) = places.split_at(middle);
                let (first, second) =
                    (sum(first.iter().map(|it| points[it.1])), sum(second.iter().map(|it| points[it.1])));
                let ratio = middle as f32 / (places.len() - middle) as f32;
                let way: [f32; AXES] = from_fn(|axis| ratio * second[axis] - first[axis]);
                for (along, place) in &mut *places {
                    *along = sum_pairs(&points[*place], &way, |a, b| a * b);
                }
                let (first, second) = places.split_at(middle);
                let highest = first.iter().fold(f32::MIN, |most, it| most.max(it.0));
                if second.iter().all(|it| it.0 >= highest) {
                    break;
                }
                places.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
            }
        },
    );
    let (first, second) = places.split_at_mut(middle);
    rayon::join(|| halve(first, points), || halve(second, points));
}

#[inline(always)]
fn sum(points: impl Iterator<Item = [f32; AXES]>) -> [f32; AXES] {
    let mut sums = [0.0; AXES];
    for point in points {
        sums.iter_mut().zip(point).for_each(|(sum, value)| *sum += value);
    }
    sums
}

#[test]
fn places_that_look_alike_share_a_list() {
    let mut rng = fastrand::Rng::with_seed(1);
    let kinds: [[f32; AXES]; 4] = from_fn(|_| from_fn(|_| rng.f32() - 0.5));
    let mut kind_of = Vec::from_iter((0..4 * LENGTH).map(|place| place % 4));
    rng.shuffle(&mut kind_of);
    let points =
        Vec::from_iter(kind_of.iter().map(|&kind| kinds[kind].map(|it| it + 0.1 * (rng.f32() - 0.5))));
    let biases = Vec::from_iter(kind_of.iter().map(|&kind| kind as f32));
    let lists = Lists::of(&Codes::of(points.as_chunks().0.par_iter().copied()), &biases);
    let is_near =
        |a: [f32; AXES], b: [f32; AXES], most: f32| a.iter().zip(b).all(|(a, b)| (a - b).abs() < most);
    for (at, &place) in lists.order.iter().enumerate() {
        assert!(is_near(lists.places.codes.coordinates(at), points[place], 0.01));
        assert!(is_near(lists.means.codes.coordinates(at / LENGTH), kinds[kind_of[place]], 0.03));
        assert_eq!(lists.means.biases[0][at / LENGTH], biases[place]);
    }
}
