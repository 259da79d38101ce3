//! Values on a grid of which most are 0, in chunks that fill a SIMD register.
//!
//! Nothing here fuses or reorders arithmetic, so every processor gives the same.

pub(super) const WIDTH: usize = 8;
pub(super) type Chunk = [f32; WIDTH];

/// A chunk that does not lie across two cache lines.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Aligned(pub Chunk);

/// `sums + a · b`
#[inline(always)]
pub(super) fn plus(mut sums: Chunk, a: Chunk, b: Chunk) -> Chunk {
    for at in 0..WIDTH {
        sums[at] += a[at] * b[at];
    }
    sums
}

/// The chunks that are not all 0, with their indices.
#[derive(Debug)]
pub(super) struct Sparse {
    indices: Vec<u32>,
    chunks: Vec<Chunk>,
}

impl Sparse {
    /// The values must fill their last chunk. `used` is only a buffer.
    #[inline(always)]
    pub fn of(values: &[f32], used: &mut Vec<u32>) -> Self {
        let (all, mut count) = (values.as_chunks::<WIDTH>().0, 0);
        used.resize(all.len(), 0);
        let used = &mut used[..];
        // Writing every index avoids a branch that would often be mispredicted.
        for (index, chunk) in (0..).zip(all) {
            used[count] = index;
            count +=
                usize::from(bytemuck::pod_read_unaligned::<[u128; 2]>(bytemuck::bytes_of(chunk)) != [0; 2]);
        }
        Self {
            chunks: used[..count].iter().map(|&index| all[index as usize]).collect(),
            indices: used[..count].to_vec(),
        }
    }

    /// Those of the chunks.
    #[inline(always)]
    pub fn values(&mut self) -> &mut [f32] {
        self.chunks.as_flattened_mut()
    }

    /// Each chunk, after its first cell.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, Chunk)> {
        self.indices.iter().zip(&self.chunks).map(|(&index, &chunk)| (index as usize * WIDTH, chunk))
    }

    /// `other` gives the chunk of an index.
    #[inline(always)]
    pub fn dot(&self, other: impl Fn(usize) -> Chunk) -> f32 {
        // Two sums, so that one addition need not wait for the last.
        let ((pairs, last), [mut even, mut odd]) = (self.indices.as_chunks::<2>(), [[0.0; WIDTH]; 2]);
        for (indices, chunks) in pairs.iter().zip(self.chunks.as_chunks::<2>().0) {
            even = plus(even, other(indices[0] as usize), chunks[0]);
            odd = plus(odd, other(indices[1] as usize), chunks[1]);
        }
        if let Some((&index, &chunk)) = last.first().zip(self.chunks.last()) {
            even = plus(even, other(index as usize), chunk);
        }
        let sums = plus(even, odd, [1.0; WIDTH]);
        // Otherwise the compiler splits the register to suit this last sum, and the loop takes three times as long.
        let [a, b, c, d, e, f, g, h] = std::hint::black_box(sums);
        ((a + b) + (c + d)) + ((e + f) + (g + h))
    }

    #[inline(always)]
    pub fn add_to(&self, table: &mut [Aligned], factor: f32) {
        for (&index, &chunk) in self.indices.iter().zip(&self.chunks) {
            let Aligned(sums) = &mut table[index as usize];
            *sums = plus(*sums, [factor; WIDTH], chunk);
        }
    }
}
