//! Checks on paths that several readers share.

use std::path::Path;

use super::Error;

/// The extension in lower case, or an empty string if there is none.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub(super) fn not_a_file(path: &Path) -> Error {
    match path.metadata() {
        Ok(_) => Error::new("this is not an ordinary file").remedy("save the data to a file and give that"),
        Err(error) => error.into(),
    }
}
