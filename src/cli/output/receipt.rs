//! The receipt of an output that can be made again: a hash of its kind and its bytes, and one of what it was made from.
//!
//! It is an extended attribute of the file or, on a file system that has none, a hidden file beside it.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::Kind;

const ATTRIBUTE: &str = "user.nearmark";

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// A hash of the bytes. CRC-32 would not do: a model ends with its own, so all models have the same.
pub fn digest(bytes: impl Read) -> io::Result<u64> {
    let (mut bytes, mut hasher) = (BufReader::with_capacity(1 << 16, bytes), DefaultHasher::new());
    while let chunk @ [_, ..] = bytes.fill_buf()? {
        hasher.write(chunk);
        let length = chunk.len();
        bytes.consume(length);
    }
    Ok(hasher.finish())
}

/// Without its receipt a file is only made again and backed up, so a failure here is no error.
pub fn write(path: &Path, kind: Kind, digest: u64, recipe: u64) {
    let receipt = format!("{:x} {recipe:x}", hash((kind, digest)));
    let _ = xattr::set(path, ATTRIBUTE, receipt.as_bytes()).or_else(|_| fs::write(hidden(path), receipt));
}

/// What the file was made from, if it is an output of this kind that no one has changed.
pub fn recipe(path: &Path, kind: Kind) -> Option<u64> {
    let receipt = String::from_utf8(read(path)?).ok()?;
    let expected = format!("{:x} ", hash((kind, File::open(path).and_then(digest).ok()?)));
    u64::from_str_radix(receipt.strip_prefix(&expected)?, 16).ok()
}

pub fn read(path: &Path) -> Option<Vec<u8>> {
    let path = path.canonicalize().ok()?;
    xattr::get(&path, ATTRIBUTE).ok().flatten().or_else(|| fs::read(hidden(&path)).ok())
}

fn hidden(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.receipt", path.file_name().unwrap_or_default().display()))
}
