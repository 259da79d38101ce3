//! A message as it was recorded, and its fields in ROS 1's encoding or ROS 2's CDR.

use std::borrow::Cow;
use std::sync::Arc;

use super::rigid::Rigid;
use super::{Error, bytes};

/// One file of a recording.
pub(super) trait Container: Send {
    /// Whether the recorder finished the file. If not, a fault is taken to be where it was cut.
    fn is_closed(&self) -> bool;

    fn next_message(&mut self) -> Result<Option<Message>, Error>;
}

/// The message types that are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Scan,
    Image,
    CompressedImage,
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
    encoding: Encoding,
}

impl Channel {
    pub(super) fn new(topic: String, type_name: &str, encoding: &str) -> Arc<Self> {
        let mut type_name = type_name.replace("/msg/", "/");
        let mut kind = match type_name.as_str() {
            "sensor_msgs/LaserScan" => Kind::Scan,
            "sensor_msgs/Image" => Kind::Image,
            "sensor_msgs/CompressedImage" => Kind::CompressedImage,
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

pub(super) struct Header {
    pub(super) time: f64,
    pub(super) frame: String,
}

/// Whole seconds and the rest are converted apart, so that every container gives the same number.
pub(super) fn seconds(nanoseconds: u64) -> f64 {
    (nanoseconds / 1_000_000_000) as f64 + (nanoseconds % 1_000_000_000) as f64 / 1e9
}

impl Message {
    pub(super) fn fields(&self) -> Result<Fields<'_>, Error> {
        const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
        let (encoding, received) = (self.channel.encoding, self.received);
        let mut fields = Fields { data: Cow::from(&self.data), at: 0, encoding, big_endian: false, received };
        if encoding == Encoding::Cdr {
            // rosbag2 can compress each message. No CDR starts this way.
            if self.data.starts_with(&ZSTD_MAGIC) {
                let mut unpacked = bytes::decompressor("zstd", self.data.as_slice())?;
                fields.data = bytes::up_to(&mut unpacked, bytes::MAX_BYTES)?.into();
            }
            fields.big_endian = match fields.take(4)? {
                [0, order @ (0 | 1), ..] => *order == 0,
                _ => return Err(Error::new("the message is not in plain CDR")),
            };
        }
        Ok(fields)
    }

    pub(super) fn header(&self) -> Result<Header, Error> {
        self.fields()?.header()
    }
}

/// Reads a message's fields in order.
pub(super) struct Fields<'a> {
    data: Cow<'a, [u8]>,
    at: usize,
    encoding: Encoding,
    big_endian: bool,
    received: f64,
}

impl Fields<'_> {
    fn take(&mut self, length: usize) -> Result<&[u8], Error> {
        let bytes = self.data.get(self.at..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or_else(|| Error::new("the message is shorter than its fields claim"))?;
        self.at += length;
        Ok(bytes)
    }

    /// A number's bytes, least significant first.
    fn number<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        if self.encoding == Encoding::Cdr {
            // Alignment counts from the end of the four bytes that name the encoding.
            self.at = (self.at - 4).next_multiple_of(N) + 4;
        }
        let mut number = bytes::array(&mut self.take(N)?)?;
        if self.big_endian {
            number.reverse();
        }
        Ok(number)
    }

    pub(super) fn flag(&mut self) -> Result<bool, Error> {
        Ok(self.number()? != [0])
    }

    pub(super) fn count(&mut self) -> Result<usize, Error> {
        Ok(u32::from_le_bytes(self.number()?) as usize)
    }

    pub(super) fn float(&mut self) -> Result<f32, Error> {
        self.number().map(f32::from_le_bytes)
    }

    pub(super) fn bytes(&mut self) -> Result<&[u8], Error> {
        let length = self.count()?;
        self.take(length)
    }

    pub(super) fn text(&mut self) -> Result<String, Error> {
        let text = self.bytes()?;
        Ok(bytes::text(text.strip_suffix(&[0]).unwrap_or(text)))
    }

    /// To tf, `/map` and `map` are one frame.
    pub(super) fn frame_name(&mut self) -> Result<String, Error> {
        Ok(self.text()?.trim_start_matches('/').to_owned())
    }

    /// A header that was never stamped takes the time at which the message was recorded.
    pub(super) fn header(&mut self) -> Result<Header, Error> {
        if self.encoding == Encoding::Ros1 {
            let _sequence = self.count()?;
        }
        let stamp = self.count()? as f64 + self.count()? as f64 / 1e9;
        Ok(Header { time: if stamp > 0.0 { stamp } else { self.received }, frame: self.frame_name()? })
    }

    /// A `Pose` or a `Transform`, which are laid out alike.
    pub(super) fn rigid(&mut self) -> Result<Rigid, Error> {
        let mut next = || self.number().map(f64::from_le_bytes);
        Rigid::new([next()?, next()?, next()?], [next()?, next()?, next()?, next()?])
            .ok_or_else(|| Error::new("the pose is not finite"))
    }
}
