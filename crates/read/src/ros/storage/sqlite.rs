//! rosbag2's SQLite storage.
//!
//! A cut or a killed recorder can lose the pages by which SQLite finds the rows of a table, and so hide them all.
//! But a recorder only appends, so the rows lie in order in the pages that remain. Where the table breaks off, the
//! rest of the file is copied, and SQLite reads each page of the copy as if it were the table's root.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rusqlite::config::DbConfig::{SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_WRITABLE_SCHEMA};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use tempfile::{NamedTempFile, TempPath};

use super::bytes;
use super::message::{Channel, Container, Message, damaged, not_a, seconds};
use crate::error::Error;

/// About how much one query reads ahead.
const BATCH_BYTES: u64 = 1 << 18;
/// The schema lies within this much of a file's start.
const SCHEMA_BYTES: u64 = 1 << 20;

pub struct Database {
    file: File,
    connection: Mutex<Connection>,
    has_log: bool,
    _name: Option<TempPath>,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let has_log = path.with_extension("db3-wal").metadata().is_ok_and(|log| log.len() > 0);
        let (file, path) = (File::open(path)?, std::path::absolute(path)?);
        let name: String =
            path.as_os_str().as_encoded_bytes().iter().map(|it| format!("%{it:02X}")).collect();
        // As immutable, SQLite writes nothing beside the file, but it would also miss a write-ahead log.
        let uri = format!("file:{name}?immutable={}", u8::from(!has_log));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri, flags).map_err(Error::new)?.into();
        Ok(Self { file, connection, has_log, _name: None })
    }

    /// A temporary database. On Unix it has no name, so nothing is left behind if the process is killed.
    pub fn temporary(fill: impl FnOnce(&mut File) -> Result<(), Error>) -> Result<Self, Error> {
        let (mut file, name) = NamedTempFile::new()?.into_parts();
        let connection = Connection::open(&name).map_err(Error::new)?.into();
        let _name = (!cfg!(unix)).then_some(name);
        fill(&mut file)?;
        // These bytes of the header say that there is no write-ahead log. Otherwise SQLite would create one.
        file.seek(SeekFrom::Start(18))?;
        file.write_all(&[1, 1])?;
        Ok(Self { file, connection, has_log: false, _name })
    }

    pub fn read(self: Arc<Self>) -> Result<Container, Error> {
        let (mut file, length) = (&self.file, self.file.metadata()?.len());
        file.rewind()?;
        if length < 100 || bytes::up_to(&mut file, 16)? != b"SQLite format 3\0" {
            return Err(not_a("an SQLite database"));
        }
        let mut rows = Rows::new(self, length).map_err(|error| damaged(Error::new(error)))?;
        Ok(Container { is_closed: rows.is_closed, next_message: Box::new(move || rows.next_message()) })
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The messages in batches, since a statement cannot be kept beside the connection that it borrows.
struct Rows {
    database: Arc<Database>,
    is_closed: bool,
    length: u64,
    page_size: u64,
    channels: HashMap<i64, Arc<Channel>>,
    batch: VecDeque<Message>,
    last_id: Option<i64>,
    bytes_read: u64,
    /// Once the table has broken off: the page of the copy that is its root.
    root: Option<u64>,
}

impl Rows {
    fn new(database: Arc<Database>, length: u64) -> rusqlite::Result<Self> {
        let connection = database.lock();
        let pragma =
            |name| connection.pragma_query_value(None, name, |row| row.get(0)).map(|it: u32| u64::from(it));
        // A view in a malformed file could generate rows without end.
        connection.set_db_config(SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        // SQLite refuses all of a file that lacks its last pages, unless the schema is writable.
        connection.set_db_config(SQLITE_DBCONFIG_WRITABLE_SCHEMA, false)?;
        let pages = pragma("page_count").unwrap_or(0);
        connection.execute_batch("PRAGMA writable_schema = ON; PRAGMA cache_size = 16")?;
        let page_size = pragma("page_size")?;
        // A recorder that is killed can leave a last row that points past the end of the file.
        let last = "SELECT data FROM messages ORDER BY rowid DESC LIMIT 1";
        let has_last = connection.prepare(last)?.query_row([], |_| Ok(())).optional().is_ok();
        let is_closed = has_last && !database.has_log && pages * page_size == length;
        let channels = connection
            .prepare("SELECT id, name, type, serialization_format FROM topics")?
            .query_map([], |row| {
                let (id, topic, type_name, encoding): (i64, String, String, String) = row.try_into()?;
                Ok((id, Channel::new(topic, &type_name, &encoding)))
            })?
            .take_while(|channel| is_closed || channel.is_ok())
            .collect::<Result<_, _>>()?;
        drop(connection);
        let (batch, last_id, bytes_read, root) = Default::default();
        Ok(Self { database, is_closed, length, page_size, channels, batch, last_id, bytes_read, root })
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        // SQLite would fill a page that is cut in two with zeros, so such a file is read only from a copy.
        if self.root.is_none() && !self.database.has_log && !self.length.is_multiple_of(self.page_size) {
            self.copy_the_rest()?;
        }
        while self.batch.is_empty() {
            match (self.read_batch(), self.root) {
                (Err(error), _) if self.is_closed => return Err(error),
                _ if !self.batch.is_empty() => {}
                (Err(_), None) if !self.database.has_log => self.copy_the_rest()?,
                (_, Some(root)) if root < self.length / self.page_size => self.set_root(root + 1)?,
                _ => break,
            }
        }
        Ok(self.batch.pop_front())
    }

    fn read_batch(&mut self) -> Result<(), Error> {
        let query = "SELECT rowid, topic_id, timestamp, data FROM messages WHERE rowid > ? ORDER BY rowid";
        let (connection, enough) = (self.database.lock(), self.bytes_read + BATCH_BYTES);
        let mut query = connection.prepare(query).map_err(Error::new)?;
        for row in
            query.query_map([self.last_id.unwrap_or(i64::MIN)], |row| row.try_into()).map_err(Error::new)?
        {
            let (id, topic, time, data): (i64, i64, i64, Vec<u8>) = row.map_err(Error::new)?;
            // Rows out of order would be read again and again, and a gap in a broken table is lost messages.
            let follows = |last: i64| id > last && (self.is_closed || id - 1 == last);
            ensure!(self.last_id.is_none_or(follows), "a message is out of order");
            let size = data.len() as u64 + 1;
            self.batch.push_back(Message::new(self.channels.get(&topic), seconds(time.max(0) as u64), data)?);
            (self.last_id, self.bytes_read) = (Some(id), self.bytes_read + size);
            if self.bytes_read > enough {
                break;
            }
        }
        Ok(())
    }

    /// Leaves a hole in place of the messages that have been read.
    fn copy_the_rest(&mut self) -> Result<(), Error> {
        let (mut file, end) = (&self.database.file, self.length - self.length % self.page_size);
        let copy = Database::temporary(|copy| {
            for part in
                [0..SCHEMA_BYTES.min(end), self.bytes_read.saturating_sub(2 * self.page_size).min(end)..end]
            {
                file.seek(SeekFrom::Start(part.start))?;
                copy.seek(SeekFrom::Start(part.start))?;
                io::copy(&mut file.take(part.end - part.start), copy)?;
            }
            Ok(())
        })?;
        let setup = "PRAGMA writable_schema = ON; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF";
        copy.lock().execute_batch(setup).map_err(Error::new)?;
        self.database = copy.into();
        self.set_root(2)
    }

    /// Moves on to `page`, or further if the messages that have been read must fill the pages before it.
    fn set_root(&mut self, page: u64) -> Result<(), Error> {
        let page = *self.root.insert(page.max(self.bytes_read / self.page_size));
        let change = format!(
            "UPDATE sqlite_schema SET rootpage = {page} WHERE name = 'messages';
             PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON"
        );
        self.database.lock().execute_batch(&change).map_err(Error::new)
    }
}
