//! The settings that shape a ping's envelope, and whether they fit the pings.

use super::Window;
use crate::extract::error::check_range;
use crate::extract::{Chirp, Config, Error, Pulse, pulse};
use crate::input::Waveform;

impl Config {
    /// What the matched filter looks for, once the settings are checked.
    pub(super) fn transmitted(&self) -> Option<Waveform> {
        match &self.pulse {
            Some(Pulse::Samples { sample_rate, samples }) => {
                Waveform::new(*sample_rate, samples.clone()).ok()
            }
            _ => self.chirp?.waveform(),
        }
    }

    pub(super) fn has_filter(&self) -> bool {
        self.band.is_some() || self.pulse.is_some() || self.chirp.is_some()
    }

    pub(super) fn check_sonar(&self, window: Window) -> Result<(), Error> {
        check_range("blank", self.blank, 0.0..=0.9 * window.duration)?;
        check_range("spreading", self.spreading, 0.0..=80.0)?;
        check_range("absorption", self.absorption, 0.0..=200.0 / window.duration)?;
        require("envelope", !(self.envelope && self.has_filter()), || {
            "leaves no tone for `band`, `pulse` or `chirp` to filter; remove one or the other".into()
        })?;
        require("chirp", self.pulse.is_none() || self.chirp.is_none(), || {
            "and `pulse` both give the transmit pulse; remove one".into()
        })?;
        self.band.map_or(Ok(()), |band| check_band(band, window))?;
        self.chirp.map_or(Ok(()), |chirp| check_chirp(chirp, window))?;
        self.pulse.as_ref().map_or(Ok(()), |pulse| check_pulse(pulse, window))
    }
}

fn check_band([low, high]: [f64; 2], window: Window) -> Result<(), Error> {
    let (highest, narrowest) = (window.sample_rate / 2.0, window.duration.recip());
    require("band", (0.0..highest).contains(&low) && high.is_finite() && high - low >= narrowest, || {
        format!(
            "must be [low, high] in hertz, starting from 0 to {highest} and at least {narrowest:.1} wide, \
             not [{low}, {high}]"
        )
    })
}

fn check_chirp(chirp: Chirp, window: Window) -> Result<(), Error> {
    check_range("chirp.from", Some(chirp.from), 0.0..=window.sample_rate / 2.0)?;
    check_range("chirp.to", Some(chirp.to), 0.0..=window.sample_rate / 2.0)?;
    check_range("chirp.duration", Some(chirp.duration), 0.0..=window.duration)?;
    let (cycles, most) =
        (chirp.duration * chirp.highest(), pulse::MAX_SAMPLES as f64 / pulse::SAMPLES_PER_CYCLE);
    require("chirp", (1.0..=most).contains(&cycles), || {
        format!("must last from 1 to {most} cycles, not {cycles}; it is in hertz and seconds")
    })
}

fn check_pulse(pulse: &Pulse, window: Window) -> Result<(), Error> {
    let refusal = |problem| Error::Setting { key: "pulse", problem };
    let Pulse::Samples { sample_rate, samples } = pulse else {
        return Err(refusal("names a file that has not been read; give its samples".into()));
    };
    require("pulse", samples.len() <= pulse::MAX_SAMPLES, || {
        format!("may have {} samples, not {}; trim it to the pulse", pulse::MAX_SAMPLES, samples.len())
    })?;
    let pulse = Waveform::new(*sample_rate, samples.clone())
        .map_err(|cause| refusal(format!("is unsound: {cause}")))?;
    require("pulse", samples.windows(2).any(|pair| pair[0] != pair[1]), || "is silent".into())?;
    require("pulse", pulse.duration() <= window.duration, || {
        format!(
            "lasts {:.4} s, longer than a ping's {:.4} s; trim it to the pulse",
            pulse.duration(),
            window.duration
        )
    })
}

fn require(key: &'static str, holds: bool, problem: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Setting { key, problem: problem() }) }
}
