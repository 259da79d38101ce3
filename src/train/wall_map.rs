//! Draws the walls that the training frames saw, and learns each place as it would look from any heading.

use std::f64::consts::TAU;

use fastrand::Rng;
use rayon::prelude::*;
use rustfft::num_complex::Complex64;

use super::progress::Monitor;
use super::schedule::Schedule;
use super::{floors, learning};
use crate::error::Error;
use crate::extract::{Search, Stage};
use crate::input::Pose;
use crate::map::{Location, Map, Scale, Spread, TrainingFrame, stretches};
use crate::model::{Floor, LearnerConfig, LearnerSettings, WallMap};

use crate::walls::{BEARINGS, NearestWalls, OccupancyGrid, Outline, Pose2, fan_stage, offset_of_sensor};

/// A frame is drawn once the robot has moved a quarter of this many cells, or turned a quarter of this many radians.
const DRAWN: (f64, f64) = (16.0, 0.6);

/// The all-round tables are for places this many radii apart, with this share of the landmarks' detail. Together
/// with the walls they are then smaller than the landmarks' tables.
const SPACING: f64 = 0.6;
const DETAIL: f64 = 0.75;
/// The scans that are simulated at each of those places, and how many radii from it they may be.
const SCANS: usize = 12;
const FARTHEST: f64 = 0.5;
const PASSES: u32 = 3;

pub(super) fn draw(
    stage: &Stage,
    learning: &LearnerSettings,
    map: &Map,
    frames: &[TrainingFrame],
    seed: u64,
    monitor: &Monitor,
) -> Result<Option<WallMap>, Error> {
    let Some(mut wall_map) = WallMap::new(stage, map) else {
        return Ok(None);
    };
    wall_map.floor_of = floors::of_places(map, wall_map.ranging);
    let mut drawn = drawn(&wall_map, stage, map, frames);
    wall_map.mount = offset_of_sensor(&Vec::from_iter(drawn.iter().map(|it| (it.pose, &it.outline))));
    drawn.iter_mut().for_each(|it| it.pose.at = it.pose.placing()(wall_map.mount));
    wall_map.floors = floors_of(&wall_map, drawn.iter());
    if learning.search != Search::Headings || !stage.tuning().sees_all_round || stage.fine_grid().is_some() {
        let detail = (DETAIL * stage.config().detail.unwrap_or(1.0)).clamp(0.25, 1.0);
        learn_all_round(&mut wall_map, detail, map, &drawn, seed, monitor)?;
    }
    Ok(Some(wall_map))
}

/// A frame that is drawn into the walls.
pub(super) struct Drawn<'a> {
    pub frame: &'a TrainingFrame,
    pub floor: usize,
    /// The sensor's.
    pub pose: Pose2,
    pub outline: Outline,
}

pub(super) fn drawn<'a>(
    wall_map: &WallMap,
    stage: &Stage,
    map: &Map,
    frames: &'a [TrainingFrame],
) -> Vec<Drawn<'a>> {
    let (scale, mut floor) = (Scale { radius: DRAWN.0 * wall_map.ranging.cell(), turn: Some(DRAWN.1) }, 0);
    let placed = stretches(frames, scale).map(|stretch| &stretch[0]).filter_map(|frame| {
        floor = map.nearest(&frame.location).map_or(floor, |(place, _)| wall_map.floor_of[place]);
        Some((frame, floor, wall_map.sensor_at(frame.location.pose().filter(|pose| pose.heading.is_some())?)))
    });
    let draw = |(frame, floor, pose): (&'a TrainingFrame, _, _)| Drawn {
        frame,
        floor,
        pose,
        outline: Outline::new(&stage.hits(&frame.signal), wall_map.ranging),
    };
    Vec::from_iter(placed).into_par_iter().map(draw).collect()
}

pub(super) fn floors_of<'a>(
    wall_map: &WallMap,
    drawn: impl Iterator<Item = &'a Drawn<'a>> + Clone,
) -> Vec<Floor> {
    let of = |floor| {
        OccupancyGrid::of(drawn.clone().filter(|it| it.floor == floor).map(|it| (it.pose, &it.outline)))
            .into()
    };
    (0..=wall_map.floor_of.iter().copied().max().unwrap_or(0)).map(of).collect()
}

