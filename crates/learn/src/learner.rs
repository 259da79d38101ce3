//! The learner's interface, and the order in which its work is done.

use std::fmt;

use rayon::prelude::*;

use super::attributes::Attributes;
use super::error::{Budget, Error, accept};
use super::weights::{Centred, Crossover, GROUP, Weights};
use super::{Bag, Config, Prediction, Step, Trial};

/// An on-line learner with any number of outputs, which all see the same bags.
///
/// Every call takes a slice of bags, one for each of [`Config::views`].
pub struct Learner {
    pub(super) config: Config,
    pub(super) weights: Weights,
    pub(super) trials: u64,
}

impl fmt::Debug for Learner {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Learner")
            .field("config", &self.config)
            .field("trials", &self.trials)
            .finish_non_exhaustive()
    }
}

impl Learner {
    /// An untrained learner.
    ///
    /// # Errors
    /// If a setting is invalid, or the weights of the small grids already exceed the memory budget.
    pub fn new(config: &Config) -> Result<Self, Error> {
        Self::with_crossover(config, Crossover::MEASURED)
    }

    pub(super) fn with_crossover(config: &Config, crossover: Crossover) -> Result<Self, Error> {
        config.check()?;
        Ok(Self { config: config.clone(), weights: Weights::new(config, crossover)?, trials: 0 })
    }

    /// Adds one trial's bags to the mean that [`Config::centre`] subtracts. Call it for every trial before
    /// learning starts.
    ///
    /// # Errors
    /// If centring is off, learning has begun, a bag does not fit its view, or the memory budget is exceeded.
    pub fn centre_on(&mut self, bags: &[Bag]) -> Result<(), Error> {
        accept(self.config.centre, || "`centre_on` needs the setting `centre`".into())?;
        accept(self.trials == 0, || "the mean cannot change once learning has begun".into())?;
        self.check_bags(bags)?;
        self.weights.refined(self.attributes(bags)?, |weights, frame| weights.mean.include(&frame))
    }

    /// Runs one trial: predicts the labelled outputs, then trains them. Returns those predictions, in the order of the labels.
    ///
    /// `labels` are `(output, label)` pairs, so `&[(0, label)]` for a learner of one output. A label runs from 0 to 1.
    /// Outputs not listed are left alone.
    ///
    /// # Errors
    /// If a bag or label does not fit, or the memory budget is exceeded: the learner is then unchanged.
    /// If too large a step has made the weights diverge.
    pub fn learn(&mut self, bags: &[Bag], labels: &[(usize, f64)]) -> Result<Vec<Prediction>, Error> {
        self.learn_batch(&[Trial::new(bags, labels)])
    }

    /// Gives exactly what [`learn`](Self::learn) gives on each trial in turn. On small grids it uses all cores,
    /// and about 50 MB of working memory.
    ///
    /// # Errors
    /// If any bag or label does not fit, nothing is learned. If a trial exceeds the memory budget,
    /// those before it stay learned, and [`trials`](Self::trials) counts them. If the weights have diverged.
    pub fn learn_batch(&mut self, trials: &[Trial]) -> Result<Vec<Prediction>, Error> {
        accept(!self.config.centre || self.weights.mean.frames > 0, || {
            "the setting `centre` needs a first pass: call `centre_on` before learning".into()
        })?;
        trials.par_iter().find_map_first(|trial| self.check_trial(trial).err()).map_or(Ok(()), Err)?;
        let mut predictions = Vec::with_capacity(trials.iter().map(|trial| trial.labels.len()).sum());
        let mut rest = trials;
        while !rest.is_empty() {
            let chunk;
            (chunk, rest) = rest.split_at(self.weights.chunk_len(rest));
            if let [trial] = chunk {
                let (frame, config) = (self.attributes(trial.bags)?, &self.config);
                self.weights.refined(frame, |weights, frame| {
                    let frames = [weights.mean.centre(frame, config.unit_norm)];
                    weights.update(config, chunk, &frames, &mut predictions);
                })?;
            } else {
                let frames: Vec<_> =
                    chunk.par_iter().map(|trial| self.centred(trial.bags)).collect::<Result<_, _>>()?;
                self.weights.update(&self.config, chunk, &frames, &mut predictions);
            }
            self.trials += chunk.len() as u64;
        }
        finite(predictions)
    }

    /// Every output's prediction. Nothing is learned.
    ///
    /// # Errors
    /// If a bag does not fit its view, its attributes alone exceed the memory budget, or the weights have
    /// diverged.
    pub fn predict(&self, bags: &[Bag]) -> Result<Vec<Prediction>, Error> {
        self.check_bags(bags)?;
        let (frame, Weights { groups, width, .. }) = (self.centred(bags)?, &self.weights);
        let predictions = groups
            .iter()
            .flat_map(|group| group.predict(&self.config, &frame, [true; GROUP]).0.into_iter().take(*width));
        finite(
            predictions
                .take(self.config.outputs)
                .map(|output| self.config.aggregation.answer(output))
                .collect(),
        )
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Changes [`Config::memory_mb`], so that learning can continue after an [`Error::Memory`].
    pub fn set_memory_mb(&mut self, memory_mb: u64) {
        self.config.memory_mb = memory_mb;
        self.weights.partition.slots.budget = Budget { memory_mb };
    }

    /// Changes the step for the trials to come. Its rate must be finite and above 0.
    #[doc(hidden)]
    pub fn set_step(&mut self, step: Step) {
        self.config.step = step;
    }

    /// The number of trials learned.
    pub fn trials(&self) -> u64 {
        self.trials
    }

    /// The number of weights that the learner represents: boxes times outputs. It is a float because it can
    /// be too large for any integer type.
    pub fn virtual_weights(&self) -> f64 {
        self.config.boxes() * self.config.outputs as f64
    }

    /// How many numbers are actually stored to represent those weights.
    pub fn stored_weights(&self) -> u64 {
        self.weights.partition.slots_in_use() as u64 * self.config.outputs as u64
    }

    fn attributes(&self, bags: &[Bag]) -> Result<Vec<Attributes>, Error> {
        let budget = Budget { memory_mb: self.config.memory_mb };
        let views = self.weights.views.iter().zip(bags);
        views.map(|(layers, bag)| Attributes::new(layers, bag, self.config.aggregation, budget)).collect()
    }

    /// Computes the bags' attributes, finds the slots of their weights and centres them. The partition is not
    /// changed.
    pub(super) fn centred(&self, bags: &[Bag]) -> Result<Vec<Centred>, Error> {
        let mut frame = self.attributes(bags)?;
        for (layers, x) in self.weights.views.iter().zip(&mut frame) {
            self.weights.partition.place(layers, x)?;
        }
        Ok(self.weights.mean.centre(frame, self.config.unit_norm))
    }

    fn check_bags(&self, bags: &[Bag]) -> Result<(), Error> {
        let views = &self.config.views;
        accept(bags.len() == views.len(), || {
            format!("there must be one bag for each of the {} views, not {}", views.len(), bags.len())
        })?;
        bags.iter().zip(views).try_for_each(|(bag, view)| bag.check(view))
    }

    pub(super) fn check_output(&self, output: usize) -> Result<(), Error> {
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

fn finite(predictions: Vec<Prediction>) -> Result<Vec<Prediction>, Error> {
    predictions
        .iter()
        .all(|prediction| prediction.raw.is_finite())
        .then_some(predictions)
        .ok_or(Error::Diverged)
}
