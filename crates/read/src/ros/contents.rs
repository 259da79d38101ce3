//! The list of a recording's topics.

use std::path::Path;

use super::choice;
use super::storage::Recording;
use super::storage::names::is_recording;
use super::survey::{Stream, Survey};
use crate::error::{Error, Notes, Placed};

/// What a ROS recording holds, whether or not it can be opened as a [`Run`](crate::Run).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RosContents {
    /// The topics that have messages, by name.
    pub topics: Vec<Topic>,
    /// The names for [`RunOptions::topic`](crate::RunOptions::topic) that may be chosen when none is given.
    /// If there is exactly one, it is the run.
    pub default_topics: Vec<String>,
    /// Warnings for the user, such as that the recording is cut short.
    pub notes: Vec<String>,
}

impl RosContents {
    /// Reads the whole recording. `None` if the path's name is not that of a ROS recording.
    pub fn read(path: impl AsRef<Path>) -> Result<Option<Self>, Error> {
        let (path, notes) = (path.as_ref(), Notes::default());
        if !is_recording(path) {
            return Ok(None);
        }
        let survey =
            Recording::open(path, &notes).and_then(|it| Survey::of(&it, false, &notes)).in_file(path)?;
        let default_topics = choice::defaults(&survey).iter().map(|choice| choice.name(&survey)).collect();
        let topic = |it: Stream| Topic {
            has_frames: it.has_frames(),
            name: it.name,
            type_name: it.type_name,
            count: it.count,
        };
        let topics = survey.topics.into_values().map(topic).collect();
        Ok(Some(Self { topics, default_topics, notes: notes.lock().clone() }))
    }
}

/// A named stream of messages in a ROS recording.
#[derive(Debug, Clone)]
pub struct Topic {
    name: String,
    type_name: String,
    count: usize,
    has_frames: bool,
}

impl Topic {
    /// Such as `/scan`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Such as `sensor_msgs/LaserScan`, for ROS 1 and ROS 2 alike.
    pub fn message_type(&self) -> &str {
        &self.type_name
    }

    /// How many messages were recorded.
    pub fn message_count(&self) -> usize {
        self.count
    }

    /// Whether its messages are scans, images or clouds. A `Range` is only a part of a frame.
    pub fn has_frames(&self) -> bool {
        self.has_frames
    }
}
