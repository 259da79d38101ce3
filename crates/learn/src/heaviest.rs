//! Finds the boxes with the largest weights. The time depends on the number of stored weights, not on the
//! size of the grid.

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;

use super::error::{Error, accept};
use super::geometry::{Affine, Corner, Region};
use super::layer::Layer;
use super::partition::{Partition, Tile};
use super::{Learner, Membership, View};

const MAX_COUNT: usize = 1 << 20;

/// One of a learner's boxes, with its weight for one output.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct WeightedBox {
    /// Its view's index in the config.
    pub view: usize,
    /// Its centre, in the units of the points. With [`every_box`](super::View::every_box) it can lie between
    /// two grid points.
    pub centre: Vec<f64>,
    /// Its half-width on each axis, in the same units.
    pub half_widths: Vec<f64>,
    /// Its membership function.
    pub membership: Membership,
    /// The factor on its attribute.
    pub weight: f64,
}

impl Learner {
    /// The `count` boxes with the largest weights for `output`, heaviest first, or all if there are fewer.
    /// The choice among equal weights is arbitrary. In a [real](super::View::real) view boxes lie so close together
    /// that the boxes after the first are almost the same as the first.
    ///
    /// # Errors
    /// If there is no such output, or `count` is over 2^20.
    pub fn heaviest(&self, output: usize, count: usize) -> Result<Vec<WeightedBox>, Error> {
        let (config, weights) = (&self.config, &self.weights);
        self.check_output(output)?;
        accept(count <= MAX_COUNT, || format!("up to {MAX_COUNT} boxes can be listed, not {count}"))?;
        let (group, lane) = weights.output(output);
        let mut top = TopBoxes { count, kept: BinaryHeap::new() };
        for (view, layers) in weights.views.iter().enumerate() {
            let (share, total) =
                (group.centring_sums[view].steps[lane] * weights.mean.share(), &weights.mean.total);
            let field = |slot| {
                group.field.get(slot, lane) - total.as_ref().map_or(0.0, |total| share * total.get(slot, 0))
            };
            for (shape, layer) in layers.iter().enumerate() {
                scan(&weights.partition, layer, field, |f, centre| top.offer(f, (view, shape, centre)));
            }
        }
        let initial = config.initial_weight();
        let describe = |Reverse((OrderedFloat(f), (view, shape, position))): Ranked| {
            let (grid, layer) = (&config.views[view], &weights.views[view][shape]);
            let (centre, half_widths) = measure(grid, shape, layer, position);
            WeightedBox {
                view,
                centre,
                half_widths,
                membership: layer.membership,
                weight: group.weight(config, lane, initial, f),
            }
        };
        Ok(top.kept.into_sorted_vec().into_iter().map(describe).collect())
    }
}

/// The centre and half-widths of the box at `position`, in the view's units.
fn measure(view: &View, shape: usize, layer: &Layer, position: Corner) -> (Vec<f64>, Vec<f64>) {
    if let Some(boxes) = &layer.listed {
        let region = boxes[position[0] as usize];
        let axis = |(j, [low, high]): (usize, &[f64; 2])| {
            (view.coordinate(j, region.centre(j)), region.half_width(j) / view.sizes[j] as f64 * (high - low))
        };
        return view.ranges.iter().enumerate().map(axis).unzip();
    }
    let centre = layer.axes.iter().zip(position).map(|(&axis, at)| f64::from(at) + layer.to_centre(axis));
    let in_steps = || layer.axes.iter().map(|&axis| layer.half_width(axis)).collect();
    (
        centre.enumerate().map(|(j, place)| view.coordinate(j, place)).collect(),
        view.half_widths.get(shape).cloned().unwrap_or_else(in_steps),
    )
}

/// A box's view, shape and position.
type Place = (usize, usize, Corner);
/// A box with its field value, ordered so that the lightest is at the top of a heap.
type Ranked = Reverse<(OrderedFloat<f64>, Place)>;

/// The `count` boxes with the highest field values so far. Ranking by field value is enough, because under
/// every algorithm a higher value means a higher weight.
struct TopBoxes {
    count: usize,
    kept: BinaryHeap<Ranked>,
}

impl TopBoxes {
    /// Keeps a box if there is room, or if it is heavier than the lightest one kept. Returns whether it was
    /// kept.
    fn offer(&mut self, f: f64, place: Place) -> bool {
        if self.kept.len() == self.count {
            if self.kept.peek().is_none_or(|Reverse((lightest, _))| OrderedFloat(f) <= *lightest) {
                return false;
            }
            self.kept.pop();
        }
        self.kept.push(Reverse((OrderedFloat(f), place)));
        true
    }
}

/// Calls `offer` on the boxes of `layer`. It may skip boxes that are no heavier than one that `offer`
/// rejected.
fn scan(
    partition: &Partition,
    layer: &Layer,
    field: impl Fn(u32) -> f64,
    mut offer: impl FnMut(f64, Corner) -> bool,
) {
    let (axes, mut cells) = (layer.axes.len(), Vec::new());
    let block = |first: u32, region: Region| region.positions(axes).zip((first..).map(&field));
    if let Some(first) = layer.block {
        return block(first, layer.grid()).for_each(|(centre, f)| _ = offer(f, centre));
    }
    for ((_, position), tile) in partition.tiles.iter().filter(|((id, _), _)| *id == layer.id) {
        let region = layer.tile(position);
        match tile {
            Tile::Block(first) => block(*first, region).for_each(|(centre, f)| _ = offer(f, centre)),
            Tile::Cells(tree) => {
                tree.find(region, &region, &mut cells);
                for cell in &cells {
                    let slopes = from_fn(|j| if j < axes { field(cell.slot + 1 + j as u32) } else { 0.0 });
                    descend(cell.region, Affine { value: field(cell.slot), slopes }, axes, &mut offer);
                }
            }
        }
    }
    // Untrained boxes must be offered too: if training only lowered weights, they are the heaviest.
    let tiles = layer.tiles_of(&layer.grid()).positions(axes);
    let untrained = tiles.filter(|position| !partition.tiles.contains_key(&(layer.id, *position)));
    untrained.flat_map(|position| layer.tile(&position).positions(axes)).all(|centre| offer(0.0, centre));
}

/// Calls `offer` on a cell's boxes in order of falling weight, starting at the heaviest corner, until it
/// rejects one.
fn descend(cell: Region, f: Affine, axes: usize, mut offer: impl FnMut(f64, Corner) -> bool) {
    let ends = |j: usize| {
        if f.slopes[j] > 0.0 { [cell.last[j], cell.first[j]] } else { [cell.first[j], cell.last[j]] }
    };
    let ranked =
        |centre: Corner, axis: usize| (OrderedFloat(f.at(&cell.offsets_of(&centre), axes)), centre, axis);
    let mut frontier = BinaryHeap::from([ranked(from_fn(|j| ends(j)[0]), 0)]);
    while let Some((OrderedFloat(value), centre, axis)) = frontier.pop()
        && offer(value, centre)
    {
        // A path never returns to an earlier axis, so each box is reached once.
        for j in (axis..axes).filter(|&j| centre[j] != ends(j)[1]) {
            let mut next = centre;
            next[j] = if f.slopes[j] > 0.0 { centre[j] - 1 } else { centre[j] + 1 };
            frontier.push(ranked(next, j));
        }
    }
}
