//! What only further learning needs.

use crate::error::{Error, damaged};
use crate::map::TrainingFrame;

/// Each part may be empty. Those from a file are decoded when they are used.
#[derive(Debug, Default)]
pub(crate) struct Resumable {
    /// Some of the training frames.
    pub frames: KeptFrames,
    /// If a mapper made the model, the order of its places and the numbers of its frames.
    pub mapper: Vec<u8>,
    /// That mapper's work in progress, which another release may leave out.
    pub session: Vec<u8>,
}

#[derive(Debug)]
pub(crate) enum KeptFrames {
    Encoded(Vec<u8>),
    /// As training held them. They are most of a large model, and encoding would copy them.
    Held(Vec<TrainingFrame>),
}

impl Resumable {
    pub fn of(frames: Vec<TrainingFrame>) -> Self {
        Self { frames: KeptFrames::Held(frames), ..Self::default() }
    }
}

impl Default for KeptFrames {
    fn default() -> Self {
        Self::Encoded(Vec::new())
    }
}

impl KeptFrames {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Encoded(bytes) if bytes.is_empty())
    }

    /// Those that they take in a file.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Encoded(bytes) => bytes.len(),
            Self::Held(frames) => postcard::experimental::serialized_size(frames).unwrap_or(0),
        }
    }

    pub fn decoded(&self) -> Result<Vec<TrainingFrame>, Error> {
        match self {
            Self::Encoded(bytes) => postcard::from_bytes(bytes).map_err(damaged),
            Self::Held(frames) => Ok(frames.clone()),
        }
    }
}
