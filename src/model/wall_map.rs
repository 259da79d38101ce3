//! What a model of scans or clouds keeps in order to give a pose.

use std::sync::{Arc, OnceLock};

use rustfft::num_complex::Complex64;
use serde::{Deserialize, Serialize};

use crate::error::{Error, damaged};
use crate::extract::{Ranging, Search, Stage};
use crate::input::Pose;
use crate::map::{Basis, GroundPlane, HORIZON, Layout, Map, SpatialIndex};
use crate::tables::{Indexed, Matcher};
use crate::walls::{OccupancyGrid, Pose2, Site, Walls, fan_stage};

/// The search around a place is never narrower than for a radius of this many cells.
const LEAST_RADIUS: f64 = 20.0;

/// A radius under this share of a scanner's reach is finer than any scanner can tell.
const FINEST_RADIUS: f64 = 0.002;

/// Whether a scanner's reach and the poses' radius seem to be in the same unit.
pub(crate) fn share_a_unit(reach: f64, radius: f64) -> bool {
    (FINEST_RADIUS * reach..=reach).contains(&radius)
}

#[derive(Debug)]
pub(crate) struct WallMap {
    pub floors: Vec<Floor>,
    /// Each place's floor.
    pub floor_of: Vec<usize>,
    /// How far ahead of the robot's pose, and to its left, the sensor is, in cells.
    pub mount: Complex64,
    /// `None` if the landmarks' own tables know each place from every heading.
    pub all_round: Option<AllRound>,
    pub ranging: Ranging,
    pub ground: GroundPlane,
    /// The model's radius, in cells.
    pub radius: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Floor {
    pub occupancy: OccupancyGrid,
    /// Made when they are first needed, as scoring does without them.
    #[serde(skip)]
    walls: OnceLock<Arc<Walls>>,
    #[serde(skip)]
    places: OnceLock<SpatialIndex>,
}

impl From<OccupancyGrid> for Floor {
    fn from(occupancy: OccupancyGrid) -> Self {
        Self { occupancy, walls: OnceLock::new(), places: OnceLock::new() }
    }
}

/// Tables that were learned from what a sensor would see at each place, whichever way it faced.
#[derive(Debug)]
pub(crate) struct AllRound {
    pub detail: f64,
    /// Indices of the model's places.
    pub places: Vec<usize>,
    pub stage: Stage,
    pub matcher: Matcher,
}

impl WallMap {
    /// An empty one. `None` unless the sensor sees walls and the places have headings, and positions in its unit.
    pub fn new(stage: &Stage, map: &Map) -> Option<Self> {
        let Layout { basis, has_headings, scale, .. } = map.layout;
        let ranging = stage
            .ranging()
            .filter(|it| basis == Basis::Poses && has_headings && share_a_unit(it.reach, scale.radius))?;
        let radius = Self::search_radius(ranging, scale.radius);
        let (floors, floor_of, mount, all_round) = Default::default();
        Some(Self { floors, floor_of, mount, all_round, ranging, ground: map.ground, radius })
    }

    /// A radius in cells, within what a search can cover.
    pub fn search_radius(ranging: Ranging, radius: f64) -> f64 {
        (radius / ranging.cell()).clamp(LEAST_RADIUS, ranging.cells)
    }

    /// The positions of some of the model's places, in cells, with the floors far apart.
    pub fn map_of(&self, places: &[usize], map: &Map) -> Result<Map, Error> {
        let position = |&place: &usize| {
            Some(self.charted(*self.floor_of.get(place)?, self.sensor_at(map.poses.get(place)?).at))
        };
        let positions: Option<Vec<_>> = places.iter().map(position).collect();
        Map::of_positions(
            &positions.ok_or_else(|| damaged("a place is missing"))?,
            self.radius,
            GroundPlane::XY,
        )
    }

    /// The tables may still `need_index`.
    pub fn set_all_round(
        &mut self,
        detail: f64,
        places: Vec<usize>,
        (tables, need_index): (Indexed, bool),
        map: &Map,
    ) -> Result<(), Error> {
        let stage = fan_stage(self.ranging, detail)?;
        if !tables.is_valid_for(&stage.views(), Search::Headings, places.len()) {
            return Err(damaged("its tables for locating do not fit its settings"));
        }
        let positions = self.map_of(&places, map)?;
        let tables =
            if need_index { Indexed::new(tables.tables, Search::Headings, &positions) } else { tables };
        let matcher = Matcher::new(tables, Search::Headings, &positions);
        self.all_round = Some(AllRound { detail, places, stage, matcher });
        Ok(())
    }

