//! What a site is: its settings, its places, their weights and its walls.

mod calibration;
mod config;
pub(crate) mod fine;
mod learner_settings;
mod parts;
mod resumable;
mod settings;
mod summary;
mod wall_map;
mod weights;

pub(crate) use calibration::{Calibration, FEW_PLACES, Limit, Mode, OnMap, by_chance};
pub use config::{BoxUse, Config, LearnerConfig};
pub(crate) use learner_settings::{DEAD_ZONE, LearnerSettings};
pub use parts::Model;
pub(crate) use parts::Parts;
pub(crate) use resumable::{KeptFrames, Resumable};
pub(crate) use settings::{Origin, Settings};
pub(crate) use wall_map::Floor;
pub(crate) use wall_map::{AllRound, WallMap, share_a_unit};
pub(crate) use weights::Weights;
