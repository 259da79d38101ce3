//! rosbag2's SQLite storage.

mod pages;

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::Error;
use super::container::{Container, damaged};
use super::message::{Channel, Message, seconds};
use pages::Pages;

/// About how much one query reads ahead.
const BATCH_BYTES: usize = 1 << 18;

pub(super) struct Database {
    rows: Box<dyn Iterator<Item = Result<Row, Error>> + Send>,
    channels: HashMap<i64, Arc<Channel>>,
    closed: bool,
}

/// A row of the table `messages`.
struct Row {
    topic: i64,
    nanoseconds: i64,
    data: Vec<u8>,
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let mut pages = Pages::open(path)?;
        let has_log = path.with_extension("db3-wal").metadata().is_ok_and(|log| log.len() > 0);
        let closed = pages.are_all_there();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri(path, has_log)?, flags).map_err(Error::new)?;
        let channels = channels(&connection, closed).map_err(|error| damaged(Error::new(error)))?;
        let rows: Box<dyn Iterator<Item = _> + Send> = if closed || has_log {
            Box::new(Query { connection, batch: VecDeque::new(), last_id: i64::MIN })
        } else {
            Box::new(std::iter::from_fn(move || pages.next_row().map(Ok)))
        };
        Ok(Self { rows, channels, closed })
    }
}

impl Container for Database {
    fn is_closed(&self) -> bool {
        self.closed
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        let Some(Row { topic, nanoseconds, data }) = self.rows.next().transpose()? else { return Ok(None) };
        let channel = self.channels.get(&topic).ok_or_else(|| Error::new("a message belongs to no topic"))?;
        Ok(Some(Message { channel: channel.clone(), received: seconds(nanoseconds.max(0) as u64), data }))
    }
}

/// The rows in batches, since a statement cannot be kept beside the connection that it borrows.
struct Query {
    connection: Connection,
    batch: VecDeque<Result<Row, Error>>,
    last_id: i64,
}

impl Query {
    fn read_batch(&mut self) -> rusqlite::Result<()> {
        let query = "SELECT rowid, topic_id, timestamp, data FROM messages WHERE rowid > ? ORDER BY rowid";
        let mut query = self.connection.prepare(query)?;
        let mut rows = query.query([self.last_id])?;
        let mut size = 0;
        while size < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            let (id, topic, nanoseconds, data): (i64, i64, i64, Vec<u8>) = row.try_into()?;
            size += size_of::<Row>() + data.len();
            // Rows out of order would be read again and again.
            let row = (id > self.last_id).then_some(Row { topic, nanoseconds, data });
            self.batch.push_back(row.ok_or_else(|| Error::new("a message is out of order")));
            self.last_id = id;
        }
        Ok(())
    }
}

impl Iterator for Query {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.batch.is_empty()
            && let Err(error) = self.read_batch()
        {
            self.batch.push_back(Err(Error::new(error)));
        }
        self.batch.pop_front()
    }
}

/// Of a file that was not closed, those before the cut will do.
fn channels(connection: &Connection, closed: bool) -> rusqlite::Result<HashMap<i64, Arc<Channel>>> {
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
    channels.take_while(|channel| closed || channel.is_ok()).collect()
}

/// As immutable, SQLite writes nothing beside the file, but it would also miss a write-ahead log.
fn uri(path: &Path, has_log: bool) -> Result<String, Error> {
    let path = std::path::absolute(path)?;
    let escaped: String =
        path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    Ok(format!("file:{escaped}?immutable={}", u8::from(!has_log)))
}
