//! One training picture's boxes, and how well a bag satisfies them.
//!
//! Each box comes in two sizes. The tight one must move with the whole picture. The loose one may move a cell from
//! its block of neighbours, and that block a little from the whole, as near things do against far ones.

use serde::{Deserialize, Serialize};

use super::bag::{ACROSS, BOX_UNIT, BOX_ZERO, Bag, HEIGHT, LEFT, POINT_UNIT, WIDTH};
use super::whitening::{AXES, SIDE};
use crate::extract::camera::cells::{COLUMNS, ROWS};
use crate::simd::bytes::{self, Dot, Kernel, MOST};
use crate::simd::vectorised;

/// Every second point is a box.
const WIDE: usize = WIDTH.div_ceil(2);
const TALL: usize = HEIGHT.div_ceil(2);
pub(crate) const BOXES: usize = TALL * WIDE;
/// The blocks down and across.
const BLOCKS: (usize, usize) = (3, 4);
/// The rows that the picture may move up, or down.
pub(super) const UP: usize = 6;
pub(super) const DOWN: usize = 2 * UP + 1;
/// What a box's membership loses for a move of one cell from its block, and a block's for one from the whole.
const BOX_COST: f32 = 0.01;
const BLOCK_COST: f32 = 0.0015 / (2 * BLOCKS.0 * BLOCKS.1) as f32;
/// The times that what the boxes find at any move is taken from what they find at the best.
const USUAL: f32 = 5.0;
/// The byte of a weight that is as large as the mean.
const EQUAL: f32 = 64.0;

/// A row and a column of [`Moves`].
type Move = (usize, usize);
pub(super) type Line = [f32; ACROSS];
/// A value for each move.
pub(super) type Moves = [Line; DOWN];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keyframe {
    #[serde(with = "serde_bytes")]
    patches: Vec<u8>,
    /// Those of the tight boxes, and then those of the loose ones.
    #[serde(with = "serde_bytes")]
    weights: Vec<u8>,
}

/// The weighted sums of the memberships at each move.
pub(super) struct Sums {
    pub tight: Moves,
    pub blocks: [Moves; BLOCKS.0 * BLOCKS.1],
}

/// What one box found in a bag.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "report"), allow(dead_code))]
pub(crate) struct Matched {
    /// The middle of the box, and that of the loose box's point, as shares of the picture's width and height.
    pub from: [f32; 2],
    pub to: [f32; 2],
    /// What the tight box and the loose one add to the keyframe's weighted mean.
    pub amounts: [f32; 2],
}

impl Keyframe {
    /// Boxes that repeat each other, as along a rail or in the sky, are one piece of evidence, and so share one weight.
    pub fn of(bag: &Bag) -> Self {
        let points: [[i8; AXES]; BOXES] =
            std::array::from_fn(|at| bag.point(at / WIDE * 2, LEFT + at % WIDE * 2));
        let byte =
            |&it: &i8| ((f32::from(it) * BOX_UNIT / POINT_UNIT + BOX_ZERO as f32).round() as u8).min(MOST);
        let mut keyframe =
            Self { patches: points.as_flattened().iter().map(byte).collect(), weights: Vec::new() };
        let (points, mut copies) = (points.map(|point| point.map(i16::from)), [0.0_f32; BOXES]);
        vectorised(
            #[inline(always)]
            || {
                for (copies, own) in copies.iter_mut().zip(&points) {
                    for other in &points {
                        *copies += cubed((0..AXES).map(|at| i32::from(own[at]) * i32::from(other[at])).sum())
                            .powi(2);
                    }
                }
            },
        );
        keyframe.set_weights(|at| copies[at % BOXES].max(1.0).recip());
        keyframe
    }

    /// They are scaled to add up to 1, and then capped at four times their mean.
    pub fn set_weights(&mut self, weight: impl Fn(usize) -> f32) {
        let scale = EQUAL * (2 * BOXES) as f32 / (0..2 * BOXES).map(&weight).sum::<f32>();
        self.weights = (0..2 * BOXES).map(|at| (scale * weight(at)).round() as u8).collect();
    }

    pub fn is_valid(&self) -> bool {
        self.patches.len() == BOXES * AXES
            && self.weights.len() == 2 * BOXES
            && self.patches.iter().all(|&it| it <= MOST)
    }

    /// A quick guess at the [`agreement`](Self::agreement): that of every second tight box, if the picture moves only sideways.
    pub(super) fn glance(&self, bag: &Bag) -> f32 {
        let line = bytes::dispatch(Glance(self, bag));
        line.into_iter().fold(0.0, larger) - mean(&[line])
    }

