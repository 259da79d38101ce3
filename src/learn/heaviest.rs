//! Reads the heaviest boxes out of a learner, in time that follows what is stored and not the grid.

use std::array::from_fn;
use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::error::{Error, accept};
use super::layer::Layer;
use super::partition::{Partition, Tile};
use super::piece::{Affine, Corner, Region};
use super::{Algorithm, Learner};

const MAX_COUNT: usize = 1 << 20;

/// One of a learner's boxes, with its weight for one output.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct WeightedBox {
    /// Its view's index in the config.
    pub view: usize,
    /// Its shape's index in that view.
    pub shape: usize,
    /// Its centre, or with [`every_box`](super::View::every_box) its first corner, counted from 1.
    pub centre: Vec<u64>,
    /// The factor on its attribute.
    pub weight: f64,
}

impl Learner {
    /// The `count` boxes with the largest weights for `output`, heaviest first, or all if there are fewer.
    /// The choice among equal weights is arbitrary.
    ///
    /// # Errors
    /// If there is no such output, or `count` is over 2^20.
    pub fn heaviest(&self, output: usize, count: usize) -> Result<Vec<WeightedBox>, Error> {
        let (config, weights) = (&self.config, &self.weights);
        accept(output < config.outputs, || {
            format!("outputs run from 0 to {}, but one is {output}", config.outputs - 1)
        })?;
        accept(count <= MAX_COUNT, || format!("up to {MAX_COUNT} boxes can be listed, not {count}"))?;
        let (group, lane) = (&weights.groups[output / weights.width], output % weights.width);
        let mut leaders = Leaders { count, kept: BinaryHeap::new() };
        for (view, layers) in weights.views.iter().enumerate() {
            let (share, total) = (group.drifts[view].steps[lane] * weights.mean.share(), &weights.mean.total);
            let field = |slot| {
                group.field.get(slot, lane) - total.as_ref().map_or(0.0, |total| share * total.get(slot, 0))
            };
            for (shape, layer) in layers.iter().enumerate() {
                scan(&weights.partition, layer, field, |f, centre| leaders.admit(f, (view, shape, centre)));
            }
        }
        let initial = config.initial_weight();
        let describe = |Reverse(Ranked(f, (view, shape, centre))): Reverse<Ranked<Place>>| WeightedBox {
            view,
            shape,
            centre: centre[..config.views[view].sizes.len()].iter().map(|&c| u64::from(c) + 1).collect(),
            weight: match config.algorithm {
                Algorithm::Gd => initial + f,
                Algorithm::Egu => initial * f.exp(),
                Algorithm::Eg | Algorithm::EgPlusMinus => initial * group.totals[lane].weight(config, f),
            },
        };
        Ok(leaders.kept.into_sorted_vec().into_iter().map(describe).collect())
    }
}

/// A box's view, shape and centre.
type Place = (usize, usize, Corner);

/// The boxes with the highest field so far. Under every algorithm, weight rises with the field.
struct Leaders {
    count: usize,
    kept: BinaryHeap<Reverse<Ranked<Place>>>,
}

impl Leaders {
    /// Keeps a box if there is room, or it beats the lightest. Says whether it was kept.
    fn admit(&mut self, f: f64, place: Place) -> bool {
        let entry = Ranked(f, place);
        if self.kept.len() == self.count {
            if self.kept.peek().is_none_or(|Reverse(lightest)| entry <= *lightest) {
                return false;
            }
            self.kept.pop();
        }
        self.kept.push(Reverse(entry));
        true
    }
}

/// Shows `admit` every box of `layer`, except those no heavier than one that it refused.
fn scan(
    partition: &Partition,
    layer: &Layer,
    field: impl Fn(u32) -> f64,
    mut admit: impl FnMut(f64, Corner) -> bool,
) {
    let (axes, mut cells) = (layer.axes.len(), Vec::new());
    let block = |first: u32, region: Region| region.positions(axes).zip((first..).map(&field));
    if let Some(first) = layer.block {
        return block(first, layer.grid()).for_each(|(centre, f)| _ = admit(f, centre));
    }
    for ((_, position), tile) in partition.tiles.iter().filter(|((id, _), _)| *id == layer.id) {
        let region = layer.tile(position);
        match tile {
            Tile::Block(first) => block(*first, region).for_each(|(centre, f)| _ = admit(f, centre)),
            Tile::Cells(tree) => {
                tree.find(region, &region, &mut cells);
                for cell in &cells {
                    let slopes = from_fn(|j| if j < axes { field(cell.slot + 1 + j as u32) } else { 0.0 });
                    descend(cell.region, Affine { value: field(cell.slot), slopes }, axes, &mut admit);
                }
            }
        }
    }
    // Untrained boxes are the heaviest where training only lowered weights.
    let tiles = layer.tiles_of(&layer.grid()).positions(axes);
    let untrained = tiles.filter(|position| !partition.tiles.contains_key(&(layer.id, *position)));
    untrained.flat_map(|position| layer.tile(&position).positions(axes)).all(|centre| admit(0.0, centre));
}

/// Shows `admit` a cell's boxes from its heaviest corner downwards, until it refuses one.
fn descend(cell: Region, f: Affine, axes: usize, mut admit: impl FnMut(f64, Corner) -> bool) {
    let ends = |j: usize| {
        if f.slopes[j] > 0.0 { [cell.last[j], cell.first[j]] } else { [cell.first[j], cell.last[j]] }
    };
    let ranked = |centre: Corner, axis: usize| Ranked(f.at(&cell.offsets_of(&centre), axes), (centre, axis));
    let mut frontier = BinaryHeap::from([ranked(from_fn(|j| ends(j)[0]), 0)]);
    while let Some(Ranked(value, (centre, axis))) = frontier.pop()
        && admit(value, centre)
    {
        // A path never returns to an earlier axis, so each box is reached once.
        for j in (axis..axes).filter(|&j| centre[j] != ends(j)[1]) {
            let mut next = centre;
            next[j] = if f.slopes[j] > 0.0 { centre[j] - 1 } else { centre[j] + 1 };
            frontier.push(ranked(next, j));
        }
    }
}

