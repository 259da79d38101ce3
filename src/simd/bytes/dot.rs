//! What each set of instructions provides.

/// The greatest factor. Two products then fit in 16 bits, which AVX2 and NEON need.
pub(crate) const MOST: u8 = 127;

/// Instructions that add four products of bytes to each lane's sum.
pub(crate) trait Dot: Copy {
    /// Either a 32-bit sum in each lane, or four bytes.
    type Vector: bytemuck::Pod;
    const LANES: usize = size_of::<Self::Vector>() / 4;

    /// For each lane from `start`, its byte of each of the four rows.
    fn interleave(self, rows: &[[i8; 16]; 4], start: usize) -> Self::Vector;

    /// Adds to each lane of `sums` its four bytes times the four `factors`, which are at most [`MOST`].
    fn add_dot(self, sums: Self::Vector, bytes: Self::Vector, factors: [u8; 4]) -> Self::Vector;
}
