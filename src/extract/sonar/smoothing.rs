//! The smoothed derivative of an envelope.

/// Taps on each side of a smoothing kernel's centre.
pub(crate) const REACH: usize = 3;

/// One half of a symmetric kernel, from the centre outwards.
type Kernel = [f32; REACH + 1];

/// Close to a Gaussian for a `sigma` up to about 1.5.
pub(crate) fn gaussian(sigma: f32) -> Kernel {
    let kernel: Kernel = std::array::from_fn(|at| (-0.5 * (at as f32 / sigma).powi(2)).exp());
    let total = 2.0 * kernel.iter().sum::<f32>() - kernel[0];
    kernel.map(|tap| tap / total)
}

/// Smooths a line that has [`REACH`] spare places at each end, which are set to repeat its ends.
#[inline(always)]
pub(crate) fn smooth(kernel: &Kernel, padded: &mut [f32], out: &mut [f32]) {
    let length = out.len();
    let (first, last) = (padded[REACH], padded[REACH + length - 1]);
    padded[..REACH].fill(first);
    padded[REACH + length..].fill(last);
    // Slices of one known length let the loop vectorise.
    let from = |at: usize| &padded[at..][..length];
    let (a, b, c, d, e, f, g) = (from(0), from(1), from(2), from(3), from(4), from(5), from(6));
    for at in 0..length {
        out[at] = kernel[0] * d[at]
            + kernel[1] * (c[at] + e[at])
            + kernel[2] * (b[at] + f[at])
            + kernel[3] * (a[at] + g[at]);
    }
}

/// Central differences, one-sided at the ends. Needs at least two values.
#[inline(always)]
pub(crate) fn differentiate(values: &[f32], out: &mut [f32]) {
    let last = values.len() - 1;
    for (slope, (before, after)) in out[1..last].iter_mut().zip(values.iter().zip(&values[2..])) {
        *slope = 0.5 * (after - before);
    }
    (out[0], out[last]) = (values[1] - values[0], values[last] - values[last - 1]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smoothing_matches_a_plain_convolution() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (kernel, values) = (gaussian(1.2), (0..40).map(|_| rng.f32()).collect::<Vec<_>>());
        let (mut padded, mut out) = ([&[0.0; REACH], &values[..], &[0.0; REACH]].concat(), vec![0.0; 40]);
        smooth(&kernel, &mut padded, &mut out);
        for (at, got) in (0_i32..).zip(out) {
            let tap = |by: i32| kernel[by.unsigned_abs() as usize] * values[(at + by).clamp(0, 39) as usize];
            assert!((got - (-3..=3).map(tap).sum::<f32>()).abs() < 1e-6);
        }
    }
}
