//! The layout of a saved learner. These types are frozen: any change to them changes the bytes.
//!
//! The body of format 2 is [`Samples`], the other settings as the JSON of a config file, and [`Saved`].
//! Format 1, which is only read, has no samples.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::error::accept;
use super::settings::{Keys, Sample};
use super::{Config, Error};

const MAGIC: &[u8; 16] = b"nearmark learner";
const VERSION: u32 = 2;

/// The points of each view's sample, in the view's units. A sampled view has a block of weights for each
/// membership, with the boxes sorted by low corner and then by high corner.
type Samples = Vec<Option<Vec<Vec<f64>>>>;

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub crossover: (u64, f64),
    pub trials: u64,
    pub mean_frames: u64,
    pub mean_moments: Vec<(f64, f64)>,
    pub tiles: Vec<SavedTile>,
    pub outputs: Vec<Output>,
    pub mean: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedTile {
    pub layer: u32,
    pub position: [u32; 8],
    /// The tile's tree in pre-order: a fork, then its lower part, then its upper part. Empty for a dense block.
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Part {
    Untrained,
    Trained,
    Fork { axis: u8, at: u32 },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Output {
    /// The running sums for centring and for the total weight.
    pub sums: Vec<f64>,
    /// The values of the grids that are stored as one dense block, followed by those of the tiles.
    pub field: Vec<f64>,
}

/// Fails if reading the bytes back would not give exactly the same settings.
pub(super) fn encode(config: &Config, saved: &Saved) -> Result<Vec<u8>, Error> {
    let mut plain = config.clone();
    let samples: Samples = plain.views.iter_mut().map(|view| Some(view.sample.take()?.points)).collect();
    let mut json = serde_json::to_value(plain.into_keys()).map_err(damaged)?;
    json.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    let json = json.to_string();
    accept(read_config(&json, samples.clone()).is_ok_and(|read| read == *config), || {
        "the learner cannot be saved, as no config file can hold its settings".into()
    })?;
    let header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
    let mut bytes = postcard::to_extend(&(samples, json, saved), header).map_err(damaged)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Config, Saved), Error> {
    let rest =
        bytes.strip_prefix(MAGIC).ok_or_else(|| Error::Format("this is not a saved learner".into()))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
    let version = u32::from_le_bytes(*version);
    if version > VERSION {
        return Err(Error::Format(format!(
            "the saved learner has format {version}, newer than this nearmark's {VERSION}; upgrade nearmark"
        )));
    }
    let (body, checksum) = rest.split_last_chunk().ok_or_else(|| damaged("it is cut short"))?;
    let summed = &bytes[..bytes.len() - checksum.len()];
    ensure(crc32fast::hash(summed) == u32::from_le_bytes(*checksum), "its checksum is wrong")?;
    let (samples, body) = match version {
        1 => (Samples::new(), body),
        _ => postcard::take_from_bytes(body).map_err(damaged)?,
    };
    let ((json, saved), spare) = postcard::take_from_bytes(body).map_err(damaged)?;
    ensure(version > 0 && spare.is_empty(), "it does not follow its format")?;
    let config = read_config(json, samples).map_err(|cause| {
        Error::Format(format!("the saved learner is damaged or from a newer nearmark ({cause})"))
    })?;
    Ok((config, saved))
}

fn read_config(json: &str, samples: Samples) -> Result<Config, Box<dyn std::error::Error>> {
    let mut keys: Keys = serde_json::from_str(json)?;
    let views = keys.views.iter_mut().flatten();
    views.zip(samples).for_each(|(view, points)| view.sample = points.map(Sample::new));
    Ok(Config::of_keys(keys)?)
}

pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::Format(format!("the saved learner is damaged ({cause}); copy or train it again"))
}
