//! The Bayes filter over places. Its states are stops along tracks, and "not in the map".
//!
//! Only new evidence counts. A frame is weighed by how much it differs from the last one that counted, since it
//! otherwise repeats that frame's errors. One that hardly differs neither moves the belief nor adds to it.

use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::model::{Mode, by_chance};
use crate::score::standardise;

/// The filter's numbers. `examples/fit_places.rs` fits them.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct FilterSettings {
    /// A wholly new frame adds `gain · (level - threshold)` to a place's log-odds. The threshold is given as a share of
    /// the level that chance reaches among the map's places.
    pub(crate) gain: f32,
    pub(crate) threshold: f32,
    /// The threshold is higher by up to this for a frame that is like the last, as a false match then lasts longer.
    pub(crate) persistence: f32,
    /// A frame also adds this share of the log of its own probability of being on the map.
    pub(crate) doubt: f32,
    /// The chances in one step: of coming to any stop from anywhere, of leaving the map, and of taking a branch.
    pub(crate) arriving: f32,
    pub(crate) leaving: f32,
    pub(crate) branching: f32,
    /// The half-width of the distribution of speeds, as a share of the training run's.
    pub(crate) speeds: f32,
    /// A place's usual level starts with the weight of so many frames, and follows at most so many.
    pub(crate) first_frames: f32,
    pub(crate) most_frames: f32,
    /// A parked sensor's raw scores change by less than this many of their standard deviations. It is not fitted.
    pub(crate) noise: f32,
}

impl FilterSettings {
    pub(crate) fn of(mode: Mode) -> Self {
        static FITTED: LazyLock<[FilterSettings; 2]> = LazyLock::new(|| {
            [
                include_str!("../../verifier/priors/absolute-filter.json"),
                include_str!("../../verifier/priors/relative-filter.json"),
            ]
            .map(|text| serde_json::from_str(text).unwrap_or_default())
        });
        FITTED[usize::from(mode == Mode::Relative)]
    }
}

/// Consecutive stops of one track.
#[derive(Debug)]
pub(crate) struct Leg {
    pub stops: Range<usize>,
    /// The stops that the training run passed from one frame to the next, and the radii between two stops.
    pub pace: f32,
    pub spacing: f32,
}

/// What the drive so far has shown of one place's standardised raw score.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct History {
    last: f32,
    /// In another light than training's, some places stand out on every frame, and that must not count.
    mean: f32,
    variance: f32,
    frames: f32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct PlaceFilter {
    /// The probability of each stop. The rest is that of "not in the map".
    pub stops: Vec<f32>,
    histories: Vec<History>,
    /// The frames since the last step.
    waited: f32,
    /// What the last frame adds to the log-odds of each place.
    #[serde(skip)]
    evidence: Vec<f32>,
    #[serde(skip)]
    scratch: Vec<f32>,
}

impl PlaceFilter {
    pub fn on_map(&self) -> f32 {
        self.stops.iter().sum::<f32>().min(1.0)
    }

    /// Whether one from a file is sound.
    pub fn is_valid(&self) -> bool {
        let numbers =
            self.histories.iter().flat_map(|it| [it.last.abs(), it.mean.abs(), it.variance, it.frames]);
        self.stops.iter().all(|it| (0.0..=1.0).contains(it))
            && numbers.chain([self.waited]).all(|it| (0.0..1e9).contains(&it))
    }

