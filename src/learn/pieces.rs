//! A bag's attributes on a grid of any size, as disjoint affine pieces.

use super::error::{Budget, Error};
use super::layer::{Axis, Layer};
use super::piece::Piece;
use super::{Aggregation, Bag, envelope};

/// The attribute that `bag` gives every box of `layer` that holds any of it.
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

/// Works at the height of the radius, where values are whole numbers and so ties are exact.
fn max(layer: &Layer, bag: &Bag, budget: Budget) -> Result<Vec<Piece>, Error> {
    let (axes, quadrants) = (layer.axes.len(), quadrants(layer, bag, |_| layer.radius, budget)?);
    let mut pieces = overlay(quadrants, axes, budget, |stack, done| {
        envelope::push_upper(stack.to_vec(), axes, budget, done)
    })?;
    pieces.iter_mut().for_each(|piece| piece.x.scale(layer.scale / layer.radius));
    Ok(pieces)
}

/// The max of the memberships turned upside down, on the boxes that hold every point.
fn min(layer: &Layer, bag: &Bag, budget: Budget) -> Result<Vec<Piece>, Error> {
    let axes = layer.axes.len();
    // Each stack has one region, and the points so far that may be the furthest somewhere in it.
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
                envelope::drop_hidden(&mut shared, axes);
                bytes += shared.capacity() * size_of::<Piece>();
                budget.allow(bytes)?;
                stacks.push(shared);
            }
        }
    }
    let mut pieces = Vec::new();
    stacks.into_iter().try_for_each(|stack| envelope::push_upper(stack, axes, budget, &mut pieces))?;
    pieces.iter_mut().for_each(|piece| piece.x.scale(-layer.scale / layer.radius));
    Ok(pieces)
}

/// The quadrants of every point, at a height that follows from its share of the bag.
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

/// The runs of centres on either side of `p`, as first, last, and the image of `p` that they are near.
fn spans(axis: Axis, p: i64) -> impl Iterator<Item = (i64, i64, i64)> {
    let turns = i64::from(axis.cyclic);
    (-turns..=turns)
        .map(move |turn| p + turn * axis.size)
        .flat_map(move |apex| [(apex - axis.half, apex, apex), (apex + 1, apex + axis.half, apex)])
        .map(move |(first, last, apex)| (first.max(0), last.min(axis.size - 1), apex))
        .filter(|(first, last, _)| first <= last)
}

/// Cuts pieces until any two are apart or coincide, and has each stack that coincides merged into the result.
fn overlay(
    mut pending: Vec<Piece>,
    axes: usize,
    budget: Budget,
    merge: impl Fn(&[Piece], &mut Vec<Piece>) -> Result<(), Error>,
) -> Result<Vec<Piece>, Error> {
    let mut done = Vec::with_capacity(pending.len());
    // A stack of clusters that cannot meet each other: where each starts in `pending`, and the axis to try first.
    let mut clusters = vec![(0, 0)];
    while let Some((start, first_axis)) = clusters.pop() {
        let cluster = &mut pending[start..];
        if cluster.len() > 1 {
            if (first_axis..first_axis + axes).any(|j| separate(cluster, start, j % axes, &mut clusters)) {
                continue;
            }
            if let Some((axis, at)) = median_face(cluster, axes) {
                cut(&mut pending, start, axis, at);
                budget.allow((pending.len() + done.len()) * size_of::<Piece>())?;
                clusters.push((start, axis));
                continue;
            }
        }
        merge(&pending[start..], &mut done)?;
        pending.truncate(start);
    }
    Ok(done)
}

/// Breaks a cluster at each plane across `axis` that cuts no piece. Returns whether there was one.
fn separate(cluster: &mut [Piece], start: usize, axis: usize, clusters: &mut Vec<(usize, usize)>) -> bool {
    cluster.sort_unstable_by_key(|piece| piece.region.first[axis]);
    let before = clusters.len();
    let mut reached = None;
    for (index, piece) in cluster.iter().enumerate() {
        if reached < Some(piece.region.first[axis]) {
            clusters.push((start + index, axis + 1));
        }
        reached = reached.max(Some(piece.region.last[axis]));
    }
    let separated = clusters.len() > before + 1;
    if !separated {
        clusters.truncate(before);
    }
    separated
}

/// The middle one of the faces inside a cluster, on the axis that has most. `None` if its pieces coincide.
fn median_face(cluster: &[Piece], axes: usize) -> Option<(usize, u32)> {
    let inner_faces = |j: usize| {
        let regions = cluster.iter().map(move |piece| (piece.region.first[j], piece.region.last[j]));
        let (low, high) = regions
            .clone()
            .fold((u32::MAX, 0), |(low, high), (first, last)| (low.min(first), high.max(last)));
        regions
            .flat_map(move |(first, last)| [(first > low).then_some(first), (last < high).then(|| last + 1)])
            .flatten()
    };
    let axis = (0..axes).max_by_key(|&j| inner_faces(j).count())?;
    let mut faces: Vec<u32> = inner_faces(axis).collect();
    let middle = faces.len() / 2;
    (!faces.is_empty()).then(|| (axis, *faces.select_nth_unstable(middle).1))
}

/// Splits the pieces from `start` on that lie across the plane before `at`.
fn cut(pieces: &mut Vec<Piece>, start: usize, axis: usize, at: u32) {
    for index in start..pieces.len() {
        let lower = &mut pieces[index];
        if lower.region.first[axis] < at && at <= lower.region.last[axis] {
            let upper = lower.split_off(axis, at);
            pieces.push(upper);
        }
    }
}
