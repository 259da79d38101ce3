//! Files in, frames and poses out. Knows formats, and nothing of learning.

mod frame;
mod pose;

pub use frame::{Frame, FrameError, Image, Scan, Sensor, Waveform};
pub use pose::{Landmark, Pose};
