//! The upper envelope (pointwise maximum) of several affine functions on one region, as disjoint affine
//! pieces.

use std::array::from_fn;

use crate::error::{Budget, Error};
use crate::geometry::{Affine, Piece};

/// The pieces in `stack` share one region. Halves it repeatedly until one piece is the largest throughout
/// each part, and adds those pieces to `done`.
pub(super) fn push(
    stack: Vec<Piece>,
    axes: usize,
    budget: Budget,
    done: &mut Vec<Piece>,
) -> Result<(), Error> {
    let mut pending = vec![stack];
    while let Some(mut stack) = pending.pop() {
        drop_dominated(&mut stack, axes);
        let [a, b, ..] = stack[..] else {
            done.extend(stack);
            budget.allow(size_of_val(done.as_slice()))?;
            continue;
        };
        // Each is larger somewhere, so they cross along some axis. That axis has at least two positions, so
        // it can be halved.
        let variation = |j: usize| (a.x.slopes[j] - b.x.slopes[j]).abs() * (a.region.len(j) - 1.0);
        let axis = (0..axes).max_by(|&i, &j| variation(i).total_cmp(&variation(j))).unwrap_or(0);
        let at = a.region.first[axis].midpoint(a.region.last[axis]) + 1;
        let upper = stack.iter_mut().map(|piece| piece.split_off(axis, at)).collect();
        pending.extend([upper, stack]);
    }
    Ok(())
}

/// Removes each piece that is less than or equal to another piece everywhere. Of equal pieces, one stays.
pub(super) fn drop_dominated(stack: &mut Vec<Piece>, axes: usize) {
    let dominates = |top: &Piece, piece: &Piece| {
        let slopes = from_fn(|j| piece.x.slopes[j] - top.x.slopes[j]);
        let excess = Piece { x: Affine { value: piece.x.value - top.x.value, slopes }, ..*piece };
        excess.peak(axes) <= 0.0
    };
    for piece in std::mem::take(stack) {
        if !stack.iter().any(|top| dominates(top, &piece)) {
            stack.retain(|kept| !dominates(&piece, kept));
            stack.push(piece);
        }
    }
}
