//! Runs the learner over a schedule, a neighbourhood at a time, and gives its tables. Each place is one output.

use std::sync::{Arc, OnceLock};

use fastrand::Rng;
use rayon::prelude::*;

use super::bare::Bare;
use super::descent::Descent;
use super::pupil::{Lesson, Pupil};
use super::schedule::{Example, Schedule};
use super::warps::Warps;
use super::{mean_frame, one_place};
use crate::error::Error;
use crate::extract::{Extractor, Points, Stage};
use crate::learn::Algorithm;
use crate::tables::{Centring, Tables};

/// The examples that are prepared at once.
const BATCH: usize = 512;
/// The most cells of prepared frames that are kept from pass to pass. That is about 75 MB of pictures.
const KEPT_CELLS: usize = 1 << 24;
pub(super) const DIVERGED: &str = "the weights diverged; lower `learner.step`";

/// `advance` is told the size of each batch of trials that is done, and may stop the work.
pub(crate) fn tables(
    stage: &Stage,
    schedule: &Schedule,
    seed: u64,
    advance: &dyn Fn(usize) -> Result<(), Error>,
) -> Result<Tables, Error> {
    let (settings, views) = (schedule.settings, stage.views());
    let given = schedule.centring.filter(|_| settings.centre || settings.normalises());
    let mut mean = given.map_or_else(|| mean_frame::weights(stage, &schedule.frames), |it| it.means.clone());
    let is_one_place = schedule.centring.is_none()
        && one_place::is_all_there_is(schedule.map, schedule.frames.iter().copied());
    if is_one_place {
        views.iter().zip(&mut mean).for_each(|(view, mean)| one_place::blur(view, mean));
    }
    let own = || mean_frame::centring(mean.clone(), settings, stage, &schedule.frames);
    let centring = schedule.centring.cloned().unwrap_or_else(own);

    let job = Job { stage, centring: &centring, advance };
    if settings.algorithm != Algorithm::Gd {
        return job.run(&mut Bare::new(settings, &views, &centring, &mean)?, schedule, seed);
    }
    let warps = (schedule.tuning.ignores_warps && !is_one_place).then(|| Warps::of(&views, &mean));
    job.run(&mut Descent::new(settings, &views, &centring, warps)?, schedule, seed)
}

struct Job<'a> {
    stage: &'a Stage,
    centring: &'a Centring,
    advance: &'a dyn Fn(usize) -> Result<(), Error>,
}

impl Job<'_> {
    fn run(&self, pupil: &mut impl Pupil, schedule: &Schedule, seed: u64) -> Result<Tables, Error> {
        let (mut rng, offset) = (Rng::with_seed(seed), schedule.settings.offset() + schedule.settings.margin);
        let mut tables = Tables::blank(self.centring.clone(), schedule.places.len());
        for part in schedule.neighbourhoods() {
            pupil.start(part.places.len())?;
            self.teach(pupil, &part, &mut rng)?;
            let index = |place: usize| part.places.binary_search(&schedule.places[place]).ok();
            tables.fill(schedule.places.len(), offset, |place, view| {
                index(place).map(|at| pupil.table(at, view))
            })?;
        }
        Ok(tables)
    }

    fn teach<P: Pupil>(&self, pupil: &mut P, schedule: &Schedule, rng: &mut Rng) -> Result<(), Error> {
        // A frame that is shown as it was recorded is prepared only once.
        let most = KEPT_CELLS / self.centring.means.iter().map(Vec::len).sum::<usize>();
        let (plain, stage) =
            (Vec::from_iter(schedule.frames.iter().take(most).map(|_| OnceLock::new())), self.stage);
        for pass in 0..schedule.settings.passes {
            let simulated = schedule.simulated(rng);
            for batch in schedule.pass(&simulated, rng).chunks(BATCH) {
                let prepare = |(extractor, scratch): &mut (Extractor, _), example: &Example| {
                    let kept = example.plain.and_then(|at| plain.get(at));
                    let input = match kept.and_then(OnceLock::get) {
                        Some(input) => Arc::clone(input),
                        None => {
                            let views = extractor.points(&example.frame.signal, example.variation);
                            // A scan that is displaced may have no wall left within reach.
                            if views.iter().all(Points::is_empty) {
                                return Ok(None);
                            }
                            Arc::new(pupil.input(views, scratch)?)
                        }
                    };
                    kept.inspect(|kept| _ = kept.set(Arc::clone(&input)));
                    Ok(Some(Lesson { input, labels: schedule.labels(example) }))
                };
                let buffers = || (Extractor::new(stage.clone()), P::Scratch::default());
                let lessons = batch.par_iter().with_min_len(16).map_init(buffers, prepare);
                let lessons: Vec<_> = lessons.filter_map(Result::transpose).collect::<Result<_, Error>>()?;
                pupil.learn(schedule.settings.step_in(pass), &lessons)?;
                (self.advance)(batch.len())?;
            }
        }
        Ok(())
    }
}
