//! Attributes on a grid that is small enough to store as an array, in row-major order.

use std::ops::Range;

use crate::layer::{Axis, Layer};
use crate::simd::vectorised;
use crate::{Aggregation, Bag};

/// How many additions of a vectorised sweep take as long as one scattered addition.
const SCATTER_COST: usize = 4;

const KEPT_LISTS: usize = 32;

/// The attribute that `bag` gives every box of `layer`.
pub(super) fn attributes(layer: &Layer, bag: &Bag, aggregation: Aggregation) -> Vec<f64> {
    let unit = layer.scale / layer.radius;
    match aggregation {
        Aggregation::Average => average(layer, bag),
        Aggregation::Max | Aggregation::MinComplement => {
            scatter(layer, bag, |max: &mut f64, _, left| *max = max.max(unit * left))
        }
        Aggregation::Min => {
            let points = bag.shares().count();
            let boxes = scatter(layer, bag, |(held, min): &mut (usize, f64), _, left| {
                (*held, *min) = (*held + 1, if *held == 0 { left } else { min.min(left) });
            });
            boxes.into_iter().map(|(held, min)| if held == points { unit * min } else { 0.0 }).collect()
        }
    }
}

fn average(layer: &Layer, bag: &Bag) -> Vec<f64> {
    if bag.len().saturating_mul(layer.cover() * SCATTER_COST) < layer.sweep_cost() {
        return scatter(layer, bag, |sum, height, left| *sum += height * left);
    }
    let (grid, mut shares) = (&layer.axes, vec![0.0; layer.volume()]);
    for (point, share) in bag.shares() {
        shares
            [grid.iter().zip(point).fold(0, |index, (axis, &p)| index * axis.size as usize + p as usize)] +=
            share;
    }
    sweep(layer, shares)
}

/// Calls `include` for each point and each box that contains it. The arguments are the box's accumulator, the
/// point's scaled weight divided by the radius, and the radius minus the point's distance from the box's
/// centre.
fn scatter<T: Clone + Default>(layer: &Layer, bag: &Bag, include: impl Fn(&mut T, f64, f64)) -> Vec<T> {
    let mut sums = vec![T::default(); layer.volume()];
    let Some((&last_axis, outer_axes)) = layer.axes.split_last() else { return sums };
    // Away from the edges of the outer axes, the boxes around a point depend only on its last coordinate, up
    // to an offset. Listing them costs more than using them, so a few lists are kept.
    let mut lists = vec![(None, Vec::new()); KEPT_LISTS];
    let (mut at_edge, mut spare) = (Vec::new(), Vec::new());
    for (point, share) in bag.shares() {
        let corner = outer_axes.iter().zip(point).try_fold(0, |index, (axis, &p)| {
            let is_inside = (axis.half..axis.size - axis.half).contains(&i64::from(p));
            is_inside.then(|| index * axis.size as usize + p as usize - axis.half as usize)
        });
        let (offset, boxes) = match corner.map(|corner| corner * last_axis.size as usize) {
            Some(offset) => {
                let last = point[outer_axes.len()] as usize;
                let (made_for, boxes) = &mut lists[last % KEPT_LISTS];
                if made_for.replace(last) != Some(last) {
                    list_boxes(layer, point, boxes, &mut spare);
                    boxes.iter_mut().for_each(|(index, _)| *index -= offset);
                }
                (offset, &*boxes)
            }
            None => {
                list_boxes(layer, point, &mut at_edge, &mut spare);
                (0, &at_edge)
            }
        };
        let (height, sums) = (share * layer.scale / layer.radius, &mut sums[offset..]);
        boxes.iter().for_each(|&(index, left)| include(&mut sums[index], height, left));
    }
    sums
}

/// The boxes that contain `point`: each one's index, and the radius minus the point's distance from its centre.
fn list_boxes(layer: &Layer, point: &[u32], boxes: &mut Vec<(usize, f64)>, spare: &mut Vec<(usize, f64)>) {
    boxes.clear();
    boxes.push((0, layer.radius));
    for (&axis, &p) in layer.axes.iter().zip(point) {
        spare.clear();
        for (centre, distance) in centres_near(axis, p) {
            spare
                .extend(boxes.iter().map(|(row, left)| (row * axis.size as usize + centre, left - distance)));
        }
        std::mem::swap(boxes, spare);
    }
}

/// The centres within a half-width of `p`, with their distances from it.
fn centres_near(axis: Axis, p: u32) -> impl Iterator<Item = (usize, f64)> {
    let (p, size) = (i64::from(p), axis.size);
    let (first, end) = (p - axis.half, p + axis.half + 1);
    let centres = if axis.cyclic { first..end } else { first.max(0)..end.min(size) };
    centres
        .map(move |c| ((c + size * (i64::from(c < 0) - i64::from(c >= size))) as usize, (c - p).abs() as f64))
}

/// `scale · Σ_p values[p] mu(c, p)` for every centre `c`, where `mu` is the membership. Membership is
/// symmetric, so the same sum turns a bag into attributes and turns weights into a look-up table.
///
/// `mu` has one term for each axis, so the sum can be computed one axis at a time, with two arrays. `flat` is
/// the plain sum over the box. `tent` is the sum weighted by the radius minus the distance; each pass
/// subtracts the distances along one axis.
pub(crate) fn sweep(layer: &Layer, mut flat: Vec<f64>) -> Vec<f64> {
    let unit = layer.scale / layer.radius;
    flat.iter_mut().for_each(|value| *value *= unit);
    let mut tent: Vec<f64> = flat.iter().map(|value| value * layer.radius).collect();
    let (mut next_flat, mut next_tent) = (Vec::new(), Vec::new());
    let mut slab = flat.len();
    for &axis in &layer.axes {
        let stride = slab / axis.size as usize;
        if axis.reach() > 0 {
            next_flat.clone_from(&flat);
            next_tent.clone_from(&tent);
            vectorised(
                #[inline(always)]
                || {
                    for (distance, to, from) in shifts(axis, stride) {
                        for start in (0..flat.len()).step_by(slab) {
                            let (to, from) = (start + to.start..start + to.end, start + from);
                            let sums = next_flat[to.clone()].iter_mut().zip(&mut next_tent[to]);
                            for ((flat_sum, tent_sum), (flat, tent)) in
                                sums.zip(flat[from..].iter().zip(&tent[from..]))
                            {
                                *flat_sum += flat;
                                *tent_sum += tent - distance * flat;
                            }
                        }
                    }
                },
            );
            std::mem::swap(&mut flat, &mut next_flat);
            std::mem::swap(&mut tent, &mut next_tent);
        }
        slab = stride;
    }
    tent
}

/// The contiguous ranges to add in order to shift a slab (the part of the array that spans `axis` and all
/// later axes) by each distance along `axis`. Each item is the distance, the target range and the start of
/// the source range.
fn shifts(axis: Axis, stride: usize) -> impl Iterator<Item = (f64, Range<usize>, usize)> {
    let slab = axis.size as usize * stride;
    (1..=axis.reach() as usize).flat_map(move |distance| {
        let by = distance * stride;
        let (inside, wrapped) =
            ([(by..slab, 0), (0..slab - by, by)], [(0..by, slab - by), (slab - by..slab, 0)]);
        let moves = inside.into_iter().chain(wrapped).take(if axis.cyclic { 4 } else { 2 });
        moves.map(move |(to, from)| (distance as f64, to, from))
    })
}
