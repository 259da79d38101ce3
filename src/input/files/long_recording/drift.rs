//! Checks that pings cut at a fixed period start at the transmit pulse.
//!
//! If the period is slightly wrong, the pulse drifts through the pings, which ruins the scores.

/// A sound starts at the first step between samples that exceeds this fraction of the ping's largest step.
const LOUD: f32 = 0.4;
/// How late the loudest sound may start in the first ping, as a fraction of the ping's length.
const LATE: f64 = 0.05;
/// How far that start may move between the first ping and the last, as a fraction of the ping's length.
const MOVED: f64 = 0.01;

/// Compares the first and the last ping that are not silent. Only these two are searched.
#[derive(Default)]
pub(super) struct DriftCheck {
    /// The sample at which the loudest sound of the first ping starts.
    first_onset: Option<usize>,
    latest_ping: Vec<f32>,
}

impl DriftCheck {
    pub fn add(&mut self, ping: &[f32]) {
        self.first_onset = self.first_onset.or_else(|| onset(ping));
        if steps(ping).any(|step| step > 0.0) {
            ping.clone_into(&mut self.latest_ping);
        }
    }

    pub fn warning(&self, length: u64, rate: f64) -> Option<String> {
        let (first, last) = (self.first_onset? as f64, onset(&self.latest_ping)? as f64);
        (first > LATE * length as f64 || (last - first).abs() > MOVED * length as f64).then(|| {
            format!(
                "warning: the loudest sound starts {:.2} ms into the first ping and {:.2} ms into the last; if it is \
                 the transmit pulse, the cuts miss it: use `RunOptions::ping_period` auto, \
                 or give every digit of the period",
                1e3 * first / rate,
                1e3 * last / rate
            )
        })
    }
}

fn steps(ping: &[f32]) -> impl Iterator<Item = f32> {
    ping.windows(2).map(|pair| (pair[1] - pair[0]).abs())
}

/// The sample at which the loudest sound starts. `None` if the ping is silent.
fn onset(ping: &[f32]) -> Option<usize> {
    let loud = LOUD * steps(ping).fold(0.0, f32::max);
    steps(ping).position(|step| step > loud)
}
