//! Draws the walls that the training frames saw, and learns each place as it would look from any heading.

use std::f64::consts::TAU;

use fastrand::Rng;
use rayon::prelude::*;
use rustfft::num_complex::Complex64;

use super::progress::Monitor;
use super::schedule::Schedule;
use super::{learning, notes};
use crate::extract::{Search, Stage};
use crate::input::Pose;
use crate::landmarks::learner_settings::LearnerSettings;
use crate::landmarks::map::{Location, Map, Scale, SpatialIndex};
use crate::landmarks::model::Site;
use crate::landmarks::training_frame::{TrainingFrame, stretches};
use crate::landmarks::walls::{BEARINGS, Field, Outline, Plan, Planar, fan_stage, offset_of_sensor};
use crate::landmarks::{Error, LearnerConfig};

/// A frame is drawn once the robot has moved a quarter of this many cells, or turned a quarter of this many radians.
const DRAWN: (f64, f64) = (16.0, 0.6);

/// The all-round tables are for places this many radii apart, with this share of the landmarks' detail. Together
/// with the walls they are then smaller than the landmarks' tables.
const SPACING: f64 = 0.6;
const DETAIL: f64 = 0.75;
/// The scans that are simulated at each of those places, and how many radii from it they may be.
const SCANS: usize = 24;
const FARTHEST: f64 = 0.5;
const PASSES: u32 = 4;

pub(super) fn site(
    stage: &Stage,
    learning: &LearnerSettings,
    map: &Map,
    frames: &[TrainingFrame],
    seed: u64,
    monitor: &Monitor,
) -> Result<Option<Site>, Error> {
    let Some(mut site) = Site::new(stage, map).filter(|_| notes::units(map, stage).is_none()) else {
        return Ok(None);
    };
    let scale = Scale { radius: DRAWN.0 * site.ranging.cell(), turn: Some(DRAWN.1) };
    let drawn: Vec<_> = stretches(frames, scale).map(|stretch| &stretch[0]).collect();
    let outline = |frame: &&TrainingFrame| {
        let pose = frame.location.pose().filter(|pose| pose.heading.is_some())?;
        Some((site.sensor_at(pose), Outline::new(&stage.hits(&frame.signal), site.ranging)))
    };
    let mut drawn: Vec<_> = drawn.par_iter().filter_map(outline).collect();
    site.mount = offset_of_sensor(&drawn);
    drawn.iter_mut().for_each(|(pose, _)| pose.at = pose.placing()(site.mount));
    site.plan = Plan::of(drawn.iter().map(|(pose, outline)| (*pose, outline)));
    if learning.search != Search::Headings || !stage.tuning().sees_all_round || stage.fine_grid().is_some() {
        let detail = (DETAIL * stage.config().detail.unwrap_or(1.0)).clamp(0.25, 1.0);
        learn_all_round(&mut site, detail, map, &drawn, seed, monitor)?;
    }
    Ok(Some(site))
}

fn learn_all_round(
    site: &mut Site,
    detail: f64,
    map: &Map,
    drawn: &[(Planar, Outline)],
    seed: u64,
    monitor: &Monitor,
) -> Result<(), Error> {
    let places = spaced(site, map);
    let (positions, stage) = (site.map_of(&places, map)?, fan_stage(site.ranging, detail)?);
    let (field, view) = (&site.walls().field, field_of_view(drawn));
    let scans = |(index, place): (usize, &Pose)| {
        let (mut rng, place) = (Rng::with_seed(seed ^ index as u64), positions.ground.flat(place));
        let poses: Vec<_> =
            (0..SCANS).map(|_| pose_near(field, place, FARTHEST * site.radius, &mut rng)).collect();
        poses.into_iter().map(|pose| frame(pose, &simulated(field, pose, &view, site.ranging.cells)))
    };
    let mut frames: Vec<_> = positions.poses.par_iter().enumerate().flat_map_iter(scans).collect();
    let recorded = drawn.iter().step_by(drawn.len() / (8 * places.len()) + 1);
    frames.extend(recorded.map(|(pose, outline)| frame(*pose, outline)));

    let settings =
        LearnerSettings::new(&stage, &LearnerConfig { passes: Some(PASSES), ..LearnerConfig::default() })?;
    let frames: Vec<_> = frames.iter().collect();
    let schedule = Schedule::new(&stage, &positions, &settings, &frames);
    let tables = learning::tables(&stage, &schedule, seed, &monitor.counting("mapping", schedule.length()))?;
    let tables = tables.indexed(Search::Headings, places.len());
    site.set_all_round(detail, places, tables, map)
}

/// Those of the places that are [`SPACING`] apart, whatever their headings.
fn spaced(site: &Site, map: &Map) -> Vec<usize> {
    let spacing = SPACING * site.radius * site.ranging.cell();
    let mut index = SpatialIndex::new(spacing);
    let is_apart = |&place: &usize| {
        let pose = &map.poses[place];
        let is_apart = index.around(pose).all(|other| map.poses[other].distance(pose) >= spacing);
        is_apart.then(|| index.insert(place, pose)).is_some()
    };
    (0..map.poses.len()).filter(is_apart).collect()
}

/// Whether the sensor ever had a return at or beside each bearing.
fn field_of_view(drawn: &[(Planar, Outline)]) -> Vec<bool> {
    let returns =
        |bearing: usize| drawn.iter().any(|(_, outline)| outline.nearest[bearing % BEARINGS].is_some());
    (0..BEARINGS).map(|bearing| (bearing + BEARINGS - 2..=bearing + BEARINGS + 2).any(returns)).collect()
}

/// A random pose in free space, in sight of the place. It is at the place itself if none is found.
fn pose_near(field: &Field, place: Complex64, farthest: f64, rng: &mut Rng) -> Planar {
    let mut tried = (0..8).map(|_| (Complex64::cis(TAU * rng.f64()), farthest * rng.f64().sqrt()));
    let found =
        tried.find(|&(way, far)| field.is_free(place + way * far) && field.cast(place, way, far).is_none());
    Planar { at: found.map_or(place, |(way, far)| place + way * far), heading: TAU * rng.f64() }
}

fn simulated(field: &Field, pose: Planar, view: &[bool], reach: f64) -> Outline {
    let beam = |(bearing, &is_seen): (usize, &bool)| {
        let angle = TAU * bearing as f64 / BEARINGS as f64;
        let range = is_seen.then(|| field.cast(pose.at, Complex64::cis(pose.heading + angle), reach))??;
        Some(Complex64::from_polar(range, angle))
    };
    Outline { nearest: view.iter().enumerate().map(beam).collect(), ..Outline::default() }
}

fn frame(Planar { at, heading }: Planar, outline: &Outline) -> TrainingFrame {
    TrainingFrame {
        signal: outline.fan(),
        location: Location::At(Pose::at(at.re, at.im, 0.0).facing(heading)),
        run: 0,
    }
}