    /// By how much the boxes are better satisfied at one move than at others. Sky and horizon fit at many moves, and
    /// so count for little.
    pub fn agreement(&self, bag: &Bag) -> f32 {
        self.search(
            bag,
            #[inline(always)]
            |sums: &Sums| {
                let [tight, loose] = sums.peaks();
                tight.0 + loose.0 - USUAL * mean(&sums.tight)
            },
        )
    }

    /// Tries every move, and gives what the closure makes of the sums. It is `FnOnce`, as for [`vectorised`].
    pub(super) fn search<R>(&self, bag: &Bag, finish: impl FnOnce(&Sums) -> R) -> R {
        bytes::dispatch(Search(self, bag, finish))
    }

    /// Each box, when the picture moves as suits them best.
    pub fn matched(&self, bag: &Bag) -> Vec<Matched> {
        let (whole, blocks) = self.search(
            bag,
            #[inline(always)]
            |sums: &Sums| {
                let [tight, loose] = sums.peaks();
                (
                    tight.1,
                    sums.blocks.each_ref().map(|it| best_near(loose.1, 2, BLOCK_COST, |y, x| it[y][x]).1),
                )
            },
        );
        let share = |row: usize, column: usize| {
            let middle =
                |at: usize, back: usize, all: usize| ((at + SIDE / 2) as f32 - back as f32) / all as f32;
            [middle(column, LEFT, COLUMNS), middle(row, UP, ROWS)]
        };
        let of_box = |at: usize| {
            let (row, column) = (at / WIDE * 2, at % WIDE * 2);
            let (loose, (y, x)) =
                best_near(blocks[block_of(at)], 1, BOX_COST, |y, x| self.membership(bag, at, y, x));
            let amounts = [
                self.weight(at) * self.membership(bag, at, whole.0, whole.1),
                self.weight(BOXES + at) * loose,
            ];
            Matched { from: share(row + UP, column + LEFT), to: share(row + y, column + x), amounts }
        };
        (0..BOXES).map(of_box).collect()
    }

    /// That of the point at one move from a box. It is the plain twin of [`memberships`](Self::memberships).
    pub(super) fn membership(&self, bag: &Bag, at: usize, down: usize, across: usize) -> f32 {
        let Some(row) = (at / WIDE * 2 + down).checked_sub(UP).filter(|&it| it < HEIGHT) else { return 0.0 };
        let (point, own) = (bag.point(row, at % WIDE * 2 + across), self.patches.as_chunks::<AXES>().0[at]);
        cubed(
            (0..AXES).map(|at| i32::from(point[at]) * i32::from(i16::from(own[at]) - BOX_ZERO as i16)).sum(),
        )
    }

    #[inline(always)]
    fn memberships<D: Dot>(&self, dot: D, bag: &Bag, at: usize, down: usize) -> Line {
        let Some(row) = bag.0.get((at / WIDE * 2 + down).wrapping_sub(UP)) else { return [0.0; ACROSS] };
        let (patch, mut products) = (&self.patches.as_chunks::<AXES>().0[at], [0; ACROSS]);
        for (lane, products) in (0..).step_by(D::LANES).zip(products.chunks_exact_mut(D::LANES)) {
            let lanes = at % WIDE * 2 + lane..at % WIDE * 2 + lane + D::LANES;
            let mut sums = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&row.offsets[lanes.clone()]));
            for (four, own) in row.fours.iter().zip(patch.as_chunks().0) {
                let points = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&four[lanes.clone()]));
                sums = dot.add_dot(sums, points, *own);
            }
            products.copy_from_slice(bytemuck::cast_slice(&[sums]));
        }
        each(|at| cubed(products[at]))
    }

    pub fn weight(&self, at: usize) -> f32 {
        f32::from(self.weights[at]) / (EQUAL * (2 * BOXES) as f32)
    }
}

/// Cubing the likeness lets a few good matches outweigh many poor ones.
#[inline(always)]
fn cubed(product: i32) -> f32 {
    let likeness = product.max(0) as f32 * (1.0 / (POINT_UNIT * BOX_UNIT));
    likeness * likeness * likeness
}

pub(super) fn block_of(at: usize) -> usize {
    at / WIDE * BLOCKS.0 / TALL * BLOCKS.1 + at % WIDE * BLOCKS.1 / WIDE
}

struct Glance<'a>(&'a Keyframe, &'a Bag);

impl Kernel for Glance<'_> {
    type Output = Line;

    #[inline(always)]
    fn run<D: Dot>(self, dot: D) -> Line {
        let mut sums = [0.0; ACROSS];
        for at in (0..BOXES).step_by(2) {
            let (line, weight) = (self.0.memberships(dot, self.1, at, UP), self.0.weight(at));
            sums = each(|at| sums[at] + weight * line[at]);
        }
        sums
    }
}

