//! The readings on a topic of `Range` messages. They are small, so the survey keeps them all.

use std::collections::BTreeMap;

use super::Error;
use super::fields::Fields;
use super::message::Message;
use super::timeline::Timeline;

#[derive(Clone, Default)]
pub(super) struct Ranges {
    /// By coordinate frame, as several sensors may share a topic. Infinity is no return.
    pub(super) sensors: BTreeMap<String, Timeline<f32>>,
    /// That of the first message that could not be read.
    pub(super) error: Option<Error>,
}

impl Ranges {
    /// `number` is the message's in the recording, and `index` on its topic.
    pub(super) fn add(&mut self, message: &Message, number: usize, index: usize) {
        if let Err(error) = self.read(message, number) {
            self.error.get_or_insert(error.at(format_args!("{} message {index}", message.channel.topic)));
        }
    }

    /// Newer ROS 2 messages end in a variance, which is not needed.
    fn read(&mut self, message: &Message, number: usize) -> Result<(), Error> {
        let mut fields = Fields::of(message)?;
        let (header, _radiation, _cone) = (fields.header()?, fields.byte()?, fields.float()?);
        let range = distance(fields.float()?, fields.float()?, fields.float()?);
        let readings = self.sensors.entry(header.frame).or_insert(Timeline(Vec::new()));
        readings.push((number, header.time), range);
        Ok(())
    }
}

/// By REP 117, negative infinity is something too near to measure. A sensor that only detects gives that too.
fn distance(nearest: f32, farthest: f32, range: f32) -> f32 {
    // Some drivers leave the limits at 0, and many report no return as 0 or as the upper limit.
    let is_lost = range < nearest || (farthest > nearest && range >= farthest);
    match range {
        f32::NEG_INFINITY => nearest.max(f32::MIN_POSITIVE),
        _ if range > 0.0 && !is_lost => range,
        _ => f32::INFINITY,
    }
}
