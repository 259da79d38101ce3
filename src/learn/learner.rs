//! The learner's interface, and the order in which its work is done.

use rayon::prelude::*;

use super::attributes::Attributes;
use super::centring::Centred;
use super::error::{Budget, Error, accept};
use super::field::LANES;
use super::weights::{Crossover, Weights};
use super::{Bag, Config, Prediction, Table, Trial};

/// The most attributes and labels prepared at once, which bounds a batch's working memory near 50 MB.
const CHUNK_ENTRIES: usize = 1 << 22;

/// What a frame or a label costs of [`CHUNK_ENTRIES`], beyond any attributes.
const FRAME_ENTRIES: usize = 64;
const LABEL_ENTRIES: usize = 4;

/// An on-line learner with any number of outputs, which all see the same bags.
#[derive(Debug)]
pub struct Learner {
    pub(super) config: Config,
    pub(super) weights: Weights,
    pub(super) trials: u64,
}

/// One label on its way to the group that learns it.
struct Lesson<'a> {
    frame: usize,
    lane: usize,
    label: f64,
    answer: &'a mut Prediction,
}

impl Learner {
    /// An untrained learner.
    ///
    /// # Errors
    /// If a setting is invalid, or the weights of the small grids already pass the memory budget.
    pub fn new(config: &Config) -> Result<Self, Error> {
        Self::with_crossover(config, Crossover::MEASURED)
    }

    pub(super) fn with_crossover(config: &Config, crossover: Crossover) -> Result<Self, Error> {
        config.check()?;
        Ok(Self { config: config.clone(), weights: Weights::new(config, crossover)?, trials: 0 })
    }

    /// Adds frames, each one bag a view, to the mean that [`Config::centre`] subtracts.
    /// Call it as often as needed before the first trial.
    ///
    /// # Errors
    /// If centring is off, learning has begun, a bag does not fit its view, or the memory budget is passed.
    pub fn centre_on<F: AsRef<[Bag]> + Sync>(&mut self, frames: &[F]) -> Result<(), Error> {
        accept(self.config.centre, || "`centre_on` needs the setting `centre`".into())?;
        accept(self.trials == 0, || "the mean cannot change once learning has begun".into())?;
        frames.iter().try_for_each(|bags| self.check_bags(bags.as_ref()))?;
        let mut rest = frames;
        while !rest.is_empty() {
            let chunk;
            (chunk, rest) =
                rest.split_at(self.chunk_len(rest.iter().map(|bags| Trial::new(bags.as_ref(), &[]))));
            for frame in chunk.par_iter().map(|bags| self.attributes(bags.as_ref())).collect::<Vec<_>>() {
                self.weights.refined(frame?, |weights, frame| weights.mean.include(&frame))?;
            }
        }
        Ok(())
    }

    /// Predicts the labelled outputs, then trains them. Returns those predictions, in the order of the labels.
    ///
    /// # Errors
    /// If a bag or label does not fit, or the memory budget is passed. The model is then as it was.
    pub fn learn(&mut self, trial: Trial) -> Result<Vec<Prediction>, Error> {
        self.learn_batch(&[trial])
    }

