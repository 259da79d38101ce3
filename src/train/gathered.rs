//! The frames that a trainer holds. Past a limit it keeps a sample at each place, so laps do not add to its memory.

use std::f64::consts::FRAC_PI_2;

use super::consistency;
use super::keep::{self, Memory};
use crate::error::Error;
use crate::extract::Stage;
use crate::map::{Basis, GroundPlane, Layout, Location, Map, SPACING, Scale, TrainingFrame, placing};

/// Up to this many bytes of frames, all are kept. That is about 7,000 camera frames.
const ALL_KEPT: usize = 256 << 20;

#[derive(Debug)]
pub(super) struct Gathered {
    pub frames: Vec<TrainingFrame>,
    /// Every frame that was given, without its signal, once some have been left out. Places are laid out along these.
    pub path: Option<Vec<TrainingFrame>>,
    /// Of each of the `frames`, among all that were given.
    numbers: Vec<u64>,
    /// The bytes of the frames' signals, the most that it keeps whole, and those at which it next takes a sample.
    pub bytes: usize,
    all_kept: usize,
    limit: usize,
}

impl Gathered {
    pub fn new(frames: Vec<TrainingFrame>) -> Self {
        let (numbers, bytes) = ((0..frames.len() as u64).collect(), bytes_of(&frames));
        Self {
            frames,
            path: None,
            numbers,
            bytes,
            all_kept: ALL_KEPT,
            limit: ALL_KEPT.max(bytes + bytes / 2),
        }
    }

    /// All that were given, for their locations.
    pub fn given(&self) -> &[TrainingFrame] {
        self.path.as_deref().unwrap_or(&self.frames)
    }

    /// `radius` chooses one from the frames so far, in case a sample must be taken.
    pub fn push(&mut self, frame: TrainingFrame, radius: impl FnOnce(&[TrainingFrame]) -> f64) {
        self.numbers.push(self.given().len() as u64);
        self.bytes += bytes_of([&frame]);
        self.path.iter_mut().for_each(|path| path.push(without_signal(&frame)));
        self.frames.push(frame);
        if self.bytes > self.limit {
            self.sample(radius(self.given()));
            self.limit = self.all_kept.max(self.bytes + self.bytes / 2);
        }
    }

    /// [Checks](consistency::check) the runs that are `wanted`.
    pub fn check(
        &mut self,
        stage: &Stage,
        radius: f64,
        wanted: impl Fn(u32) -> bool,
    ) -> Result<Vec<String>, Error> {
        let (mut rest, mut notes) = (std::mem::take(&mut self.frames), Vec::new());
        while let Some(run) = rest.first().map(|it| it.run) {
            let later = rest.split_off(rest.partition_point(|it| it.run == run));
            if wanted(run) {
                notes.extend(consistency::check(&mut rest, stage, radius, self.path.is_none())?);
            }
            self.frames.extend(std::mem::replace(&mut rest, later));
        }
        Ok(notes)
    }

    /// Takes a last sample, or the latest frames would count for more, and thins the waits. Returns how many frames
    /// were left out for standing still. No frame may be added afterwards.
    pub fn finish(&mut self, basis: Basis, radius: impl FnOnce(&[TrainingFrame]) -> f64) -> usize {
        let thin = |frames: &mut Vec<_>| if basis == Basis::Poses { keep::thin_waits(frames) } else { 0 };
        let waited = self.path.as_mut().map(thin);
        if waited.is_some() {
            self.sample(radius(self.given()));
        }
        let of_kept = thin(&mut self.frames);
        waited.unwrap_or(of_kept)
    }

    fn sample(&mut self, radius: f64) {
        let (map, budget) =
            (places(self.given(), radius), self.all_kept / 2 / (self.bytes / self.frames.len()).max(1));
        let memory = Memory::of(&map, self.numbers.iter().copied().zip(&self.frames), Some(budget));
        let kept: Vec<u64> = memory.in_order().into_iter().map(|(_, frame)| frame.0).collect();
        if kept.len() < self.frames.len() && self.path.is_none() {
            self.path = Some(self.frames.iter().map(without_signal).collect());
        }
        let mut numbers = self.numbers.iter();
        self.frames.retain(|_| numbers.next().is_some_and(|number| kept.binary_search(number).is_ok()));
        (self.numbers, self.bytes) = (kept, bytes_of(&self.frames));
    }
}

