//! Dot products of bytes with NEON.

use std::arch::aarch64::{int8x16_t, int32x4_t};

use pulp::aarch64::Neon;

use super::Dot;

impl Dot for Neon {
    type Vector = int32x4_t;

    #[inline(always)]
    fn interleave(self, rows: &[[i8; 16]; 4], start: usize) -> int32x4_t {
        let word = |row: usize| bytemuck::cast::<_, [u32; 4]>(rows[row])[start / 4];
        let order: [u8; 16] = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15];
        pulp::cast(self.neon.vqtbl1q_s8(pulp::cast([word(0), word(1), word(2), word(3)]), pulp::cast(order)))
    }

    #[inline(always)]
    fn add_dot(self, sums: int32x4_t, bytes: int32x4_t, factors: [u8; 4]) -> int32x4_t {
        let (neon, bytes, factors): (_, int8x16_t, int8x16_t) =
            (self.neon, pulp::cast(bytes), pulp::cast([u32::from_le_bytes(factors); 4]));
        let low = neon.vmull_s8(neon.vget_low_s8(bytes), neon.vget_low_s8(factors));
        neon.vpadalq_s16(sums, neon.vpaddq_s16(low, neon.vmull_high_s8(bytes, factors)))
    }
}
