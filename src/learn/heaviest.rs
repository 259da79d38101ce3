//! Reads the heaviest boxes out of a learner, in time that follows what is stored and not the grid.

use std::array::from_fn;
use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::error::{Error, accept};
use super::geometry::{Affine, Corner, Layer, Region};
use super::partition::{Partition, Tile};
use super::{Learner, Membership};

const MAX_COUNT: usize = 1 << 20;

/// One of a learner's boxes, with its weight for one output.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct WeightedBox {
    /// Its view's index in the config.
    pub view: usize,
    /// Its centre, in the units of the points. With [`every_box`](super::View::every_box) it can lie between two.
    pub centre: Vec<f64>,
    /// Its half-width on each axis, in the same units.
    pub half_widths: Vec<f64>,
    /// How a point belongs to it.
    pub membership: Membership,
    /// The factor on its attribute.
    pub weight: f64,
}

impl Learner {
    /// The `count` boxes with the largest weights for `output`, heaviest first, or all if there are fewer.
    /// The choice among equal weights is arbitrary. In a [real](super::View::real) view boxes lie so close together
    /// that those after the first are its near twins.
    ///
    /// # Errors
    /// If there is no such output, or `count` is over 2^20.
    pub fn heaviest(&self, output: usize, count: usize) -> Result<Vec<WeightedBox>, Error> {
        let (config, weights) = (&self.config, &self.weights);
        self.check_output(output)?;
        accept(count <= MAX_COUNT, || format!("up to {MAX_COUNT} boxes can be listed, not {count}"))?;
        let (group, lane) = weights.output(output);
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
        let describe = |Reverse(Ranked(f, (view, shape, position))): Reverse<Ranked<Place>>| {
            let (grid, layer) = (&config.views[view], &weights.views[view][shape]);
            let centre =
                layer.axes.iter().zip(position).map(|(&axis, at)| f64::from(at) + layer.to_centre(axis));
            let in_steps = || layer.axes.iter().map(|&axis| layer.half_width(axis)).collect();
            WeightedBox {
                view,
                centre: centre.enumerate().map(|(j, place)| grid.coordinate(j, place)).collect(),
                half_widths: grid.half_widths.get(shape).cloned().unwrap_or_else(in_steps),
                membership: layer.membership,
                weight: group.weight(config, lane, initial, f),
            }
        };
        Ok(leaders.kept.into_sorted_vec().into_iter().map(describe).collect())
    }
}

/// A box's view, shape and position.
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