    /// Gives exactly what [`learn`](Self::learn) gives on each trial in turn, on all cores.
    ///
    /// # Errors
    /// If any bag or label does not fit, nothing is learned. If a trial passes the memory budget,
    /// those before it stay learned, and [`trials`](Self::trials) counts them.
    pub fn learn_batch(&mut self, trials: &[Trial]) -> Result<Vec<Prediction>, Error> {
        accept(!self.config.centre || self.weights.mean.frames > 0, || {
            "the setting `centre` needs a first pass: call `centre_on` before learning".into()
        })?;
        trials.par_iter().find_map_first(|trial| self.check_trial(trial).err()).map_or(Ok(()), Err)?;
        let mut answers = Vec::with_capacity(trials.iter().map(|trial| trial.labels.len()).sum());
        let mut rest = trials;
        while !rest.is_empty() {
            let chunk;
            (chunk, rest) = rest.split_at(self.chunk_len(rest.iter().copied()));
            if let [trial] = chunk {
                let (frame, config) = (self.attributes(trial.bags)?, &self.config);
                self.weights.refined(frame, |weights, frame| {
                    let frames = [weights.mean.centre(frame, config.unit_norm)];
                    teach(config, weights, chunk, &frames, &mut answers);
                })?;
            } else {
                let frames: Vec<_> =
                    chunk.par_iter().map(|trial| self.centred(trial.bags)).collect::<Result<_, _>>()?;
                teach(&self.config, &mut self.weights, chunk, &frames, &mut answers);
            }
            self.trials += chunk.len() as u64;
        }
        Ok(answers)
    }

    /// Every output's prediction for one bag a view.
    ///
    /// # Errors
    /// If a bag does not fit its view, or its attributes alone pass the memory budget.
    pub fn predict(&self, bags: &[Bag]) -> Result<Vec<Prediction>, Error> {
        self.check_bags(bags)?;
        let (frame, Weights { groups, width, .. }) = (self.centred(bags)?, &self.weights);
        let predictions = groups
            .iter()
            .flat_map(|group| group.predict(&self.config, &frame, [true; LANES]).0.into_iter().take(*width));
        Ok(predictions
            .take(self.config.outputs)
            .map(|output| self.config.aggregation.answer(output))
            .collect())
    }

    /// One output's weights in one view, as a table over that view's grid.
    ///
    /// # Errors
    /// If there is no such output or view, the view is not an average of 1-norm `shapes`, or the grid has
    /// over 2^22 points or very wide shapes on many.
    pub fn table(&self, output: usize, view: usize) -> Result<Table, Error> {
        self.check_output(output)?;
        let views = self.config.views.len();
        accept(view < views, || format!("views run from 0 to {}, but one is {view}", views - 1))?;
        Table::new(&self.config, &self.weights, output, view)
    }

    /// The factor on each view of a frame: its bag's [gain](Bag::set_gain), times `1/ρ` with
    /// [`Config::unit_norm`], or 0 there for a view equal to the mean.
    ///
    /// # Errors
    /// As for [`predict`](Self::predict).
    pub fn gains(&self, bags: &[Bag]) -> Result<Vec<f64>, Error> {
        self.check_bags(bags)?;
        Ok(self.centred(bags)?.iter().map(|view| view.gain).collect())
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Changes [`Config::memory_mb`], so that learning can go on after the budget was met.
    pub fn set_memory_mb(&mut self, memory_mb: u64) {
        self.config.memory_mb = memory_mb;
        self.weights.partition.slots.budget = Budget { memory_mb };
    }

    /// Changes the step for the trials to come. Its rate must be finite and above 0.
    pub(crate) fn set_step(&mut self, step: super::Step) {
        self.config.step = step;
    }

    /// The number of trials learned.
    pub fn trials(&self) -> u64 {
        self.trials
    }

    /// The number of weights that the learner stands for: boxes times outputs. It can pass any integer type.
    pub fn virtual_weights(&self) -> f64 {
        self.config.boxes() * self.config.outputs as f64
    }

    /// The count of numbers that hold those weights.
    pub fn stored_weights(&self) -> u64 {
        self.weights.partition.slots_in_use() as u64 * self.config.outputs as u64
    }

    /// How many of `trials` to prepare at once. With tiles it is one, as each trial changes where the next one's weights are.
    fn chunk_len<'a>(&self, trials: impl Iterator<Item = Trial<'a>>) -> usize {
        if self.weights.is_tiled() {
            return 1;
        }
        let mut entries = 0;
        let fitting = trials.take_while(|trial| {
            let views = self.weights.views.iter().zip(trial.bags);
            entries += views.map(|(layers, bag)| Attributes::most_listed(layers, bag)).sum::<usize>();
            entries += FRAME_ENTRIES + LABEL_ENTRIES * trial.labels.len();
            entries <= CHUNK_ENTRIES
        });
        fitting.count().max(1)
    }

