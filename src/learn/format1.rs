//! Format 1 of a saved learner. These types are frozen: any change to them changes the bytes.
//!
//! No public type is serialised, so a new field or variant in the public settings cannot change the
//! format by accident. Instead, the conversions below stop compiling.

use serde::{Deserialize, Serialize};

use super::{Aggregation, Algorithm, Config, Error, Initial, Loss, Membership, Step, Transfer, View};

/// Everything between the file's header and its checksum.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    /// [`Settings`] as JSON, which is also a valid config file.
    pub config: String,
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

/// The learner's settings. A key whose value is `None` is left out of the JSON.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    views: Vec<SavedView>,
    outputs: Option<usize>,
    aggregation: Option<SavedAggregation>,
    algorithm: Option<SavedAlgorithm>,
    loss: Option<SavedLoss>,
    transfer: Option<SavedTransfer>,
    eta: Option<f64>,
    step: Option<f64>,
    initial: Option<f64>,
    offset: Option<f64>,
    floor: Option<f64>,
    dead_zone: Option<f64>,
    centre: Option<bool>,
    unit_norm: Option<bool>,
    memory_mb: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SavedView {
    sizes: Vec<u64>,
    cyclic: Vec<bool>,
    shapes: Vec<Vec<u64>>,
    scales: Vec<f64>,
    memberships: Vec<SavedMembership>,
    every_box: bool,
    ranges: Vec<[f64; 2]>,
    half_widths: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedTransfer {
    Identity,
    Clamp,
    Sigmoid,
}

/// Declares the frozen copy of a public enum, with a conversion in each direction.
macro_rules! frozen_enum {
    ($frozen:ident for $public:ident { $($variant:ident $(($value:ident: $kind:ty))?),+ }) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum $frozen {
            $($variant $(($kind))?),+
        }

        impl $frozen {
            fn of(public: $public) -> Self {
                match public {
                    $($public::$variant $(($value))? => Self::$variant $(($value))?),+
                }
            }

            fn restore(self) -> $public {
                match self {
                    $(Self::$variant $(($value))? => $public::$variant $(($value))?),+
                }
            }
        }
    };
}

frozen_enum!(SavedAggregation for Aggregation { Average, Max, Min, MinComplement });
frozen_enum!(SavedAlgorithm for Algorithm { Gd, Egu, Eg, EgPlusMinus });
frozen_enum!(SavedLoss for Loss { Square, Absolute, Log });
frozen_enum!(SavedMembership for Membership { OneNorm, TwoNorm, InfinityNorm, Gaussian, Ramp(slope: f64) });

/// The text of [`Saved::config`]. Fails if reading it back would not give exactly the same settings.
pub(super) fn write_config(config: &Config) -> Result<String, Error> {
    let json = serde_json::to_value(Settings::of(config)).ok().and_then(|mut json| {
        json.as_object_mut()?.retain(|_, value| !value.is_null());
        Some(json.to_string())
    });
    json.filter(|json| read_config(json).is_ok_and(|read| read == *config)).ok_or_else(|| {
        Error::Input("the learner cannot be saved, as no config file can hold its settings".into())
    })
}

/// Parses the text of [`Saved::config`]. The caller checks the settings, once a later format has added its own.
pub(super) fn read_config(json: &str) -> Result<Config, String> {
    Ok(serde_json::from_str::<Settings>(json).map_err(|cause| cause.to_string())?.restore()?)
}

impl Settings {
    fn of(config: &Config) -> Self {
        let Config {
            ref views,
            outputs,
            aggregation,
            algorithm,
            loss,
            step,
            initial,
            transfer,
            dead_zone,
            centre,
            unit_norm,
            memory_mb,
        } = *config;
        let (eta, step) = match step {
            Step::Fixed(eta) => (Some(eta), None),
            Step::Normalised(step) => (None, Some(step)),
        };
        let (transfer, offset, floor) = match transfer {
            Transfer::Identity => (None, None, None),
            Transfer::Clamp { offset, floor } => (None, Some(offset), Some(floor)),
            Transfer::Sigmoid { offset } => (Some(SavedTransfer::Sigmoid), Some(offset), None),
        };
        Self {
            views: views.iter().cloned().map(SavedView::of).collect(),
            outputs: Some(outputs),
            aggregation: Some(SavedAggregation::of(aggregation)),
            algorithm: Some(SavedAlgorithm::of(algorithm)),
            loss: Some(SavedLoss::of(loss)),
            transfer,
            eta,
            step,
            initial: match initial {
                Initial::Reciprocal => None,
                Initial::Uniform(weight) => Some(weight),
            },
            offset,
            floor,
            dead_zone: Some(dead_zone),
            centre: Some(centre),
            unit_norm: Some(unit_norm),
            memory_mb: Some(memory_mb),
        }
    }

    /// The values of missing keys are part of the format, so they do not come from [`Config::new`].
    fn restore(self) -> Result<Config, &'static str> {
        let step = match (self.eta, self.step) {
            (eta, None) => Step::Fixed(eta.unwrap_or(1.0 / 3.0)),
            (None, Some(step)) => Step::Normalised(step),
            (Some(_), Some(_)) => return Err("it has both `eta` and `step`"),
        };
        let offset = self.offset.unwrap_or(0.0);
        let transfer = match (self.transfer, self.offset, self.floor) {
            (None | Some(SavedTransfer::Identity), None, None) => Transfer::Identity,
            (None | Some(SavedTransfer::Clamp), _, floor) => {
                Transfer::Clamp { offset, floor: floor.unwrap_or(0.0) }
            }
            (Some(SavedTransfer::Sigmoid), _, None) => Transfer::Sigmoid { offset },
            _ => return Err("its `offset` or `floor` does not fit its `transfer`"),
        };
        Ok(Config {
            views: self.views.into_iter().map(SavedView::restore).collect(),
            outputs: self.outputs.unwrap_or(1),
            aggregation: self.aggregation.map_or(Aggregation::Average, SavedAggregation::restore),
            algorithm: self.algorithm.map_or(Algorithm::Egu, SavedAlgorithm::restore),
            loss: self.loss.map_or(Loss::Square, SavedLoss::restore),
            step,
            initial: self.initial.map_or(Initial::Reciprocal, Initial::Uniform),
            transfer,
            dead_zone: self.dead_zone.unwrap_or(0.0),
            centre: self.centre.unwrap_or(false),
            unit_norm: self.unit_norm.unwrap_or(false),
            memory_mb: self.memory_mb.unwrap_or(4000),
        })
    }
}

impl SavedView {
    fn of(view: View) -> Self {
        let View { sizes, cyclic, shapes, scales, memberships, every_box, ranges, half_widths, sample: _ } =
            view;
        let memberships = memberships.into_iter().map(SavedMembership::of).collect();
        Self { sizes, cyclic, shapes, scales, memberships, every_box, ranges, half_widths }
    }

    fn restore(self) -> View {
        let Self { sizes, cyclic, shapes, scales, memberships, every_box, ranges, half_widths } = self;
        let memberships = memberships.into_iter().map(SavedMembership::restore).collect();
        View { sizes, cyclic, shapes, scales, memberships, every_box, ranges, half_widths, sample: None }
    }
}
