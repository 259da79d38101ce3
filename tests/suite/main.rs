//! Tests of the library and the command, from the outside.
#![cfg(feature = "cli")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod batch;
mod colour;
mod commands;
mod common;
mod echoes;
mod edit;
mod embedding;
mod explain;
mod extract;
mod field;
mod fine_grid;
mod fit;
mod fleet;
mod format2;
#[cfg(unix)]
mod guides;
mod index;
mod layers;
mod lidar;
#[cfg(target_os = "linux")]
mod live_work;
mod locate;
mod loops;
mod mapper;
mod model_file;
mod outputs;
mod reading;
mod record;
mod released;
mod report;
mod ring;
mod route;
mod sonar;
mod starts;
mod training;
mod trust;
mod video;

mod learn_command;
