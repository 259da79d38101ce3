//! From a message to a frame, in the same way for a recording and for a live topic.

use std::path::PathBuf;

use glam::DAffine3;

use super::fields::{Fields, Header};
use super::message::{Kind, Message};
use super::mounting::Mountings;
use super::timeline::StretchTime;
use super::{Error, clouds, images, scans};
use crate::input::files::options::Decoding;
use crate::input::{Frame, Record};

/// What decoding a topic's messages needs.
pub(super) struct Decoder {
    pub(super) mountings: Mountings,
    pub(super) decoding: Decoding,
    pub(super) path: PathBuf,
}

impl Decoder {
    pub(super) fn record(&self, message: Message, index: usize, when: Option<StretchTime>) -> Record {
        let header = Header::of(&message).unwrap_or(Header { time: message.received, frame: String::new() });
        let source = format!("{} message {index}", message.channel.topic);
        let (at, path, decoding) = (source.clone(), self.path.clone(), self.decoding);
        let place = self.mountings.place(&header.frame, when);
        let mut record = Record::new(source, move || {
            let frame = place.clone().and_then(|place| frame(&message, &place, decoding));
            frame.map_err(|error| error.at(&at).in_file(&path))
        });
        record.time = Some(header.time);
        record
    }
}

fn frame(message: &Message, place: &DAffine3, decoding: Decoding) -> Result<Frame, Error> {
    let mut fields = Fields::of(message)?;
    fields.header()?;
    match message.channel.kind {
        Kind::Scan => scans::decode(&mut fields, place).map(Frame::Scan),
        Kind::Cloud => clouds::decode(&mut fields, &message.channel.type_name, place).map(Frame::Cloud),
        Kind::Image => images::decode_raw(&mut fields, decoding).map(Frame::Image),
        _ => images::decode_compressed(&mut fields, decoding).map(Frame::Image),
    }
}
