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

/// A value from a message.
#[derive(Clone)]
pub struct Sample<T> {
    /// The message's number in the recording.
    pub number: usize,
    pub time: f64,
    pub value: T,
}

/// A stamp together with its stretch, so that equal stamps in different stretches can be told apart.
#[derive(Clone, Copy)]
pub struct Moment {
    number: usize,
    pub time: f64,
    stretch: [usize; 2],
    is_only_stretch: bool,
}

#[derive(Clone)]
pub struct Stretch<T> {
    /// The numbers of its first and last message.
    messages: [usize; 2],
    pub samples: Vec<Sample<T>>,
}

#[derive(Clone, Default)]
pub struct Timeline<T> {
    pub stretches: Vec<Stretch<T>>,
}

impl<T> Timeline<T> {
    pub fn push(&mut self, number: usize, time: f64, value: T) {
        let continues =
            |it: &Stretch<T>| it.samples.last().is_some_and(|last| time >= last.time - MAX_DISORDER);
        // A single old stamp among newer ones is a delayed message, so merge it into the stretch before it.
        if let [.., before, last] = &mut self.stretches[..]
            && last.samples.len() == 1
            && continues(before)
        {
            before.samples.append(&mut last.samples);
            self.stretches.pop();
        }
        let sample = Sample { number, time, value };
        match self.stretches.last_mut() {
            Some(last) if continues(last) => {
                last.messages[1] = number;
                last.samples.push(sample);
            }
            _ => self.stretches.push(Stretch { messages: [number; 2], samples: vec![sample] }),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    pub fn sort(&mut self) {
        self.stretches.iter_mut().for_each(|it| it.samples.sort_by(|a, b| a.time.total_cmp(&b.time)));
    }

    /// Forgets all but the latest values. It waits for a second stamp before it believes that the clock jumped.
    pub fn keep_latest(&mut self, count: usize) {
        let is_new = self.stretches.last().is_some_and(|last| last.samples.len() < count.min(2));
        self.stretches.drain(..self.stretches.len().saturating_sub(1 + usize::from(is_new)));
        for Stretch { samples, .. } in &mut self.stretches {
            samples.drain(..samples.len().saturating_sub(count));
        }
    }

    /// The same stretches, without their values.
    pub fn stamps(&self) -> Timeline<()> {
        let bare = |&Sample { number, time, .. }: &Sample<T>| Sample { number, time, value: () };
        let stretch = |it: &Stretch<T>| Stretch {
            messages: it.messages,
            samples: it.samples.iter().map(bare).collect(),
        };
        Timeline { stretches: self.stretches.iter().map(stretch).collect() }
    }

    /// The samples of each stretch.
    pub fn by_stretch(&self) -> impl Iterator<Item = impl Iterator<Item = (Moment, &T)>> {
        let is_only_stretch = self.stretches.len() == 1;
        self.stretches.iter().map(move |&Stretch { messages: stretch, ref samples }| {
            samples.iter().map(move |&Sample { number, time, ref value }| {
                (Moment { number, time, stretch, is_only_stretch }, value)
            })
        })
    }

    pub fn moments(&self) -> impl Iterator<Item = Moment> {
        self.by_stretch().flatten().map(|(when, _)| when)
    }

    /// Each sample with the next of its stretch.
    pub fn steps(&self) -> impl Iterator<Item = &[Sample<T>; 2]> {
        self.stretches.iter().flat_map(|stretch| stretch.samples.array_windows())
    }

    /// The last sample up to `when`, and the first after it. The timeline must be sorted.
    pub fn around(&self, when: Moment) -> [Option<&Sample<T>>; 2] {
        let samples = self.stretch_at(when).map_or(&[][..], |at| &self.stretches[at].samples);
        let (earlier, later) = samples.split_at(samples.partition_point(|it| it.time <= when.time));
        [earlier.last(), later.first()]
    }

    /// The index of this timeline's stretch that was recorded together with the stretch of `when`.
    pub fn stretch_at(&self, when: Moment) -> Option<usize> {
        if when.is_only_stretch && self.stretches.len() == 1 {
            return Some(0);
        }
        let holds_middle = |a: [usize; 2], b: [usize; 2]| (a[0]..=a[1]).contains(&b[0].midpoint(b[1]));
        let next = self.stretches.partition_point(|stretch| stretch.messages[0] <= when.number);
        // The jump reaches each topic at a slightly different message number, so the neighbouring stretches are
        // tried too.
        [next.wrapping_sub(1), next, next.wrapping_sub(2)].into_iter().find(|&index| {
            let messages = self.stretches.get(index).map(|stretch| stretch.messages);
            messages.is_some_and(|it| holds_middle(it, when.stretch) || holds_middle(when.stretch, it))
        })
    }
}
