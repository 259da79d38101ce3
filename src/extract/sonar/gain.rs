//! Time-varying gain, which makes up for the loss of far echoes by spreading and absorption.

use crate::extract::Config;

pub(super) struct Gain {
    spreading: f64,
    absorption: f64,
    /// A stage's envelopes all cover the same times, so these are worked out once.
    factors: Vec<f32>,
}

impl Gain {
    /// `None` if the config asks for none.
    pub fn new(config: &Config) -> Option<Self> {
        config.spreading.or(config.absorption).map(|_| Self {
            spreading: config.spreading.unwrap_or(0.0),
            absorption: config.absorption.unwrap_or(0.0),
            factors: Vec::new(),
        })
    }

    /// The gain is level through the blank, and rises to 1 at the end.
    pub fn apply(&mut self, levels: &mut [f32], blank: f64, duration: f64) {
        if self.factors.len() != levels.len() {
            let factor = |at: usize| {
                let time = ((at as f64 + 0.5) / levels.len() as f64 * duration).max(blank);
                let decibels =
                    self.spreading * (time / duration).log10() + self.absorption * (time - duration);
                10f64.powf(decibels / 20.0) as f32
            };
            self.factors = (0..levels.len()).map(factor).collect();
        }
        levels.iter_mut().zip(&self.factors).for_each(|(level, factor)| *level *= factor);
    }
}
