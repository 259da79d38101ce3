//! How well an outline agrees with the walls and the free space, at one pose.

use serde::{Deserialize, Serialize};

use super::field::{NearestWalls, Space};
use super::grid::{self, cell_of};
use super::outline::{Outline, sample, variance};
use super::pose2::Pose2;

/// The most beams that are followed.
const MOST_BEAMS: usize = 60;

/// Counts of points. Those that are about beams are scaled to the number of points, so that frames can be added up.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Agreement {
    pub points: f64,
    /// Within about two standard deviations of a wall, and within one.
    pub on_wall: f64,
    tight: f64,
    /// On a straight wall, which many places have.
    on_straight: f64,
    /// On a wall that was only ever seen from its other side.
    from_behind: f64,
    /// Where beams usually pass.
    in_free: f64,
    /// Beams that pass where they usually end.
    through: f64,
    /// The part of the beams' length that is in space never seen.
    unseen: f64,
}

impl Agreement {
    pub fn of(field: &NearestWalls, outline: &Outline, pose: Pose2) -> Self {
        let (mut sum, place) =
            (Self { points: outline.points.len() as f64, ..Self::default() }, pose.placing());
        for &point in &outline.points {
            match field.at(place(point)) {
                Space::Unseen => {}
                // The edge of the free space may be a wall that was never hit.
                Space::Free => {
                    sum.in_free +=
                        f64::from(grid::around(cell_of(place(point)), 1).all(|it| field.is_seen(it)))
                }
                Space::Near(piece) if piece.is_hidden_from(pose.at) => sum.from_behind += 1.0,
                Space::Near(piece) => {
                    let offset = piece.offset(place(point));
                    let square =
                        (offset.re.powi(2) + (offset.im.abs() - 1.5).max(0.0).powi(2)) / variance(point);
                    let near = (-square / 3.0).exp();
                    sum.on_wall += near;
                    sum.on_straight += near * piece.straightness;
                    sum.tight += near.powi(4);
                }
            }
        }
        let (beams, mut lengths) = (Vec::from_iter(outline.beams()), f64::MIN_POSITIVE);
        let beams = sample(&beams, MOST_BEAMS);
        let each = sum.points / beams.len().max(1) as f64;
        for end in beams {
            let (is_through, unseen) = field.follow(pose.at, place(end));
            (sum.through, sum.unseen, lengths) = (
                sum.through + each * f64::from(is_through),
                sum.unseen + unseen,
                lengths + end.norm_sqr().sqrt(),
            );
        }
        Self { unseen: sum.points * sum.unseen / lengths, ..sum }
    }

    pub fn plus(self, weight: f64, other: Self) -> Self {
        let sum = |count: fn(&Self) -> f64| count(&self) + weight * count(&other);
        Self {
            points: sum(|it| it.points),
            on_wall: sum(|it| it.on_wall),
            tight: sum(|it| it.tight),
            on_straight: sum(|it| it.on_straight),
            from_behind: sum(|it| it.from_behind),
            in_free: sum(|it| it.in_free),
            through: sum(|it| it.through),
            unseen: sum(|it| it.unseen),
        }
    }

    /// The share of the outline that speaks against the pose.
    pub fn against(&self) -> f64 {
        (self.in_free + self.through) / self.points.max(1.0)
    }

    /// The share that speaks for it, less that.
    pub fn net(&self) -> f64 {
        self.on_wall / self.points.max(1.0) - self.against()
    }

    /// What the verifier weighs. `rival` is the [`net`](Self::net) of the best pose elsewhere. If that is high the
    /// view is a common one, and the parts of the site that the map lacks will have it too. Among few `places` it
    /// is low by chance. `slack` is how far the pose could slide, in radii.
    pub fn measures(&self, rival: f64, places: usize, slack: f64) -> Vec<f64> {
        let share = |count: f64| count / self.points.max(1.0);
        let few = (places.max(1) as f64).sqrt().recip();
        // The first few contradictions say the most.
        let [in_free, through, from_behind] =
            [self.in_free, self.through, self.from_behind].map(|it| share(it).sqrt());
        let [on_wall, tight, on_straight, unseen] =
            [self.on_wall, self.tight, self.on_straight, self.unseen].map(share);
        vec![
            1.0,
            self.on_wall.ln_1p(),
            on_wall,
            tight,
            on_straight,
            in_free,
            through,
            from_behind,
            unseen,
            rival,
            few,
            slack,
        ]
    }
}
