//! A message as it was recorded, and the files that hold messages.

use std::sync::Arc;

use crate::error::Error;

pub const POINT_CLOUD: &str = "sensor_msgs/PointCloud2";

/// The message types that are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    Scan,
    Image,
    CompressedImage,
    Cloud,
    Range,
    Odometry,
    Pose,
    Transforms,
    #[default]
    Other,
}

/// What the messages of one publisher share.
pub struct Channel {
    pub topic: String,
    pub type_name: String,
    pub kind: Kind,
    /// Whether it is in ROS 2's encoding, and not in ROS 1's.
    pub is_cdr: bool,
}

impl Channel {
    pub fn new(topic: String, type_name: &str, encoding: &str) -> Arc<Self> {
        let mut type_name = type_name.replace("/msg/", "/");
        let mut kind = match type_name.as_str() {
            "sensor_msgs/LaserScan" => Kind::Scan,
            "sensor_msgs/Image" => Kind::Image,
            "sensor_msgs/CompressedImage" => Kind::CompressedImage,
            POINT_CLOUD => Kind::Cloud,
            name if name.starts_with("livox_") && name.ends_with("/CustomMsg") => Kind::Cloud,
            "sensor_msgs/Range" => Kind::Range,
            "nav_msgs/Odometry" => Kind::Odometry,
            "geometry_msgs/PoseStamped" | "geometry_msgs/PoseWithCovarianceStamped" => Kind::Pose,
            "tf2_msgs/TFMessage" | "tf/tfMessage" => Kind::Transforms,
            _ => Kind::Other,
        };
        if !["ros1", "cdr"].contains(&encoding) {
            (kind, type_name) = (Kind::Other, format!("{type_name} as {encoding}"));
        }
        Arc::new(Self { topic, type_name, kind, is_cdr: encoding != "ros1" })
    }
}

pub struct Message {
    pub channel: Arc<Channel>,
    /// Seconds on the recorder's clock.
    pub received: f64,
    pub data: Vec<u8>,
}

impl Message {
    pub fn new(channel: Option<&Arc<Channel>>, received: f64, data: Vec<u8>) -> Result<Self, Error> {
        let channel = channel.ok_or_else(|| error!("a message belongs to no topic"))?.clone();
        Ok(Self { channel, received, data })
    }
}

/// Whole seconds and the rest are converted apart, so that every container gives the same number.
pub fn seconds(nanoseconds: u64) -> f64 {
    (nanoseconds / 1_000_000_000) as f64 + (nanoseconds % 1_000_000_000) as f64 / 1e9
}

/// One open file of a recording.
pub struct Container {
    /// Whether the recorder finished the file. If not, damage is taken for the end of the data.
    pub is_closed: bool,
    pub next_message: Box<dyn FnMut() -> Result<Option<Message>, Error> + Send>,
}

pub fn damaged(error: Error) -> Error {
    error.remedy("the file is damaged, so copy it again")
}

pub fn not_a(format: &str) -> Error {
    error!("the file does not start as {format}", "check its name, or copy it again")
}
