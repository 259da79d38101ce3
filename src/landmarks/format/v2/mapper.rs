//! A mapper's state in model format 2. It follows the frames in the last section, as postcard, so its order is the
//! format. Once it is released never change this file, and name only format 1's types in it.

use serde::{Deserialize, Serialize};

use crate::landmarks::format::v1::types as v1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Mapper {
    pub seed: u64,
    pub run: u32,
    pub is_fitted: bool,
    pub ground: usize,
    /// For each place in the order that they were started, its index in the model.
    pub places: Vec<usize>,
    /// For each kept frame, its number, and its place in that order plus 1, or 0 for none.
    pub frames: Vec<(u64, usize)>,
    pub blocks: Vec<Block>,
    /// The frames that were kept when the mean frame was found, and the changes since the start.
    pub centred_at: usize,
    pub changes: usize,
    pub focus: Vec<usize>,
    pub axes: Option<Axes>,
    pub tracker: Option<Tracker>,
}

/// Of its index.
#[derive(Serialize, Deserialize)]
pub(crate) struct Axes {
    pub centring: v1::Centring,
    pub scales: Vec<[f32; 16]>,
    pub entries: Vec<[i8; 16]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Block {
    pub tables: Option<Tables>,
    pub changes: usize,
    pub is_stale: bool,
    pub is_draft: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Tables {
    pub places: usize,
    pub centring: v1::Centring,
    pub scales: Vec<[f32; 16]>,
    pub biases: Vec<[f32; 16]>,
    pub entries: Vec<[i8; 16]>,
}

/// Each `Vec<u8>` here holds frames, as the start of the section does.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tracker {
    pub waiting: (Vec<u64>, Vec<u8>),
    pub is_delaying: bool,
    pub method: Method,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Method {
    Sequence {
        last: Vec<Vec<f32>>,
        step: u64,
        skipped: u64,
        guesses: Vec<(u64, f64)>,
        surplus: f64,
        usual: Vec<f32>,
        levels: Vec<(usize, f32)>,
        persistence: f32,
        wheels: Option<v1::Pose>,
    },
    Survey {
        /// Each is x, y and heading.
        pose: [f64; 3],
        step: [f64; 3],
        recent: (Vec<[f64; 3]>, Vec<u8>),
        wheels: Option<[f64; 3]>,
        segment: u32,
        skipped: f64,
        /// A place, a pose and log-odds.
        guesses: Vec<(usize, [f64; 3], f64)>,
    },
}