    fn attributes(&self, bags: &[Bag]) -> Result<Vec<Attributes>, Error> {
        let budget = Budget { memory_mb: self.config.memory_mb };
        let views = self.weights.views.iter().zip(bags);
        views.map(|(layers, bag)| Attributes::new(layers, bag, self.config.aggregation, budget)).collect()
    }

    /// A frame, ready for the outputs, on the partition as it stands.
    fn centred(&self, bags: &[Bag]) -> Result<Vec<Centred>, Error> {
        let mut frame = self.attributes(bags)?;
        for (layers, x) in self.weights.views.iter().zip(&mut frame) {
            self.weights.partition.place(layers, x)?;
        }
        Ok(self.weights.mean.centre(frame, self.config.unit_norm))
    }

    fn check_bags(&self, bags: &[Bag]) -> Result<(), Error> {
        let views = &self.config.views;
        accept(bags.len() == views.len(), || {
            format!("a frame needs one bag for each of the {} views, but has {}", views.len(), bags.len())
        })?;
        bags.iter().zip(views).try_for_each(|(bag, view)| bag.check(view))
    }

    fn check_output(&self, output: usize) -> Result<(), Error> {
        let outputs = self.config.outputs;
        accept(output < outputs, || format!("outputs run from 0 to {}, but one is {output}", outputs - 1))
    }

    fn check_trial(&self, trial: &Trial) -> Result<(), Error> {
        self.check_bags(trial.bags)?;
        let floor = self.config.transfer.floor();
        for &(output, label) in trial.labels {
            self.check_output(output)?;
            accept((floor..=1.0).contains(&label), || {
                format!("labels run from {floor} to 1, but one is {label}")
            })?;
        }
        let mut outputs: Vec<usize> = trial.labels.iter().map(|&(output, _)| output).collect();
        outputs.sort_unstable();
        outputs
            .windows(2)
            .try_for_each(|pair| accept(pair[0] != pair[1], || format!("output {} has two labels", pair[0])))
    }
}

/// Takes each group through all of its trials in one task, so that its weights stay in cache and
/// the result does not depend on the number of threads. Appends a prediction for each label.
fn teach(
    config: &Config,
    weights: &mut Weights,
    trials: &[Trial],
    frames: &[Vec<Centred>],
    answers: &mut Vec<Prediction>,
) {
    let start = answers.len();
    answers
        .resize(start + trials.iter().map(|trial| trial.labels.len()).sum::<usize>(), Prediction::default());
    let mut courses: Vec<Vec<Lesson>> = weights.groups.iter().map(|_| Vec::new()).collect();
    let labels = trials
        .iter()
        .enumerate()
        .flat_map(|(frame, trial)| trial.labels.iter().map(move |label| (frame, label)));
    for ((frame, &(output, label)), answer) in labels.zip(&mut answers[start..]) {
        courses[output / weights.width].push(Lesson { frame, lane: output % weights.width, label, answer });
    }
    let layout = (&weights.partition, weights.views.as_slice());
    let busy: Vec<_> =
        weights.groups.iter_mut().zip(courses).filter(|(_, course)| !course.is_empty()).collect();
    busy.into_par_iter().with_max_len(1).for_each(|(group, mut course)| {
        for lessons in course.chunk_by_mut(|a, b| a.frame == b.frame) {
            let mut labels = [None; LANES];
            lessons
                .iter()
                .for_each(|lesson| labels[lesson.lane] = Some(config.aggregation.orient(lesson.label)));
            let predictions = group.learn(config, &frames[lessons[0].frame], labels, layout);
            lessons
                .iter_mut()
                .for_each(|lesson| *lesson.answer = config.aggregation.answer(predictions[lesson.lane]));
        }
    });
}
