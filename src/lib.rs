//! Learns places from a recorded robot run, then scores frames from 0 to 1 for nearness to each.

pub mod extract;
pub mod input;
pub mod landmarks;
pub mod learn;
#[cfg(feature = "report")]
pub mod report;
mod simd;
pub mod simulate;
