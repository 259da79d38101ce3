//! Model format 1. Never change this file, and never name a type from elsewhere in it.
//!
//! The settings are JSON, so their names are the format. The rest is postcard, so its order is the format.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub chosen: Config,
    pub stage: Stage,
    pub recipe: Recipe,
    pub calibration: Calibration,
    pub frames: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub odometry: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    pub extract: ExtractConfig,
    pub learner: LearnerConfig,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExtractConfig {
    pub rule: Rule,
    pub threshold: Option<f64>,
    pub detail: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub colour: bool,
    pub duration: Option<f64>,
    pub channel: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub envelope: bool,
    pub band: Option<[f64; 2]>,
    pub pulse: Option<Pulse>,
    pub chirp: Option<Chirp>,
    pub blank: Option<f64>,
    pub spreading: Option<f64>,
    pub absorption: Option<f64>,
    pub reach: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rule {
    Tuned,
    Literal,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub(crate) enum Pulse {
    File(std::path::PathBuf),
    Samples { sample_rate: f64, samples: Vec<f32> },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Chirp {
    pub from: f64,
    pub to: f64,
    pub duration: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LearnerConfig {
    pub algorithm: Option<Algorithm>,
    pub shapes: Option<Vec<Vec<u64>>>,
    pub step: Option<f64>,
    pub passes: Option<u32>,
    pub margin: Option<f64>,
    pub search: Option<bool>,
    pub fit: Option<bool>,
    pub memory_mb: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Algorithm {
    Gd,
    Egu,
    Eg,
    EgPlusMinus,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stage {
    pub config: ExtractConfig,
    pub device: Device,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Device {
    Camera { width: usize, height: usize },
    Sonar { sample_rate: f64, ping_length: f64 },
    Laser { reach: f64, full_circle: bool },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipe {
    pub algorithm: Algorithm,
    pub shapes: Vec<Vec<u64>>,
    pub step: f64,
    pub passes: u32,
    pub margin: f64,
    pub search: Search,
    pub centre: bool,
    pub memory_mb: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Search {
    Fixed,
    Shifts,
    Headings,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Calibration {
    #[serde(rename = "reading")]
    pub mode: Mode,
    pub gain: f32,
    pub threshold: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    Direct,
    Absolute,
    Relative,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Places {
    pub layout: Layout,
    pub centring: Centring,
    pub scales: Vec<[f32; 16]>,
    pub biases: Vec<[f32; 16]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Layout {
    pub basis: Basis,
    pub scale: Scale,
    pub every: Option<f64>,
    pub landmarks: Vec<Landmark>,
    pub waypoints: Vec<Pose>,
    pub has_headings: bool,
    pub tracks: Vec<Track>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Basis {
    Poses,
    Order,
    Labels,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Scale {
    pub radius: f64,
    pub turn: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Landmark {
    pub name: String,
    pub pose: Option<Pose>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pose {
    pub position: [f64; 3],
    pub heading: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Track {
    pub stops: Vec<Location>,
    pub pace: f32,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Location {
    At(Pose),
    Near(Vec<(usize, f64)>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Centring {
    pub means: Vec<Vec<f32>>,
    pub normalise: bool,
    pub familiar: f32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Frame {
    pub signal: Signal,
    pub location: Location,
    pub run: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Signal {
    Picture(Vec<u8>),
    Envelope(Vec<f32>),
    Ranges { first: f64, step: f64, ranges: Vec<f32> },
}
