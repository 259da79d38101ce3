//! From a message to a frame, in the same way for a recording and for a live topic.

use std::path::Path;

use super::clouds::{self, Axes};
use super::fields::{Fields, Header};
use super::message::{Kind, Message};
use super::scans::{self, Mounting};
use super::survey::Stream;
use super::tf::Tree;
use super::{Error, Notes, images};
use crate::input::files::options::Decoding;
use crate::input::{Frame, Record};

/// What decoding a topic's messages needs.
#[derive(Clone, Copy)]
pub(super) enum Decoder {
    Scan(Option<Mounting>),
    Cloud(Option<Axes>),
    Image(Decoding),
    CompressedImage(Decoding),
}

impl Decoder {
    pub(super) fn find(
        topic: &Stream,
        tree: &Tree,
        body: Option<&str>,
        decoding: Decoding,
        notes: &Notes,
    ) -> Result<Self, Error> {
        Ok(match topic.kind {
            Kind::Scan => Self::Scan(body.and_then(|body| Mounting::find(tree, body, &topic.frame, notes))),
            Kind::Cloud => Self::Cloud(Axes::find(tree, body, topic, notes)?),
            Kind::Image => Self::Image(decoding),
            _ => Self::CompressedImage(decoding),
        })
    }
}

pub(super) fn record(message: Message, index: usize, decoder: Decoder, path: &Path) -> Record {
    let time = Header::of(&message).map_or(message.received, |header| header.time);
    let source = format!("{} message {index}", message.channel.topic);
    let (place, path) = (source.clone(), path.to_owned());
    let mut record = Record::new(source, move || {
        frame(&message, decoder).map_err(|error| error.at(&place).in_file(&path))
    });
    record.time = Some(time);
    record
}

fn frame(message: &Message, decoder: Decoder) -> Result<Frame, Error> {
    let mut fields = Fields::of(message)?;
    fields.header()?;
    match decoder {
        Decoder::Scan(mounting) => scans::decode(&mut fields, mounting).map(Frame::Scan),
        Decoder::Cloud(axes) => clouds::decode(&mut fields, axes).map(Frame::Cloud),
        Decoder::Image(decoding) => images::decode_raw(&mut fields, decoding).map(Frame::Image),
        Decoder::CompressedImage(decoding) => {
            images::decode_compressed(&mut fields, decoding).map(Frame::Image)
        }
    }
}
