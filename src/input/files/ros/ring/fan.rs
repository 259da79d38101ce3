//! Gives each range finder of a ring a beam of a scan.

use std::f64::consts::TAU;

/// Bearings this near count as equal. Descriptions of robots round their angles.
const TOLERANCE: f64 = 1_f64.to_radians();
/// A scan with no wider step than this would pass for a laser's.
const DENSE_STEP: f64 = 8_f64.to_radians();
/// The step between the beams of a ring that is not evenly spaced.
const SLOT: f64 = 10_f64.to_radians();
/// An uneven ring goes all the way round if it has no wider gap than this.
const WIDEST_GAP: f64 = 90_f64.to_radians() + TOLERANCE;

pub(super) struct Fan {
    pub first: f64,
    pub step: f64,
    pub count: usize,
    /// For each sensor.
    pub beams: Vec<usize>,
}

impl Fan {
    /// `None` if the bearings do not fill two beams.
    pub fn of(bearings: &[f64]) -> Option<Self> {
        let (first, gaps) = arc(bearings)?;
        let (count, sweep) = (gaps.len(), gaps[..gaps.len() - 1].iter().sum::<f64>());
        let is_even = |step: f64, gaps: &[f64]| {
            step > DENSE_STEP + 1e-6 && gaps.iter().all(|gap| (gap - step).abs() < TOLERANCE)
        };
        if is_even(TAU / count as f64, &gaps) {
            // As in a table of traces, a whole ring starts ahead.
            let ahead = bearings
                .iter()
                .copied()
                .min_by(|a, b| (a - TOLERANCE).abs().total_cmp(&(b - TOLERANCE).abs()))?;
            return Some(Self::new(ahead, TAU / count as f64, count, bearings));
        }
        if is_even(sweep / (count - 1) as f64, &gaps[..count - 1]) {
            return Some(Self::new(first, sweep / (count - 1) as f64, count, bearings));
        }
        // A bearing halfway between two slots goes outwards, however it was rounded.
        let slots: Vec<_> =
            bearings.iter().map(|it| (it / SLOT + 0.02 * it.signum()).round() * SLOT).collect();
        let (first, gaps) = arc(&slots)?;
        let widest = *gaps.last()?;
        let (first, sweep) = if widest <= WIDEST_GAP { (0.0, TAU - SLOT) } else { (first, TAU - widest) };
        Some(Self::new(first, SLOT, (sweep / SLOT).round() as usize + 1, &slots))
    }

    fn new(first: f64, step: f64, count: usize, bearings: &[f64]) -> Self {
        let beam = |bearing: &f64| ((bearing - first + step / 2.0).rem_euclid(TAU) / step) as usize;
        Self { first, step, count, beams: bearings.iter().map(|it| beam(it).min(count - 1)).collect() }
    }
}

/// The bearing after the widest gap, and the gaps from there on, so that the widest is last. `None` for fewer than
/// two different bearings.
fn arc(bearings: &[f64]) -> Option<(f64, Vec<f64>)> {
    let mut sorted = bearings.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.push(sorted.first()? + TAU);
    sorted.dedup_by(|later, earlier| *later - *earlier < TOLERANCE);
    let mut gaps: Vec<_> = sorted.array_windows().map(|[from, to]| to - from).collect();
    let widest = (0..gaps.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))?;
    let start = (widest + 1) % gaps.len();
    gaps.rotate_left(start);
    (gaps.len() > 1).then_some((sorted[start], gaps))
}
