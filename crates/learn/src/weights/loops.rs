//! The inner loops over boxes with weights of their own, compiled for each instruction set and chosen at run time.
//!
//! They do not use fused multiply-add, so every processor gives exactly the same results.

use std::f64::consts::LOG2_E;

use crate::attributes::Attributes;
use crate::simd::vectorised;

/// The number of independent running sums. With several, the processor need not wait for one addition before
/// it starts the next.
const CHAINS: usize = 4;

/// The number of boxes copied to a buffer at a time, so that their exponentials are computed in one loop that
/// vectorises.
const GATHERED: usize = 32;

/// `Σ f x` in each lane.
pub(super) fn product<const W: usize>(field: &[[f64; W]], x: &Attributes) -> [f64; W] {
    vectorised(
        #[inline(always)]
        || {
            let [mut a, mut b, mut c, mut d] = [[0.0; W]; CHAINS];
            let (slots, last_slots) = x.slots.as_chunks::<CHAINS>();
            let (values, last_values) = x.values.as_chunks::<CHAINS>();
            for (slots, values) in slots.iter().zip(values) {
                a = plus(a, field[slots[0] as usize], values[0]);
                b = plus(b, field[slots[1] as usize], values[1]);
                c = plus(c, field[slots[2] as usize], values[2]);
                d = plus(d, field[slots[3] as usize], values[3]);
            }
            for (&slot, &x) in last_slots.iter().zip(last_values) {
                a = plus(a, field[slot as usize], x);
            }
            plus(plus(a, b, 1.0), plus(c, d, 1.0), 1.0)
        },
    )
}

/// `Σ exp(f) x` and `Σ exp(f) x²` in each lane.
pub(super) fn exponential_moments<const W: usize>(
    field: &[[f64; W]],
    x: &Attributes,
) -> ([f64; W], [f64; W]) {
    vectorised(
        #[inline(always)]
        || {
            let (mut firsts, mut seconds, mut gathered) = ([0.0; W], [0.0; W], [[0.0; W]; GATHERED]);
            for (slots, values) in x.slots.chunks(GATHERED).zip(x.values.chunks(GATHERED)) {
                let weights = &mut gathered[..slots.len()];
                for (weight, &slot) in weights.iter_mut().zip(slots) {
                    *weight = field[slot as usize];
                }
                for weight in weights.as_flattened_mut() {
                    *weight = exp(*weight);
                }
                for (&weight, &x) in weights.iter().zip(values) {
                    (firsts, seconds) = (plus(firsts, weight, x), plus(seconds, weight, x * x));
                }
            }
            (firsts, seconds)
        },
    )
}

/// `f += step x` in each lane.
pub(super) fn add<const W: usize>(field: &mut [[f64; W]], x: &Attributes, steps: [f64; W]) {
    vectorised(
        #[inline(always)]
        move || {
            // Locals, unlike captures, can stay in registers while the field is written.
            let (field, steps) = (field, steps);
            for (&slot, &x) in x.slots.iter().zip(&x.values) {
                let f = &mut field[slot as usize];
                *f = plus(*f, steps, x);
            }
        },
    );
}

/// `sums + terms factor`
#[inline(always)]
fn plus<const W: usize>(mut sums: [f64; W], terms: [f64; W], factor: f64) -> [f64; W] {
    for lane in 0..W {
        sums[lane] += terms[lane] * factor;
    }
    sums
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
    // Summing the even and the odd terms separately halves the chain of dependent operations.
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
