//! rosbag2's SQLite storage.

mod pages;

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::Error;
use super::container::{Container, damaged};
use super::message::{Channel, Message, seconds};
use pages::{Pages, Row};

/// About how much one query reads ahead.
const BATCH_BYTES: usize = 1 << 18;

/// The temporary copy of a compressed file is deleted once it is open, so it cannot be opened again. All passes
/// over it share one connection.
pub(super) type SharedConnection = Arc<Mutex<Connection>>;

pub(super) struct Database {
    rows: Box<dyn Iterator<Item = Result<Row, Error>> + Send>,
    channels: HashMap<i64, Arc<Channel>>,
    closed: bool,
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let has_log = path.with_extension("db3-wal").metadata().is_ok_and(|log| log.len() > 0);
        // As immutable, SQLite writes nothing beside the file, but it would also miss a write-ahead log.
        Self::new(File::open(path)?, connect(path, !has_log)?, has_log)
    }

    pub(super) fn new(file: File, connection: SharedConnection, has_log: bool) -> Result<Self, Error> {
        let mut pages = Pages::new(file)?;
        let whole = !has_log && pages.are_as_many_as_claimed();
        let (channels, closed) = inspect(&connection, whole).map_err(|error| damaged(Error::new(error)))?;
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
        Message::new(self.channels.get(&topic), seconds(nanoseconds.max(0) as u64), data).map(Some)
    }
}

/// The rows in batches, since a statement cannot be kept beside the connection that it borrows.
struct Query {
    connection: SharedConnection,
    batch: VecDeque<Result<Row, Error>>,
    last_id: i64,
}

impl Query {
    fn read_batch(&mut self) -> rusqlite::Result<()> {
        let query = "SELECT rowid, topic_id, timestamp, data FROM messages WHERE rowid > ? ORDER BY rowid";
        let connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let mut query = connection.prepare(query)?;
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

/// Returns the topics, and whether the recorder closed the file. If it did not, topics that cannot be read are
/// left out.
fn inspect(
    connection: &SharedConnection,
    whole: bool,
) -> rusqlite::Result<(HashMap<i64, Arc<Channel>>, bool)> {
    let connection = connection.lock().unwrap_or_else(PoisonError::into_inner);
    // Without this, SQLite refuses all of a file that lacks its last pages.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    // A view in a malformed file could generate rows without end.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    // Each page is read once.
    connection.execute_batch("PRAGMA cache_size = 16")?;
    // A recorder that is killed can leave a last row that points past the end of the file.
    let mut last = connection.prepare("SELECT data FROM messages ORDER BY rowid DESC LIMIT 1")?;
    let closed = whole && last.query_row([], |_| Ok(())).optional().is_ok();
    let mut query = connection.prepare("SELECT id, name, type, serialization_format FROM topics")?;
    let channels = query.query_map([], |row| {
        let (type_name, encoding): (String, String) = (row.get(2)?, row.get(3)?);
        Ok((row.get(0)?, Channel::new(row.get(1)?, &type_name, &encoding)))
    })?;
    Ok((channels.take_while(|channel| closed || channel.is_ok()).collect::<Result<_, _>>()?, closed))
}

/// Opens the file now. Unless it is immutable, it may still be empty and be filled before the first query.
pub(super) fn connect(path: &Path, immutable: bool) -> Result<SharedConnection, Error> {
    let path = std::path::absolute(path)?;
    let escaped: String =
        path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let uri = format!("file:{escaped}?immutable={}", u8::from(immutable));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Ok(Arc::new(Mutex::new(Connection::open_with_flags(uri, flags).map_err(Error::new)?)))
}

/// Marks a copy as having no write-ahead log. Otherwise SQLite would create one beside it.
pub(super) fn turn_off_log(copy: &mut File) -> io::Result<()> {
    const FORMAT_VERSIONS: SeekFrom = SeekFrom::Start(18);
    copy.seek(FORMAT_VERSIONS)?;
    copy.write_all(&[1, 1])
}
