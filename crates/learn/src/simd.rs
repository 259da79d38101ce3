//! Choosing SIMD instructions at run time.

use pulp::Arch;

#[cfg(test)]
thread_local!(static CHOSEN: std::cell::Cell<Arch> = std::cell::Cell::new(Arch::new()));

/// Runs an `#[inline(always)]` closure with the best instructions that the processor has. It is `FnOnce` because
/// any other kind is called through a shim that is compiled without them.
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(test)]
    return CHOSEN.get().dispatch(work);
    #[cfg(not(test))]
    Arch::new().dispatch(work)
}

/// Does the work once with each set of instructions that the processor has, on one thread.
#[cfg(test)]
pub(crate) fn with_each_set(work: impl Fn() + Sync) {
    let sets = [
        Some(Arch::Scalar),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V4::try_new().and(pulp::x86::V3::try_new()).map(Arch::V3),
        Some(Arch::new()),
    ];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for set in sets.into_iter().flatten() {
        pool.install(|| CHOSEN.set(set));
        pool.install(&work);
    }
}