/// An item ordered by its number alone.
struct Ranked<T>(f64, T);

impl<T> Ord for Ranked<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl<T> PartialOrd for Ranked<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Ranked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Ranked<T> {}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use fastrand::Rng;

    use super::super::weights::Crossover;
    use super::super::{Aggregation, Bag, Concept, Config, Step, Trial, View};
    use super::*;

    fn bag(point: &[u64]) -> Bag {
        let mut bag = Bag::new(point.len());
        bag.push(point, 1.0).unwrap();
        bag
    }

    /// Trains the last output beside explicit weights, which it returns by view, shape and centre.
    fn train(
        learner: &mut Learner,
        config: &Config,
        rng: &mut Rng,
    ) -> HashMap<(usize, usize, Vec<u64>), f64> {
        let mut boxes = Vec::new();
        for (view, View { sizes, shapes, .. }) in config.views.iter().enumerate() {
            let grid = sizes.iter().fold(vec![vec![]], |heads: Vec<Vec<u64>>, &size| {
                heads.iter().flat_map(|head| (1..=size).map(move |c| [&head[..], &[c]].concat())).collect()
            });
            boxes.extend(
                (0..shapes.len()).flat_map(|shape| grid.iter().map(move |c| (view, shape, c.clone()))),
            );
        }
        let mut point =
            |view: &View| bag(&view.sizes.iter().map(|&size| rng.u64(1..=size)).collect::<Vec<_>>());
        let frames: Vec<Vec<Bag>> = (0..5).map(|_| config.views.iter().map(&mut point).collect()).collect();
        let x = |frame: &[Bag], (view, shape, centre): &(usize, usize, Vec<u64>)| {
            let concept = Concept::fuzzy_box(centre, &config.views[*view].shapes[*shape]).unwrap();
            concept.label(&frame[*view], Aggregation::Average).unwrap()
        };
        if config.centre {
            learner.centre_on(&frames[..1]).unwrap();
        }
        let mut weights = vec![1.0 / boxes.len() as f64; boxes.len()];
        for frame in &frames[1..] {
            let label = rng.f64() * f64::from(rng.bool());
            let answer = learner.learn(Trial::new(frame, &[(config.outputs - 1, label)])).unwrap()[0];
            for (weight, place) in weights.iter_mut().zip(&boxes) {
                let x = x(frame, place) - if config.centre { x(&frames[0], place) } else { 0.0 };
                if config.algorithm == Algorithm::Gd {
                    *weight += 0.1 * (label - answer.raw) * x;
                } else {
                    *weight *= (0.1 * (label - answer.value) * x).exp();
                }
            }
        }
        boxes.into_iter().zip(weights).collect()
    }

    #[test]
    fn matches_a_scan_of_explicit_weights() {
        for seed in 0..90 {
            let rng = &mut Rng::with_seed(seed);
            let view = |_| {
                let axes = rng.usize(1..=3);
                let sizes = (0..axes).map(|_| rng.u64(1..=[60, 16, 7][axes - 1])).collect();
                View::new(sizes, (0..2).map(|_| (0..axes).map(|_| rng.u64(..4)).collect()).collect())
            };
            let mut config = Config::new((0..2).map(view).collect());
            (config.step, config.outputs) = (Step::Fixed(0.05), rng.usize(1..12));
            if rng.bool() {
                (config.algorithm, config.centre) = (Algorithm::Gd, rng.bool());
            }
            let (grid_points, boxes_per_cell) = [(0, 0.0), (0, 3.0), (1000, 0.0)][seed as usize % 3];
            let mut learner =
                Learner::with_crossover(&config, Crossover { grid_points, boxes_per_cell }).unwrap();
            let explicit = train(&mut learner, &config, rng);
            let mut sorted: Vec<f64> = explicit.values().copied().collect();
            sorted.sort_by(|a, b| b.total_cmp(a));
            for count in [0, 1, 9, sorted.len() / 2, sorted.len() + 1] {
                let (found, mut unseen) =
                    (learner.heaviest(config.outputs - 1, count).unwrap(), explicit.clone());
                assert_eq!(found.len(), count.min(sorted.len()), "seed {seed}");
                for (found, expected) in found.into_iter().zip(&sorted) {
                    let own = unseen.remove(&(found.view, found.shape, found.centre)).unwrap();
                    assert!((found.weight - own).abs().max((own - expected).abs()) < 1e-12, "seed {seed}");
                }
            }
        }
    }

    #[test]
    fn reads_a_huge_grid() {
        let config = Config::new(vec![View::new(vec![1 << 32; 2], vec![vec![1 << 20; 2]])]);
        let mut learner = Learner::new(&config).unwrap();
        assert_eq!(learner.heaviest(0, 3).unwrap().len(), 3);
        let point = [1 << 32, 77];
        learner.learn(Trial::new(&[bag(&point)], &[(0, 1.0)])).unwrap();
        let distance = |found: &WeightedBox| found.centre.iter().zip(point).map(|(c, p)| c.abs_diff(p)).sum();
        assert_eq!(
            learner.heaviest(0, 5).unwrap().iter().map(distance).collect::<Vec<u64>>(),
            [0, 1, 1, 1, 2]
        );
        assert!(learner.heaviest(1, 1).is_err() && learner.heaviest(0, usize::MAX).is_err());
    }
}
