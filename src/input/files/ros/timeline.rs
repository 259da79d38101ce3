//! Stamped values, split into stretches where the clock jumps back.
//!
//! The clock can jump back within a recording, for example when a simulation restarts. The same stamp then
//! occurs twice, so a stamp alone does not identify a pose. Each topic is therefore split into stretches: a new
//! one starts when a stamp is more than `MAX_DISORDER` seconds before the previous one. A single old stamp
//! among newer ones is a delayed message, and starts no stretch.
//!
//! Stretches of two topics are paired by their position in the file, not by their stamps. They belong together
//! if the range of message numbers of one contains the middle of the other's range.

/// A stamp that goes back by at most this many seconds is a message out of order, not a jump of the clock.
const MAX_DISORDER: f64 = 1.0;

/// A message's number in the recording, and its stamp.
pub(super) type Stamp = (usize, f64);

/// A stamp together with its stretch, so that equal stamps in different stretches can be told apart.
#[derive(Clone, Copy)]
pub(super) struct StretchTime {
    number: usize,
    pub(super) time: f64,
    stretch: [usize; 2],
    is_only_stretch: bool,
}

#[derive(Clone)]
pub(super) struct Stretch<T> {
    /// The numbers of its first and last message.
    messages: [usize; 2],
    pub(super) samples: Vec<(Stamp, T)>,
}

#[derive(Clone)]
pub(super) struct Timeline<T>(pub(super) Vec<Stretch<T>>);

impl<T> Timeline<T> {
    pub(super) fn push(&mut self, stamp @ (number, time): Stamp, value: T) {
        let continues =
            |it: &Stretch<T>| it.samples.last().is_some_and(|last| time >= last.0.1 - MAX_DISORDER);
        // A single old stamp among newer ones is a delayed message, so merge it into the stretch before it.
        if let [.., before, last] = &mut self.0[..]
            && last.samples.len() == 1
            && continues(before)
        {
            before.samples.append(&mut last.samples);
            self.0.pop();
        }
        match self.0.last_mut() {
            Some(last) if continues(last) => {
                last.messages[1] = number;
                last.samples.push((stamp, value));
            }
            _ => self.0.push(Stretch { messages: [number; 2], samples: vec![(stamp, value)] }),
        }
    }

    pub(super) fn sort(&mut self) {
        self.0.iter_mut().for_each(|stretch| stretch.samples.sort_by(|a, b| a.0.1.total_cmp(&b.0.1)));
    }

    /// Forgets all but the latest values. It waits for a second stamp before it believes that the clock jumped.
    pub(super) fn keep_latest(&mut self, count: usize) {
        let is_new = self.0.last().is_some_and(|last| last.samples.len() < count.min(2));
        self.0.drain(..self.0.len().saturating_sub(1 + usize::from(is_new)));
        for Stretch { samples, .. } in &mut self.0 {
            samples.drain(..samples.len().saturating_sub(count));
        }
    }

    /// The same stretches, without their values.
    pub(super) fn stamps(&self) -> Timeline<()> {
        let bare = |it: &Stretch<T>| Stretch {
            messages: it.messages,
            samples: it.samples.iter().map(|&(stamp, _)| (stamp, ())).collect(),
        };
        Timeline(self.0.iter().map(bare).collect())
    }

    /// The times in each stretch.
    pub(super) fn times(&self) -> impl Iterator<Item = impl Iterator<Item = StretchTime>> {
        let is_only_stretch = self.0.len() == 1;
        self.0.iter().map(move |&Stretch { messages: stretch, ref samples }| {
            samples.iter().map(move |&((number, time), _)| StretchTime {
                number,
                time,
                stretch,
                is_only_stretch,
            })
        })
    }

    /// The index of this timeline's stretch that was recorded together with the stretch of `when`.
    pub(super) fn stretch_at(&self, when: StretchTime) -> Option<usize> {
        if when.is_only_stretch && self.0.len() == 1 {
            return Some(0);
        }
        let holds_middle = |a: [usize; 2], b: [usize; 2]| (a[0]..=a[1]).contains(&b[0].midpoint(b[1]));
        let next = self.0.partition_point(|stretch| stretch.messages[0] <= when.number);
        // The jump reaches each topic at a slightly different message number, so the neighbouring stretches are
        // tried too.
        [next.wrapping_sub(1), next, next.wrapping_sub(2)].into_iter().find(|&index| {
            let messages = self.0.get(index).map(|stretch| stretch.messages);
            messages.is_some_and(|it| holds_middle(it, when.stretch) || holds_middle(when.stretch, it))
        })
    }
}
