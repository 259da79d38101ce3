//! EGU on a square grid with every weight stored, as a yardstick for the virtual weights.

/// Trains at η = 1/3 on bags of single points, and returns the total loss.
/// It visits only the boxes that hold each point, as a careful explicit learner would.
pub fn total_loss(side: u64, half: u64, trials: &[([u64; 2], f64)]) -> f64 {
    let mut weights = vec![1.0 / (side * side) as f64; (side * side) as usize];
    let (mut total, mut attributes) = (0.0, Vec::new());
    for &([row, column], label) in trials {
        let around = |middle: u64| middle.saturating_sub(half).max(1)..=(middle + half).min(side);
        attributes.clear();
        for r in around(row) {
            for c in around(column) {
                let x = 1.0 - (r.abs_diff(row) + c.abs_diff(column)) as f64 / (2 * half) as f64;
                attributes.push((((r - 1) * side + c - 1) as usize, x));
            }
        }
        let error = label - attributes.iter().map(|&(index, x)| weights[index] * x).sum::<f64>().min(1.0);
        attributes.iter().for_each(|&(index, x)| weights[index] *= (2.0 / 3.0 * error * x).exp());
        total += error * error;
    }
    total
}
