//! One frame's scores, set beside the truth.

/// What was said of a landmark, and what was true.
#[derive(Debug, Clone, Copy)]
pub struct Claim {
    pub landmark: usize,
    pub score: f32,
    pub nearness: f32,
}

#[derive(Debug)]
pub struct Verdict {
    /// The true nearness to each landmark.
    pub nearness: Vec<f32>,
    pub best: Claim,
    pub nearest: Claim,
    /// Whether any landmark is within the tolerance.
    pub is_near: bool,
    /// Whether the best-scored one is.
    pub is_right: bool,
}

impl Verdict {
    /// There is a score and a distance for each landmark. Distances and their `limit` are in radii.
    pub fn new(scores: &[f32], distances: &[f64], limit: f64) -> Self {
        let nearness: Vec<f32> = distances.iter().map(|apart| (1.0 - apart).max(0.0) as f32).collect();
        let [best, nearest] = [scores, &nearness].map(|values| {
            let landmark =
                (0..values.len()).fold(0, |top, at| if values[at] > values[top] { at } else { top });
            Claim { landmark, score: scores[landmark], nearness: nearness[landmark] }
        });
        Self {
            is_near: distances.iter().any(|&apart| apart <= limit),
            is_right: best.score > 0.0 && distances[best.landmark] <= limit,
            nearness,
            best,
            nearest,
        }
    }
}
