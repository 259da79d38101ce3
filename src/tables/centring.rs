//! The mean training frame: what is subtracted from a frame before it is looked up.

use serde::{Deserialize, Serialize};

use super::kernel;
use crate::extract::Points;
use crate::extract::camera::ANGLES;
use crate::simd::vectorised;

/// Below this correlation, the training frames have too little in common to call any other frame unfamiliar.
const LEAST_CORRELATION: f32 = 0.05;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Centring {
    /// For each view, the weights subtracted from every frame: the mean training frame's, or zeros.
    pub means: Vec<Vec<f32>>,
    /// Whether what is left is scaled to length 1.
    pub normalise: bool,
    /// The correlation with the mean below which a frame starts to count as unfamiliar.
    pub familiar: f32,
}

impl Centring {
    /// The factor that scales one view of a centred frame, so that all views together have length 1.
    #[inline(always)]
    pub fn gain(&self, view: usize, points: &Points) -> f32 {
        if !self.normalise {
            return 1.0;
        }
        let square = kernel::sum_pairs(points.weights(), &self.means[view], |a, b| (a - b) * (a - b));
        Self::unit_gain(self.means.len() as f32 * square, points)
    }

    /// What gives length 1 to centred points whose squares add up to this. A frame that equals the mean has no direction.
    #[inline(always)]
    pub fn unit_gain(square: f32, points: &Points) -> f32 {
        if square > 1e-12 && !points.is_empty() { square.sqrt().recip() } else { 0.0 }
    }

    /// From 0 to 1. The frames of one site and sensor share a layout, such as sky above and a path below. A
    /// frame without it is from somewhere else, however well it happens to fit one place.
    pub fn unfamiliarity(&self, correlation: f32) -> f32 {
        if self.familiar < LEAST_CORRELATION {
            0.0
        } else {
            (1.0 - correlation / self.familiar).clamp(0.0, 1.0)
        }
    }

    /// Whether an unfamiliar picture would be far less so if it were turned upside down. Floors then match ceilings.
    pub fn is_upside_down(&self, views: &[Points], unfamiliarity: f32) -> bool {
        let of_view = |(points, mean): (&Points, &Vec<f32>)| {
            let (weights, level) = (points.weights(), (mean.len() as f32).recip());
            let half_turn = if points.axes()[2] == "direction" { ANGLES / 2 } else { 0 };
            let cells = weights.rchunks(ANGLES).flat_map(|it| it[half_turn..].iter().chain(&it[..half_turn]));
            let square = |values: &[f32]| kernel::sum_pairs(values, values, |a, b| (a - level) * (b - level));
            cells.zip(mean).map(|(a, b)| (a - level) * (b - level)).sum::<f32>()
                / (square(weights) * square(mean)).sqrt()
        };
        let turned = || views.iter().zip(&self.means).map(of_view).sum::<f32>() / views.len() as f32;
        unfamiliarity > 0.0 && self.unfamiliarity(turned()) < unfamiliarity / 2.0
    }

    /// The frame's correlation with the mean, averaged over the views.
    pub fn correlation(&self, views: &[Points]) -> f32 {
        correlation(views, &self.means)
    }
}

/// The correlation of a frame with another's weights, averaged over the views.
pub(crate) fn correlation(views: &[Points], other: &[Vec<f32>]) -> f32 {
    let of_view = |(points, mean): (&Points, &Vec<f32>)| {
        // Weights add up to 1, so their own mean is known.
        let (weights, level) = (points.weights(), (mean.len() as f32).recip());
        let covariance = |a: &[f32], b: &[f32]| {
            vectorised(
                #[inline(always)]
                || kernel::sum_pairs(a, b, |a, b| (a - level) * (b - level)),
            )
        };
        covariance(weights, mean) / (covariance(weights, weights) * covariance(mean, mean)).sqrt().max(1e-20)
    };
    views.iter().zip(other).map(of_view).sum::<f32>() / views.len() as f32
}

#[test]
fn a_picture_of_the_site_upside_down_is_told_from_one_of_elsewhere() {
    use crate::extract::{Config, Extractor, Stage};
    use crate::input::{Frame, Image};

    let frame = |shade: &dyn Fn(usize) -> u8| {
        Frame::Image(Image::gray(128, 72, (0..128 * 72).map(shade).collect()).unwrap())
    };
    // A blank sky above diagonal stripes, and rings that fill the picture.
    let site = |at: usize| if at / 128 < 36 { 0 } else { ((at % 128 + at / 128) % 16 * 15) as u8 };
    let rings = |at: usize| (((at % 128).pow(2) + (at / 128).pow(2)).isqrt() % 12 * 20) as u8;
    let mut extractor = Extractor::new(Stage::for_frame(&Config::default(), &frame(&site)).unwrap());
    let means = extractor.extract(&frame(&site)).unwrap().iter().map(|it| it.weights().to_vec()).collect();
    let centring = Centring { means, normalise: true, familiar: 0.9 };
    let verdicts = [frame(&site), frame(&|at| site(128 * 72 - 1 - at)), frame(&rings)].map(|frame| {
        let views = extractor.extract(&frame).unwrap();
        centring.is_upside_down(views, centring.unfamiliarity(centring.correlation(views)))
    });
    assert_eq!(verdicts, [false, true, false]);
}
