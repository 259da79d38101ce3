//! Attributes worked out one box at a time, where membership has no affine form.

use std::collections::BTreeMap;

use crate::error::{Budget, Error};
use crate::geometry::{Affine, Corner, Piece, Region};
use crate::layer::{Axis, Layer};
use crate::{Aggregation, Bag, MAX_SIZE, Membership};

/// One box's aggregate over the points processed so far.
#[derive(Clone, Copy, Default)]
struct Accumulator {
    points: usize,
    value: f64,
}

impl Accumulator {
    fn include(&mut self, aggregation: Aggregation, share: f64, membership: f64) {
        self.value = match aggregation {
            Aggregation::Average => self.value + share * membership,
            Aggregation::Min if self.points > 0 => self.value.min(membership),
            Aggregation::Min | Aggregation::Max | Aggregation::MinComplement => self.value.max(membership),
        };
        self.points += 1;
    }

    fn finish(self, aggregation: Aggregation, points: usize) -> f64 {
        if aggregation == Aggregation::Min && self.points < points { 0.0 } else { self.value }
    }
}

/// The attribute of every box of a small `layer`, in row-major order.
pub(super) fn array(layer: &Layer, bag: &Bag, aggregation: Aggregation) -> Vec<f64> {
    if let Some(boxes) = &layer.listed {
        return listed(boxes, layer.membership, bag, aggregation);
    }
    let (grid, mut accumulators) = (layer.grid(), vec![Accumulator::default(); layer.volume()]);
    for (point, share) in bag.shares() {
        for (position, membership) in boxes_near(layer, point) {
            let index = grid.index_of(&position, point.len()) as usize;
            accumulators[index].include(aggregation, share, membership);
        }
    }
    let points = bag.shares().count();
    accumulators
        .into_iter()
        .map(|accumulator| layer.scale * accumulator.finish(aggregation, points))
        .collect()
}

/// The attribute of each of a sample's `boxes`.
fn listed(boxes: &[Region], membership: Membership, bag: &Bag, aggregation: Aggregation) -> Vec<f64> {
    // Distances are shares of the range, so that a ramp's slope does not depend on the grid.
    const STEP: f64 = 1.0 / MAX_SIZE as f64;
    let points: Vec<_> = bag.shares().collect();
    let attribute = |region: &Region| {
        let mut accumulator = Accumulator::default();
        for &(point, share) in &points {
            if !membership.is_local() || region.holds(point) {
                let axes = point.iter().enumerate().map(|(j, &p)| {
                    ((f64::from(p) - region.centre(j)).abs() * STEP, region.half_width(j) * STEP)
                });
                accumulator.include(aggregation, share, membership.of(axes));
            }
        }
        accumulator.finish(aggregation, points.len())
    };
    boxes.iter().map(attribute).collect()
}

/// One piece for each box of `layer` whose attribute is not 0.
pub(super) fn pieces(
    layer: &Layer,
    bag: &Bag,
    aggregation: Aggregation,
    budget: Budget,
) -> Result<Vec<Piece>, Error> {
    let mut accumulators = BTreeMap::<Corner, Accumulator>::new();
    for (point, share) in bag.shares() {
        let most = accumulators.len().saturating_add(layer.cover());
        budget.allow(most.saturating_mul(size_of::<(Corner, Accumulator, Piece)>()))?;
        for (position, membership) in boxes_near(layer, point) {
            accumulators.entry(position).or_default().include(aggregation, share, membership);
        }
    }
    let points = bag.shares().count();
    let piece = |(position, accumulator): (Corner, Accumulator)| Piece {
        region: Region { first: position, last: position },
        x: Affine { value: layer.scale * accumulator.finish(aggregation, points), ..Affine::default() },
    };
    Ok(accumulators.into_iter().map(piece).filter(|piece| piece.x.value > 0.0).collect())
}

/// Each box that reaches `point`, with the point's membership in it.
fn boxes_near(layer: &Layer, point: &[u32]) -> impl Iterator<Item = (Corner, f64)> {
    let near: Vec<_> =
        layer.axes.iter().zip(point).map(|(&axis, &p)| positions_near(layer, axis, p.into())).collect();
    let mut choices = Region::default();
    choices.last.iter_mut().zip(&near).for_each(|(last, near)| *last = (near.len() - 1) as u32);
    choices.positions(near.len()).map(move |mut position| {
        let axes = layer.axes.iter().zip(&near).zip(position);
        let membership =
            layer.membership.of(axes.map(|((&axis, near), i)| (near[i as usize].1, layer.half_width(axis))));
        position.iter_mut().zip(&near).for_each(|(i, near)| *i = near[*i as usize].0);
        (position, membership)
    })
}

/// The positions on one axis whose boxes reach `p`, with its distance from their centres. There is always one.
fn positions_near(layer: &Layer, axis: Axis, p: i64) -> Vec<(u32, f64)> {
    let (to_centre, last) = (layer.to_centre(axis), if layer.by_corner { p } else { p + axis.half });
    let positions = match (layer.membership.is_local(), axis.cyclic) {
        (false, _) => 0..=axis.size - 1,
        (true, false) => (p - axis.half).max(0)..=last.min(axis.size - 1),
        (true, true) => p - axis.half..=last,
    };
    let place = |position: i64| {
        let straight = ((position - p) as f64 + to_centre).abs();
        let distance = if axis.cyclic { straight.min(axis.size as f64 - straight) } else { straight };
        (position.rem_euclid(axis.size) as u32, distance)
    };
    positions.map(place).collect()
}
