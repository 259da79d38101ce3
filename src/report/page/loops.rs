//! A page on the loops that one run closed.

use std::io::{self, Write};

use html_escape::encode_text;

use super::map::{AXES, widest_axes};
use super::markup::{RAMP, document, section, tile};
use super::plot::{Axis, HALF, Plot, Point};
use crate::input::Pose;
use crate::landmarks::Closure;

/// The most closures, and the most points of the path, that are drawn.
const MAX_DRAWN: usize = 2000;

/// Collects a run's closures, and writes an HTML page about them that needs no other file and no script.
#[derive(Debug, Clone)]
pub struct LoopReport {
    run: String,
    poses: Vec<Option<Pose>>,
    /// A frame, its match and the score.
    closures: Vec<(usize, usize, f64)>,
}

impl LoopReport {
    /// An empty page for the run of this name.
    pub fn new(run: &str) -> Self {
        Self { run: run.into(), poses: Vec::new(), closures: Vec::new() }
    }

    /// Adds the next frame. Its pose is only drawn, and may be odometry.
    pub fn add(&mut self, pose: Option<Pose>, closure: Option<Closure>) {
        self.closures.extend(closure.map(|closure| (self.poses.len(), closure.frame, closure.score)));
        self.poses.push(pose);
    }

    /// Writes the page.
    ///
    /// # Errors
    /// If `out` cannot be written to.
    pub fn write_html(&self, mut out: impl Write) -> io::Result<()> {
        let frames = tile("frames", self.poses.len().to_string(), "each was compared only with earlier ones");
        let closures =
            tile("closures", self.closures.len().to_string(), "frames that revisit an earlier one");
        let caption =
            format!("A dot for each closure, by its score {RAMP} A line of dots is a stretch driven again.");
        let sections = section("", "Closures", &caption, &self.matches()) + &self.path();
        out.write_all(
            document(&encode_text(&self.run), &format!("<dl>{frames}{closures}</dl>"), &sections).as_bytes(),
        )
    }

    fn matches(&self) -> String {
        let frames = self.poses.len().max(1);
        let mut plot = Plot::new(HALF, Axis::counting("frame", frames), Axis::counting("match", frames));
        for &(frame, old, score) in drawn(&self.closures) {
            mark(&mut plot, [frame as f64, old as f64], (frame, old, score));
        }
        plot.finish()
    }

    fn path(&self) -> String {
        let poses: Vec<Pose> = self.poses.iter().flatten().copied().collect();
        if poses.is_empty() {
            return section("", "No map", "The run has no poses or odometry to draw.", "");
        }
        let axes = widest_axes(&poses);
        let flat = |pose: &Pose| axes.map(|axis| pose.position[axis]);
        let mut plot =
            Plot::to_scale(HALF, axes.map(|axis| AXES[axis]), &Vec::from_iter(poses.iter().map(flat)));
        plot.line("path", drawn(&poses).map(flat));
        for &(frame, old, score) in drawn(&self.closures) {
            let [Some(here), Some(there)] = [frame, old].map(|at| self.poses.get(at)?.as_ref().map(flat))
            else {
                continue;
            };
            plot.line("miss", [here, there]);
            mark(&mut plot, here, (frame, old, score));
        }
        let caption =
            r#"<i class="truth"></i> The run's own poses <i class="wrong"></i> From a frame to its match"#;
        section("", "Map", caption, &plot.finish())
    }
}

fn mark(plot: &mut Plot, at: Point, (frame, old, score): (usize, usize, f64)) {
    plot.dot("visit", at, Some(score), &format!("frame {frame} is at frame {old}: {score:.2}"));
}

fn drawn<T>(all: &[T]) -> impl Iterator<Item = &T> {
    all.iter().step_by(all.len() / MAX_DRAWN + 1)
}
