//! Places points for echoes: by their strength, by the gaps between them, and by their lag from channel to channel.
//!
//! The cells are wide, because every echo moves when the robot does.

use fastrand::Rng;

use super::peaks::Echo;
use crate::extract::points::spread;
use crate::extract::{Config, Points};

/// The cells of time, and of the second axis, in each kind of view.
const STRENGTHS: (usize, usize) = (32, 8);
const GAPS: (usize, usize) = (16, 64);
const LAGS: (usize, usize) = (32, 8);
/// The standard deviation with which a point is spread, in cells.
const WIDTH: f32 = 0.6;

/// A disturbed copy's echoes all move by up to this share of the span, and their strengths by up to this.
const MOST_DELAY: f32 = 0.025;
const MOST_GAIN: f32 = 0.14;

pub(super) fn empty(config: &Config, channels: usize) -> Vec<Points> {
    let view = |axes, (times, cells)| Points::new(axes, vec![config.cells(times), cells], false);
    let mut views = vec![view(&["time", "strength"], STRENGTHS); channels];
    views.extend(vec![view(&["time", "gap"], GAPS); channels]);
    views.extend(vec![view(&["time", "lag"], LAGS); channels - 1]);
    views
}

/// `span` and `longest_lag` are shares of the ping.
pub(super) fn fill(
    channels: usize,
    [span, longest_lag]: [f32; 2],
    echoes: &[Echo],
    disturbance: Option<u64>,
    views: &mut [Points],
) {
    let mut rng = disturbance.map(Rng::with_seed);
    let mut draw = |most: f32| rng.as_mut().map_or(0.0, |rng| most * (2.0 * rng.f32() - 1.0));
    let (delay, gain) = (draw(MOST_DELAY), draw(MOST_GAIN));
    let place = |time: f32| (time / span + delay).max(0.0).sqrt();
    let of_channel = |channel: usize| echoes.iter().filter(move |echo| echo[0] == channel as f32);

    views.iter_mut().for_each(|view| view.weights.fill(0.0));
    for channel in 0..channels {
        for (index, &[_, time, strength]) in of_channel(channel).enumerate() {
            add(&mut views[channel], place(time), strength + gain);
            for later in of_channel(channel).skip(index + 1) {
                add(&mut views[channels + channel], place(time), ((later[1] - time) / span).max(0.0).sqrt());
            }
            if let Some(lag) = lag(time, of_channel(channel + 1)).filter(|lag| lag.abs() < longest_lag) {
                add(&mut views[2 * channels + channel], place(time), 0.5 + 0.5 * lag / longest_lag);
            }
        }
    }
    views.iter_mut().for_each(Points::merge);
}

/// The time from `time` to the nearest of these echoes.
pub(super) fn lag<'a>(time: f32, echoes: impl Iterator<Item = &'a Echo>) -> Option<f32> {
    echoes.map(|echo| echo[1] - time).min_by(|a, b| a.abs().total_cmp(&b.abs()))
}

fn add(view: &mut Points, time: f32, value: f32) {
    let (times, values) = (view.sizes()[0], view.sizes()[1]);
    let across = spread(value, values, WIDTH);
    for (row, part) in spread(time, times, WIDTH) {
        across.clone().for_each(|(cell, share)| view.weights[row * values + cell] += part * share);
    }
}
