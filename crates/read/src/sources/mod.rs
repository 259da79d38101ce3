//! The kinds of run, apart from ROS recordings. Each finds its frames and gives them as records.

pub mod carmen;
mod entry;
pub mod file_list;
pub mod folder;
mod live;
pub mod long_recording;
pub mod manifest;
pub mod occupancy;
mod photographs;
mod ping_starts;
pub mod traces;
pub mod video;
