//! The messages of a running ROS 2 system.

use std::fmt;
use std::path::Path;

use super::decoder::Decoder;
use super::mounting::{Body, Mountings};
use super::poses::Robot;
use super::storage::message::{Channel, Message};
use super::survey::Survey;
use crate::error::{Error, Notes, Placed};
use crate::options::{Decoding, RunOptions};
use crate::run::Record;

/// The poses that are kept of each topic and each link of tf. At 200 Hz they reach back over a second.
const KEPT_POSES: usize = 256;

/// Reads serialised ROS 2 messages as they come, just as those of a recording are read.
///
/// Give it the frames, and any odometry, `/tf` and `/tf_static`. Those say how the sensor is mounted and how the
/// robot moves. A frame gets the odometry that has come so far, where a recording's also uses the next
/// message. Memory grows with the topics and the frames of tf, and not with the messages.
pub struct RosFeed {
    survey: Survey,
    decoding: Decoding,
    notes: Notes,
    messages: usize,
}

impl RosFeed {
    /// Of the options, it takes those for images.
    pub fn new(options: &RunOptions) -> Self {
        let survey = Survey { keeps_joints: true, ..Survey::default() };
        Self { survey, decoding: options.decoding, notes: Notes::default(), messages: 0 }
    }

    /// Takes a message in CDR, whose type is named like `sensor_msgs/msg/LaserScan`. Gives its record if it is a frame.
    ///
    /// # Errors
    /// If a pose or a transform is damaged, or clouds are not in the sensor's own coordinates. The feed can go on.
    pub fn add(&mut self, topic: &str, message_type: &str, data: Vec<u8>) -> Result<Option<Record>, Error> {
        let message =
            Message { channel: Channel::new(topic.into(), message_type, "cdr"), received: 0.0, data };
        self.messages += 1;
        // Each message names its own coordinate frame, so that a wrong one spoils no later message.
        self.survey.topics.get_mut(topic).into_iter().for_each(|stream| stream.frame.clear());
        let added = self.survey.add(&message, self.messages);
        self.survey.trees.values_mut().for_each(|tree| tree.keep_latest(KEPT_POSES));
        for stream in self.survey.topics.values_mut() {
            stream.poses.keep_latest(KEPT_POSES);
            stream.stamps.keep_latest(1);
        }
        added.and_then(|()| self.record(message)).in_file(Path::new(topic))
    }

    fn record(&mut self, message: Message) -> Result<Option<Record>, Error> {
        let stream = self.survey.topics.get(&message.channel.topic);
        let Some(stream) = stream.filter(|it| it.has_frames() && it.holds(&message)) else { return Ok(None) };
        let mut tree = self.survey.tree(stream, None);
        tree.sort();
        let body = Body::find(&self.survey, &tree, stream);
        let mountings = Mountings::find(stream, &tree, &body, &self.notes)?;
        let decoder = Decoder { mountings, decoding: self.decoding, path: "ROS".into() };
        let odometry =
            Robot { survey: &self.survey, tree: &tree, frames: stream, body: &body.frame }.odometry();
        // The survey holds only this frame's stamp, so there it is frame 0.
        let velocity_at = |time| odometry.as_ref()?.velocity_at(0, time);
        let mut record =
            decoder.record(message, stream.count - 1, stream.stamps.moments().last(), velocity_at);
        record.odometry = odometry.zip(record.time).and_then(|(it, time)| it.pose_at(0, time, None));
        record.index = stream.count - 1;
        Ok(Some(record))
    }

    /// Choices made and warnings, for the user. Each is listed once.
    pub fn notes(&self) -> Vec<String> {
        self.notes.lock().clone()
    }
}

impl fmt::Debug for RosFeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RosFeed").field("messages", &self.messages).finish_non_exhaustive()
    }
}
