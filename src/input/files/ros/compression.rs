//! Temporary copies of files that were compressed whole, as their readers must be able to seek.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use super::container::{Container, damaged};
use super::mcap::Mcap;
use super::names::Format;
use super::sqlite::{self, Database, SharedConnection};
use super::{Error, bytes};
use crate::ErrorKind;

/// How many times its own size a file may unpack to, beyond [`bytes::MAX_BYTES`].
const MAX_EXPANSION: u64 = 200;

pub(super) struct Unpacked {
    file: File,
    connection: Option<SharedConnection>,
    _name: Option<TempPath>,
    pub(super) is_cut: bool,
}

impl Unpacked {
    pub(super) fn new(path: &Path, format: Format) -> Result<Self, Error> {
        const REMEDY: &str = "unpack it with `zstd -d`";
        let cannot_copy = |error: io::Error| Error::new(error).remedy(REMEDY).with_kind(ErrorKind::Io);
        let (mut file, name) = NamedTempFile::new().map_err(cannot_copy)?.into_parts();
        let connection =
            matches!(format, Format::Sqlite).then(|| sqlite::connect(&name, false)).transpose()?;
        // On Unix, delete the file now. It stays usable while it is open, and nothing is left behind if the
        // process is killed.
        let _name = (!cfg!(unix)).then_some(name);

        let most = path.metadata()?.len().saturating_mul(MAX_EXPANSION).max(bytes::MAX_BYTES);
        let is_cut = match io::copy(&mut zstd::Decoder::new(File::open(path)?)?.take(most), &mut file) {
            Ok(size) if size < most => false,
            Ok(_) => return Err(Error::new(format!("it unpacks to over {most} bytes")).remedy(REMEDY)),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => true,
            Err(error) if error.raw_os_error().is_some() => return Err(cannot_copy(error)),
            Err(error) => return Err(damaged(Error::new(format!("zstd cannot unpack it ({error})")))),
        };
        if connection.is_some() {
            sqlite::turn_off_log(&mut file)?;
        }
        Ok(Self { file, connection, _name, is_cut })
    }

    /// The readers share one position in the file, so use one at a time.
    pub(super) fn open(&self) -> Result<Box<dyn Container>, Error> {
        let file = self.file.try_clone()?;
        Ok(match &self.connection {
            Some(connection) => Box::new(Database::new(file, connection.clone(), false)?),
            None => Box::new(Mcap::new(file)?),
        })
    }
}
