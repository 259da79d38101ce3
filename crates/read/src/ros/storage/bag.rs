//! The ROS 1 bag format, version 2.0.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek, Take};
use std::path::Path;
use std::sync::Arc;

use super::bytes;
use super::message::{Channel, Container, Message, damaged, not_a};
use crate::error::Error;
use crate::options::MAX_BYTES;

const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
const MESSAGE: u8 = 2;
const INDEX: u8 = 4;
const CHUNK: u8 = 5;
const CONNECTION: u8 = 7;
const INDEX_ENTRY_BYTES: u64 = 12;

struct Bag {
    /// Ends where the index starts.
    file: Take<BufReader<File>>,
    chunk: Cursor<Vec<u8>>,
    channels: HashMap<[u8; 4], Arc<Channel>>,
    is_closed: bool,
}

pub fn open(path: &Path) -> Result<Container, Error> {
    let mut file = BufReader::new(File::open(path)?);
    if bytes::up_to(&mut file, MAGIC.len() as u64)? != MAGIC {
        return Err(not_a("a ROS 1 bag of version 2.0"));
    }
    let header = Header(bytes::prefixed(&mut file).map_err(damaged)?);
    let _padding = bytes::prefixed(&mut file).map_err(damaged)?;
    let index = u64::from_le_bytes(header.number("index_pos").map_err(damaged)?);
    let is_plain = header.field("encryptor").unwrap_or_default().is_empty();
    ensure!(is_plain, "the bag is encrypted", "run `rosbag decrypt` on it");
    let (start, length) = (file.stream_position()?, path.metadata()?.len());
    let is_closed = (start..=length).contains(&index);
    let file = file.take(if is_closed { index - start } else { u64::MAX });
    let mut bag = Bag { file, chunk: Cursor::default(), channels: HashMap::new(), is_closed };
    Ok(Container { is_closed, next_message: Box::new(move || bag.next_message()) })
}

impl Bag {
    fn enter_chunk(&mut self, header: &Header) -> Result<(), Error> {
        let method = bytes::text(header.field("compression")?);
        // If recording was interrupted, both sizes of the unfinished chunk are still 0.
        let known = |size| match u32::from_le_bytes(size) {
            0 if !self.is_closed => MAX_BYTES,
            size => size.into(),
        };
        let (size, length) = (known(header.number("size")?), known(bytes::array(&mut self.file)?));
        // The records of a plain chunk are read straight from the file.
        if method == "none" {
            return Ok(());
        }
        ensure!(size <= MAX_BYTES, "a chunk claims {size} bytes; it may have {MAX_BYTES}");
        let packed = bytes::up_to(&mut self.file, length)?;
        let reader: Box<dyn Read> = match method.as_str() {
            "bz2" => Box::new(bzip2::bufread::BzDecoder::new(&packed[..])),
            "lz4" => Box::new(lz4::Decoder::new(&packed[..])?),
            "zstd" => Box::new(zstd::Decoder::with_buffer(&packed[..])?),
            _ => bail!("the compression {method:?} is not bz2, lz4 or zstd"),
        };
        self.chunk = Cursor::default();
        // Asking for one byte more makes the decompressor reach its checksum.
        let read = reader.take(size + 1).read_to_end(self.chunk.get_mut());
        ensure!(
            !self.is_closed || read? as u64 == size,
            "a chunk does not unpack to the {size} bytes that it claims"
        );
        Ok(())
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        loop {
            let in_chunk = !self.chunk.fill_buf()?.is_empty();
            let mut from: &mut dyn BufRead = if in_chunk { &mut self.chunk } else { &mut self.file };
            if from.fill_buf()?.is_empty() {
                return Ok(None);
            }
            let header = Header(bytes::prefixed(&mut from)?);
            let [operation] = header.number("op")?;
            if operation == CHUNK && !in_chunk {
                self.enter_chunk(&header)?;
                continue;
            }
            let mut length = u32::from_le_bytes(bytes::array(&mut from)?).into();
            if operation == INDEX {
                // Early recorders stated a wrong length here. The count of entries is right.
                length = INDEX_ENTRY_BYTES * u64::from(u32::from_le_bytes(header.number("count")?));
            }
            let data = bytes::exactly(&mut from, length)?;
            if operation == CONNECTION {
                let type_name = bytes::text(Header(data).field("type")?);
                let channel = Channel::new(bytes::text(header.field("topic")?), &type_name, "ros1");
                self.channels.insert(header.number("conn")?, channel);
            } else if operation == MESSAGE {
                let channel = self.channels.get(&header.number("conn")?);
                let time = u64::from_le_bytes(header.number("time")?);
                let received = f64::from(time as u32) + (time >> 32) as f64 / 1e9;
                return Message::new(channel, received, data).map(Some);
            }
        }
    }
}

/// Fields of the form `name=value`, each after its length.
struct Header(Vec<u8>);

impl Header {
    fn field(&self, name: &str) -> Result<&[u8], Error> {
        let mut rest = self.0.as_slice();
        let mut fields = std::iter::from_fn(|| {
            let (length, after) = rest.split_first_chunk()?;
            let (field, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            rest = after;
            Some(field)
        });
        fields
            .find_map(|field| field.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
            .ok_or_else(|| error!("a record lacks its field `{name}`"))
    }

    fn number<const N: usize>(&self, name: &str) -> Result<[u8; N], Error> {
        self.field(name)?.try_into().map_err(|_| error!("a record's `{name}` is not {N} bytes"))
    }
}
