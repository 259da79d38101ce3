//! Cuts overlapping pieces into disjoint ones.

use crate::error::{Budget, Error};
use crate::geometry::Piece;

/// Cuts pieces until any two have either disjoint or identical regions. Then calls `merge` on each set of
/// pieces with the same region, to add them to the result.
pub(super) fn overlay(
    mut pending: Vec<Piece>,
    axes: usize,
    budget: Budget,
    merge: impl Fn(&[Piece], &mut Vec<Piece>) -> Result<(), Error>,
) -> Result<Vec<Piece>, Error> {
    let mut done = Vec::with_capacity(pending.len());
    // A stack of clusters of pieces; different clusters do not overlap. Each entry is the cluster's start in
    // `pending`, and the axis to try first.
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

/// Where to cut a cluster: the median of the piece boundaries inside it, on the axis that has the most
/// boundaries. `None` if all its pieces have the same region.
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

/// Splits each piece in `pieces[start..]` that covers both `at - 1` and `at` on `axis`.
fn cut(pieces: &mut Vec<Piece>, start: usize, axis: usize, at: u32) {
    for index in start..pieces.len() {
        let lower = &mut pieces[index];
        if lower.region.first[axis] < at && at <= lower.region.last[axis] {
            let upper = lower.split_off(axis, at);
            pieces.push(upper);
        }
    }
}
