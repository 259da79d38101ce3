//! Checks that scans and their poses tell the same story, before anything is learned from them.
//!
//! Scan matching measures the step between pairs of frames. If the poses give other steps, each usual mistake is
//! undone in turn, to see whether it explains that. Lengths are in cells.

use std::sync::Arc;

use rayon::prelude::*;

use crate::error::{Error, require};
use crate::extract::{Ranging, Stage};
use crate::map::{GroundPlane, Location, Scale, TrainingFrame, placing};
use crate::model::{WallMap, share_a_unit};
use crate::numbers::median;
use crate::track::{CLOSE, RIGHT, STRIDE, Trail};
use crate::walls::{Agreement, Fit, Outline, Pose2, diagonal, lever};
use crate::words::counted;

/// The steps that are measured in a run at first, and the most if those raise a doubt.
const FIRST_STEPS: usize = 40;
const MOST_STEPS: usize = 200;
/// A cause is believed if it explains two thirds of the steps that disagree, and at least this share of all steps.
const LEAST_EXPLAINED: f64 = 0.1;

/// The motion from one frame to another, as their scans show it.
struct Step {
    frames: [usize; 2],
    seen: Pose2,
}

struct Check<'a> {
    stage: &'a Stage,
    frames: &'a [TrainingFrame],
    poses: Vec<Pose2>,
    ranging: Ranging,
    radius: f64,
}

/// Mends one run where its frames settle how, and says what it did or saw. `is_whole` if no frame was left out.
///
/// # Errors
/// With the likely cause, if the poses are wrong in a way that only the user can mend.
pub(super) fn check(
    frames: &mut Vec<TrainingFrame>,
    stage: &Stage,
    radius: f64,
    is_whole: bool,
) -> Result<Option<String>, Error> {
    let Some(check) = Check::new(frames, stage, radius) else { return Ok(None) };
    // Poses that agree with the scans show it in a few steps.
    let mut steps = check.steps(FIRST_STEPS);
    if check.in_doubt(&steps) > LEAST_EXPLAINED / 2.0 * steps.len() as f64 {
        steps = check.steps(MOST_STEPS);
    }
    let of = |poses: &[Pose2]| check.disagreeing(&steps, |at| Some(poses[at]));
    let (before, count) = (check.in_doubt(&steps), steps.len() as f64);
    let explains = |left: f64| left < before / 3.0 && before - left > (LEAST_EXPLAINED * count).max(3.0);
    let disagree = format!("the poses disagree with the scans on {before:.0} of {count} steps");

    // No cause need be sought unless it would be believed if it explained every step.
    if explains(0.0) {
        let (lag, causes) = (check.likeliest_lag(&steps), check.causes(&steps));
        let left_by_lag = check.disagreeing(&steps, |at| interpolated(&check.poses, at as f64 + lag));
        let cause =
            causes.into_iter().map(|(poses, cause)| (of(&poses), cause)).min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, cause)) = cause.filter(|(left, _)| explains(*left) && *left <= left_by_lag) {
            return Err(Error::Request(format!("{disagree}; {cause}")));
        }
        if explains(left_by_lag) {
            let clocks = format!("their clocks differ by {lag:.1} frames");
            require(is_whole, || {
                format!("{disagree}, as {clocks}; correct that with the option `time_offset`")
            })?;
            shift(frames, lag);
            return Ok(Some(format!(
                "warning: {disagree}, as {clocks}, so each scan was given the pose of its true time"
            )));
        }
    }
    if check.ranging.is_exact() && before > (count / 2.0).max(3.0) {
        return Ok(Some(format!(
            "warning: {disagree}; check that they are this run's, and that they are not much noisier than a map needs"
        )));
    }
    Ok(is_whole.then(|| check.jumps()).flatten().map(|(jump, kept)| {
        let left_out = counted(kept.iter().filter(|it| !**it).count(), "frame");
        let mut kept = kept.into_iter();
        frames.retain(|_| kept.next() == Some(true));
        format!("warning: the poses jump after {} while the scans go on smoothly, so {left_out} that disagree with most of the run were left out", counted(jump, "frame"))
    }))
}

impl<'a> Check<'a> {
    /// `None` unless the frames show walls, and have headings.
    fn new(frames: &'a [TrainingFrame], stage: &'a Stage, radius: f64) -> Option<Self> {
        let ranging = stage.ranging().filter(|it| share_a_unit(it.reach, radius))?;
        let (scale, cell) = (Scale { radius, turn: None }, ranging.cell());
        let ground = GroundPlane::of(&placing::tracks(frames, scale));
        let planar = |frame: &TrainingFrame| {
            let pose = frame.location.pose()?;
            Some(Pose2 { at: ground.flat(pose) / cell, heading: pose.heading? })
        };
        let poses = frames.iter().map(planar).collect::<Option<_>>()?;
        Some(Self { stage, frames, poses, ranging, radius: WallMap::search_radius(ranging, radius) })
    }

