//! How a sensor's points are best learned and searched, as plain data for `landmarks` to act on.

/// The alignments at which scoring lays a frame's points on a place's table. The best one counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Search {
    /// Only as the points are.
    Fixed,
    /// At each of the [`Shifts`](super::camera::Shifts).
    Shifts { is_tall: bool },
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

    /// How many times each frame is shown in a pass, and the share of those examples that are disturbed.
    pub copies: usize,
    pub disturbed_share: f64,

    /// The values of `extract.detail` that fitting tries. The finest keeps a place's tables under 32 kB.
    pub other_details: [f64; 2],
    /// The value of `learner.shapes` that fitting tries.
    pub other_shapes: Vec<Vec<u64>>,

    /// Whether training leaves out what a moved camera does to the mean frame.
    pub ignores_warps: bool,
    /// Whether it sees a full circle, so that by default heading does not count towards nearness.
    pub sees_all_round: bool,
    /// Whether frames differ much more between runs than within one, as a camera's do with the light.
    /// Frames held out of the training run then match too well to calibrate on.
    pub varies_between_runs: bool,
    /// Whether a frame changes so much with a small move that held-out frames can match worse than another run's.
    pub is_sensitive_to_gaps: bool,
    /// The likely remedy if training is given a single frame.
    pub remedy_for_one_frame: Option<&'static str>,
}
