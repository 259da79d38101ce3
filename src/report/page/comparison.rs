//! Compares one frame's scores with the ground truth.

/// A landmark, with the score that the model gave it and the frame's true nearness to it.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub landmark: usize,
    pub score: f32,
    pub nearness: f32,
}

#[derive(Debug)]
pub struct Comparison {
    /// The true nearness to each landmark.
    pub nearness: Vec<f32>,
    pub best: Candidate,
    pub nearest: Candidate,
    /// Whether any landmark is within the tolerance.
    pub is_near: bool,
    /// Whether the best-scored landmark is within the tolerance, and has a score above 0.
    pub is_right: bool,
}

impl Comparison {
    /// There is a score and a distance for each landmark. Distances and their `limit` are in radii.
    pub fn new(scores: &[f32], distances: &[f64], limit: f64) -> Self {
        let nearness: Vec<f32> = distances.iter().map(|apart| (1.0 - apart).max(0.0) as f32).collect();
        let [best, nearest] = [scores, &nearness].map(|values| {
            let landmark =
                (0..values.len()).fold(0, |top, at| if values[at] > values[top] { at } else { top });
            Candidate { landmark, score: scores[landmark], nearness: nearness[landmark] }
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
