//! How far a point belongs to a box, and attributes worked out box by box where that has no affine form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::error::{Budget, Error};
use super::layer::{Axis, Layer};
use super::piece::{Affine, Corner, Piece, Region};
use super::{Aggregation, Bag};

/// How far a point `p` belongs to the box with centre `c` and half-widths `h`.
/// All but the ramp are 1 at the centre and 0 outside the box.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Membership {
    /// `1 - ‖p - c‖₁ / ‖h‖₁`. Only this one costs no more for a large box than for a small one.
    OneNorm,
    /// `1 - ‖p - c‖₂ / ‖h‖₂`
    TwoNorm,
    /// `1 - ‖p - c‖∞ / ‖h‖∞`
    InfinityNorm,
    /// `exp(-2 Σ ((p - c) / h)²)`, over the axes where `h` is not 0.
    Gaussian,
    /// The mean over the axes of a value that is 1 between the faces, and falls to 0 with this slope beyond them.
    Ramp(f64),
}

impl Membership {
    /// Takes the distance from the centre and the half-width on each axis, for a point within reach.
    fn of(self, axes: impl ExactSizeIterator<Item = (f64, f64)>) -> f64 {
        let fall = |(distance, radius): (f64, f64)| if radius > 0.0 { 1.0 - distance / radius } else { 1.0 };
        match self {
            Self::OneNorm => fall(axes.fold((0.0, 0.0), |sum, (d, h)| (sum.0 + d, sum.1 + h))),
            Self::TwoNorm => {
                let squares = axes.fold((0.0, 0.0), |sum, (d, h)| (sum.0 + d * d, sum.1 + h * h));
                fall((f64::sqrt(squares.0), f64::sqrt(squares.1)))
            }
            Self::InfinityNorm => fall(axes.fold((0.0, 0.0), |max, (d, h)| (d.max(max.0), h.max(max.1)))),
            Self::Gaussian => {
                (-2.0 * axes.filter(|&(_, h)| h > 0.0).map(|(d, h)| (d / h).powi(2)).sum::<f64>()).exp()
            }
            Self::Ramp(slope) => {
                let count = axes.len() as f64;
                axes.map(|(d, h)| 1.0 - (slope * (d - h)).clamp(0.0, 1.0)).sum::<f64>() / count
            }
        }
    }

    /// Whether it is 0 outside the box.
    pub(super) fn is_local(self) -> bool {
        !matches!(self, Self::Ramp(_))
    }
}

/// What one box has seen of a bag so far.
#[derive(Clone, Copy, Default)]
struct Tally {
    points: usize,
    value: f64,
}

impl Tally {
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

/// The attribute of every box of a small `layer`, last axis fastest.
pub(super) fn array(layer: &Layer, bag: &Bag, aggregation: Aggregation) -> Vec<f64> {
    let (grid, mut tallies) = (layer.grid(), vec![Tally::default(); layer.volume()]);
    for (point, share) in bag.shares() {
        for (position, membership) in boxes_near(layer, point) {
            tallies[grid.index_of(&position, point.len()) as usize].include(aggregation, share, membership);
        }
    }
    let points = bag.shares().count();
    tallies.into_iter().map(|tally| layer.scale * tally.finish(aggregation, points)).collect()
}

/// One piece for each box of `layer` whose attribute is not 0.
pub(super) fn pieces(
    layer: &Layer,
    bag: &Bag,
    aggregation: Aggregation,
    budget: Budget,
) -> Result<Vec<Piece>, Error> {
    let mut tallies = BTreeMap::<Corner, Tally>::new();
    for (point, share) in bag.shares() {
        let most = tallies.len().saturating_add(layer.cover());
        budget.allow(most.saturating_mul(size_of::<(Corner, Tally, Piece)>()))?;
        for (position, membership) in boxes_near(layer, point) {
            tallies.entry(position).or_default().include(aggregation, share, membership);
        }
    }
    let points = bag.shares().count();
    let piece = |(position, tally): (Corner, Tally)| Piece {
        region: Region { first: position, last: position },
        x: Affine { value: layer.scale * tally.finish(aggregation, points), ..Affine::default() },
    };
    Ok(tallies.into_iter().map(piece).filter(|piece| piece.x.value > 0.0).collect())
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
    let (to_centre, last) = if layer.by_corner { (layer.half_width(axis), p) } else { (0.0, p + axis.half) };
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