    fn outline(&self, at: usize) -> Outline {
        Outline::new(&self.stage.hits(&self.frames[at].signal), self.ranging)
    }

    /// The step that the scans give, and how well they then agree. The poses' own stands if it fits about as well, as
    /// any step along a bare corridor does.
    fn measure(&self, [from, to]: [usize; 2]) -> Option<Fit> {
        let (mut trail, outline) = (Trail::default(), self.outline(to));
        trail.keep(Arc::new(self.outline(from)));
        let (field, given) = (&trail.walls(self.radius).field, self.poses[to].seen_from(self.poses[from]));
        let found = Fit::icp(field, &outline, trail.step_to(&outline, None, (self.ranging, self.radius))?);
        let given = Fit::icp(field, &outline, given);
        let is_as_good = given.agreement.net() > found.agreement.net() / 2.0
            && given.agreement.against() < found.agreement.against() + LEAST_EXPLAINED / 2.0;
        Some(if is_as_good { given } else { found })
    }

    fn steps(&self, most: usize) -> Vec<Step> {
        let mut ends = vec![0];
        for at in 1..self.poses.len() {
            if self.poses[at].apart(self.poses[ends[ends.len() - 1]], self.radius) >= STRIDE {
                ends.push(at);
            }
        }
        let pairs = Vec::from_iter(ends.array_windows().copied().step_by(ends.len().div_ceil(most)));
        pairs
            .into_par_iter()
            .filter_map(|frames| Some(Step { frames, seen: self.measure(frames)?.pose }))
            .collect()
    }

    /// How many steps differ from those between these poses. One that is nearly right counts a little.
    fn disagreeing(&self, steps: &[Step], pose: impl Fn(usize) -> Option<Pose2>) -> f64 {
        let error = |Step { frames: [from, to], seen }: &Step| {
            Some(pose(*to)?.seen_from(pose(*from)?).apart(*seen, self.radius))
        };
        steps.iter().map(|step| error(step).map_or(1.0, |it| (it / (CLOSE.0 / 2.0)).powi(2).min(1.0))).sum()
    }

    /// How many steps differ from the given poses, wherever the sensor may be mounted.
    fn in_doubt(&self, steps: &[Step]) -> f64 {
        let of = |poses: &[Pose2]| self.disagreeing(steps, |at| Some(poses[at]));
        of(&self.poses).min(of(&self.at_sensor(steps)))
    }

    /// The poses of a sensor that stands as far from the robot's middle as the turns suggest.
    fn at_sensor(&self, steps: &[Step]) -> Vec<Pose2> {
        let at =
            lever(steps.iter().map(|Step { frames: [from, to], seen }| {
                (*seen, self.poses[*to].seen_from(self.poses[*from]))
            }));
        self.poses.iter().map(|pose| pose.then(Pose2 { at, heading: 0.0 })).collect()
    }

