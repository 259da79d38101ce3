//! Dot products of bytes with AVX2, AVX-512 and VNNI.

use std::arch::x86_64::{__m128i, __m256i, __m512i, _mm512_dpbusd_epi32};

use pulp::core_arch::x86::{Avx512bw, Avx512f};
use pulp::x86::{V3, V4};

use super::Dot;

pulp::simd_type! {
    /// AVX-512 with its instruction for dot products.
    pub(in crate::simd) struct Vnni {
        avx512f: "avx512f",
        avx512bw: "avx512bw",
        avx512vnni: "avx512vnni",
    }
}

impl Vnni {
    /// `None` if the processor lacks it, or a test has chosen other instructions.
    pub(super) fn chosen() -> Option<Self> {
        #[cfg(test)]
        if let Some((_, false)) = crate::simd::CHOSEN.get() {
            return None;
        }
        Self::try_new()
    }
}

impl Dot for V3 {
    type Vector = __m256i;

    #[inline(always)]
    fn interleave(self, rows: &[[i8; 16]; 4], start: usize) -> __m256i {
        let half =
            |row: usize| -> __m128i { pulp::cast([bytemuck::cast::<_, [u64; 2]>(rows[row])[start / 8], 0]) };
        let (upper, lower) =
            (self.sse2._mm_unpacklo_epi8(half(0), half(1)), self.sse2._mm_unpacklo_epi8(half(2), half(3)));
        pulp::cast([self.sse2._mm_unpacklo_epi16(upper, lower), self.sse2._mm_unpackhi_epi16(upper, lower)])
    }

    #[inline(always)]
    fn add_dot(self, sums: __m256i, bytes: __m256i, factors: [u8; 4]) -> __m256i {
        let pairs = self.avx2._mm256_maddubs_epi16(pulp::cast([i32::from_le_bytes(factors); 8]), bytes);
        self.avx2._mm256_add_epi32(sums, self.avx2._mm256_madd_epi16(pairs, pulp::cast([1_i16; 16])))
    }
}

impl Dot for V4 {
    type Vector = __m512i;

    #[inline(always)]
    fn interleave(self, rows: &[[i8; 16]; 4], _start: usize) -> __m512i {
        transposed(self.avx512f, self.avx512bw, rows)
    }

    #[inline(always)]
    fn add_dot(self, sums: __m512i, bytes: __m512i, factors: [u8; 4]) -> __m512i {
        let pairs = self.avx512bw._mm512_maddubs_epi16(pulp::cast([i32::from_le_bytes(factors); 16]), bytes);
        self.avx512f._mm512_add_epi32(sums, self.avx512bw._mm512_madd_epi16(pairs, pulp::cast([1_i16; 32])))
    }
}

impl Dot for Vnni {
    type Vector = __m512i;

    #[inline(always)]
    fn interleave(self, rows: &[[i8; 16]; 4], _start: usize) -> __m512i {
        transposed(self.avx512f, self.avx512bw, rows)
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "pulp has no safe form of this instruction, which does the work of three")]
    fn add_dot(self, sums: __m512i, bytes: __m512i, factors: [u8; 4]) -> __m512i {
        // SAFETY: a `Vnni` exists only on a processor that has the instruction.
        unsafe { _mm512_dpbusd_epi32(sums, pulp::cast([i32::from_le_bytes(factors); 16]), bytes) }
    }
}

/// Transposes the 4 × 4 words, and then the 4 × 4 bytes in each quarter.
#[inline(always)]
fn transposed(words: Avx512f, bytes: Avx512bw, rows: &[[i8; 16]; 4]) -> __m512i {
    const WORDS: [u32; 16] = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15];
    const BYTES: [u8; 16] = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15];
    let quarters = words._mm512_permutexvar_epi32(pulp::cast(WORDS), pulp::cast(*rows));
    bytes._mm512_shuffle_epi8(quarters, pulp::cast([BYTES; 4]))
}
