//! What the three storage formats have in common.

use super::Error;
use super::message::Message;

/// One file of a recording.
pub(super) trait Container: Send {
    /// Whether the recorder finished the file. If not, a read error is treated as the end of the data.
    fn is_closed(&self) -> bool;

    fn next_message(&mut self) -> Result<Option<Message>, Error>;
}

pub(super) fn damaged(error: Error) -> Error {
    error.remedy("the file is damaged, so copy it again")
}

pub(super) fn not_a(format: &str) -> Error {
    Error::new(format!("the file does not start as {format}")).remedy("check its name, or copy it again")
}
