//! What was wrong with a run, judged against the other runs. Distances are in radii.

use std::ops::Range;

use super::log::RunLog;
use super::path::{Gap, Path};
use super::places::Places;
use crate::eval::changes::FALSE_ALARM;
use crate::map::{HORIZON, SPACING};
use crate::model::by_chance;
use crate::numbers::median;

/// A normal distribution's standard deviation, in median absolute deviations.
const DEVIATION: f64 = 1.4826;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Failed,
    Damaged,
    Dark,
    Frozen,
    Lost,
    Cut,
    Detour,
}

impl Fault {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Damaged => "damaged",
            Self::Dark => "dark",
            Self::Frozen => "frozen",
            Self::Lost => "fits nowhere",
            Self::Cut => "cut short",
            Self::Detour => "detour",
        }
    }
}

/// A run, as it is compared with the others.
pub(super) struct Drive<'a> {
    log: &'a RunLog,
    /// For each frame, whether it is dark or frozen.
    pub blind: Vec<Option<Fault>>,
    pub path: Path,
    /// For each place, whether it was seen, or else missed between places that were. `None` if the run cannot tell.
    pub seen: Vec<Option<bool>>,
    /// For each place, whether it was the sure answer for some frame.
    pub sure: Vec<bool>,
}

impl<'a> Drive<'a> {
    pub fn all(logs: &'a [RunLog], places: &Places) -> Vec<Self> {
        let dimmest = |log: &RunLog| {
            let fitting = log.frames.iter().filter(|it| it.glance.place.is_some());
            fitting.map(|it| f64::from(it.glance.level)).reduce(f64::min)
        };
        // A stop below the dimmest frame that fits in a usual run.
        let dark = median(logs.iter().filter_map(dimmest)).unwrap_or(0.0) / 2.0;
        logs.iter().map(|log| Self::new(log, dark, places)).collect()
    }

    fn new(log: &'a RunLog, dark: f64, places: &Places) -> Self {
        let glance = |frame: usize| log.frames[frame].glance;
        let blind = Vec::from_iter((0..log.frames.len()).map(|frame| match glance(frame) {
            it if f64::from(it.level) <= dark => Some(Fault::Dark),
            it => (frame > 0 && it.hash == glance(frame - 1).hash).then_some(Fault::Frozen),
        }));
        // A dim frame that fits still says where the run went.
        let path = Path::new(log, |frame| blind[frame] != Some(Fault::Frozen), places);
        let mut sure = vec![false; places.map.places()];
        path.sightings.iter().for_each(|&(frame, place)| sure[place] |= glance(frame).is_sure);
        let (mut drive, mut seen) =
            (Self { log, blind, path, seen: Vec::new(), sure }, vec![None; places.map.places()]);
        let has_looked = |gap: &&Gap| drive.is_watched(gap) || 2.0 * drive.driven(gap) > gap.length;
        let passed =
            drive.path.gaps.iter().filter(has_looked).flat_map(|gap| &gap.way).map(|&it| (it, false));
        for (place, is_seen) in passed.chain(drive.path.sightings.iter().map(|it| (it.1, true))) {
            places.within(place, 1.0).for_each(|near| seen[near] = Some(is_seen));
        }
        drive.seen = seen;
        drive
    }

    /// How far the run would usually go in those of the gap's frames that are neither dark nor frozen.
    fn driven(&self, gap: &Gap) -> f64 {
        let seeing = gap.frames.clone().filter(|frame| self.blind[frame % self.blind.len()].is_none());
        seeing.count() as f64 / self.path.pace
    }

    /// Whether the recording has a hole in the gap.
    fn has_hole(&self, Gap { frames, .. }: &Gap) -> bool {
        let step = self.log.duration().map(|seconds| seconds / self.blind.len() as f64);
        let ends = self.log.seconds(frames.start.saturating_sub(1)).zip(self.log.seconds(frames.end));
        ends.zip(step).is_some_and(|((from, to), step)| to - from > 2.0 * step * (frames.len() + 1) as f64)
    }

    fn is_watched(&self, gap: &Gap) -> bool {
        !self.has_hole(gap) && gap.frames.clone().all(|frame| self.blind[frame % self.blind.len()].is_none())
    }

    /// The longest stretch of frames with this fault.
    fn longest(&self, fault: Fault) -> Range<usize> {
        let stretches = self.blind.chunk_by(PartialEq::eq).scan(0, |end, stretch| {
            *end += stretch.len();
            Some(*end - stretch.len()..*end)
        });
        stretches.filter(|it| self.blind[it.start] == Some(fault)).max_by_key(Range::len).unwrap_or_default()
    }

    /// The gap that went farthest off the known ways, and how far. A way that is `excused` does not count.
    fn excursion(&self, excused: &[bool]) -> (f64, Range<usize>) {
        let off = |gap: &Gap| {
            let distance = match gap.way.iter().any(|&place| excused[place]) {
                true => self.driven(gap) - gap.length,
                // A short cut takes few frames, and shows in the way that it leaves out.
                false if self.is_watched(gap) => self.driven(gap).max(gap.length),
                false => self.driven(gap),
            };
            let margin = usize::from(gap.frames.is_empty());
            (distance, gap.frames.start.saturating_sub(margin)..gap.frames.end + margin)
        };
        self.path.gaps.iter().map(off).fold((0.0, 0..0), |a, b| if b.0 > a.0 { b } else { a })
    }

