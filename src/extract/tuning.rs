//! How a sensor's points are best learned and searched, as plain data for training and scoring to act on.

/// The alignments at which scoring lays a frame's points on a place's table. The best one counts.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Search {
    /// Only as the points are.
    Fixed,
    /// At each of the [`shifts`](fn@super::camera::shifts), less a `cost` for each cell that it moves.
    Shifts { is_tall: bool, cost: f32 },
    /// At each of [`DIRECTIONS`](super::laser::DIRECTIONS) headings, by rotating the points along the last axis.
    /// The tables are then learned with the frames turned to heading 0.
    Headings,
}

#[derive(Debug, Clone)]
pub(crate) struct Tuning {
    // The defaults of the `[learner]` settings of these names.
    pub search: Search,
    pub shapes: Vec<Vec<u64>>,
    pub passes: u32,
    pub margin: f64,
    pub step: f64,

    /// Whether the mean frame is subtracted, if headings are not searched.
    pub centres: bool,
    /// A frame is shown to the places near it, and to this many of the others. The time to train then grows with the
    /// frames, and not with frames times places.
    pub far_places: usize,
    /// Labels fall to 0 this many times as fast as nearness does.
    pub sharpness: f64,

    /// How many times each frame is shown in a pass, and the share of those examples that are disturbed.
    pub copies: usize,
    pub disturbed_share: f64,

    /// `None` if fitting only calibrates.
    pub alternatives: Option<Alternatives>,

    /// Whether training leaves out what a moved camera does to the mean frame.
    pub ignores_warps: bool,
    /// Whether it sees a full circle, so that by default heading does not count towards nearness.
    pub sees_all_round: bool,
    /// Whether frames differ much more between runs than within one, as a camera's do with the light.
    /// Frames held out of the training run then match too well to calibrate on.
    pub varies_between_runs: bool,
    /// Whether a frame changes so much with a small move that held-out frames can match worse than another run's.
    pub is_sensitive_to_gaps: bool,
    /// Whether a frame has so few points that most places get the same raw score. Their spread then says nothing.
    pub is_sparse: bool,
    /// The likely remedy if training is given a single frame.
    pub remedy_for_one_frame: Option<&'static str>,
}

/// What fitting tries in place of the defaults.
#[derive(Debug, Clone)]
pub(crate) struct Alternatives {
    /// Values of `extract.detail`. The finest keeps a place's tables under 32 kB.
    pub details: [f64; 2],
    /// A value of `learner.shapes`.
    pub shapes: Vec<Vec<u64>>,
}

/// What suits a sensor that has nothing to say of a setting. It must give its own shapes.
impl Default for Tuning {
    fn default() -> Self {
        Self {
            search: Search::Fixed,
            shapes: Vec::new(),
            passes: 10,
            margin: 0.0,
            step: 0.5,
            centres: true,
            far_places: 256,
            sharpness: 1.0,
            copies: 1,
            disturbed_share: 0.0,
            alternatives: None,
            ignores_warps: false,
            sees_all_round: false,
            varies_between_runs: false,
            is_sensitive_to_gaps: false,
            is_sparse: false,
            remedy_for_one_frame: None,
        }
    }
}
