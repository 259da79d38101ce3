//! Model format 2. Once it is released never change this file, and name only format 1's types in it.
//!
//! It holds format 1's records, and beside them what it adds. The settings are JSON, so their names are the
//! format. The rest is postcard, so its order is the format.

use serde::{Deserialize, Serialize};

use crate::landmarks::format::v1::types as v1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    pub base: v1::Settings,
    pub added: Added,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Added {
    /// Of the `[extract]` table that the user gave.
    pub chosen: ExtractConfig,
    /// Of that table after fitting.
    pub extract: ExtractConfig,
    pub device: Device,
    pub rejection: Rejection,
    pub own_contrast: bool,
    pub topic: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_tracked: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExtractConfig {
    pub steps: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Device {
    Camera { is_tolerant: bool },
    Sonar { channels: usize, profile: Option<Profile> },
    Echoes { channels: usize, profile: Option<Profile>, width: f32, span: f32, longest_lag: f32 },
    Laser { limits: Option<Limits> },
    Ring { bearings: Vec<f64>, cone: f64, nearest: f32 },
    Lidar,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Profile {
    pub band: Option<[f64; 2]>,
    pub sweep: Vec<f32>,
    pub pulse: Vec<f32>,
    pub is_reverberant: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Limits {
    pub nearest: f32,
    pub farthest: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Rejection {
    None,
    Picture { chance: f32, usual: f32 },
    Echo { least: f32 },
    Scan,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Places {
    pub layout: v1::Layout,
    pub weights: Weights,
    pub site: Option<Site>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Site {
    pub tiles: Vec<Tile>,
    pub mount: [f64; 2],
    pub all_round: Option<AllRound>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tile {
    pub key: [u32; 2],
    pub free: Vec<u64>,
    pub walls: Vec<(u16, [u8; 2], [i8; 2], u8)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AllRound {
    pub detail: f64,
    pub places: Vec<usize>,
    pub tables: Tables,
}

/// Their entries are in the third section, in rows of 16 bytes. Those of the index's axes and codes follow them.
#[derive(Serialize, Deserialize)]
pub(super) struct Tables {
    pub centring: v1::Centring,
    pub scales: Vec<[f32; 16]>,
    pub biases: Vec<[f32; 16]>,
    pub rows: usize,
    pub index: Option<Index>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    pub axis_scales: Vec<[f32; 16]>,
    pub axis_rows: usize,
    pub code_scales: Vec<[f32; 16]>,
    pub code_rows: usize,
}

/// What the third section starts with. The entries of the site's tables come next.
#[derive(Serialize, Deserialize)]
pub(super) enum Weights {
    Tables(Tables),
    /// A saved learner of this many bytes, and then zeros up to a multiple of 16.
    Learner {
        length: u64,
    },
}
