//! Whether cuts at a steady period keep to the transmit pulse. A period that is slightly off ruins the scores.

/// A sound starts where it first has this share of the ping's greatest step from sample to sample.
const LOUD: f32 = 0.4;
/// Shares of a ping: how late its loudest sound may start, and how far that may move over the recording.
const LATE: f64 = 0.05;
const MOVED: f64 = 0.01;

/// Where the loudest sound starts in the first ping and in the latest, in samples.
#[derive(Default)]
pub(super) struct Slip(Option<[usize; 2]>);

impl Slip {
    pub fn hear(&mut self, ping: &[f32]) {
        let steps = || ping.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let loud = LOUD * steps().fold(0.0, f32::max);
        if let Some(start) = steps().position(|step| step > loud) {
            self.0.get_or_insert([start; 2])[1] = start;
        }
    }

    pub fn warning(&self, length: u64, rate: f64) -> Option<String> {
        let [first, last] = self.0?.map(|start| start as f64);
        (first > LATE * length as f64 || (last - first).abs() > MOVED * length as f64).then(|| {
            format!(
                "warning: the loudest sound starts {:.2} ms into the first ping and {:.2} ms into the last; if it is \
                 the transmit pulse, the cuts miss it: use --ping-period auto, or give every digit of the period",
                1e3 * first / rate,
                1e3 * last / rate
            )
        })
    }
}
