//! Times that come without their unit.

use std::ops::Range;

use super::file_list::Entry;

/// Unix times from 1998 to 2103. A thousand times as much is no likely number of seconds.
const DATES: Range<f64> = 9e8..4.2e9;
/// Whole numbers that rise by this much a frame are nanoseconds, whenever their clock began.
const NANOSECOND_STEP: f64 = 1e7;

/// Ticks in a second, if `time` is a date in seconds, milliseconds, microseconds or nanoseconds.
fn date_unit(time: f64) -> Option<f64> {
    [1.0, 1e3, 1e6, 1e9].into_iter().find(|ticks| DATES.contains(&(time / ticks)))
}

/// A date in a finer unit is converted, and anything else is taken to be seconds.
pub(super) fn seconds(time: f64) -> f64 {
    time / date_unit(time).unwrap_or(1.0)
}

/// Gives each frame the time that is its name, as in TUM and EuRoC folders. Frame numbers are not times.
pub(super) fn time_by_name(entries: &mut [Entry]) -> Option<()> {
    let names: Vec<_> =
        entries.iter().map(|entry| entry.file.file_stem()?.to_str()).collect::<Option<_>>()?;
    let number =
        |name: &&str| name.parse().ok().filter(|_| name.chars().all(|c| c.is_ascii_digit() || c == '.'));
    let times: Vec<f64> = names.iter().map(number).collect::<Option<_>>()?;
    let (first, last) = (*times.first()?, *times.last()?);
    let ticks = if !times.iter().all(|time| time.is_finite()) {
        return None;
    } else if names.iter().any(|name| name.contains('.')) {
        1.0
    } else if (last - first) / times.len() as f64 >= NANOSECOND_STEP {
        1e9
    } else {
        date_unit(first)?
    };
    entries.iter_mut().zip(times).for_each(|(entry, time)| entry.time = Some(time / ticks));
    Some(())
}
