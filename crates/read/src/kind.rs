//! The kinds of error that a caller may want to tell apart.

/// What sort of thing went wrong. Match on this, as the wording of a message may change.
///
/// A message names a setting in the same way for every caller, such as "the option `ping_period`".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file or folder.
    NotFound,
    /// The system refused to read or write.
    Io,
    /// A file or frame is damaged, or is in a form that is not read.
    Content,
    /// An option or setting is missing, is out of range, or does not suit the data.
    Options,
    /// A frame is from another kind of sensor than the model.
    Sensor,
    /// The work needs more memory than it is allowed.
    Memory,
    /// The caller cancelled the work.
    Cancelled,
}

impl ErrorKind {
    #[doc(hidden)]
    pub fn of_io(error: &std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::NotFound,
            std::io::ErrorKind::OutOfMemory => Self::Memory,
            _ if error.raw_os_error().is_some() => Self::Io,
            _ => Self::Content,
        }
    }
}
