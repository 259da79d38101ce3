//! The model file: a header, four sections and a checksum. `docs/reference.md` has the layout.
//!
//! Each version of the sections is a module of private types that never change. They convert to and from today's
//! types, so changing those cannot change a file.

mod convert;
pub(super) mod v1;
pub(super) mod v2;

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use super::error::{Error, damaged};
use super::lookup::{LANES, Row};
use super::map::Map;
use super::model::{Format, Model};
use crate::whole_file;

const MAGIC: &[u8; 8] = b"nearmark";
const VERSION: u32 = Format::NEWEST as u32;

/// The magic, the version, and the lengths of the sections.
const HEADER: usize = 8 + 4 + 4 * 8;
const CHECKSUM: usize = 4;

const MAX_BYTES: u64 = 16 << 30;

/// The settings, the places and the pieces of the weights.
type Sections<'a> = (Vec<u8>, Vec<u8>, Vec<Cow<'a, [u8]>>);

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

    fn write(&self, out: &mut dyn Write) -> Result<(), Error> {
        let (settings, places, weights) = match self.format {
            Format::V1 => v1::encode(&self.parts)?,
            Format::V2 => v2::encode(&self.parts)?,
        };
        let lengths =
            [settings.len(), places.len(), weights.iter().map(|it| it.len()).sum(), self.kept_frames.len()];
        let lengths = lengths.map(|length| length as u64);
        check_size(lengths)?;
        let header =
            [&MAGIC[..], &(self.format as u32).to_le_bytes(), lengths.map(u64::to_le_bytes).as_flattened()]
                .concat();
        let mut checksum = crc32fast::Hasher::new();
        let weights = weights.iter().map(|piece| &piece[..]);
        for bytes in
            [&header[..], &settings, &places].into_iter().chain(weights).chain([&self.kept_frames[..]])
        {
            checksum.update(bytes);
            out.write_all(bytes)?;
        }
        Ok(out.write_all(&checksum.finalize().to_le_bytes())?)
    }

    fn read(source: impl Read, size: u64) -> Result<Self, Error> {
        let mut source = Checked { source, checksum: crc32fast::Hasher::new() };
        let (format, [settings, places, entries, kept_frames]) = source.header(size)?;
        let (settings, places) = (source.section::<u8>(settings)?, source.section::<u8>(places)?);
        let (entries, kept_frames) = (source.section::<Row>(entries)?, source.section::<u8>(kept_frames)?);
        source.finish()?;

        let ((settings, layout, weights), site) = match format {
            Format::V1 => (v1::decode(&settings, &places, entries)?, None),
            Format::V2 => v2::decode(&settings, &places, entries)?,
        };
        let map = Map::new(layout).map_err(damaged)?;
        settings.learning.check(&settings.stage).map_err(damaged)?;
        if !weights.are_valid_for(&settings, map.places()) || !settings.calibration.is_valid() {
            return Err(damaged("its weights do not fit its settings"));
        }
        let site = site.map(|site| site.thaw(&settings, &map)).transpose()?;
        Ok(Self { format, ..Self::new(settings, map, weights, site, kept_frames) })
    }
}

/// A reader that keeps the checksum of what has passed through it.
struct Checked<R> {
    source: R,
    checksum: crc32fast::Hasher,
}

impl<R: Read> Checked<R> {
    /// The format, and the lengths of the sections, which together are no larger than the file.
    fn header(&mut self, size: u64) -> Result<(Format, [usize; 4]), Error> {
        let header = self.section::<u8>(size.min(HEADER as u64) as usize)?;
        let Some((version, lengths)) = header.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk())
        else {
            return Err(Error::Format("this is not a nearmark model; `Trainer::train` makes one".into()));
        };
        let format = match u32::from_le_bytes(*version) {
            0 => return Err(damaged("its format is 0")),
            1 => Format::V1,
            2 => Format::V2,
            newer => {
                let problem = format!(
                    "the model has format {newer}, newer than this nearmark's {VERSION}; upgrade nearmark"
                );
                return Err(Error::Format(problem));
            }
        };
        let &[a, b, c, d] = lengths.as_chunks().0 else { return Err(damaged("it is cut short")) };
        let lengths = [a, b, c, d].map(u64::from_le_bytes);
        let expected = check_size(lengths)?;
        if expected != size || !lengths[2].is_multiple_of(LANES as u64) || usize::try_from(size).is_err() {
            return Err(damaged(format_args!("it has {size} bytes, and its header says {expected}")));
        }
        Ok((format, lengths.map(|length| length as usize)))
    }

    fn section<T: bytemuck::Pod>(&mut self, bytes: usize) -> Result<Vec<T>, Error> {
        let mut section = bytemuck::allocation::try_zeroed_vec::<T>(bytes / size_of::<T>())
            .map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        // In pieces, so that each is summed while it is still in the cache.
        for piece in bytemuck::cast_slice_mut::<T, u8>(&mut section).chunks_mut(1 << 18) {
            self.source.read_exact(piece)?;
            self.checksum.update(piece);
        }
        Ok(section)
    }

    fn finish(mut self) -> Result<(), Error> {
        let mut stored = [0; CHECKSUM];
        self.source.read_exact(&mut stored)?;
        if u32::from_le_bytes(stored) == self.checksum.finalize() {
            Ok(())
        } else {
            Err(damaged("its checksum is wrong"))
        }
    }
}

/// The size of a file with sections of these lengths.
fn check_size(lengths: [u64; 4]) -> Result<u64, Error> {
    let size = lengths.into_iter().fold((HEADER + CHECKSUM) as u64, u64::saturating_add);
    if size > MAX_BYTES {
        return Err(Error::Format(format!("the model claims {size} bytes, and the limit is {MAX_BYTES}")));
    }
    Ok(size)
}

fn in_file<T>(path: &Path, work: impl FnOnce(&Path) -> Result<T, Error>) -> Result<T, Error> {
    work(path).map_err(|cause| Error::File { path: path.to_owned(), cause: Box::new(cause) })
}
