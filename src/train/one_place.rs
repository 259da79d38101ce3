//! Learning from frames of one place alone, with none from anywhere else.
//!
//! Their mean is then the place itself, so a blurred mean stands for the rest of the site. The threshold comes from
//! how much the frames have in common.

use super::warps::dot;
use crate::extract::{Extractor, Points, Stage, Variation};
use crate::map::{Map, TrainingFrame};
use crate::model::Calibration;
use crate::tables::Tables;

pub(super) const WARNING: &str = "warning: every frame is of one landmark, so its threshold is a guess; add frames \
                                  from elsewhere, with a label of 0 if they have labels";

/// The mean is blurred over this share of each axis, each way.
const BLUR_SHARE: usize = 8;

/// A frame scores a half when its cosine with the weights is `CHANCE + SHARE` times the least cosine between two
/// training frames. It scores 0 and 1 at `RAMP` below and above that.
const CHANCE: f32 = 0.085;
const SHARE: f32 = 0.4;
const RAMP: f32 = 0.03;

/// The most frames compared with each other.
const MOST_COMPARED: usize = 24;

pub(super) fn is_all_there_is<'a>(map: &Map, mut frames: impl Iterator<Item = &'a TrainingFrame>) -> bool {
    map.places() == 1 && frames.all(|frame| map.distances(&frame.location).any(|(_, apart)| apart < 0.5))
}

/// Averages a view's mean along every axis but that of the derivative.
pub(super) fn blur(view: &Points, mean: &mut Vec<f32>) {
    let mut stride = mean.len();
    for &size in &view.sizes()[..view.sizes().len() - 1] {
        stride /= size;
        let half = size.div_euclid(BLUR_SHARE).max(1);
        let around = |cell: usize| {
            let at = cell / stride % size;
            let near = (at..=at + 2 * half).map(|other| other.saturating_sub(half).min(size - 1));
            near.map(|other| mean[cell - at * stride + other * stride]).sum::<f32>()
        };
        *mean = (0..mean.len()).map(around).collect();
    }
    let total = mean.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    mean.iter_mut().for_each(|weight| *weight /= total);
}

pub(super) fn calibration(
    stage: &Stage,
    tables: &Tables,
    frames: &[TrainingFrame],
    usual: Calibration,
) -> Calibration {
    let (centring, mut extractor) = (&tables.centring, Extractor::new(stage.clone()));
    let centred = |frame: &TrainingFrame| {
        let mut values = Vec::new();
        for (view, points) in extractor.points(&frame.signal, Variation::default()).iter().enumerate() {
            let gain = centring.gain(view, points);
            values.extend(points.weights().iter().zip(&centring.means[view]).map(|(a, b)| gain * (a - b)));
        }
        values
    };
    let sample: Vec<Vec<f32>> =
        frames.iter().step_by(frames.len().div_ceil(MOST_COMPARED)).map(centred).collect();
    let least = sample.iter().flat_map(|a| sample.iter().map(|b| dot(a, b))).fold(1.0, f32::min);
    let length = tables.lengths(0)[0];
    let (middle, gain) = (CHANCE + SHARE * least.max(0.0), (2.0 * RAMP * length).recip());
    Some(Calibration { gain, threshold: (middle - RAMP) * length, ..usual })
        .filter(Calibration::is_valid)
        .unwrap_or(usual)
}
