//! The route round the loop, and laps that deviate slightly from it, as a real robot's would.

use std::f64::consts::TAU;

use fastrand::Rng;

use crate::input::Pose;

/// A closed line of short segments; the last point repeats the first.
#[derive(Debug, Clone)]
pub(super) struct Route {
    points: Vec<[f64; 2]>,
    /// The metres travelled at each point.
    travelled: Vec<f64>,
}

fn between(from: [f64; 2], to: [f64; 2], share: f64) -> [f64; 2] {
    [0, 1].map(|a| from[a] + share * (to[a] - from[a]))
}

/// Replaces each segment of a closed line by the points at these fractions of its length.
fn subdivide(points: &[[f64; 2]], shares: &[f64]) -> Vec<[f64; 2]> {
    let segments = points.iter().zip(points.iter().cycle().skip(1));
    segments.flat_map(|(&from, &to)| shares.iter().map(move |&share| between(from, to, share))).collect()
}

impl Route {
    /// Joins the rooms, rounding the corners by Chaikin's method.
    pub fn through(rooms: &[[f64; 2]]) -> Self {
        let mut points = subdivide(rooms, &[0.0, 0.3, 0.7]);
        for _ in 0..3 {
            points = subdivide(&points, &[0.25, 0.75]);
        }
        points.push(points[0]);
        let mut travelled = vec![0.0];
        for (i, pair) in points.windows(2).enumerate() {
            travelled.push(travelled[i] + (pair[1][0] - pair[0][0]).hypot(pair[1][1] - pair[0][1]));
        }
        Self { points, travelled }
    }

    pub fn length(&self) -> f64 {
        self.travelled[self.travelled.len() - 1]
    }

    /// From a point to the nearest of the route's own.
    pub fn distance(&self, [x, y]: [f64; 2]) -> f64 {
        self.points.iter().map(|point| (point[0] - x).hypot(point[1] - y)).fold(f64::MAX, f64::min)
    }

    fn point(&self, metres: f64) -> [f64; 2] {
        let metres = metres.rem_euclid(self.length());
        let i = self.travelled.partition_point(|&at| at < metres).max(1);
        let share = (metres - self.travelled[i - 1]) / (self.travelled[i] - self.travelled[i - 1]);
        between(self.points[i - 1], self.points[i], share)
    }

    pub fn lap(&self, frames: usize, rng: &mut Rng) -> Vec<Pose> {
        let (sideways, yaw, start) = (self.smooth_noise(rng), self.smooth_noise(rng), rng.f64());
        let pose = |frame: usize| {
            let metres = (frame as f64 + start) / frames as f64 * self.length();
            let [behind, [x, y], ahead] = [-0.5, 0.0, 0.5].map(|offset| self.point(metres + offset));
            let course = (ahead[1] - behind[1]).atan2(ahead[0] - behind[0]);
            let left = 0.18 * sideways(metres);
            Pose::at(x - left * course.sin(), y + left * course.cos(), 0.0)
                .facing(course + 0.06 * yaw(metres))
        };
        (0..frames).map(pose).collect()
    }

    /// A smooth random function of the metres travelled, from -1 to 1. Its period is one lap, so it has no
    /// jump at the start.
    fn smooth_noise(&self, rng: &mut Rng) -> impl Fn(f64) -> f64 + use<> {
        let waves = [4.0, 9.0].map(|wavelength| {
            let cycles = (self.length() / (wavelength * (1.0 + rng.f64()))).ceil();
            (TAU * cycles / self.length(), TAU * rng.f64())
        });
        move |metres| waves.iter().map(|(rate, phase)| 0.5 * (rate * metres + phase).sin()).sum()
    }
}