    /// Takes in a frame's raw scores for some of the `places`, each with the part that boxes gave, and its own
    /// probability of being on the map. Returns whether it is new evidence.
    pub fn observe(
        &mut self,
        (settings, mode): (&FilterSettings, Mode),
        places: usize,
        raws: impl Iterator<Item = (usize, f32, f32)> + Clone,
        on_map: f32,
    ) -> bool {
        let Self { histories, evidence, scratch: levels, .. } = self;
        histories
            .resize(places, History { last: 0.0, mean: 0.0, variance: 1.0, frames: settings.first_frames });
        levels.clear();
        // Noise changes which boxes are searched, so only the tables show whether the view has changed.
        levels.extend(raws.clone().map(|(_, raw, boxes)| raw - boxes));
        standardise(levels);
        let squares =
            raws.clone().zip(&*levels).map(|((place, ..), level)| (level - histories[place].last).powi(2));
        let change = (squares.sum::<f32>() / levels.len().max(1) as f32).sqrt();
        // The few raw scores of a direct model have no spread to measure a change by.
        let change = if mode == Mode::Direct && !levels.is_empty() { 1.0 } else { change };
        let novelty = if change > settings.noise { change.min(1.0) } else { 0.0 };

        // From here the levels are those of the whole raw scores, and then their deviations from each place's history.
        for ((place, raw, _), level) in raws.clone().zip(levels.iter_mut()) {
            if novelty > 0.0 {
                histories[place].last = *level;
            }
            *level = raw;
        }
        standardise(levels);
        for ((place, ..), level) in raws.clone().zip(levels.iter_mut()).filter(|_| novelty > 0.0) {
            let History { mean, variance, frames, .. } = &mut histories[place];
            let deviation = *level - *mean;
            *level = deviation / variance.sqrt().max(settings.noise);
            *frames = (*frames + novelty).min(settings.most_frames).max(1.0);
            *mean += novelty * deviation / *frames;
            *variance += novelty * (deviation * deviation - *variance) / *frames;
        }
        standardise(levels);
        let doubt = settings.doubt * on_map.max(f32::MIN_POSITIVE).ln();
        let threshold = (settings.threshold + settings.persistence * (1.0 - novelty).powi(2))
            * by_chance(levels.len() as f32);
        let log_odds = |level: f32| novelty * (settings.gain * (level - threshold) + doubt);
        evidence.clear();
        evidence.resize(places, log_odds(0.0));
        for ((place, raw, _), &level) in raws.zip(&*levels) {
            evidence[place] = log_odds(if mode == Mode::Relative { level } else { raw });
        }
        self.waited += 1.0;
        novelty > 0.0
    }

    /// Moves the belief on by one step. `branches` gives the other stops at a stop's spot, and odometry may give the
    /// radii that the robot has `moved`.
    pub fn predict<'a>(
        &mut self,
        settings: &FilterSettings,
        legs: &[Leg],
        branches: impl Fn(usize) -> &'a [usize],
        moved: Option<f32>,
    ) {
        let Self { stops, scratch: branched, waited, .. } = self;
        stops.resize(legs.last().map_or(0, |leg| leg.stops.end), 0.0);
        branched.clone_from(stops);
        for (at, is_last) in
            legs.iter().flat_map(|it| it.stops.clone().map(|at| (at, at + 1 == it.stops.end)))
        {
            let share =
                stops[at] * if is_last { 1.0 } else { settings.branching } / branches(at).len() as f32;
            for &other in branches(at) {
                (branched[at], branched[other]) = ((branched[at] - share).max(0.0), branched[other] + share);
            }
        }

        let speeds = [-1.0, 0.0, 1.0, 2.0, 3.0_f32]
            .map(|it| (it, (1.0 + ((it - 1.0) / settings.speeds).powi(2)).recip()));
        let staying =
            (1.0 - settings.arriving - settings.leaving) / speeds.iter().map(|it| it.1).sum::<f32>();
        let arriving = settings.arriving / stops.len() as f32;
        stops.fill(arriving);
        for Leg { stops: leg, pace, spacing } in legs {
            for (speed, weight) in speeds {
                // Frames that waited showed the same scene, so they did not go far, however many they were.
                let by_pace = speed * (pace * *waited).min(pace.max(1.0));
                let by = moved.map_or(by_pace, |it| speed.clamp(-1.0, 1.0) * (it / spacing).min(1e6));
                let (whole, part) = (by.floor() as isize, by - by.floor());
                for (by, share) in [(whole, 1.0 - part), (whole + 1, part)] {
                    // What drives past the end of a leg has left the map.
                    let moves = leg.clone().filter_map(|at| Some((at, at.checked_add_signed(by)?)));
                    for (from, to) in moves.filter(|(_, to)| leg.contains(to)) {
                        stops[to] += staying * weight * share * branched[from];
                    }
                }
            }
        }
        *waited = 0.0;
    }

    /// Bayes' rule. `closest` gives a stop's places, with their shares in its evidence. Returns the log of how much
    /// likelier the frame is under the belief than outside the map.
    pub fn correct<I: IntoIterator<Item = (usize, f32)>>(&mut self, closest: impl Fn(usize) -> I) -> f32 {
        let mut total = (1.0 - self.on_map()).max(f32::EPSILON);
        for (stop, chance) in self.stops.iter_mut().enumerate() {
            let log_odds: f32 =
                closest(stop).into_iter().map(|(place, share)| share * self.evidence[place]).sum();
            *chance *= log_odds.clamp(-30.0, 30.0).exp();
            total += *chance;
        }
        self.stops.iter_mut().for_each(|chance| *chance /= total);
        total.ln()
    }
}
