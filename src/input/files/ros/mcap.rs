//! The MCAP format.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use mcap::records::{Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use mcap::{MAGIC, McapError};

use super::container::{Container, not_a};
use super::message::{Channel, Message, seconds};
use super::{Error, bytes};

/// The most bytes read at once, so that a false length does not cause a large allocation.
const READ_BYTES: usize = 1 << 16;

pub(super) struct Mcap {
    file: BufReader<File>,
    reader: LinearReader,
    type_names: HashMap<[u8; 2], String>,
    channels: HashMap<u16, Arc<Channel>>,
    closed: bool,
    at_cut: bool,
    /// How many messages have been read with checksums verified. `None` after the file has been reopened
    /// without verification.
    checked: Option<usize>,
}

impl Mcap {
    pub(super) fn new(file: File) -> Result<Self, Error> {
        let mut file = BufReader::new(file);
        file.rewind()?;
        if bytes::up_to(&mut file, 8)? != MAGIC {
            return Err(not_a("an MCAP file"));
        }
        let closed = file.seek(SeekFrom::End(-8))? > 0 && bytes::up_to(&mut file, 8)? == MAGIC;
        file.rewind()?;
        let (type_names, channels) = Default::default();
        Ok(Self { file, reader: reader(true), type_names, channels, closed, at_cut: false, checked: Some(0) })
    }

    /// `None` at the end of the data section.
    fn read(&mut self) -> Result<Option<Message>, Error> {
        let mismatch = |part| Error::new(format!("{part} does not match its checksum"));
        while let Some(event) = self.reader.next_event() {
            let (opcode, mut record) = match event {
                Ok(LinearReadEvent::Record { opcode, data }) => (opcode, data),
                Ok(LinearReadEvent::ReadRequest(wanted)) => {
                    let count = self.file.read(self.reader.insert(wanted.min(READ_BYTES)))?;
                    self.reader.notify_read(count);
                    continue;
                }
                Err(McapError::BadChunkCrc { .. }) => return Err(mismatch("a chunk")),
                Err(McapError::BadDataCrc { .. }) => return Err(mismatch("the data section")),
                Err(error) => {
                    self.at_cut = !self.closed && matches!(error, McapError::UnexpectedEof);
                    return Err(Error::new(error));
                }
            };
            // Records with text are parsed here, as the library reserves whatever length a text claims.
            match opcode {
                0 | op::CHUNK => return Err(Error::new("a record is zeroed or out of place")),
                op::DATA_END | op::FOOTER => break,
                op::SCHEMA => drop(self.type_names.insert(bytes::array(&mut record)?, text(&mut record)?)),
                op::CHANNEL => {
                    let (id, schema) = (bytes::array(&mut record)?, bytes::array::<2>(&mut record)?);
                    let type_name = self.type_names.get(&schema).map_or("untyped", String::as_str);
                    let channel = Channel::new(text(&mut record)?, type_name, &text(&mut record)?);
                    self.channels.insert(u16::from_le_bytes(id), channel);
                }
                op::MESSAGE => {
                    let Ok(Record::Message { header, data }) = mcap::parse_record(opcode, record) else {
                        return Err(Error::new("a record ends too soon"));
                    };
                    let channel = self.channels.get(&header.channel_id);
                    return Message::new(channel, seconds(header.log_time), data.into()).map(Some);
                }
                _ => {}
            }
        }
        Ok(None)
    }
}

impl Container for Mcap {
    fn is_closed(&self) -> bool {
        self.closed
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        let message = self.read();
        // The last chunk of a truncated file cannot be verified, and a reader's options are fixed. So start
        // again with a reader that does not verify chunks, and skip the messages already returned.
        if let Some(count) = self.checked.take_if(|_| self.at_cut) {
            self.reader = reader(false);
            self.file.rewind()?;
            return (0..=count).try_fold(None, |_, _| self.read());
        }
        self.checked = self.checked.map(|count| count + 1);
        message.or_else(|error| Err(error.at(format!("before byte {}", self.file.stream_position()?))))
    }
}

fn reader(check_chunks: bool) -> LinearReader {
    let options = LinearReaderOptions::default()
        .with_prevalidate_chunk_crcs(check_chunks)
        .with_validate_data_section_crc(true)
        .with_record_length_limit(bytes::MAX_BYTES as usize);
    LinearReader::new_with_options(options)
}

fn text(record: &mut &[u8]) -> Result<String, Error> {
    Ok(bytes::text(&bytes::prefixed(record)?))
}
