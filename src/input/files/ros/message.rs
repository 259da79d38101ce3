//! A message as it was recorded.

use std::sync::Arc;

use super::Error;

pub(super) const POINT_CLOUD: &str = "sensor_msgs/PointCloud2";

/// The message types that are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Scan,
    Image,
    CompressedImage,
    Cloud,
    Range,
    Odometry,
    Pose,
    Transforms,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Ros1,
    Cdr,
}

/// What the messages of one publisher share.
pub(super) struct Channel {
    pub(super) topic: String,
    pub(super) type_name: String,
    pub(super) kind: Kind,
    pub(super) encoding: Encoding,
}

impl Channel {
    pub(super) fn new(topic: String, type_name: &str, encoding: &str) -> Arc<Self> {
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
        let encoding = if encoding == "ros1" { Encoding::Ros1 } else { Encoding::Cdr };
        Arc::new(Self { topic, type_name, kind, encoding })
    }
}

pub(super) struct Message {
    pub(super) channel: Arc<Channel>,
    /// Seconds on the recorder's clock.
    pub(super) received: f64,
    pub(super) data: Vec<u8>,
}

impl Message {
    pub(super) fn new(channel: Option<&Arc<Channel>>, received: f64, data: Vec<u8>) -> Result<Self, Error> {
        let channel = channel.ok_or_else(|| Error::new("a message belongs to no topic"))?.clone();
        Ok(Self { channel, received, data })
    }
}

/// Whole seconds and the rest are converted apart, so that every container gives the same number.
pub(super) fn seconds(nanoseconds: u64) -> f64 {
    (nanoseconds / 1_000_000_000) as f64 + (nanoseconds % 1_000_000_000) as f64 / 1e9
}
