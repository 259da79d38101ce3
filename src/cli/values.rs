//! The values that flags take. Clap checks them, so that a wrong one is wrong usage.

use std::path::PathBuf;

use crate::input::PingPeriod;

use super::output::ends_in;

type Checked<T> = Result<T, String>;

fn number(text: &str, is_allowed: fn(&f64) -> bool, allowed: &str) -> Checked<f64> {
    text.parse().ok().filter(is_allowed).ok_or_else(|| format!("it must be {allowed}"))
}

pub fn finite(text: &str) -> Checked<f64> {
    number(text, |value| value.is_finite(), "a number")
}

pub fn size(text: &str) -> Checked<f64> {
    number(text, |&value| value > 0.0 && value.is_finite(), "a number above 0")
}

pub fn limit(text: &str) -> Checked<f64> {
    number(text, |&value| value > 0.0, "a number above 0, or inf")
}

pub fn probability(text: &str) -> Checked<f64> {
    number(text, |value| (0.0..=1.0).contains(value), "a number from 0 to 1")
}

pub fn ping_period(text: &str) -> Checked<PingPeriod> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(PingPeriod::Auto);
    }
    size(text).map(PingPeriod::Seconds).map_err(|problem| problem + ", or auto")
}

pub fn picture(text: &str) -> Checked<PathBuf> {
    let path = PathBuf::from(text);
    ends_in(&path, "png svg").then_some(path).ok_or_else(|| "the name must end in .png or .svg".into())
}
