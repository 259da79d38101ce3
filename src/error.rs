//! What can go wrong in training, scoring, and saving a model.

use std::path::PathBuf;

use crate::{ErrorKind, extract, learn};

/// Why a model could not be trained, used, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A run could not be read.
    #[cfg(feature = "files")]
    #[error(transparent)]
    Input(#[from] crate::input::Error),
    /// A frame does not suit the model, or an extraction setting is wrong.
    #[error(transparent)]
    Extract(#[from] extract::Error),
    /// A learner setting is wrong, or the memory budget is too small.
    #[error(transparent)]
    Learn(#[from] learn::Error),
    /// Training needs more memory than is free, or than the budget for the grid of `extract.steps`.
    #[error("{0}")]
    Memory(String),
    /// One frame of a run is at fault.
    #[error("{run}, frame {index} ({name}): {cause}")]
    #[non_exhaustive]
    Frame {
        /// The run's name.
        run: String,
        /// The frame's number, from 0.
        index: usize,
        /// Where in the run it came from.
        name: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// A model file could not be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The system refused to read or write.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The bytes are not a model that this version can read.
    #[error("{0}")]
    Format(String),
    /// The options, runs and landmarks do not go together.
    #[error("{0}")]
    Request(String),
    /// The model has no landmark of this name.
    #[error("no landmark is named {0:?}")]
    UnknownLandmark(String),
    /// A trainer was given a model that only [`Mapper::resume`](crate::landmarks::Mapper::resume) takes.
    #[error("the model was mapped with no poses, so only a mapper can resume it")]
    NeedsMapper,
    /// The flag given to [`TrainOptions::cancel_flag`](crate::landmarks::TrainOptions::cancel_flag) was set.
    #[error("training was cancelled")]
    Cancelled,
}

impl Error {
    /// What sort of thing went wrong. For an error in a frame or file, that of its cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            #[cfg(feature = "files")]
            Self::Input(error) => error.kind(),
            Self::Frame { cause, .. } | Self::File { cause, .. } => cause.kind(),
            Self::Io(error) => ErrorKind::of_io(error),
            Self::Extract(extract::Error::Sensor { .. }) => ErrorKind::Sensor,
            Self::Learn(learn::Error::Memory { .. }) | Self::Memory(_) => ErrorKind::Memory,
            Self::Extract(_) | Self::Learn(_) | Self::Request(_) => ErrorKind::Options,
            Self::UnknownLandmark(_) | Self::NeedsMapper => ErrorKind::Options,
            Self::Format(_) => ErrorKind::Content,
            Self::Cancelled => ErrorKind::Cancelled,
        }
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Format(format!("the model is damaged ({cause}); copy or train it again"))
}

pub(crate) fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Request(otherwise())) }
}