pub(super) fn bytes_of<'a>(frames: impl IntoIterator<Item = &'a TrainingFrame>) -> usize {
    frames.into_iter().map(|it| it.signal.bytes.len() + size_of_val(&it.signal.values[..])).sum()
}

fn without_signal(frame: &TrainingFrame) -> TrainingFrame {
    TrainingFrame { signal: Default::default(), location: frame.location.clone(), run: frame.run }
}

/// Places for the frames so far, at the usual spacing or one for each label.
fn places(frames: &[TrainingFrame], radius: f64) -> Map {
    let basis = if placing::poses(frames).next().is_some() { Basis::Poses } else { Basis::Labels };
    let scale = Scale { radius, turn: Some(FRAC_PI_2) };
    let mut map = Map::empty(&Layout::empty(basis, scale), GroundPlane::XY);
    let labels = frames
        .iter()
        .flat_map(|it| if let Location::Near(labels) = &it.location { &labels[..] } else { &[] });
    let labelled = vec![None; labels.map(|label| label.0 + 1).max().unwrap_or(0)];
    let posed = placing::spread(frames, (&[], &[]), scale, SPACING).into_iter().map(Some);
    posed.chain(labelled).for_each(|pose| _ = map.push(pose));
    map
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::Signal;
    use crate::input::Pose;

    /// Laps of 200 frames of 10 bytes, each a run, where 5,000 bytes are kept whole. Also gives the most that it held.
    fn after(laps: u32, location: impl Fn(u32) -> Location) -> (Gathered, usize) {
        let (mut gathered, mut most) =
            (Gathered { all_kept: 5000, limit: 5000, ..Gathered::new(Vec::new()) }, 0);
        for (run, at) in (0..laps).flat_map(|lap| (0..200).map(move |at| (lap, at))) {
            let signal = Signal { bytes: vec![0; 10], ..Signal::default() };
            gathered.push(TrainingFrame { signal, location: location(at), run }, |_| 20.0);
            most = most.max(gathered.bytes);
        }
        (gathered, most)
    }

    #[test]
    fn laps_are_sampled_evenly_at_every_place() {
        let posed = |at: u32| Location::At(Pose::at(at.into(), 0.0, 0.0));
        let labelled = |at: u32| Location::Near(vec![(at as usize / 10, 1.0)]);
        for location in [posed, labelled] {
            let (short, _) = after(2, location);
            assert!(short.path.is_none() && short.frames.len() == 400);
            let (mut long, most) = after(100, location);
            long.finish(Basis::Order, |_| 20.0);
            // Each sample groups the poses anew, so a group at either end may be short.
            assert!(
                (19 * keep::FEWEST_SAMPLED..=21 * keep::FEWEST_SAMPLED).contains(&long.frames.len()),
                "{}",
                long.frames.len()
            );
            assert!(most <= 5000 && long.given().len() == 20_000);
            let early = long.frames.iter().filter(|frame| frame.run < 50).count();
            assert!((120..210).contains(&early), "{early}");
            for place in 0..20 {
                let own = Vec::from_iter((10 * place..10 * place + 10).map(location));
                assert!(long.frames.iter().filter(|frame| own.contains(&frame.location)).count() >= 6);
            }
        }
    }

    #[test]
    fn a_wait_is_thinned_in_the_sample_too() {
        let mut gathered = Gathered { all_kept: 50_000, limit: 50_000, ..Gathered::new(Vec::new()) };
        for x in std::iter::repeat_n(0, 8000).chain(1..=500) {
            let (signal, pose) =
                (Signal { bytes: vec![0; 10], ..Signal::default() }, Pose::at(x.into(), 0.0, 0.0));
            gathered.push(TrainingFrame { signal, location: Location::At(pose), run: 0 }, |_| 20.0);
        }
        assert!(gathered.finish(Basis::Poses, |_| 20.0) > 7900);
        assert!((490..560).contains(&gathered.frames.len()), "{}", gathered.frames.len());
    }

    #[test]
    fn one_pass_over_new_ground_loses_nothing() {
        let mut gathered = Gathered { all_kept: 100, limit: 100, ..Gathered::new(Vec::new()) };
        for at in 0..3000 {
            let (signal, pose) =
                (Signal { bytes: vec![0; 10], ..Signal::default() }, Pose::at(at.into(), 0.0, 0.0));
            gathered.push(TrainingFrame { signal, location: Location::At(pose), run: 0 }, |_| 20.0);
        }
        assert!(gathered.path.is_none() && gathered.frames.len() == 3000);
    }
}
