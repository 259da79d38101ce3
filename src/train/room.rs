//! Refuses a job that the machine has no memory for, since running out would end the process without a message.

use super::schedule::NEIGHBOURHOOD;
use crate::error::Error;
use crate::extract::Stage;

/// The least bytes that learning so many places takes, beside the frames.
pub(super) fn needed(stage: &Stage, places: usize) -> usize {
    // On a fine grid the learner grows as it learns, within its own budget.
    let views = if stage.fine_grid().is_some() { Vec::new() } else { stage.views() };
    let cells: usize = views.iter().map(|view| view.weights().len()).sum();
    let tables = cells.saturating_mul(places);
    let weights = cells.saturating_mul(places.min(NEIGHBOURHOOD) * size_of::<f32>());
    tables.saturating_add(weights)
}

/// Checks that `bytes` more can be had.
pub(super) fn check(bytes: usize, places: usize) -> Result<(), Error> {
    // Reserving touches no page. It finds a limit on the process itself.
    let can_reserve = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok();
    let limit = match free().filter(|&free| free < bytes as u64) {
        Some(free) => format!("only {} MB is free", free / 1_000_000),
        None if can_reserve => return Ok(()),
        None => "this process may not have that much".into(),
    };
    Err(Error::Memory(format!(
        "learning {places} places needs at least {} MB more memory, and {limit}; use fewer landmarks, raise \
         the option `every`, or lower `extract.detail`",
        bytes.div_ceil(1_000_000)
    )))
}

/// The bytes that are free on the machine, and in the container if there is one. `None` if the system does not say.
fn free() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let in_container = system.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss) + it.free_swap);
    let on_machine = (system.total_memory() > 0).then(|| system.available_memory() + system.free_swap());
    in_container.into_iter().chain(on_machine).min()
}
