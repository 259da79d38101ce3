//! Choosing SIMD instructions at run time.

pub(crate) mod bytes;

/// Runs an `#[inline(always)]` closure with the best instructions that the processor has.
///
/// The bound makes the closure `FnOnce` only. Any other kind is called through a shim that is
/// not inlined, and so is compiled without those instructions.
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    arch().dispatch(work)
}

/// The best instructions that the processor has, unless a test has chosen others.
fn arch() -> pulp::Arch {
    #[cfg(test)]
    if let Some((arch, _)) = CHOSEN.get() {
        return arch;
    }
    pulp::Arch::new()
}

/// Instructions, and whether VNNI may be used with them.
#[cfg(test)]
type Set = (pulp::Arch, bool);

#[cfg(test)]
thread_local!(static CHOSEN: std::cell::Cell<Option<Set>> = const { std::cell::Cell::new(None) });

/// Every set of instructions that this processor has, with its name. The portable one comes first.
#[cfg(test)]
fn available() -> impl Iterator<Item = (&'static str, Set)> {
    let sets = [
        Some(("portable", (pulp::Arch::Scalar, false))),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(|simd| ("AVX2", (pulp::Arch::V3(simd), false))),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V4::try_new().map(|simd| ("AVX-512", (pulp::Arch::V4(simd), false))),
        #[cfg(target_arch = "x86_64")]
        bytes::x86::Vnni::try_new().map(|_| ("AVX-512 with VNNI", (pulp::Arch::new(), true))),
        #[cfg(target_arch = "aarch64")]
        pulp::aarch64::Neon::try_new().map(|simd| ("NEON", (pulp::Arch::Neon(simd), false))),
    ];
    sets.into_iter().flatten()
}

/// Does the work once with each [available] set of instructions. Its parallel parts stay on the same thread.
#[cfg(test)]
pub(crate) fn with_each_set<R: Send>(work: impl Fn() -> R + Sync) -> Vec<R> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let with = |(_, set)| {
        pool.install(|| {
            CHOSEN.set(Some(set));
            work()
        })
    };
    available().map(with).collect()
}

/// `.ci/run` shows the line that this prints.
#[test]
fn tests_run_with_each_set_of_instructions() {
    let (names, sets): (Vec<_>, Vec<_>) =
        available().map(|(name, (arch, _))| (name, format!("{arch:?}"))).unzip();
    println!("instruction sets tried: {}", names.join(", "));
    assert_eq!(with_each_set(|| format!("{:?}", rayon::join(arch, arch).1)), sets);
    assert_eq!(sets.last(), Some(&format!("{:?}", arch())), "the set that ships is not among them");
}

/// Instructions that can also turn bytes into floats, which compilers do poorly by themselves.
pub(crate) trait Widen: pulp::Simd {
    /// Whether one instruction multiplies and adds. Without it, fusing them in software is very slow.
    const FUSES: bool = true;

    /// `a · b + c`
    #[inline(always)]
    fn multiply_add(self, a: Self::f32s, b: Self::f32s, c: Self::f32s) -> Self::f32s {
        if Self::FUSES { self.mul_add_f32s(a, b, c) } else { self.add_f32s(self.mul_f32s(a, b), c) }
    }

    /// One vector's worth of the bytes, from `start`.
    #[inline(always)]
    fn widen(self, bytes: &[i8; 16], start: usize) -> Self::f32s {
        let mut vector = self.splat_f32s(0.0);
        let floats: &mut [f32] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut vector));
        floats
            .iter_mut()
            .zip(&bytes[start..start + Self::F32_LANES])
            .for_each(|(float, &byte)| *float = f32::from(byte));
        vector
    }
}

/// Work that is compiled once for each set of instructions. Its `run` must be `#[inline(always)]`.
pub(crate) trait Kernel {
    type Output;

    fn run<S: Widen>(self, simd: S) -> Self::Output;
}

/// Runs a kernel with the best instructions that the processor has.
pub(crate) fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    #[inline(always)]
    fn with<S: Widen, K: Kernel>(simd: S, kernel: K) -> K::Output {
        simd.vectorize(
            #[inline(always)]
            move || kernel.run(simd),
        )
    }
    match arch() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => with(simd, kernel),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => with(simd, kernel),
        #[cfg(target_arch = "aarch64")]
        pulp::Arch::Neon(simd) => with(simd, kernel),
        _ => with(pulp::Scalar128b, kernel),
    }
}

impl Widen for pulp::Scalar128b {
    const FUSES: bool = false;
}

#[cfg(target_arch = "aarch64")]
impl Widen for pulp::aarch64::Neon {}

#[cfg(target_arch = "x86_64")]
impl Widen for pulp::x86::V3 {
    #[inline(always)]
    fn widen(self, bytes: &[i8; 16], start: usize) -> Self::f32s {
        let half = u64::from_ne_bytes(bytes.as_chunks::<8>().0[start / 8].map(i8::cast_unsigned));
        pulp::cast(self.avx._mm256_cvtepi32_ps(self.avx2._mm256_cvtepi8_epi32(pulp::cast([half, 0]))))
    }
}

#[cfg(target_arch = "x86_64")]
impl Widen for pulp::x86::V4 {
    #[inline(always)]
    fn widen(self, bytes: &[i8; 16], _start: usize) -> Self::f32s {
        pulp::cast(self.avx512f._mm512_cvtepi32_ps(self.avx512f._mm512_cvtepi8_epi32(pulp::cast(*bytes))))
    }
}
