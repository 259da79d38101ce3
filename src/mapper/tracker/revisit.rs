//! A fit among old walls, as a return to the nearest old frame. Lengths are in cells.

use glam::DMat3;

use super::chart;
use super::odometry::Odometry;
use super::sighting::Sighting;
use super::submaps::{self, planar, posed};
use crate::extract::Ranging;
use crate::input::Pose;
use crate::mapper::closure::Closure;
use crate::mapper::places::Kept;
use crate::walls::{Fit, Outline, Pose2, diagonal, independence, map_error};

/// A cloud with fewer points than this fits other places by chance, and so do its neighbours. Its closure loses
/// these log-odds for each factor of e that it lacks, however many frames agree.
const SPARSE: (f64, f64) = (150.0, 4.5);

pub(super) struct Revisit<'a> {
    fit: Fit,
    old: &'a Kept,
    /// The old frame's pose.
    from: Pose2,
    ranging: Ranging,
    radius: f64,
}

impl<'a> Revisit<'a> {
    pub fn new(
        sighting: &'a Sighting,
        (ranging, radius): (Ranging, f64),
        place: usize,
        fit: Fit,
    ) -> Option<Self> {
        let map = &sighting.places.map;
        let here = chart::in_segment(map, chart::segment_of(map, place), posed(ranging, fit.pose));
        let apart = |pose: &Pose| map.layout.scale.apart(&here, pose);
        let (old, from) =
            submaps::frames(place, sighting).min_by(|a, b| apart(a.1).total_cmp(&apart(b.1)))?;
        Some(Self { fit, old, from: planar(from, ranging), ranging, radius })
    }

    /// That it is right, from this frame alone. The weights come from logistic regressions on right and wrong fits.
    pub fn log_odds(&self, sighting: &Sighting, outline: &Outline, odometry: &Odometry) -> f64 {
        let (Fit { on_wall, in_free, through, pose, .. }, size) =
            (self.fit, (outline.points.len() as f64).ln());
        if self.ranging.is_exact() {
            // How far it could slide along its walls, in radii.
            let covariance = self.covariance();
            let slack = (covariance.x_axis.x + covariance.y_axis.y).sqrt() / self.radius;
            return -14.8 + 6.0 * on_wall - 38.0 * in_free - 10.5 * through + 2.2 * size - 0.4 * slack.ln();
        }
        // A cloud says little of free space, so the old frame must fit the recent walls too.
        let old = Outline::new(&sighting.stage.hits(&self.old.1.signal), self.ranging);
        let back = odometry.fit(&old, self.from.seen_from(pose)).map_or(0.0, |fit| fit.on_wall - fit.in_free);
        -15.6 + 8.0 * (on_wall + back) - 18.0 * in_free - 1.5 * through + size
    }

    pub fn closure(&self, log_odds: f64, outline: &Outline) -> Closure {
        let lacking = if self.ranging.is_exact() {
            0.0
        } else {
            (SPARSE.0 / outline.points.len() as f64).ln().max(0.0)
        };
        // Both the old frame and this one are placed against the walls.
        let covariance = self.covariance() + map_error(self.ranging) * 2.0;
        let turn = DMat3::from_rotation_z(self.fit.pose.heading);
        let in_cells = (turn.transpose() * covariance * turn).inverse().to_cols_array_2d();
        let units = [self.ranging.cell(), self.ranging.cell(), 1.0];
        Closure {
            frame: self.old.0 as usize,
            score: (1.0 + (SPARSE.1 * lacking - log_odds).exp()).recip(),
            pose: Some(posed(self.ranging, self.fit.pose.seen_from(self.from))),
            information: Some(
                [0, 1, 2].map(|row| [0, 1, 2].map(|at| in_cells[row][at] / units[row] / units[at])),
            ),
        }
    }

    fn covariance(&self) -> DMat3 {
        let unknown = diagonal(self.radius * self.radius, 1.0);
        (self.fit.information * independence(self.ranging) + unknown.inverse()).inverse()
    }
}
