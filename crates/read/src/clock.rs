//! Reads dates, and guesses the unit of times that do not state one.

use std::ops::Range;

use jiff::Timestamp;

use crate::error::{Error, quoted};

/// Unix times from 1998 to 2103. A value 1000 times larger is very unlikely to be in seconds, so the size of a
/// date shows its unit.
const DATES: Range<f64> = 9e8..4.2e9;
/// Integer times that rise by at least this much per frame are taken to be nanoseconds, even if they are not
/// dates.
const NANOSECOND_STEP: f64 = 1e7;

/// Ticks in a second, if `time` is a date in seconds, milliseconds, microseconds or nanoseconds.
pub fn date_unit(time: f64) -> Option<f64> {
    [1.0, 1e3, 1e6, 1e9].into_iter().find(|ticks| DATES.contains(&(time / ticks)))
}

/// A date in a finer unit is converted, and anything else is taken to be seconds.
pub fn seconds(time: f64) -> f64 {
    time / date_unit(time).unwrap_or(1.0)
}

/// Reads file names as times in seconds, as in TUM and EuRoC folders. `None` if they are not times, as frame
/// numbers are not.
pub fn times_in_names(names: &[&str]) -> Option<Vec<f64>> {
    let number =
        |name: &&str| name.parse().ok().filter(|_| name.chars().all(|c| c.is_ascii_digit() || c == '.'));
    let times: Vec<f64> = names.iter().map(number).collect::<Option<_>>()?;
    if !times.iter().all(|time| time.is_finite()) || names.iter().all(|name| is_calendar(name)) {
        return None;
    }
    let mut steps: Vec<f64> = times.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    steps.sort_unstable_by(f64::total_cmp);
    let has_long_steps = steps.get(steps.len() / 2).is_some_and(|&median| median >= NANOSECOND_STEP);
    let ticks = match date_unit(*times.first()?) {
        _ if names.iter().any(|name| name.contains('.')) => 1.0,
        // This could be a date in microseconds with frames ten seconds apart, or nanoseconds on a clock that
        // started weeks ago. The first is more common.
        Some(1e6) => 1e6,
        _ if has_long_steps => 1e9,
        unit => unit?,
    };
    Some(times.into_iter().map(|time| time / ticks).collect())
}

/// Whether the name is like `20250630235959` or `20250630.235959`, perhaps finer. Such numbers do not rise evenly.
fn is_calendar(name: &str) -> bool {
    let whole = name.split('.').next().unwrap_or(name);
    let is_in = |digits: Range<usize>, allowed: Range<u32>| {
        whole.get(digits).and_then(|digits| digits.parse().ok()).is_some_and(|it| allowed.contains(&it))
    };
    matches!(whole.len(), 8 | 14 | 17 | 20)
        && is_in(0..4, 1990..2100)
        && is_in(4..6, 1..13)
        && is_in(6..8, 1..32)
}

/// The median of the steps that move forward in time, or 0.
pub fn usual_step(steps: impl Iterator<Item = f64>) -> f64 {
    let mut steps: Vec<_> = steps.filter(|&step| step > 0.0).collect();
    steps.sort_unstable_by(f64::total_cmp);
    steps.get(steps.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

/// What to tell the user of dates that have no zone.
pub const NO_ZONE: &str = "times with no zone were taken as UTC";

#[derive(Clone, Copy)]
pub struct Date {
    /// Unix time. A date with no zone is taken as UTC.
    pub seconds: f64,
    pub has_zone: bool,
}

/// Reads ISO 8601, with a `T` or a space before the time.
pub fn date(text: &str) -> Result<Date, Error> {
    let zoned = text.replace(" UTC", "Z").parse::<Timestamp>();
    let has_zone = zoned.is_ok();
    let stamp = zoned.or_else(|_| format!("{text}Z").parse()).map_err(|_| {
        let text = quoted(text);
        error!("{text} is not a date and time in ISO 8601", "write it like 2025-06-30T14:05:09.5+02:00")
    })?;
    Ok(Date { seconds: stamp.as_duration().as_secs_f64(), has_zone })
}

/// For a message: a date if it is one, and otherwise seconds.
pub fn shown(time: f64) -> String {
    let date =
        Timestamp::from_millisecond((time * 1e3).round() as i64).ok().filter(|_| DATES.contains(&time));
    date.map_or_else(|| format!("{time:.3} s"), |date| date.to_string())
}