    /// The same walls, for a map in which the places have other indices.
    pub fn renumbered(&self, index: impl Fn(usize) -> Option<usize>, map: &Map) -> Result<Self, Error> {
        let mut known = vec![None; map.places()];
        self.floor_of
            .iter()
            .enumerate()
            .for_each(|(old, &floor)| index(old).into_iter().for_each(|new| known[new] = Some(floor)));
        let of_nearest = |pose: &Pose| {
            let near = map.around(pose).filter(|&other| known[other].is_some());
            near.min_by(|&a, &b| pose.distance(&map.poses[a]).total_cmp(&pose.distance(&map.poses[b])))
                .and_then(|it| known[it])
        };
        let floor_of = map.poses.iter().map(|pose| of_nearest(pose).unwrap_or(0)).collect();
        let floors = self.floors.iter().map(|it| it.occupancy.clone().into()).collect();
        let mut wall_map = Self { floors, floor_of, all_round: None, ..*self };
        if let Some(AllRound { detail, places, matcher, .. }) = &self.all_round {
            let places = places.iter().filter_map(|&place| index(place)).collect();
            wall_map.set_all_round(
                *detail,
                places,
                (Indexed { tables: matcher.tables.clone(), index: matcher.index.clone() }, false),
                map,
            )?;
        }
        Ok(wall_map)
    }

    pub fn walls(&self, floor: usize) -> &Arc<Walls> {
        let Floor { occupancy, walls, .. } = &self.floors[floor];
        walls.get_or_init(|| Arc::new(Walls::new(occupancy, self.radius)))
    }

    /// The pose of the place on a floor that is nearest to a point.
    pub fn nearest_place<'a>(&self, map: &'a Map, floor: usize, at: Complex64) -> Option<&'a Pose> {
        let flat = |place: usize| self.ground.flat(&map.poses[place]) / self.ranging.cell();
        let on_floor = || (0..map.poses.len()).filter(|&place| self.floor_of[place] == floor);
        let index = self.floors[floor].places.get_or_init(|| {
            let mut index = SpatialIndex::new(HORIZON * self.radius);
            on_floor().for_each(|place| index.insert(place, &self.charted(0, flat(place))));
            index
        });
        let nearer = |&a: &usize, &b: &usize| (flat(a) - at).norm_sqr().total_cmp(&(flat(b) - at).norm_sqr());
        let close = index
            .around(&self.charted(0, at))
            .min_by(nearer)
            .filter(|&it| (flat(it) - at).norm() <= HORIZON * self.radius);
        close.or_else(|| on_floor().min_by(nearer)).map(|place| &map.poses[place])
    }

    /// A point on a floor, in the coordinates of [`map_of`](Self::map_of).
    pub fn charted(&self, floor: usize, at: Complex64) -> Pose {
        Pose::at(at.re, at.im, floor as f64 * 2.0 * HORIZON * self.radius)
    }

    /// The sensor's pose, in cells, when the robot has this one.
    pub fn sensor_at(&self, robot: &Pose) -> Pose2 {
        let robot = Pose2 {
            at: self.ground.flat(robot) / self.ranging.cell(),
            heading: robot.heading.unwrap_or(0.0),
        };
        robot.then(Pose2 { at: self.mount, heading: 0.0 })
    }

    /// The reverse of [`sensor_at`](Self::sensor_at), at the height of `near`.
    pub fn robot_at(&self, sensor: Pose2, near: Pose) -> Pose {
        let at = sensor.placing()(-self.mount) * self.ranging.cell();
        self.ground.moved(near, at).facing(sensor.minus(Pose2::default()).z)
    }
}

impl Site for &WallMap {
    fn walls(&mut self, floor: usize, _: Pose2) -> (usize, Arc<Walls>) {
        (floor, Arc::clone(WallMap::walls(self, floor)))
    }
}
