//! The model file.
//!
//! It starts with the 8 bytes `nearmark` and the format, a `u32`, and ends with a CRC-32 of all that comes before.
//! Numbers are little-endian. In format 3 the rest is sections. Each has a name of 12 bytes that is padded with zeros,
//! its own version as a `u32`, its length as a `u64`, and then its bytes.
//!
//! | Section | Holds | As |
//! |---|---|---|
//! | `settings` | the config, the sensor, the calibration and every other number that scores depend on | JSON |
//! | `places` | the landmarks, the unnamed places and the training tracks | postcard |
//! | `tables`, `entries` | the mean frame and each table's scale and bias; then a byte for each cell and place | postcard; bytes |
//! | `learner` | in place of those, on the grid of `extract.steps` | a saved learner |
//! | `index` | what proposes places in a large map | postcard |
//! | `boxes` | the whitening, and each place's keyframes with the weights of their boxes | postcard |
//! | `walls`, `all-round` | the occupancy grid, and the tables that propose poses in it | postcard |
//! | `frames`, `mapper`, `session` | what learning needs to go on; an exported model has none | postcard |
//!
//! A new feature adds a section. A change to a type that a section holds raises that section's version, and `old`
//! gains a converter. The models in `fixtures/models` fail a test if that is forgotten.

mod file;
mod old;
mod sections;
mod source;
