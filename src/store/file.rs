//! Loading and saving.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::old;
use super::sections::{self, Filled, Section};
use super::source::{MAX_BYTES, Source};
use crate::error::{Error, damaged};
use crate::model::Model;
use crate::whole_file;

const MAGIC: &[u8; 8] = b"nearmark";

impl Model {
    /// Reads a model file.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, or is from a newer version.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        in_file(path.as_ref(), |path| {
            let file = File::open(path)?;
            Self::read(&file, file.metadata()?.len())
        })
    }

    /// Reads a model file that is in memory, such as one built into a program.
    ///
    /// # Errors
    /// If the bytes are damaged, or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::read(bytes, bytes.len() as u64)
    }

    /// Writes the model. Whatever happens, `path` holds either this model whole or what it held before.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        in_file(path.as_ref(), |path| whole_file::write(path, |out| self.write(out))?)
    }

    /// The bytes of its file, which [`from_bytes`](Self::from_bytes) reads.
    ///
    /// # Errors
    /// If the model is larger than a model file may be.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).map(|()| bytes)
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> Result<(), Error> {
        let sections = sections::of(self)?;
        check_size(sections.iter().map(|it| it.length as u64).sum())?;
        let mut summed = Summed { out, checksum: crc32fast::Hasher::new(), fault: None };
        summed.write_all(&[&MAGIC[..], &Self::FORMAT.to_le_bytes()].concat())?;
        for Filled { section: Section { name, version }, length, write } in sections {
            write!(summed, "{name:\0<12}")?;
            summed.write_all(&[&version.to_le_bytes()[..], &(length as u64).to_le_bytes()].concat())?;
            write(&mut summed)?;
        }
        let Summed { out, checksum, fault } = summed;
        Ok(fault.map_or_else(|| out.write_all(&checksum.finalize().to_le_bytes()), Err)?)
    }

    fn read(reader: impl Read, size: u64) -> Result<Self, Error> {
        let mut source = Source::new(reader, size);
        if size < 12 || source.array().is_ok_and(|start| start != *MAGIC) {
            return Err(Error::Format("this is not a nearmark model; training makes one".into()));
        }
        check_size(size)?;
        let format = u32::from_le_bytes(source.array()?);
        let contents = match format {
            0 => return Err(damaged("its format is 0")),
            1 | 2 => old::read(format, source)?,
            Self::FORMAT => {
                let mut found = Vec::new();
                while source.left > 0 {
                    let name =
                        String::from_utf8_lossy(&source.array::<12>()?).trim_end_matches('\0').to_owned();
                    let (version, length) =
                        (u32::from_le_bytes(source.array()?), u64::from_le_bytes(source.array()?));
                    found.push((name, version, source.bytes(length)?));
                }
                source.finish()?;
                sections::read(found)?
            }
            _ => return Err(sections::too_new(format_args!("format {format}"))),
        };
        contents.into_model(format)
    }
}

/// Sums what is written. It keeps the first fault for the end, as the encoder would drop its cause.
struct Summed<'a> {
    out: &'a mut dyn Write,
    checksum: crc32fast::Hasher,
    fault: Option<io::Error>,
}

impl Write for Summed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.checksum.update(bytes);
        self.fault = self.fault.take().or_else(|| self.out.write_all(bytes).err());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn check_size(size: u64) -> Result<(), Error> {
    let too_large = || Error::Format(format!("the model has {size} bytes, and the limit is {MAX_BYTES}"));
    (size <= MAX_BYTES).then_some(()).ok_or_else(too_large)
}

fn in_file<T>(path: &Path, work: impl FnOnce(&Path) -> Result<T, Error>) -> Result<T, Error> {
    work(path).map_err(|cause| Error::File { path: path.to_owned(), cause: Box::new(cause) })
}
