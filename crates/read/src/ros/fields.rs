//! A message's fields, in ROS 1's encoding or ROS 2's CDR.

use std::borrow::Cow;

use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::storage::bytes;
use super::storage::message::Message;
use crate::error::Error;
use crate::options::MAX_BYTES;

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

pub fn xcdr2() -> Error {
    error!(
        "the message is in XCDR2, which is not read",
        "record it with the publisher's data representation set to XCDR1"
    )
}

pub struct Header {
    pub time: f64,
    pub frame: String,
}

impl Header {
    /// Reads the header of a message whose first field is one.
    pub fn of(message: &Message) -> Result<Self, Error> {
        Fields::of(message)?.header()
    }
}

/// Reads a message's fields in order.
pub struct Fields<'a> {
    data: Cow<'a, [u8]>,
    at: usize,
    is_cdr: bool,
    big_endian: bool,
    received: f64,
}

impl<'a> Fields<'a> {
    pub fn of(message: &'a Message) -> Result<Self, Error> {
        let (data, is_cdr, received) = (&message.data[..], message.channel.is_cdr, message.received);
        let mut fields = Self { data: data.into(), at: 0, is_cdr, big_endian: false, received };
        if is_cdr {
            // rosbag2 can compress each message. No CDR starts this way.
            if data.starts_with(&ZSTD_MAGIC) {
                fields.data = bytes::up_to(&mut zstd::Decoder::with_buffer(data)?, MAX_BYTES)?.into();
            }
            fields.big_endian = match fields.take(4)? {
                [0, order @ (0 | 1), ..] => *order == 0,
                // The standards give XCDR2 two ranges of identifiers.
                [0, 0x06..=0x0B | 0x10..=0x15, ..] => return Err(xcdr2()),
                _ => bail!("the message is not in plain CDR"),
            };
        }
        Ok(fields)
    }

    pub fn take(&mut self, length: usize) -> Result<&[u8], Error> {
        let bytes = self.data.get(self.at..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or_else(|| error!("the message is shorter than its fields claim"))?;
        self.at += length;
        Ok(bytes)
    }

    /// A number's bytes, least significant first.
    pub fn number<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        if self.is_cdr {
            // Alignment counts from the end of the four bytes that name the encoding.
            self.at = (self.at - 4).next_multiple_of(N) + 4;
        }
        let mut number = bytes::array(&mut self.take(N)?)?;
        if self.big_endian {
            number.reverse();
        }
        Ok(number)
    }

    pub fn byte(&mut self) -> Result<u8, Error> {
        self.number().map(u8::from_le_bytes)
    }

    pub fn flag(&mut self) -> Result<bool, Error> {
        Ok(self.byte()? != 0)
    }

    pub fn count(&mut self) -> Result<usize, Error> {
        Ok(u32::from_le_bytes(self.number()?) as usize)
    }

    pub fn float(&mut self) -> Result<f32, Error> {
        self.number().map(f32::from_le_bytes)
    }

    pub fn bytes(&mut self) -> Result<&[u8], Error> {
        let length = self.count()?;
        self.take(length)
    }

    pub fn text(&mut self) -> Result<String, Error> {
        let text = self.bytes()?;
        Ok(bytes::text(text.strip_suffix(&[0]).unwrap_or(text)))
    }

    /// To tf, `/map` and `map` are one frame.
    pub fn frame_name(&mut self) -> Result<String, Error> {
        Ok(self.text()?.trim_start_matches('/').to_owned())
    }

    /// A header that was never stamped takes the time at which the message was recorded.
    pub fn header(&mut self) -> Result<Header, Error> {
        if !self.is_cdr {
            let _sequence = self.count()?;
        }
        let seconds =
            if self.is_cdr { i32::from_le_bytes(self.number()?).into() } else { self.count()? as f64 };
        let stamp = seconds + self.count()? as f64 / 1e9;
        Ok(Header { time: if stamp != 0.0 { stamp } else { self.received }, frame: self.frame_name()? })
    }

    /// A `Pose` or a `Transform`, which are laid out alike. `None` if it is not finite.
    pub fn rigid(&mut self) -> Result<Option<DAffine3>, Error> {
        let mut next = || self.number().map(f64::from_le_bytes);
        let shift = DVec3::new(next()?, next()?, next()?);
        let rotation = DVec4::new(next()?, next()?, next()?, next()?);
        // An all-zero quaternion was never set.
        let unit = DQuat::from_vec4(rotation.normalize_or(DVec4::W));
        let is_finite = rotation.length().is_finite() && shift.length() < 1e100;
        Ok(is_finite.then(|| DAffine3::from_rotation_translation(unit, shift)))
    }
}
