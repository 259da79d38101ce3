//! Points for a grid that is too fine to store: a short list of the strongest, each at its true position.

use rustc_hash::FxHashSet;

use super::{AnyDevice, Config, Error, Points, Rule, Search, Signal, Stage, Tuning, camera, laser, sonar};

/// The fewest and the most steps on an axis.
const STEPS: (u64, u64) = (16, 1 << 32);

/// One view of a frame: each point's coordinates, counted from 1, and its weight. The strongest is first.
pub(crate) type FinePoints = Vec<(Vec<u64>, f64)>;

/// What a sensor's folder says of its fine grid.
pub(super) struct Plan {
    /// The usual views that it refines. They give the axes, and the cells by which points are spread out.
    pub views: Vec<Points>,
    /// The most points in a view. Boxes that overlap cut each other, so memory grows much faster than this.
    pub points: usize,
    /// The default half-width on each axis, in cells of the usual grid.
    pub half_widths: &'static [f64],
}

/// A sample that may become a point.
pub(super) struct Candidate {
    /// From 0 to 1 on each axis.
    pub position: Vec<f64>,
    pub strength: f32,
}

/// The grid that `extract.steps` asks for.
pub(crate) struct FineGrid<'a> {
    pub steps: u64,
    stage: &'a Stage,
    plan: Plan,
}

impl Stage {
    /// `None` for the usual grid.
    pub(crate) fn fine_grid(&self) -> Option<FineGrid<'_>> {
        let (config, device) = self.parts();
        let steps = config.steps?;
        let plan = match device {
            AnyDevice::Camera(_) => camera::fine::plan(self.views()),
            AnyDevice::Sonar(sonar) => sonar::fine::plan(self.views(), sonar.channels),
            AnyDevice::Laser(_) => laser::fine::plan(self.views()),
            AnyDevice::Echoes(_) | AnyDevice::Ring(_) | AnyDevice::Lidar(_) => return None,
        };
        Some(FineGrid { steps, stage: self, plan })
    }
}

impl FineGrid<'_> {
    /// For each view, the usual one with the same axes.
    pub fn views(&self) -> &[Points] {
        &self.plan.views
    }

    /// The points of each view, for a signal that the stage [accepts](Stage::accepts).
    pub fn points(&self, signal: &Signal) -> Vec<FinePoints> {
        let (config, device) = self.stage.parts();
        let (candidates, threshold) = match device {
            AnyDevice::Camera(camera) => (camera::fine::candidates(camera, signal), config.threshold()),
            AnyDevice::Sonar(sonar) => {
                let of_channel = |envelope| sonar::fine::candidates(envelope, &self.plan.views[0]);
                (sonar.envelopes(signal).map(of_channel).collect(), config.threshold())
            }
            AnyDevice::Laser(laser) => (vec![laser::fine::candidates(laser, config, signal)], 0.0),
            AnyDevice::Echoes(_) | AnyDevice::Ring(_) | AnyDevice::Lidar(_) => (Vec::new(), 0.0),
        };
        candidates
            .into_iter()
            .zip(self.views())
            .map(|(all, view)| self.strongest(all, threshold, view))
            .collect()
    }

    /// At most one for each position of the usual grid, so that a single edge or echo cannot take them all.
    fn strongest(&self, mut candidates: Vec<Candidate>, threshold: f32, view: &Points) -> FinePoints {
        candidates.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        candidates.truncate(candidates.len() - (candidates.len() as f32 * threshold) as usize);
        let step = |share: f64, steps: u64| ((share * steps as f64) as u64).min(steps - 1);
        let (positions, mut taken) = (&view.sizes()[..view.sizes().len() - 1], FxHashSet::default());
        let is_first_there = |candidate: &Candidate| {
            let axes = candidate.position.iter().zip(positions);
            taken.insert(axes.fold(0, |cell, (&share, &size)| cell * size as u64 + step(share, size as u64)))
        };
        let point = |Candidate { position, strength }| {
            // The square root keeps a few strong points from outweighing the rest, as on the usual grid.
            (position.iter().map(|&share| 1 + step(share, self.steps)).collect(), f64::from(strength).sqrt())
        };
        let sound = candidates.into_iter().filter(|candidate| candidate.strength.is_normal());
        sound.filter(is_first_there).take(self.plan.points).map(point).collect()
    }

    /// The sensor's tuning on this grid. Nothing is searched or disturbed, as each new example would add cells.
    pub(super) fn tuning(&self, usual: Tuning) -> Tuning {
        let axes = self.plan.half_widths.iter().zip(self.plan.views[0].sizes());
        let shape =
            axes.map(|(cells, &size)| ((cells / size as f64).min(1.0) * self.steps as f64).round() as u64);
        Tuning {
            search: Search::Fixed,
            shapes: vec![shape.collect()],
            copies: 1,
            disturbed_share: 0.0,
            ..usual
        }
    }
}

pub(super) fn check(config: &Config) -> Result<(), Error> {
    let problem = match config.steps {
        Some(steps) if !(STEPS.0..=STEPS.1).contains(&steps) => {
            format!("must be from {} to {}, not {steps}", STEPS.0, STEPS.1)
        }
        Some(_) if config.rule != Rule::Tuned => "needs the `rule` \"tuned\"; remove one or the other".into(),
        _ => return Ok(()),
    };
    Err(Error::Setting { key: "steps", problem })
}
