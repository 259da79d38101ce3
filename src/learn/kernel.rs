//! The inner loops over boxes with weights of their own, compiled for each instruction set and chosen at run time.
//!
//! None fuses a multiplication with an addition, so every processor gives the same bits.

use std::f64::consts::LOG2_E;

use pulp::Arch;

use super::attributes::Attributes;

/// Running sums kept apart, so that an addition need not wait for the one before.
const CHAINS: usize = 4;

/// `Σ f x` in each lane; or, if `EXPONENTIAL`, `Σ exp(f) x` and `Σ exp(f) x²`.
pub(super) fn moments<const W: usize, const EXPONENTIAL: bool>(
    field: &[[f64; W]],
    x: &Attributes,
) -> ([f64; W], [f64; W]) {
    Arch::new().dispatch(
        #[inline(always)]
        || {
            let mut chains = [([0.0; W], [0.0; W]); CHAINS];
            let (slots, last_slots) = x.slots.as_chunks::<CHAINS>();
            let (values, last_values) = x.values.as_chunks::<CHAINS>();
            for (slots, values) in slots.iter().zip(values) {
                let [a, b, c, d] = &mut chains;
                accumulate::<W, EXPONENTIAL>(a, &field[slots[0] as usize], values[0]);
                accumulate::<W, EXPONENTIAL>(b, &field[slots[1] as usize], values[1]);
                accumulate::<W, EXPONENTIAL>(c, &field[slots[2] as usize], values[2]);
                accumulate::<W, EXPONENTIAL>(d, &field[slots[3] as usize], values[3]);
            }
            let [mut total, rest @ ..] = chains;
            for (firsts, seconds) in rest {
                for lane in 0..W {
                    total.0[lane] += firsts[lane];
                    total.1[lane] += seconds[lane];
                }
            }
            for (&slot, &x) in last_slots.iter().zip(last_values) {
                accumulate::<W, EXPONENTIAL>(&mut total, &field[slot as usize], x);
            }
            total
        },
    )
}

#[inline(always)]
fn accumulate<const W: usize, const EXPONENTIAL: bool>(
    sums: &mut ([f64; W], [f64; W]),
    f: &[f64; W],
    x: f64,
) {
    for (lane, &f) in f.iter().enumerate() {
        let term = if EXPONENTIAL { exp(f) } else { f } * x;
        sums.0[lane] += term;
        if EXPONENTIAL {
            sums.1[lane] += term * x;
        }
    }
}

/// `f += step x` in each lane.
pub(super) fn add<const W: usize>(field: &mut [[f64; W]], x: &Attributes, steps: [f64; W]) {
    Arch::new().dispatch(
        #[inline(always)]
        move || {
            let (field, steps) = (field, steps);
            for (&slot, &x) in x.slots.iter().zip(&x.values) {
                for (f, step) in field[slot as usize].iter_mut().zip(steps) {
                    *f += step * x;
                }
            }
        },
    );
}

/// `e^x` with no branch or call, which lets it vectorise. It is 0 from about -708 down, and infinite from about 709 up.
#[inline(always)]
fn exp(x: f64) -> f64 {
    /// Adding this rounds to an integer, and leaves that integer plus the exponent's bias in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64 + 1023.0;
    /// ln 2 in two parts, the first short enough to multiply exactly.
    const LN_2: (f64, f64) = (0.693_145_751_953_125, 1.428_606_820_309_417_3e-6);
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let x = x.clamp(-709.0, 710.0);
    let rounded = x * LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let rest = x - twos * LN_2.0 - twos * LN_2.1;
    // Even and odd terms apart halve the chain of dependent operations.
    let (square, mut even, mut odd) = (rest * rest, TAYLOR[12], TAYLOR[13]);
    for k in [10, 8, 6, 4, 2, 0] {
        even = even * square + TAYLOR[k];
        odd = odd * square + TAYLOR[k + 1];
    }
    (even + odd * rest) * f64::from_bits(rounded.to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use super::exp;

    #[test]
    fn exp_matches_the_standard_library() {
        for x in (-70_000..70_000).map(|step| f64::from(step) / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "{x}");
        }
        assert_eq!([exp(-1e9), exp(0.0), exp(1e9)], [0.0, 1.0, f64::INFINITY]);
    }
}
