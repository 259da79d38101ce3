//! The MCAP format.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::sync::Arc;

use mcap::records::{Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use mcap::{MAGIC, McapError};

use super::bytes;
use super::message::{Channel, Container, Message, not_a, seconds};
use crate::error::Error;
use crate::options::MAX_BYTES;

struct Mcap {
    file: BufReader<File>,
    /// Of the file so far.
    checksum: crc32fast::Hasher,
    type_names: HashMap<[u8; 2], String>,
    channels: HashMap<u16, Arc<Channel>>,
    /// The rest of the latest chunk.
    messages: VecDeque<Message>,
}

pub fn open(file: File) -> Result<Container, Error> {
    let mut file = BufReader::new(file);
    let is_closed =
        file.seek(SeekFrom::End(-8)).is_ok_and(|at| at > 0) && bytes::up_to(&mut file, 8)? == MAGIC;
    file.rewind()?;
    if bytes::up_to(&mut file, 8)? != MAGIC {
        return Err(not_a("an MCAP file"));
    }
    let (checksum, type_names, channels, messages) = Default::default();
    let mut mcap = Mcap { file, checksum, type_names, channels, messages };
    mcap.checksum.update(MAGIC);
    let next = move || {
        mcap.next_message()
            .or_else(|error| Err(error.at(format!("before byte {}", mcap.file.stream_position()?))))
    };
    Ok(Container { is_closed, next_message: Box::new(next) })
}

impl Mcap {
    /// `None` at the end of the data section.
    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        while self.messages.is_empty() {
            let head @ [opcode, length @ ..] = bytes::array::<9>(&mut self.file)?;
            let length = u64::from_le_bytes(length);
            if opcode == op::DATA_END {
                let (saved, found) =
                    (u32::from_le_bytes(bytes::array(&mut self.file)?), self.checksum.clone());
                ensure!(
                    saved == 0 || saved == found.finalize(),
                    "the data section does not match its checksum"
                );
            }
            if opcode == op::DATA_END || opcode == op::FOOTER {
                return Ok(None);
            }
            let body = bytes::up_to(&mut self.file, length.min(MAX_BYTES))?;
            let is_whole = body.len() as u64 == length;
            ensure!(is_whole || (body.len() as u64) < MAX_BYTES, "a record has over {MAX_BYTES} bytes");
            self.checksum.update(&head);
            self.checksum.update(&body);
            match (opcode, is_whole) {
                (op::CHUNK, true) => self.add_chunk(&head, &body, true)?,
                // The file ends in this chunk, so the next call fails.
                (op::CHUNK, false) => drop(self.add_chunk(&head, &body, false)),
                (_, true) => self.add(opcode, &body)?,
                (_, false) => bail!("a record ends too soon"),
            }
        }
        Ok(self.messages.pop_front())
    }

    /// Only a whole chunk has a checksum to compare with.
    fn add_chunk(&mut self, head: &[u8], body: &[u8], is_whole: bool) -> Result<(), Error> {
        let options = LinearReaderOptions::default().with_skip_start_magic(true).with_skip_end_magic(true);
        let options =
            options.with_prevalidate_chunk_crcs(is_whole).with_record_length_limit(MAX_BYTES as usize);
        let mut reader = LinearReader::new_with_options(options);
        for part in [head, body] {
            reader.insert(part.len()).copy_from_slice(part);
            reader.notify_read(part.len());
        }
        while let Some(event) = reader.next_event() {
            match event {
                Ok(LinearReadEvent::Record { opcode, data }) => self.add(opcode, data)?,
                Ok(LinearReadEvent::ReadRequest(_)) => reader.notify_read(0),
                Err(McapError::BadChunkCrc { .. }) => bail!("a chunk does not match its checksum"),
                Err(error) => bail!("{error}"),
            }
        }
        Ok(())
    }

    /// Records with text are parsed here, as the library reserves whatever length a text claims.
    fn add(&mut self, opcode: u8, mut record: &[u8]) -> Result<(), Error> {
        let text = |record: &mut &[u8]| bytes::prefixed(record).map(|text| bytes::text(&text));
        match opcode {
            0 | op::CHUNK => bail!("a record is zeroed or out of place"),
            op::SCHEMA => drop(self.type_names.insert(bytes::array(&mut record)?, text(&mut record)?)),
            op::CHANNEL => {
                let (id, schema) = (bytes::array(&mut record)?, bytes::array::<2>(&mut record)?);
                let type_name = self.type_names.get(&schema).map_or("untyped", String::as_str);
                let channel = Channel::new(text(&mut record)?, type_name, &text(&mut record)?);
                self.channels.insert(u16::from_le_bytes(id), channel);
            }
            op::MESSAGE => {
                let Ok(Record::Message { header, data }) = mcap::parse_record(opcode, record) else {
                    bail!("a record ends too soon");
                };
                let channel = self.channels.get(&header.channel_id);
                self.messages.push_back(Message::new(channel, seconds(header.log_time), data.into())?);
            }
            _ => {}
        }
        Ok(())
    }
}
