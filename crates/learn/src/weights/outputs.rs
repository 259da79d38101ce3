//! Prediction and updates for a group of outputs that are stored together.

use std::array::from_fn;

use super::centring::Centred;
use super::field::{Field, GROUP, Lanes};
use super::step::step;
use super::total::Total;
use crate::layer::Layer;
use crate::partition::Partition;
use crate::{Algorithm, Config, Prediction};

/// GD's weights are `w0 + f - β μ`, and EGU's `w0 exp(f)`, where `f` is the field.
/// EG's are `w0 exp(f)` and EG±'s `w0 sinh(f)`, divided by their [`Total`]. `w0` is the initial weight, `μ`
/// the mean attributes, and `β` the sum of the steps.
#[derive(Debug)]
pub(crate) struct Group {
    pub field: Field,
    /// One for each view.
    pub centring_sums: Vec<CentringSums>,
    /// One for each lane. Only EG and EG± change them.
    pub totals: [Total; GROUP],
}

/// Running sums for one view. They apply the `-μ` part of each update, which would otherwise have to change
/// every weight.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct CentringSums {
    /// `β`, the sum of the steps taken.
    pub steps: Lanes,
    /// `f·μ`
    pub mean_product: Lanes,
}

impl Group {
    pub fn new(field: Field, views: usize) -> Self {
        Self { field, centring_sums: vec![CentringSums::default(); views], totals: [Total::default(); GROUP] }
    }

    /// A lane's state apart from the field, in the order in which it is saved.
    pub fn sums(&self, lane: usize) -> impl Iterator<Item = f64> {
        let Self { field: _, centring_sums, totals } = self;
        let centring_sums = centring_sums
            .iter()
            .flat_map(move |centring| [centring.steps[lane], centring.mean_product[lane]]);
        centring_sums.chain([totals[lane].log, totals[lane].peak])
    }

    pub fn sums_mut(&mut self, lane: usize) -> impl Iterator<Item = &mut f64> {
        let Self { field: _, centring_sums, totals } = self;
        let Total { log, peak } = &mut totals[lane];
        let centring_sums = centring_sums
            .iter_mut()
            .flat_map(move |centring| [&mut centring.steps[lane], &mut centring.mean_product[lane]]);
        centring_sums.chain([log, peak])
    }

    /// The weight of a box where one lane of the field is `f`, before any centring.
    pub fn weight(&self, config: &Config, lane: usize, initial: f64, f: f64) -> f64 {
        match config.algorithm {
            Algorithm::Gd => initial + f,
            Algorithm::Egu => initial * f.exp(),
            Algorithm::Eg | Algorithm::EgPlusMinus => initial * self.totals[lane].weight(config, f),
        }
    }

    /// The predictions of the lanes that are `wanted`, and how fast each one's `raw` grows with a step.
    pub fn predict(
        &self,
        config: &Config,
        frame: &[Centred],
        wanted: [bool; GROUP],
    ) -> ([Prediction; GROUP], Lanes) {
        let initial = config.initial_weight();
        let (mut raw, mut response) = ([0.0; GROUP], [0.0; GROUP]);
        for (view, centring) in frame.iter().zip(&self.centring_sums) {
            let (sums, squares) = match config.algorithm {
                Algorithm::Gd => {
                    let products = self.field.product(&view.x, wanted);
                    let correction = |lane: usize| {
                        centring.mean_product[lane]
                            + centring.steps[lane] * (view.mean_product - view.mean_square)
                    };
                    (
                        from_fn(|lane| initial * view.sum + products[lane] - correction(lane)),
                        [view.square; GROUP],
                    )
                }
                Algorithm::Egu => {
                    let (firsts, seconds) = self.field.exponential_moments(&view.x, wanted);
                    (firsts.map(|sum| initial * sum), seconds.map(|sum| initial * sum))
                }
                Algorithm::Eg | Algorithm::EgPlusMinus => {
                    let (mut firsts, mut seconds) = ([0.0; GROUP], [0.0; GROUP]);
                    for lane in (0..self.field.width).filter(|&lane| wanted[lane]) {
                        let sums = self.totals[lane].sums(config, &self.field, &view.x, lane);
                        (firsts[lane], seconds[lane]) = (initial * sums.first, initial * sums.second);
                    }
                    (firsts, seconds)
                }
            };
            for lane in 0..GROUP {
                raw[lane] += view.gain * sums[lane];
                response[lane] += view.gain * view.gain * squares[lane];
            }
        }
        (raw.map(|raw| config.transfer.predict(raw)), response)
    }

    /// Predicts, then updates the lanes that have a label.
    pub fn learn(
        &mut self,
        config: &Config,
        frame: &[Centred],
        labels: [Option<f64>; GROUP],
        layout: (&Partition, &[Vec<Layer>]),
    ) -> [Prediction; GROUP] {
        let (predictions, responses) = self.predict(config, frame, labels.map(|label| label.is_some()));
        let peak = frame.iter().map(|view| view.gain * view.x.peak).fold(0.0, f64::max);
        let steps: Lanes = from_fn(|lane| {
            labels[lane].map_or(0.0, |label| step(config, predictions[lane], label, responses[lane], peak))
        });
        if steps != [0.0; GROUP] {
            let rescaled = |lane: usize| config.algorithm.keeps_total() && steps[lane] != 0.0;
            let masses: [_; GROUP] = from_fn(|lane| rescaled(lane).then(|| self.mass(config, frame, lane)));
            for (view, centring) in frame.iter().zip(&mut self.centring_sums) {
                let steps = steps.map(|step| step * view.gain);
                self.field.add(&view.x, steps);
                for (lane, step) in steps.into_iter().enumerate() {
                    centring.steps[lane] += step;
                    centring.mean_product[lane] += step * view.mean_product;
                }
            }
            for (lane, before) in masses.into_iter().enumerate() {
                let Some(before) = before else { continue };
                let total = self.totals[lane];
                self.totals[lane] = total
                    .after(config, self.mass(config, frame, lane) - before)
                    .unwrap_or_else(|| total.recounted(config, &self.field, lane, layout));
            }
        }
        predictions
    }

    /// The total weight of the boxes whose attribute in `frame` is not 0, for EG and EG±.
    fn mass(&self, config: &Config, frame: &[Centred], lane: usize) -> f64 {
        frame.iter().map(|view| self.totals[lane].sums(config, &self.field, &view.x, lane).mass).sum()
    }
}
