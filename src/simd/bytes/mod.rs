//! Dot products of bytes. They are whole numbers, so every set of instructions gives the same.

mod dot;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

use std::array::from_fn;

pub(crate) use dot::{Dot, MOST};

/// Work that is compiled once for each set of instructions. Its `run` must be `#[inline(always)]`.
pub(crate) trait Kernel {
    type Output;

    fn run<D: Dot>(self, dot: D) -> Self::Output;
}

/// Runs a kernel with the best instructions that the processor has.
pub(crate) fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    macro_rules! with {
        ($simd:ident) => {
            $simd.vectorize(
                #[inline(always)]
                move || kernel.run($simd),
            )
        };
    }
    match super::arch() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(_) if let Some(simd) = x86::Vnni::chosen() => with!(simd),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => with!(simd),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => with!(simd),
        #[cfg(target_arch = "aarch64")]
        pulp::Arch::Neon(simd) => with!(simd),
        _ => kernel.run(Portable),
    }
}

#[derive(Clone, Copy)]
struct Portable;

impl Dot for Portable {
    type Vector = [i32; 4];

    #[inline(always)]
    fn interleave(self, rows: &[[i8; 16]; 4], start: usize) -> [i32; 4] {
        from_fn(|lane| bytemuck::cast(rows.map(|row| row[start + lane])))
    }

    #[inline(always)]
    fn add_dot(self, sums: [i32; 4], bytes: [i32; 4], factors: [u8; 4]) -> [i32; 4] {
        let bytes: [[i8; 4]; 4] = bytemuck::cast(bytes);
        let product = |lane: usize, at: usize| i32::from(bytes[lane][at]) * i32::from(factors[at]);
        from_fn(|lane| (0..4).fold(sums[lane], |sum, at| sum.wrapping_add(product(lane, at))))
    }
}
