//! Converts a tracker to and from its frozen form.

use std::sync::Arc;

use super::evidence::Evidence;
use super::odometry::Odometry;
use super::sequence::{CERTAIN, LastView, Sequence};
use super::survey::Guess;
use super::{Method, Tracker};
use crate::extract::Stage;
use crate::landmarks::error::{Error, damaged};
use crate::landmarks::format::v1::{decode_frames, encode_frames};
use crate::landmarks::format::v2::mapper as frozen;
use crate::landmarks::map::{Location, Map};
use crate::landmarks::mapper::saved::MOST_COUNT;
use crate::landmarks::model::Settings;
use crate::landmarks::training_frame::TrainingFrame;
use crate::landmarks::walls::Planar;

impl Tracker {
    pub fn freeze(&self, stage: &Stage) -> Result<frozen::Tracker, Error> {
        let numbers = |pose: Planar| [pose.at.re, pose.at.im, pose.heading];
        let method = match &self.method {
            Method::Sequence(sequence) => {
                let Sequence { last: LastView(last), step, skipped, guesses, surplus, evidence, wheels } =
                    sequence.clone();
                frozen::Method::Sequence {
                    last,
                    step,
                    skipped,
                    guesses,
                    surplus,
                    usual: evidence.usual,
                    levels: evidence.levels.into_iter().collect(),
                    persistence: evidence.persistence,
                    wheels: wheels.map(Into::into),
                }
            }
            Method::Survey(survey) => {
                let Odometry { pose, step, recent, .. } = &survey.odometry;
                let frame =
                    |signal| TrainingFrame { signal, location: Location::At(Default::default()), run: 0 };
                let (poses, frames): (_, Vec<_>) =
                    recent.iter().map(|it| (numbers(it.0), frame(it.1.clone()))).unzip();
                frozen::Method::Survey {
                    pose: numbers(*pose),
                    step: numbers(*step),
                    recent: (poses, encode_frames(stage.sensor(), &Vec::from_iter(&frames))?),
                    wheels: survey.wheels.map(numbers),
                    segment: survey.segment,
                    skipped: survey.skipped,
                    guesses: survey
                        .guesses
                        .iter()
                        .map(|it| (it.place, numbers(it.pose), it.evidence))
                        .collect(),
                }
            }
        };
        let (numbers, frames): (_, Vec<_>) =
            self.waiting.iter().map(|(number, frame)| (*number, &**frame)).unzip();
        let waiting = (numbers, encode_frames(stage.sensor(), &frames)?);
        Ok(frozen::Tracker { waiting, is_delaying: self.is_delaying, method })
    }

    pub fn thaw(state: frozen::Tracker, settings: &Settings, map: &Map) -> Result<Self, Error> {
        let (stage, unfit) = (&settings.stage, || damaged("its mapper's track does not fit its places"));
        let check = |holds: bool| holds.then_some(()).ok_or_else(unfit);
        let frames = |bytes: &[u8]| {
            let (frames, _) = decode_frames(bytes)?;
            check(frames.iter().all(|it| stage.accepts(&it.signal) && map.layout.accepts(&it.location)))
                .map(|()| frames)
        };
        let planar = |numbers: [f64; 3]| {
            check(numbers.iter().all(|it| it.abs() < 1e100)).map(|()| Planar::default().plus(numbers))
        };

        check(!map.poses.is_empty() && state.waiting.0.iter().all(|&number| number < settings.frames))?;
        let mut tracker = Self::new(stage, &settings.learning);
        match (&mut tracker.method, state.method) {
            (
                Method::Sequence(sequence),
                frozen::Method::Sequence {
                    last,
                    step,
                    skipped,
                    guesses,
                    surplus,
                    usual,
                    levels,
                    persistence,
                    wheels,
                },
            ) => {
                let lengths = stage.views().into_iter().map(|view| view.weights().len());
                check(last.is_empty() || last.iter().map(Vec::len).eq(lengths))?;
                check(step.max(skipped) < MOST_COUNT)?;
                check((0.0..=CERTAIN).contains(&surplus) && persistence.abs() < 2.0)?;
                check(usual.iter().chain(levels.iter().map(|it| &it.1)).all(|level| level.abs() < 1e6))?;
                check(guesses.iter().all(|guess| (0.0..1e12).contains(&guess.1)))?;
                *sequence = Sequence {
                    last: LastView(last),
                    step,
                    skipped,
                    guesses,
                    surplus,
                    evidence: Evidence { usual, levels: levels.into_iter().collect(), persistence },
                    wheels: wheels.map(Into::into),
                };
            }
            (
                Method::Survey(survey),
                frozen::Method::Survey { pose, step, recent, wheels, segment, skipped, guesses },
            ) => {
                let drawn = recent
                    .0
                    .into_iter()
                    .zip(frames(&recent.1)?)
                    .map(|(pose, it)| Ok((planar(pose)?, it.signal)));
                survey.odometry =
                    Odometry::new(planar(pose)?, planar(step)?, drawn.collect::<Result<_, Error>>()?);
                (survey.wheels, survey.segment, survey.skipped) =
                    (wheels.map(planar).transpose()?, segment, skipped);
                for (place, pose, evidence) in guesses {
                    check(place < map.places() && evidence.is_finite())?;
                    survey.guesses.push(Guess { place, pose: planar(pose)?, evidence });
                }
            }
            _ => return Err(unfit()),
        }
        let waiting = state.waiting.0.into_iter().zip(frames(&state.waiting.1)?.into_iter().map(Arc::new));
        Ok(Self { waiting: waiting.collect(), is_delaying: state.is_delaying, ..tracker })
    }
}