    fn span(&self, frames: &Range<usize>) -> String {
        let number = |frame: usize| self.log.frames[frame % self.log.frames.len()].index;
        let wraps = if frames.end > self.log.frames.len() { "the end, and 0 to " } else { "" };
        format!("frames {} to {wraps}{}", number(frames.start), number(frames.end - 1))
    }
}

/// Each run's faults, with the evidence in words.
pub(super) fn faults(drives: &[Drive], is_changed: &[bool]) -> Vec<Vec<(Fault, String)>> {
    let count = |place: usize, seen| drives.iter().filter(|it| it.seen[place] == Some(seen)).count();
    let counts = Vec::from_iter((0..is_changed.len()).map(|place| [true, false].map(|it| count(place, it))));
    // Where several runs lose their way, the cause lies in the place.
    let excused = Vec::from_iter(counts.iter().zip(is_changed).map(|([_, missed], &it)| it || *missed > 2));
    let measure = |of: &dyn Fn(&Drive) -> f64| {
        Vec::from_iter(drives.iter().map(|it| (!it.path.sightings.is_empty()).then(|| of(it))))
    };
    let frozen = measure(&|it| it.longest(Fault::Frozen).len() as f64 / it.path.pace);
    let fit = measure(&|it| it.path.sightings.len() as f64 / it.blind.len() as f64);
    let usual_fit = median(fit.iter().flatten().copied()).unwrap_or(0.0);
    let shortness = measure(&|it| -it.path.length);
    let off_map = measure(&|it| it.excursion(&excused).0);
    let alone = measure(&|it| {
        let only_here = it.seen.iter().zip(&counts).filter(|it| *it.0 == Some(true) && *it.1 == [1, 0]);
        SPACING * only_here.count() as f64
    });
    let judge = |(run, drive): (usize, &Drive)| {
        let (frames, mut found) = (drive.blind.len(), Vec::new());
        let failure = drive.log.failure.clone();
        if frames == 0 {
            return vec![(Fault::Failed, failure.unwrap_or_else(|| "it has no frames".into()))];
        }
        let hole = drive.path.gaps.iter().find(|gap| gap.length > HORIZON && drive.has_hole(gap));
        let failure = failure.or_else(|| {
            Some(format!(
                "the recording has a hole after frame {}",
                drive.log.frames[hole?.frames.start - 1].index
            ))
        });
        found.extend(failure.map(|failure| (Fault::Damaged, failure)));
        let (dark, still) = (drive.longest(Fault::Dark), drive.longest(Fault::Frozen));
        // In less than a radius, no landmark is lost.
        if dark.len() as f64 > drive.path.pace || dark.len() == frames {
            found.push((Fault::Dark, format!("{} are dark", drive.span(&dark))));
        }
        if is_odd(&frozen, run, 1.0) || frozen[run].is_none() && 2 * still.len() > frames {
            found.push((Fault::Frozen, format!("{} are all the same", drive.span(&still))));
        }
        let seeing = drive.blind.iter().filter(|it| it.is_none()).count() as f64;
        if 2.0 * seeing >= frames as f64 && 4.0 * drive.path.sightings.len() as f64 <= usual_fit * seeing {
            found.push((Fault::Lost, "little or none of it fits the model".into()));
            return found;
        }
        // How far a blind or lost run went is only a guess.
        if fit[run].is_some_and(|fit| 2.0 * fit > usual_fit) && is_odd(&shortness, run, HORIZON) {
            let usual = median(others(&shortness, run)).unwrap_or(0.0);
            let share = 100.0 * drive.path.length / -usual;
            found.push((Fault::Cut, format!("it went {share:.0}% as far as a usual run")));
        }
        if is_odd(&off_map, run, HORIZON) {
            let frames = drive.excursion(&excused).1;
            found.push((Fault::Detour, format!("{} are off the known route", drive.span(&frames))));
        } else if others(&alone, run).len() > 1 && is_odd(&alone, run, HORIZON) {
            found.push((Fault::Detour, "it went by places that no other run did".into()));
        }
        found
    };
    drives.iter().enumerate().map(judge).collect()
}

fn others(values: &[Option<f64>], run: usize) -> Vec<f64> {
    values.iter().enumerate().filter(|it| it.0 != run).filter_map(|it| *it.1).collect()
}

/// Whether a run's value is above the others' by more than their spread explains, and than the model can resolve.
fn is_odd(values: &[Option<f64>], run: usize, resolution: f64) -> bool {
    let others = others(values, run);
    // The lower of two middle values, as `median` would give the odd one of two others.
    let middle = |values: &mut dyn Iterator<Item = f64>| median(values.map(|it| -it)).map_or(0.0, |it| -it);
    let usual = middle(&mut others.iter().copied());
    let spread = DEVIATION * middle(&mut others.iter().map(|it| (it - usual).abs()));
    let by_chance = f64::from(by_chance((values.len() as f64 / FALSE_ALARM) as f32));
    values[run].is_some_and(|value| value - usual > resolution + by_chance * spread)
}
