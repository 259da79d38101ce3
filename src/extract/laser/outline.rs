//! Follows a scan's returns into stretches of wall, across beams with no return but not across jumps in depth.

use rustfft::num_complex::Complex32;

use super::beams::{Beams, Piece, beams_aside};

/// Neighbouring returns are on different walls if one is this many times as far as the other.
const JUMP: f32 = 1.35;
/// They also are if the angle between them is more than this, and more than two beams.
const WIDEST_GAP: f32 = 5.5_f32.to_radians();

/// The length of wall on each side of a return that gives its direction, as a share of the reach.
/// Over a fixed angle, a near wall would be shorter than the noise is deep.
const HALF_LENGTH: f32 = 0.012;
const WIDEST_HALF_ANGLE: f32 = 20.0_f32.to_radians();

/// The most wall that counts for each radian of bearing, as a share of the reach.
const DENSEST: f32 = 0.7;
/// The length of wall that an edge counts as, as a share of the reach.
const EDGE_LENGTH: f32 = 0.0125;

#[derive(Debug, Clone, Copy)]
struct Return {
    beam: usize,
    range: f32,
    hit: Complex32,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Outline {
    returns: Vec<Return>,
    /// Running sums of one stretch's hits, from 0.
    sums: Vec<Complex32>,
}

impl Outline {
    /// Visits a piece for each return on a wall, and one for each edge of a wall that hides a farther one.
    #[inline(always)]
    pub fn trace(&mut self, reach: f32, beams: Beams, hits: &[Complex32], mut visit: impl FnMut(Piece)) {
        let Self { returns, sums } = self;
        returns.clear();
        sums.clear();
        // Room for every beam, so that a later scan with more returns allocates nothing.
        returns.reserve(hits.len());
        sums.reserve(hits.len() + 1);
        let all = beams.ranges.iter().zip(hits).enumerate();
        let all = all.map(|(beam, (&range, &hit))| Return { beam, range, hit });
        returns.extend(all.filter(|it| it.range.is_finite()));

        let step = beams.step as f32;
        let gap = ((WIDEST_GAP / step) as usize).max(2);
        let (fewest, most) = (beams_aside(beams.step), (WIDEST_HALF_ANGLE / step) as usize);
        let is_joined = |a: &Return, b: &Return| b.beam - a.beam <= gap && !hides(a, b) && !hides(b, a);
        let mut end = 0;
        for stretch in returns.chunk_by(is_joined) {
            let before = returns[..end].last();
            end += stretch.len();
            let [first, .., last] = stretch else { continue };
            // Far walls tell places apart best, and people stand near.
            let piece = |at: &Return, wall: Complex32, length: f32| Piece {
                beam: at.beam,
                hit: at.hit,
                wall,
                weight: length * (at.range / reach).sqrt(),
            };
            if before.is_some_and(|before| hides(first, before)) {
                visit(piece(first, -first.hit, EDGE_LENGTH));
            }
            if returns.get(end).is_some_and(|after| hides(last, after)) {
                visit(piece(last, last.hit, EDGE_LENGTH));
            }
            sum_up(stretch, sums);
            let mean = |from: usize, to: usize| (sums[to + 1] - sums[from]) / (to + 1 - from) as f32;
            for (index, at) in stretch.iter().enumerate() {
                let side = ((HALF_LENGTH * reach / (at.range * step) + 0.5) as usize).min(most).max(fewest);
                let (from, to) =
                    (index.saturating_sub(side), index.saturating_add(side).min(stretch.len() - 1));
                // The two means are half of the window apart.
                let wall = mean(index, to) - mean(from, index);
                let per_beam = 2.0 * wall.norm_sqr().sqrt() / (stretch[to].beam - stretch[from].beam) as f32;
                visit(piece(at, wall, (per_beam / reach).min(DENSEST * step)));
            }
        }
    }
}

#[inline(always)]
fn hides(near: &Return, far: &Return) -> bool {
    far.range > JUMP * near.range
}

#[inline(always)]
fn sum_up(stretch: &[Return], sums: &mut Vec<Complex32>) {
    let mut sum = Complex32::ZERO;
    sums.clear();
    sums.push(sum);
    sums.extend(stretch.iter().map(|at| {
        sum += at.hit;
        sum
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pieces of 41 beams a degree apart. `ahead` gives how far ahead each beam ends.
    fn pieces(ahead: impl Fn(usize) -> f32) -> Vec<Piece> {
        let ray = |beam: usize| Complex32::cis((beam as f32 - 20.0).to_radians());
        let ranges: Vec<f32> = (0..41).map(|beam| ahead(beam) / ray(beam).re).collect();
        let hits: Vec<_> = (0..41).map(|beam| ray(beam) * ranges[beam]).collect();
        let beams = Beams { first: -20_f64.to_radians(), step: 1_f64.to_radians(), ranges: &ranges };
        let mut pieces = Vec::new();
        Outline::default().trace(20.0, beams, &hits, |piece| pieces.push(piece));
        pieces
    }

    fn runs_left(piece: &Piece) -> bool {
        (piece.wall.arg().to_degrees() - 90.0).abs() < 0.1
    }

    #[test]
    fn a_wall_is_followed_across_dropouts() {
        let pieces = pieces(|beam| if beam % 3 == 1 { f32::INFINITY } else { 5.0 });
        assert_eq!(pieces.len(), 27);
        assert!(pieces.iter().all(runs_left));
    }

    #[test]
    fn a_beam_weighs_its_length_of_wall_times_the_root_of_its_range() {
        let expected = 5.0 * 1_f32.to_radians() / 20.0 * 0.5;
        assert!((pieces(|_| 5.0)[20].weight / expected - 1.0).abs() < 0.01);
    }

    #[test]
    fn a_near_object_has_two_edges_and_bends_no_wall() {
        let pieces = pieces(|beam| if (10..20).contains(&beam) { 2.0 } else { 5.0 });
        let edges: Vec<_> = pieces.iter().filter(|piece| !runs_left(piece)).map(|piece| piece.beam).collect();
        assert_eq!((pieces.len(), edges), (43, vec![10, 19]));
    }

    #[test]
    fn a_lone_return_is_left_out() {
        assert!(pieces(|beam| if beam == 7 { 2.0 } else { f32::INFINITY }).is_empty());
    }
}
