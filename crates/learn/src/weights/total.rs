//! The divisor that keeps the total weight of EG and EG± constant, as one number for each output.

use super::Field;
use crate::Config;
use crate::attributes::Attributes;
use crate::layer::Layer;
use crate::partition::Partition;

/// How far `log` may fall below its peak before it is recomputed from all the weights. A fall of `d`
/// multiplies the relative rounding error by `exp(d)`.
const MAX_FALL: f64 = 3.0;

/// The mean over all boxes of `exp(f)` for EG, or of `cosh(f)` for EG±.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Total {
    /// Its logarithm.
    pub log: f64,
    /// The highest `log` since it was last recomputed from all the weights.
    pub peak: f64,
}

/// Sums over some boxes, with weights in units of the initial one.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sums {
    /// `Σ w`, with both of EG±'s weights counted as positive.
    pub mass: f64,
    /// `Σ w x`
    pub first: f64,
    /// `Σ w x²`, with both of EG±'s weights counted as positive.
    pub second: f64,
}

impl Total {
    /// The sums over the boxes that `x` lists.
    pub fn sums(self, config: &Config, field: &Field, x: &Attributes, lane: usize) -> Sums {
        let signs = config.algorithm.signs();
        let (mut sums, share) = (Sums::default(), (signs.len() as f64).recip());
        for &sign in signs {
            let [mass, first, second] = field.shifted_moments(x, lane, sign, self.log);
            sums.mass += share * mass;
            sums.first += share * sign * first;
            sums.second += share * second;
        }
        sums
    }

    /// The weight of a box whose field is `f`, in units of the initial one.
    pub fn weight(self, config: &Config, f: f64) -> f64 {
        let signs = config.algorithm.signs();
        signs.iter().map(|sign| sign * (sign * f - self.log).exp()).sum::<f64>() / signs.len() as f64
    }

    /// The total after a step added `gained` to the mass. `None` if it fell so far that rounding error
    /// requires [`recounted`](Self::recounted).
    pub fn after(self, config: &Config, gained: f64) -> Option<Self> {
        let log = self.log + (gained / config.boxes()).ln_1p();
        (log >= self.peak - MAX_FALL).then_some(Self { log, peak: self.peak.max(log) })
    }

    /// Recomputes the total by summing all the weights.
    pub fn recounted(
        self,
        config: &Config,
        field: &Field,
        lane: usize,
        (partition, views): (&Partition, &[Vec<Layer>]),
    ) -> Self {
        let (mut mass, mut stored) = (0.0, 0.0);
        for boxes in partition.stored(views) {
            mass += self.sums(config, field, &boxes, lane).mass;
            stored += boxes.sum;
        }
        if stored < config.boxes() {
            mass += (config.boxes() - stored) * (-self.log).exp();
        }
        let log = self.log + (mass / config.boxes()).ln();
        Self { log, peak: log }
    }
}
