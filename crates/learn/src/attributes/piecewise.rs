//! A bag's attributes on a grid of any size, as disjoint affine pieces.

use super::envelope;
use super::overlay::overlay;
use crate::error::{Budget, Error};
use crate::geometry::Piece;
use crate::layer::{Axis, Layer};
use crate::{Aggregation, Bag};

/// The attribute of every box of `layer` that contains a point of `bag`.
pub(super) fn attributes(
    layer: &Layer,
    bag: &Bag,
    aggregation: Aggregation,
    budget: Budget,
) -> Result<Vec<Piece>, Error> {
    match aggregation {
        Aggregation::Average => average(layer, bag, budget),
        Aggregation::Max | Aggregation::MinComplement => max(layer, bag, budget),
        Aggregation::Min => min(layer, bag, budget),
    }
}

fn average(layer: &Layer, bag: &Bag, budget: Budget) -> Result<Vec<Piece>, Error> {
    let quadrants = quadrants(layer, bag, |share| share * layer.scale, budget)?;
    overlay(quadrants, layer.axes.len(), budget, |stack, done| {
        done.extend(stack.iter().copied().reduce(|mut sum, piece| {
            sum.x.value += piece.x.value;
            sum.x.slopes.iter_mut().zip(piece.x.slopes).for_each(|(sum, slope)| *sum += slope);
            sum
        }));
        Ok(())
    })
}

/// Memberships are multiplied by the radius during the work. That makes them whole numbers, so comparisons
/// are exact.
fn max(layer: &Layer, bag: &Bag, budget: Budget) -> Result<Vec<Piece>, Error> {
    let (axes, quadrants) = (layer.axes.len(), quadrants(layer, bag, |_| layer.radius, budget)?);
    let mut pieces =
        overlay(quadrants, axes, budget, |stack, done| envelope::push(stack.to_vec(), axes, budget, done))?;
    pieces.iter_mut().for_each(|piece| piece.x.scale(layer.scale / layer.radius));
    Ok(pieces)
}

/// Computes the minimum as minus the maximum of the negated memberships. Only boxes that contain every point
/// are listed, as the minimum is 0 for the rest.
fn min(layer: &Layer, bag: &Bag, budget: Budget) -> Result<Vec<Piece>, Error> {
    let axes = layer.axes.len();
    // The pieces of a stack share one region. There is one for each point so far that may have the lowest
    // membership somewhere in that region.
    let mut stacks: Vec<Vec<Piece>> = Vec::new();
    for (index, (point, _)) in bag.shares().enumerate() {
        let (mut quadrants, mut bytes) = (Vec::new(), 0);
        push_quadrants(layer, point, -layer.radius, &mut quadrants);
        if index == 0 {
            stacks.extend(quadrants.iter().map(|&quadrant| vec![quadrant]));
            continue;
        }
        for stack in std::mem::take(&mut stacks) {
            for quadrant in quadrants.iter().filter(|quadrant| quadrant.region.meets(&stack[0].region)) {
                let mut shared: Vec<_> =
                    stack.iter().map(|piece| piece.clipped(&quadrant.region, axes)).collect();
                shared.push(quadrant.clipped(&stack[0].region, axes));
                envelope::drop_dominated(&mut shared, axes);
                bytes += shared.capacity() * size_of::<Piece>();
                budget.allow(bytes)?;
                stacks.push(shared);
            }
        }
    }
    let mut pieces = Vec::new();
    stacks.into_iter().try_for_each(|stack| envelope::push(stack, axes, budget, &mut pieces))?;
    pieces.iter_mut().for_each(|piece| piece.x.scale(-layer.scale / layer.radius));
    Ok(pieces)
}

/// The quadrants of every point. `height` maps a point's fraction of the bag's weight to the factor on its
/// membership.
fn quadrants(
    layer: &Layer,
    bag: &Bag,
    height: impl Fn(f64) -> f64,
    budget: Budget,
) -> Result<Vec<Piece>, Error> {
    let mut pieces = Vec::new();
    for (point, share) in bag.shares() {
        push_quadrants(layer, point, height(share), &mut pieces);
        budget.allow(size_of_val(pieces.as_slice()))?;
    }
    Ok(pieces)
}

/// Adds the regions around `point` on which its membership, times `height`, is affine.
fn push_quadrants(layer: &Layer, point: &[u32], height: f64, pieces: &mut Vec<Piece>) {
    let start = pieces.len();
    let mut seed = Piece::default();
    seed.x.value = layer.radius;
    pieces.push(seed);
    for (j, (&axis, &p)) in layer.axes.iter().zip(point).enumerate() {
        let end = pieces.len();
        for (first, last, apex) in spans(axis, p.into()) {
            let from = pieces.len();
            pieces.extend_from_within(start..end);
            for piece in &mut pieces[from..] {
                (piece.region.first[j], piece.region.last[j]) = (first as u32, last as u32);
                piece.x.value -= (apex - first).abs() as f64;
                piece.x.slopes[j] = if first <= apex { height } else { -height } / layer.radius;
            }
        }
        pieces.drain(start..end);
    }
    for piece in &mut pieces[start..] {
        piece.x.value *= height / layer.radius;
    }
}

/// The ranges of box centres on each side of `p`, as `(first, last, apex)`. The apex is `p`, or on a cyclic
/// axis `p` shifted by a full turn.
fn spans(axis: Axis, p: i64) -> impl Iterator<Item = (i64, i64, i64)> {
    let turns = i64::from(axis.cyclic);
    (-turns..=turns)
        .map(move |turn| p + turn * axis.size)
        .flat_map(move |apex| [(apex - axis.half, apex, apex), (apex + 1, apex + axis.half, apex)])
        .map(move |(first, last, apex)| (first.max(0), last.min(axis.size - 1), apex))
        .filter(|(first, last, _)| first <= last)
}