struct Search<'a, F>(&'a Keyframe, &'a Bag, F);

impl<R, F: FnOnce(&Sums) -> R> Kernel for Search<'_, F> {
    type Output = R;

    #[inline(always)]
    fn run<D: Dot>(self, dot: D) -> R {
        let Self(keyframe, bag, finish) = self;
        let (mut sums, mut own) =
            (Sums { tight: [[0.0; _]; _], blocks: [[[0.0; _]; _]; _] }, [[0.0; ACROSS]; DOWN]);
        let mut padded = [[0.0; _]; _];
        for at in 0..BOXES {
            let weight = keyframe.weight(at);
            for (down, (own, sums)) in own.iter_mut().zip(&mut sums.tight).enumerate() {
                *own = keyframe.memberships(dot, bag, at, down);
                *sums = each(|at| sums[at] + weight * own[at]);
            }
            add_best_near::<1>(
                &own,
                (BOX_COST, keyframe.weight(BOXES + at)),
                &mut padded,
                &mut sums.blocks[block_of(at)],
            );
        }
        finish(&sums)
    }
}

impl Sums {
    /// For the tight boxes and the loose ones, the best move, and its lead over the tight boxes' mean along its row.
    #[inline(always)]
    fn peaks(&self) -> [(f32, Move); 2] {
        let (mut loose, mut padded, mut peaks) =
            ([[0.0; ACROSS]; DOWN], [[0.0; _]; _], [(f32::MIN, (0, 0)); 2]);
        for block in &self.blocks {
            add_best_near::<2>(block, (BLOCK_COST, 1.0), &mut padded, &mut loose);
        }
        for (row, (tight, loose)) in self.tight.iter().zip(&loose).enumerate() {
            let usual = mean(&[*tight]);
            for (peak, line) in peaks.iter_mut().zip([tight, loose]) {
                *peak =
                    line.iter().zip(0..).map(|(it, column)| (it - usual, (row, column))).fold(*peak, higher);
            }
        }
        peaks
    }
}

/// The best value within a row and `reach` columns of a move, less `cost` times the squared distance.
#[inline(always)]
fn best_near(
    (row, column): Move,
    reach: usize,
    cost: f32,
    value: impl Fn(usize, usize) -> f32,
) -> (f32, Move) {
    let mut best = (f32::MIN, (row, column));
    for y in row.saturating_sub(1)..DOWN.min(row + 2) {
        for x in column.saturating_sub(reach)..ACROSS.min(column + reach + 1) {
            best = higher(
                best,
                (value(y, x) - cost * (y.abs_diff(row) + x.abs_diff(column).pow(2)) as f32, (y, x)),
            );
        }
    }
    best
}

#[inline(always)]
fn higher(a: (f32, Move), b: (f32, Move)) -> (f32, Move) {
    if b.0 > a.0 { b } else { a }
}

/// Adds [`best_near`] to the sum of every move at once.
#[inline(always)]
fn add_best_near<const REACH: usize>(
    values: &Moves,
    (cost, weight): (f32, f32),
    padded: &mut [[f32; ACROSS + 8]; DOWN],
    sums: &mut Moves,
) {
    for row in 0..DOWN {
        let (above, below) = (&values[row.saturating_sub(1)], &values[(row + 1).min(DOWN - 1)]);
        let best = each(|at| larger(values[row][at], larger(above[at], below[at]) - cost));
        padded[row][4..][..ACROSS].copy_from_slice(&best);
    }
    for (sums, line) in sums.iter_mut().zip(&*padded) {
        let mut best = each(|at| line[4 + at]);
        for by in 1..=REACH {
            best = each(|at| {
                larger(best[at], larger(line[4 + at - by], line[4 + at + by]) - cost * (by * by) as f32)
            });
        }
        *sums = each(|at| sums[at] + weight * best[at]);
    }
}

/// As `from_fn`, but always inlined, so that it is compiled with the kernel's instructions.
#[inline(always)]
fn each(value: impl Fn(usize) -> f32) -> Line {
    let mut line = [0.0; ACROSS];
    for (at, it) in line.iter_mut().enumerate() {
        *it = value(at);
    }
    line
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn mean(lines: &[Line]) -> f32 {
    let sums = lines.iter().fold([0.0; ACROSS], |sums, line| each(|at| sums[at] + line[at]));
    sums.iter().sum::<f32>() / (ACROSS * lines.len()) as f32
}