    /// In frames: the poses that are so much later fit best.
    fn likeliest_lag(&self, steps: &[Step]) -> f64 {
        let best = |around: f64, grain: f64, count: i32| {
            let lags = (-count..=count).map(|at| around + grain * f64::from(at));
            let costs = lags
                .map(|lag| (self.disagreeing(steps, |at| interpolated(&self.poses, at as f64 + lag)), lag));
            costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |it| it.1)
        };
        let grain = median(steps.iter().map(|it| (it.frames[1] - it.frames[0]) as f64)).unwrap_or(0.0) / 4.0;
        best(best(0.0, grain, 200), grain / 10.0, 10)
    }

    /// The poses as they would be without each usual mistake, with its name and remedy.
    fn causes(&self, steps: &[Step]) -> Vec<(Vec<Pose2>, String)> {
        let with =
            |change: &dyn Fn(Pose2) -> Pose2| Vec::from_iter(self.poses.iter().map(|&pose| change(pose)));
        let given = |Step { frames: [from, to], .. }: &Step| self.poses[*to].at - self.poses[*from].at;
        let ratio = median(steps.iter().map(|step| step.seen.at.norm() / given(step).norm())).unwrap_or(0.0);
        let mirror = "the scanner seems to be mirrored or upside down; say so in tf, or reverse its beams";
        let mut causes = vec![
            (with(&|it| Pose2 { at: it.at.conj(), heading: -it.heading }), mirror.to_owned()),
            (
                with(&|it| Pose2 { at: it.at * ratio, ..it }),
                format!("their units seem to differ; multiply the positions by about {ratio:.2}"),
            ),
        ];
        for degrees in (0..360).step_by(5) {
            let turn = f64::from(degrees).to_radians();
            let turned = format!(
                "the scanner seems to face {degrees} degrees to the left of the headings; give its mounting in tf, or add that to them"
            );
            causes.push((with(&|it| Pose2 { heading: it.heading + turn, ..it }), turned));
            let clockwise = format!(
                "the headings seem to run clockwise, as a compass's do; take each from {degrees} degrees"
            );
            causes.push((with(&|it| Pose2 { heading: turn - it.heading, ..it }), clockwise));
            let both = format!("{mirror}, and to face {degrees} degrees from the headings");
            causes.push((with(&|it| Pose2 { at: it.at.conj(), heading: turn - it.heading }), both));
        }
        // Whatever the headings are, the scans' own show whether the positions are right.
        let mut facing = self.poses.clone();
        for step @ Step { frames: [from, to], seen } in steps {
            facing[*from].heading = (given(step) / seen.at).arg();
            facing[*to].heading = facing[*from].heading + seen.heading;
        }
        if self.poses.iter().all(|pose| pose.heading == self.poses[0].heading) {
            causes.push((facing, "every pose has the same heading, so their source seems to give no orientation; use one that does".into()));
        }
        causes
    }

    /// The first frame after a jump of the poses, and for each frame whether it agrees with the longest smooth stretch.
    fn jumps(&self) -> Option<(usize, Vec<bool>)> {
        let is_far = |a: Pose2, b: Pose2| !a.is_within(RIGHT.0 * self.radius, RIGHT.1, b);
        // The scans must leave no doubt, since a recording with a gap also has a leap in its poses.
        let is_certain = |fit: &Fit| {
            let Agreement { points, on_wall, .. } = fit.agreement;
            let slack = (fit.information + diagonal(1e-6, 1e-6)).inverse();
            on_wall > points / 2.0
                && fit.agreement.against() < LEAST_EXPLAINED / 4.0
                && slack.x_axis.x + slack.y_axis.y < 1.0
        };
        // Each stretch's start, and where the origin of its poses is in the first stretch's.
        let mut stretches = vec![(0, Pose2::default())];
        for at in (1..self.poses.len())
            .filter(|&at| (self.poses[at].at - self.poses[at - 1].at).norm() > self.radius)
        {
            let Some(fit) = self.measure([at - 1, at]).filter(is_certain) else { continue };
            let expected = self.poses[at - 1].then(fit.pose);
            if is_far(expected, self.poses[at]) {
                let origin = stretches[stretches.len() - 1]
                    .1
                    .then(expected)
                    .then(Pose2::default().seen_from(self.poses[at]));
                stretches.push((at, origin));
            }
        }
        let end = |at: usize| stretches.get(at + 1).map_or(self.poses.len(), |it| it.0);
        let longest = stretches[(0..stretches.len()).max_by_key(|&at| end(at) - stretches[at].0)?].1;
        let kept = stretches.iter().enumerate().flat_map(|(at, &(start, origin))| {
            std::iter::repeat_n(
                !is_far(origin.then(self.poses[start]), longest.then(self.poses[start])),
                end(at) - start,
            )
        });
        Some((stretches.get(1)?.0, kept.collect()))
    }
}

/// At a frame's number that need not be whole. `None` beyond the ends.
fn interpolated(poses: &[Pose2], at: f64) -> Option<Pose2> {
    let (before, after) = (poses.get(at as usize).filter(|_| at >= 0.0)?, poses.get(at.ceil() as usize)?);
    Some(before.plus(after.minus(*before) * at.fract()))
}

/// Gives each frame the pose of `lag` frames later, and leaves out those for which there is none.
fn shift(frames: &mut Vec<TrainingFrame>, lag: f64) {
    let poses = Vec::from_iter(placing::poses(frames).copied());
    let mut times = (0_u32..).map(|at| f64::from(at) + lag);
    frames.retain_mut(|frame| {
        let Some(at) = times.next().filter(|it| (0.0..=(poses.len() - 1) as f64).contains(it)) else {
            return false;
        };
        frame.location = Location::At(poses[at as usize].towards(poses[at.ceil() as usize], at.fract()));
        true
    });
}
