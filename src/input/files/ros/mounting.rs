//! Where each reading of a topic was taken from, in the level axes of the robot's body.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3};

use super::body::Body;
use super::message::Kind;
use super::survey::Stream;
use super::tf::{Mount, Tree};
use super::timeline::StretchTime;
use super::{Error, Notes};

/// By REP 103, an optical frame has x to the right, y down and z ahead.
const OPTICAL: DMat3 = DMat3::from_cols(DVec3::NEG_Y, DVec3::NEG_Z, DVec3::X);

/// The mountings of the sensors that publish on one topic.
pub(super) struct Mountings {
    /// By coordinate frame: its links to the body, and the turn from there to level axes.
    sensors: BTreeMap<String, Result<(Mount, DMat3), Error>>,
    /// The readings of several sensors need one origin, which is the body's. Those of a lone sensor stay centred
    /// on it, where none hides another, and training finds its offset.
    are_several: bool,
}

impl Mountings {
    pub(super) fn find(topic: &Stream, tree: &Tree, body: &Body, notes: &Notes) -> Result<Self, Error> {
        let placed = topic.sensors.iter().filter(|sensor| tree.mount(&body.frame, sensor).is_some()).count();
        let find = |sensor: &str| {
            let (name, frame, mount) = (&topic.name, &body.frame, tree.mount(&body.frame, sensor));
            if topic.kind == Kind::Cloud && tree.is_ground(sensor) {
                return Err(Error::new(format!(
                    "the clouds of {name} are in {sensor:?}, which is fixed to the ground"
                ))
                .option_remedy("give `RunOptions::topic` the clouds as the sensor measured them"));
            }
            if mount.is_none() && placed > 0 {
                return Err(Error::new(format!(
                    "several sensors share {name}, and tf does not place {sensor} on {frame}"
                ))
                .remedy("record /tf_static with them"));
            }
            let level = match body.level.filter(|_| mount.is_some()) {
                Some(level) => {
                    notes.add(format!("by its poses {frame} is not level, so readings are levelled"));
                    DMat3::from_quat(level)
                }
                // Without tf, the sensor passes for the body.
                None if topic.kind == Kind::Cloud
                    && sensor.contains("optical")
                    && (mount.is_none() || sensor == frame) =>
                {
                    notes.add(format!(
                        "tf does not place {sensor}, so it is taken to look straight ahead along z"
                    ));
                    OPTICAL
                }
                None => DMat3::IDENTITY,
            };
            let mount = mount.unwrap_or_default();
            let (turn, tilt) = turn_and_tilt(&mount.at(None));
            if turn.abs().max(tilt) > 0.0 {
                let (turn, tilt) = (turn.to_degrees(), tilt.to_degrees());
                notes.add(format!(
                    "{sensor} is turned by {turn:.1} degrees and tilted by {tilt:.1}; its readings take the axes of {frame}"
                ));
            }
            Ok((mount, level))
        };
        let sensors: BTreeMap<_, _> = topic.sensors.iter().map(|it| (it.clone(), find(it))).collect();
        match sensors.get(&topic.frame) {
            Some(Err(error)) if error.kind() == crate::ErrorKind::Options => Err(error.clone()),
            _ => Ok(Self { sensors, are_several: placed > 1 }),
        }
    }

    /// A message that names no frame is taken to be from the first sensor.
    pub(super) fn place(&self, sensor: &str, when: Option<StretchTime>) -> Result<DAffine3, Error> {
        let Some(found) = self.sensors.get(sensor).or(self.sensors.values().next()) else {
            return Ok(DAffine3::IDENTITY);
        };
        let (mount, level) = found.as_ref().map_err(Error::clone)?;
        let place = DAffine3::from_mat3(*level) * mount.at(when);
        Ok(if self.are_several { place } else { DAffine3::from_mat3(place.matrix3) })
    }
}

/// The angles of a sensor's x axis about the vertical and of its z axis from it. Both are 0 if they are only rounding.
pub(super) fn turn_and_tilt(place: &DAffine3) -> (f64, f64) {
    let DMat3 { x_axis, z_axis, .. } = place.matrix3;
    let (turn, tilt) = (x_axis.y.atan2(x_axis.x), z_axis.z.clamp(-1.0, 1.0).acos());
    if turn.abs().max(tilt) > 1e-4 { (turn, tilt) } else { (0.0, 0.0) }
}
