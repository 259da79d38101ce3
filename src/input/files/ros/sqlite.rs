//! rosbag2's SQLite storage.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::message::{Channel, Container, Message, seconds};
use super::{Error, bytes};

/// About how much one query reads ahead.
const BATCH_BYTES: usize = 1 << 18;

pub(super) struct Database {
    connection: Connection,
    channels: HashMap<i64, Arc<Channel>>,
    batch: VecDeque<Result<Message, Error>>,
    last_row: i64,
    closed: bool,
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let closed = has_every_page(path)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri(path)?, flags).map_err(Error::new)?;
        let channels = channels(&connection).map_err(Error::new)?;
        Ok(Self { connection, channels, batch: VecDeque::new(), last_row: i64::MIN, closed })
    }

    fn read_batch(&mut self) -> rusqlite::Result<()> {
        let query = "SELECT rowid, topic_id, timestamp, data FROM messages WHERE rowid > ? ORDER BY rowid";
        let mut query = self.connection.prepare(query)?;
        let mut rows = query.query([self.last_row])?;
        let mut size = 0;
        while size < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            let (id, time, data): (i64, i64, Vec<u8>) = (row.get(0)?, row.get(2)?, row.get(3)?);
            // Rows out of order would be read again and again.
            let channel = self.channels.get(&row.get(1)?).filter(|_| id > self.last_row).cloned();
            let channel = channel.ok_or_else(|| Error::new("a message is out of order or has no topic"));
            self.last_row = id;
            size += size_of::<Message>() + data.len();
            let received = seconds(time.max(0) as u64);
            self.batch.push_back(channel.map(|channel| Message { channel, received, data }));
        }
        Ok(())
    }
}

impl Container for Database {
    fn is_closed(&self) -> bool {
        self.closed
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        if self.batch.is_empty()
            && let Err(error) = self.read_batch()
        {
            self.batch.push_back(Err(Error::new(error)));
        }
        self.batch.pop_front().transpose()
    }
}

fn channels(connection: &Connection) -> rusqlite::Result<HashMap<i64, Arc<Channel>>> {
    // Without this, SQLite refuses all of a file that lacks its last pages.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    // A view could make up rows for ever.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    // Each page is read once.
    connection.execute_batch("PRAGMA cache_size = 16")?;
    let mut query = connection.prepare("SELECT id, name, type, serialization_format FROM topics")?;
    let channels = query.query_map([], |row| {
        let (type_name, encoding): (String, String) = (row.get(2)?, row.get(3)?);
        Ok((row.get(0)?, Channel::new(row.get(1)?, &type_name, &encoding)))
    })?;
    channels.collect()
}

fn has_every_page(path: &Path) -> Result<bool, Error> {
    let header = bytes::up_to(&mut File::open(path)?, 32)?;
    if header.len() < 32 || !header.starts_with(b"SQLite format 3\0") {
        return Err(Error::new("the file does not start as an SQLite database"));
    }
    let page_size = match u16::from_be_bytes([header[16], header[17]]) {
        1 => 1 << 16,
        size => u64::from(size),
    };
    let pages = u32::from_be_bytes(bytes::array(&mut &header[28..])?);
    Ok(path.metadata()?.len() >= page_size * u64::from(pages))
}

/// As immutable, SQLite writes nothing beside the file, but it would also miss a write-ahead log.
fn uri(path: &Path) -> Result<String, Error> {
    let has_log = path.with_extension("db3-wal").metadata().is_ok_and(|log| log.len() > 0);
    let path = std::path::absolute(path)?;
    let escaped: String =
        path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    Ok(format!("file:{escaped}?immutable={}", u8::from(!has_log)))
}
