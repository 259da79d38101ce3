//! Choosing SIMD instructions at run time.

/// Runs an `#[inline(always)]` closure with the best instructions that the processor has.
///
/// The bound makes the closure `FnOnce` only. Any other kind is called through a shim that is
/// not inlined, and so is compiled without those instructions.
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