fn learn_all_round(
    wall_map: &mut WallMap,
    detail: f64,
    map: &Map,
    drawn: &[Drawn],
    seed: u64,
    monitor: &Monitor,
) -> Result<(), Error> {
    let places = spaced(wall_map, map);
    let (positions, stage) = (wall_map.map_of(&places, map)?, fan_stage(wall_map.ranging, detail)?);
    let view = field_of_view(drawn);
    let frame = |floor, Pose2 { at, heading }, outline: &Outline| TrainingFrame {
        signal: outline.fan(),
        location: Location::At(wall_map.charted(floor, at).facing(heading)),
        run: 0,
    };
    let scans = |(index, place): (usize, &Pose)| {
        let (mut rng, place) = (Rng::with_seed(seed ^ index as u64), positions.ground.flat(place));
        let floor = wall_map.floor_of[places[index]];
        let (field, view, reach) = (&wall_map.walls(floor).field, &view, wall_map.ranging.cells);
        let poses: Vec<_> =
            (0..SCANS).map(|_| pose_near(field, place, FARTHEST * wall_map.radius, &mut rng)).collect();
        poses.into_iter().map(move |pose| frame(floor, pose, &simulated(field, pose, view, reach)))
    };
    let mut frames: Vec<_> = positions.poses.par_iter().enumerate().flat_map_iter(scans).collect();
    let recorded = drawn.iter().step_by(drawn.len() / (4 * places.len()) + 1);
    frames.extend(recorded.map(|it| frame(it.floor, it.pose, &it.outline)));

    let settings =
        LearnerSettings::new(&stage, &LearnerConfig { passes: Some(PASSES), ..LearnerConfig::default() })?;
    let frames: Vec<_> = frames.iter().collect();
    let mut schedule = Schedule::new(&stage, &positions, &settings, &frames);
    // These tables only propose, so they need fewer examples, and need not reject other places so surely.
    schedule.examples = schedule.examples * 4 / 5;
    schedule.tuning.far_places /= 6;
    let tables = learning::tables(&stage, &schedule, seed, &monitor.counting("mapping", schedule.length()))?;

    wall_map.set_all_round(detail, places, (tables.into(), true), map)
}

/// Those of the places that are [`SPACING`] apart, whatever their headings.
fn spaced(wall_map: &WallMap, map: &Map) -> Vec<usize> {
    let scale = Scale { radius: wall_map.radius * wall_map.ranging.cell(), turn: None };
    let mut spread = Spread::new(scale, SPACING, []);
    (0..map.poses.len()).filter(|&place| spread.offer(&map.poses[place])).collect()
}

/// Whether the sensor ever had a return at or beside each bearing.
fn field_of_view(drawn: &[Drawn]) -> Vec<bool> {
    let returns = |bearing: usize| drawn.iter().any(|it| it.outline.nearest[bearing % BEARINGS].is_some());
    (0..BEARINGS).map(|bearing| (bearing + BEARINGS - 2..=bearing + BEARINGS + 2).any(returns)).collect()
}

/// A random pose in free space, in sight of the place. It is at the place itself if none is found.
fn pose_near(field: &NearestWalls, place: Complex64, farthest: f64, rng: &mut Rng) -> Pose2 {
    let mut tried = (0..8).map(|_| (Complex64::cis(TAU * rng.f64()), farthest * rng.f64().sqrt()));
    let found =
        tried.find(|&(way, far)| field.is_free(place + way * far) && field.cast(place, way, far).is_none());
    Pose2 { at: found.map_or(place, |(way, far)| place + way * far), heading: TAU * rng.f64() }
}

fn simulated(field: &NearestWalls, pose: Pose2, view: &[bool], reach: f64) -> Outline {
    let beam = |(bearing, &is_seen): (usize, &bool)| {
        let angle = TAU * bearing as f64 / BEARINGS as f64;
        let range = is_seen.then(|| field.cast(pose.at, Complex64::cis(pose.heading + angle), reach))??;
        Some(Complex64::from_polar(range, angle))
    };
    Outline { nearest: view.iter().enumerate().map(beam).collect(), ..Outline::default() }
}
