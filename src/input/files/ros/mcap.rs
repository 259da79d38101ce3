//! The MCAP format.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use super::container::{Container, not_a};
use super::message::{Channel, Message, seconds};
use super::{Error, bytes, compression};

const MAGIC: [u8; 8] = *b"\x89MCAP0\r\n";
const FOOTER: u8 = 0x02;
const SCHEMA: u8 = 0x03;
const CHANNEL: u8 = 0x04;
const MESSAGE: u8 = 0x05;
const CHUNK: u8 = 0x06;
const DATA_END: u8 = 0x0F;

pub(super) struct Mcap {
    file: BufReader<File>,
    chunk: Cursor<Vec<u8>>,
    type_names: HashMap<[u8; 2], String>,
    channels: HashMap<[u8; 2], Arc<Channel>>,
    closed: bool,
}

impl Mcap {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let mut file = BufReader::new(File::open(path)?);
        if bytes::up_to(&mut file, 8)? != MAGIC {
            return Err(not_a("an MCAP file"));
        }
        let closed = file.seek(SeekFrom::End(-8))? > 0 && bytes::array(&mut file)? == MAGIC;
        file.seek(SeekFrom::Start(8))?;
        Ok(Self {
            file,
            chunk: Cursor::default(),
            type_names: HashMap::new(),
            channels: HashMap::new(),
            closed,
        })
    }

    fn enter_chunk(&mut self, mut record: &[u8]) -> Result<(), Error> {
        let _first_and_last_time: [u8; 16] = bytes::array(&mut record)?;
        let size = u64::from_le_bytes(bytes::array(&mut record)?);
        let checksum = u32::from_le_bytes(bytes::array(&mut record)?);
        let method = string(&mut record)?;
        let length = u64::from_le_bytes(bytes::array(&mut record)?);
        let packed = record.get(..length as usize).unwrap_or(record);
        let records = compression::unpack(&method, packed, size, self.closed)?;
        if checksum != 0 && records.len() as u64 >= size && crc32fast::hash(&records) != checksum {
            return Err(Error::new("a chunk does not match its checksum"));
        }
        self.chunk = Cursor::new(records);
        Ok(())
    }

    fn add_schema(&mut self, mut record: &[u8]) -> Result<(), Error> {
        self.type_names.insert(bytes::array(&mut record)?, string(&mut record)?);
        Ok(())
    }

    fn add_channel(&mut self, mut record: &[u8]) -> Result<(), Error> {
        let (id, schema) = (bytes::array(&mut record)?, bytes::array::<2>(&mut record)?);
        let type_name = self.type_names.get(&schema).map_or("untyped", String::as_str);
        self.channels.insert(id, Channel::new(string(&mut record)?, type_name, &string(&mut record)?));
        Ok(())
    }

    fn message(&self, mut record: &[u8]) -> Result<Message, Error> {
        let channel = self.channels.get(&bytes::array::<2>(&mut record)?);
        let channel = channel.ok_or_else(|| Error::new("a message belongs to no topic"))?.clone();
        let _sequence: [u8; 4] = bytes::array(&mut record)?;
        let received = seconds(u64::from_le_bytes(bytes::array(&mut record)?));
        let _published: [u8; 8] = bytes::array(&mut record)?;
        Ok(Message { channel, received, data: record.to_vec() })
    }
}

impl Container for Mcap {
    fn is_closed(&self) -> bool {
        self.closed
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        loop {
            let in_chunk = !self.chunk.fill_buf()?.is_empty();
            let mut from: &mut dyn Read = if in_chunk { &mut self.chunk } else { &mut self.file };
            let [operation] = bytes::array(&mut from)?;
            let length = u64::from_le_bytes(bytes::array(&mut from)?);
            match operation {
                0 => return Err(Error::new("there are zeros in place of a record")),
                DATA_END | FOOTER if !in_chunk => return Ok(None),
                CHUNK if !in_chunk => {
                    let record = bytes::up_to(&mut from, length)?;
                    self.enter_chunk(&record)?;
                }
                SCHEMA | CHANNEL | MESSAGE => {
                    let record = bytes::exactly(&mut from, length)?;
                    match operation {
                        SCHEMA => self.add_schema(&record)?,
                        CHANNEL => self.add_channel(&record)?,
                        _ => return self.message(&record).map(Some),
                    }
                }
                _ if io::copy(&mut from.take(length), &mut io::sink())? == length => {}
                _ => return Err(Error::new("a record ends too soon")),
            }
        }
    }
}

fn string(record: &mut &[u8]) -> Result<String, Error> {
    Ok(bytes::text(&bytes::prefixed(record)?))
}
