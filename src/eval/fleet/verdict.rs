//! What is said of each run, and of the places that have changed.

use super::faults::{Drive, Fault, faults};
use super::log::RunLog;
use super::places::Places;
use crate::eval::changes::{changed_since, faded_since};
use crate::map::HORIZON;
use crate::model::Model;
use crate::words::counted;

#[derive(Debug)]
pub(crate) struct Fleet {
    /// In the order given.
    pub runs: Vec<Verdict>,
    /// The indices of the runs, by date if all that have frames have one.
    pub order: Vec<usize>,
    pub changes: Vec<Change>,
}

#[derive(Debug)]
pub(crate) struct Verdict {
    pub log: RunLog,
    /// Each with its evidence, in words.
    pub faults: Vec<(Fault, String)>,
    /// For each frame, its place on the run's path, or else what is wrong with it, if that is known.
    pub frames: Vec<Result<usize, Option<Fault>>>,
    /// For each landmark, the frame that reached it.
    pub arrivals: Vec<Option<usize>>,
    /// For each place, whether it was missed between places that were seen.
    pub missed: Vec<bool>,
}

/// Neighbouring places that have changed.
#[derive(Debug)]
pub(crate) struct Change {
    pub places: Vec<usize>,
    /// Their landmarks, or else the nearest one.
    pub name: String,
    /// The first run that missed them, and how many have since.
    pub since: usize,
    pub misses: usize,
}

impl Fleet {
    pub fn new(model: &Model, logs: Vec<RunLog>) -> Self {
        let places = Places::new(&model.parts.map);
        let mut order = Vec::from_iter(0..logs.len());
        if logs.iter().all(|log| log.frames.is_empty() || log.date().is_some()) {
            let date = |run: usize| logs[run].date().unwrap_or(f64::MAX);
            order.sort_by(|&a, &b| date(a).total_cmp(&date(b)));
        }
        let drives = Drive::all(&logs, &places);
        let changes = changes(&drives, &order, &places);
        let mut is_changed = vec![false; places.map.places()];
        changes.iter().flat_map(|change| &change.places).for_each(|&place| is_changed[place] = true);
        let verdict = |(drive, faults): (&Drive, _)| {
            let mut frames = Vec::from_iter(drive.blind.iter().copied().map(Err));
            drive.path.sightings.iter().for_each(|&(frame, place)| frames[frame] = Ok(place));
            let missed = drive.seen.iter().map(|&seen| seen == Some(false)).collect();
            Verdict { log: RunLog::default(), faults, frames, arrivals: drive.path.arrivals(&places), missed }
        };
        let verdicts = Vec::from_iter(drives.iter().zip(faults(&drives, &is_changed)).map(verdict));
        Self {
            runs: verdicts.into_iter().zip(logs).map(|(it, log)| Verdict { log, ..it }).collect(),
            order,
            changes,
        }
    }

    pub fn describe(&self, Change { name, since, misses, .. }: &Change) -> String {
        format!(
            "{name}: changed since {}; missed in {} in a row",
            self.runs[*since].log.name,
            counted(*misses, "run")
        )
    }
}

impl Verdict {
    /// The share of its frames that fit the model.
    pub fn fit(&self) -> f64 {
        self.frames.iter().flatten().count() as f64 / self.frames.len().max(1) as f64
    }

    /// The names of its faults, and the evidence for them.
    pub fn words(&self) -> [String; 2] {
        let (names, evidence): (Vec<_>, Vec<_>) = self.faults.iter().map(|it| (it.0.name(), &*it.1)).unzip();
        [names.join(" and "), evidence.join("; ")]
    }
}

fn changes(drives: &[Drive], order: &[usize], places: &Places) -> Vec<Change> {
    let passes = |place: usize| order.iter().filter_map(move |&run| Some((run, drives[run].seen[place]?)));
    let histories = Vec::from_iter((0..places.map.places()).map(|it| passes(it).map(|it| it.1).collect()));
    let (mut since, mut changes) = (changed_since(&histories), Vec::new());
    // A camera sees through a changed room to the next, and so may find its way there with less certainty.
    for (place, since) in since.iter_mut().enumerate() {
        let sure = Vec::from_iter(passes(place).map(|(run, _)| drives[run].sure[place]));
        *since = since.or_else(|| faded_since(&sure, histories.len()));
    }
    for first in 0..since.len() {
        let (mut group, mut next) = (Vec::new(), vec![first]);
        while let Some(place) = next.pop() {
            if let Some(pass) = since[place].take() {
                let run = passes(place).nth(pass).map_or(0, |it| it.0);
                group.push((histories[place].len() - pass, place, run));
                next.extend(places.within(place, HORIZON));
            }
        }
        // The edge of a change is seen now and then, so the date is the one that most agree on, or else the middle's.
        let votes = |run: usize| group.iter().filter(|other| other.2 == run).count();
        let total = |place: usize| group.iter().map(|other| places.apart(place, other.1)).sum::<f64>();
        let Some(&(misses, middle, since)) =
            group.iter().min_by(|a, b| votes(b.2).cmp(&votes(a.2)).then(total(a.1).total_cmp(&total(b.1))))
        else {
            continue;
        };
        let mut members = Vec::from_iter(group.iter().map(|it| it.1));
        members.sort_unstable();
        let name = name(&members, middle, places);
        changes.push(Change { places: members, name, since, misses });
    }
    changes
}

fn name(members: &[usize], middle: usize, places: &Places) -> String {
    let landmarks = &places.map.layout.landmarks;
    let names = Vec::from_iter(members.iter().filter_map(|&place| Some(&*landmarks.get(place)?.name)));
    if !names.is_empty() {
        return names.join(", ");
    }
    let nearest =
        (0..landmarks.len()).min_by(|&a, &b| places.apart(a, middle).total_cmp(&places.apart(b, middle)));
    let nearest = nearest.unwrap_or(0);
    let distance = places.map.poses[middle].distance(&places.map.poses[nearest]);
    format!("a place {distance:.1} {} from {}", places.map.layout.basis.unit(), landmarks[nearest].name)
}
