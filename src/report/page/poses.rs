//! The walls, the true and the located path, and the poses that were wrong.

use std::io;

use rustc_hash::FxHashSet;

use super::plot::{Plot, Point};
use super::thumbnail;
use crate::input::{Pose, Record};
use crate::landmarks::{Fix, Model};
use crate::train::TrainingFrames;

const SIZE: Point = [1100.0, 640.0];
/// Past this many frames on the path, every other one is dropped.
const MAX_FRAMES: usize = 2000;
const MAX_MISTAKES: usize = 6;
/// The most wrong poses that are marked on the map.
const MAX_MARKED: usize = 300;

#[derive(Debug, Clone, Copy)]
struct Step {
    frame: usize,
    truth: Option<Pose>,
    located: Option<Pose>,
}

#[derive(Debug)]
struct Mistake {
    run: String,
    record: Record,
    truth: Pose,
    fix: Fix,
}

#[derive(Debug, Default)]
pub struct Poses {
    frames: usize,
    /// One frame in 2 to this power is on the path.
    halvings: u32,
    path: Vec<Step>,
    /// True poses, each with the wrong one that it got.
    wrong: Vec<[Pose; 2]>,
    /// The surest first, and no two alike.
    mistakes: Vec<Mistake>,
}

impl Poses {
    pub fn add(&mut self, model: &Model, run: &str, record: &Record, truth: Option<Pose>, fix: Option<Fix>) {
        if self.frames.trailing_zeros() >= self.halvings {
            self.path.push(Step { frame: record.index(), truth, located: fix.map(|fix| fix.pose) });
        }
        self.frames += 1;
        if self.path.len() > MAX_FRAMES {
            (self.path, self.halvings) = (self.path.iter().copied().step_by(2).collect(), self.halvings + 1);
        }
        let Some((truth, fix)) = truth.zip(fix).filter(|(truth, fix)| fix.is_wrong(truth, model)) else {
            return;
        };
        self.wrong.extend((self.wrong.len() < MAX_MARKED).then_some([truth, fix.pose]));
        if self.mistakes.iter().all(|other| other.truth.distance(&truth) > model.radius()) {
            let rank = self.mistakes.partition_point(|other| other.fix.confidence >= fix.confidence);
            self.mistakes.insert(rank, Mistake { run: run.into(), record: record.clone(), truth, fix });
            self.mistakes.truncate(MAX_MISTAKES);
        }
    }

    pub fn has_truth(&self) -> bool {
        self.path.iter().any(|step| step.truth.is_some())
    }

    pub fn map(&self, model: &Model) -> String {
        let axes = if model.axes() == [0, 2] { [0, 2] } else { [0, 1] };
        let flat = |pose: Pose| axes.map(|axis| pose.position[axis]);
        let poses = self.path.iter().flat_map(|step| [step.truth, step.located]).flatten();
        let places = model.landmarks().iter().filter_map(|landmark| landmark.pose);
        let walls = model.walls();
        let points: Vec<Point> = poses.chain(places).map(flat).chain(walls.iter().copied()).collect();
        let mut plot = Plot::to_scale(SIZE, axes.map(|axis| ["x", "y", "z"][axis]), &points);
        let mut taken = FxHashSet::default();
        let walls: Vec<_> = walls
            .into_iter()
            .filter(|&wall| taken.insert(plot.pixel(wall).map(|it| (it / 2.0) as i32)))
            .collect();
        plot.specks(walls);
        for drive in self.path.chunk_by(|a, b| a.frame < b.frame) {
            plot.line("path", drive.iter().filter_map(|step| step.truth).map(flat));
        }
        for (frame, pose) in self.path.iter().filter_map(|step| Some((step.frame, step.located?))) {
            let at @ [x, y] = flat(pose);
            plot.dot("located", at, None, &format!("frame {frame}: {x:.3}, {y:.3}"));
        }
        for pair in &self.wrong {
            plot.line("miss", pair.map(flat));
        }
        plot.finish()
    }

    pub fn cards(&self, unit: &str, training: &TrainingFrames) -> io::Result<String> {
        let card = |Mistake { run, record, truth, fix }: &Mistake| {
            let (distance, turn) = (fix.pose.distance(truth), fix.pose.angle_to(truth));
            let turn = turn.map(|turn| format!(" and {:.0}°", turn.to_degrees())).unwrap_or_default();
            let caption = format!(
                "<p>It is {distance:.2} {unit} out{turn}, with confidence {:.2}.</p>",
                fix.confidence
            );
            thumbnail::card(run, record, training.nearest(&fix.pose), &caption)
        };
        Ok(thumbnail::cards(self.mistakes.iter().map(card).collect::<io::Result<_>>()?))
    }
}
