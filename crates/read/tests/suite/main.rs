//! Tests of the readers, from the outside.
#![cfg(feature = "ros")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod audio;
mod clouds;
mod common;
mod geo;
mod images;
mod labels;
mod logs;
mod mutation;
mod poses;
mod ros;
mod tables;
mod traces;
mod video;
