//! The band-pass and the matched filter, as one factor on each frequency of a ping.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use crate::extract::Config;
use crate::input::Waveform;

/// A pulse's spectrum is taken this much finer than its length needs, so that it can be read between bins.
const OVERSAMPLING: usize = 16;

pub(super) struct Response {
    band: Option<[f64; 2]>,
    matched: Option<Matched>,
    /// The bins, and the hertz between them, that `factors` was made for.
    made_for: (usize, f64),
    factors: Vec<Complex32>,
}

impl Response {
    /// `None` if the config asks for no filter.
    pub fn new(config: &Config, planner: &mut FftPlanner<f32>) -> Option<Self> {
        let (band, matched) = (config.band, config.transmitted().map(|pulse| Matched::new(&pulse, planner)));
        (band.is_some() || matched.is_some()).then(|| Self {
            band,
            matched,
            made_for: (0, 0.0),
            factors: Vec::new(),
        })
    }

    /// The seconds of a ping that the matched filter gathers into one instant.
    pub fn reach(&self) -> f64 {
        self.matched.as_ref().map_or(0.0, |matched| matched.duration)
    }

    /// Filters bins that start at 0 Hz and are `spacing` hertz apart.
    pub fn apply(&mut self, bins: &mut [Complex32], spacing: f64) {
        if self.made_for != (bins.len(), spacing) {
            self.made_for = (bins.len(), spacing);
            self.factors.clear();
            self.factors.extend((0..bins.len()).map(|bin| {
                let hertz = bin as f64 * spacing;
                self.matched.as_ref().map_or(Complex32::ONE, |matched| matched.at(hertz))
                    * self.band.map_or(1.0, |band| band_pass(band, hertz))
            }));
        }
        bins.iter_mut().zip(&self.factors).for_each(|(bin, factor)| *bin *= factor);
    }
}

/// A Butterworth filter's magnitude, as a sharp edge would ring. With no phase, echoes stay where they are.
fn band_pass([low, high]: [f64; 2], hertz: f64) -> f32 {
    let detuning = (hertz - low * high / hertz.max(f64::MIN_POSITIVE)) / (high - low);
    (1.0 + detuning.powi(8)).sqrt().recip() as f32
}

/// The conjugate of a pulse's spectrum. It is read by frequency, so it fits a ping of any rate.
struct Matched {
    duration: f64,
    spacing: f64,
    bins: Vec<Complex32>,
}

impl Matched {
    fn new(pulse: &Waveform, planner: &mut FftPlanner<f32>) -> Self {
        let samples = pulse.samples();
        let length = (samples.len() * OVERSAMPLING).next_power_of_two();
        let mean = samples.iter().map(|&x| f64::from(x)).sum::<f64>() / samples.len() as f64;
        let centred = samples.iter().map(|&x| f64::from(x) - mean);
        let size = centred.clone().map(f64::abs).sum::<f64>().max(f64::MIN_POSITIVE);
        let mut bins: Vec<_> = centred.map(|x| Complex32::from((x / size) as f32)).collect();
        bins.resize(length, Complex32::ZERO);
        planner.plan_fft_inverse(length).process(&mut bins);
        bins.truncate(length / 2 + 1);
        Self { duration: pulse.duration(), spacing: pulse.sample_rate() / length as f64, bins }
    }

    fn at(&self, hertz: f64) -> Complex32 {
        let place = hertz / self.spacing;
        match self.bins.get(place as usize..) {
            Some([below, above, ..]) => below + (above - below) * place.fract() as f32,
            _ => Complex32::ZERO,
        }
    }
}
