//! What training showed of a sonar's pings, beyond their rate and length.

use super::{band, start, sweep};
use crate::extract::{Config, Error};
use crate::input::Waveform;

/// The default changes nothing about a ping.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Profile {
    /// The hertz that the first ping's pulses lay between, if that was a narrow band.
    pub band: Option<[f64; 2]>,
    /// The samples of the first ping's transmit pulse, if a matched filter shortens it. Otherwise it is empty.
    pub sweep: Vec<f32>,
    /// The envelope that every ping starts with, as shares of the ping's peak. Empty if they share none.
    pub pulse: Vec<f32>,
    /// Whether pings are long reverberations with no fixed pulse, which are timed from their first sound.
    pub is_reverberant: bool,
}

impl Profile {
    pub(super) fn of(ping: &Waveform) -> Self {
        match sweep::of(ping) {
            Some(sweep) => Self { sweep, ..Self::default() },
            None => Self { band: band::of(ping), ..Self::default() },
        }
    }

    pub(super) fn adapt(&mut self, envelopes: &[&[f32]]) {
        self.pulse = start::fixed_pulse(envelopes).unwrap_or_default();
        self.is_reverberant = self.pulse.is_empty() && start::is_reverberant(envelopes);
    }

    /// The part that applies. The user's own filter replaces the band and the sweep, and a blank hides how a ping starts.
    pub(super) fn under(&self, config: &Config) -> Self {
        let filters = !config.envelope && !config.has_filter();
        let (band, sweep) = if filters { (self.band, self.sweep.clone()) } else { Default::default() };
        if config.blank.is_some_and(|blank| blank > 0.0) {
            Self { band, sweep, ..Self::default() }
        } else {
            Self { band, sweep, ..self.clone() }
        }
    }

    /// `length` is that of an envelope.
    pub(super) fn check(&self, sample_rate: f64, length: usize) -> Result<(), Error> {
        let refusal =
            |key| Err(Error::Setting { key, problem: "that training found does not fit the pings".into() });
        if !self.band.is_none_or(|[low, high]| 0.0 < low && low < high && high <= sample_rate / 2.0) {
            return refusal("band");
        }
        if self.sweep.len() > sweep::LENGTHS.1 || !self.sweep.iter().all(|sample| sample.abs() <= 1.0) {
            return refusal("chirp");
        }
        let is_sound =
            self.pulse.len() <= length / 8 && self.pulse.iter().all(|level| (0.0..=1.0).contains(level));
        if !is_sound || (self.is_reverberant && !self.pulse.is_empty()) {
            return refusal("pulse");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sound() -> Profile {
        Profile { band: Some([9e3, 11e3]), pulse: vec![0.5, 1.0], ..Profile::default() }
    }

    #[test]
    fn bad_values_are_refused() {
        assert!(sound().check(48e3, 80).is_ok());
        let bands = [[0.0, 1e3], [2e3, 2e3], [2e3, 3e4], [f64::NAN, 1e3]];
        let pulses = [vec![f32::NAN], vec![-0.1], vec![1.1], vec![1.0; 11]];
        let bad = bands.map(|band| Profile { band: Some(band), ..sound() }).into_iter();
        let bad = bad.chain(pulses.map(|pulse| Profile { pulse, ..sound() }));
        for profile in bad.chain([Profile { is_reverberant: true, ..sound() }]) {
            assert!(profile.check(48e3, 80).is_err(), "{profile:?}");
        }
    }

    #[test]
    fn the_users_settings_come_first() {
        let under = |text: &str| sound().under(&toml::from_str(text).unwrap());
        assert_eq!(under(""), sound());
        assert_eq!(under("blank = 0.01"), Profile { pulse: Vec::new(), ..sound() });
        for text in
            ["band = [1e3, 2e3]", "envelope = true", "chirp = { from = 1e3, to = 2e3, duration = 0.01 }"]
        {
            assert_eq!(under(text), Profile { band: None, ..sound() });
        }
    }
}
