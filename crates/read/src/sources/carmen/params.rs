//! The bearings and maximum range of `FLASER` scans, which state neither, from `PARAM` lines and the number of beams.

use std::f64::consts::TAU;

use super::message::{Geometry, fields, number};
use crate::error::{Error, Notes};

/// Radians. Each is `None` until a line states it.
#[derive(Clone, Copy, Default)]
struct Scanner {
    step: Option<f64>,
    field_of_view: Option<f64>,
}

#[derive(Default)]
pub struct Params {
    /// Index 0 is the `front_laser` of older logs. Newer logs number their scanners from 1.
    scanners: [Scanner; 10],
    front: Option<f64>,
    max_range: Option<f64>,
    has_warned: bool,
}

impl Params {
    /// Mounting and `flipped` are left out, as CARMEN applies them before it writes a scan.
    pub fn read(&mut self, line: &[u8]) -> Result<(), Error> {
        let value = || {
            number(fields(line).nth(2)).map(|value: f64| (value > 0.0 && value.is_finite()).then_some(value))
        };
        let name = fields(line).nth(1).unwrap_or_default();
        let (scanner, key) = match (name, name.strip_prefix(b"laser_laser")) {
            (_, Some([digit @ b'1'..=b'9', b'_', key @ ..])) => (usize::from(digit - b'0'), key),
            _ => (0, name),
        };
        let scanner = &mut self.scanners[scanner];
        match key {
            b"robot_frontlaser_id" => self.front = value()?,
            b"robot_front_laser_max" => self.max_range = value()?,
            b"resolution" | b"laser_front_laser_resolution" => scanner.step = value()?.map(f64::to_radians),
            // CARMEN asks for degrees, but some logs have radians.
            b"fov" | b"laser_front_laser_fov" => {
                scanner.field_of_view =
                    value()?.map(|angle| if angle < 6.3 { angle } else { angle.to_radians() });
            }
            _ => {}
        }
        Ok(())
    }

    /// Warns once if the bearings are a guess.
    pub fn geometry(&mut self, beams: usize, notes: &Notes) -> Geometry {
        let numbered = self.scanners.get(self.front.unwrap_or(1.0) as usize).copied().unwrap_or_default();
        let stated_step = self.scanners[0].step.or(numbered.step);
        let stated_view = self.scanners[0].field_of_view.or(numbered.field_of_view);
        // With an even number of beams, the last beam is one step before the end of the field of view. The same
        // holds for a full circle.
        let steps = (beams / 2 * 2) as f64;
        let by_view = |view: f64| (view, view / if view > TAU - 1e-3 { steps } else { beams as f64 - 1.0 });
        let usual = usual_step(beams).map(|degrees| (steps * degrees.to_radians(), degrees.to_radians()));
        let agrees = |view: f64, step: f64| (view / step - beams as f64 + 0.5).abs() < 1.6;
        // A stated step may be left over from another mode of the scanner. Common scanners have no mode
        // narrower than 100 degrees, so a step that implies one is ignored.
        let is_possible = |view: f64| view < TAU + 0.02 && (usual.is_none() || view > 99_f64.to_radians());
        let known = match (stated_view, stated_step) {
            (Some(view), Some(step)) => agrees(view, step).then_some((view, step)),
            (None, Some(step)) => is_possible(steps * step).then_some((steps * step, step)),
            (Some(view), None) => usual.filter(|usual| (usual.0 - view).abs() < 1e-3).or(Some(by_view(view))),
            (None, None) => usual.filter(|_| beams <= 401),
        };
        let (view, step) = known.or(usual).unwrap_or(by_view(stated_view.unwrap_or(TAU / 2.0)));
        let overrides_usual =
            stated_view.is_none() && beams <= 401 && usual.is_some_and(|usual| (usual.0 - view).abs() > 1e-3);
        if (overrides_usual || known.is_none()) && !std::mem::replace(&mut self.has_warned, true) {
            let degrees = view.to_degrees();
            let left_over =
                "which is unusual; if it is left over from another mode of the scanner, remove it";
            let guess = "as no PARAM line fits them; give the degrees between beams above the scans, as in \
                         `PARAM laser_front_laser_resolution 0.5`";
            notes.add(match overrides_usual {
                true => format!(
                    "warning: a PARAM line makes {beams} beams span {degrees:.0} degrees, {left_over}"
                ),
                false => format!("warning: took {beams} beams to span {degrees:.0} degrees, {guess}"),
            });
        }
        Geometry { first_bearing: -view / 2.0, step, max_range: self.max_range.unwrap_or(80.0) as f32 }
    }
}

/// Degrees between beams, in the modes of common SICK and Hokuyo scanners. CARMEN itself knows those up to 401.
fn usual_step(beams: usize) -> Option<f64> {
    match beams {
        180 | 181 => Some(1.0),
        360 | 361 | 540 | 541 => Some(0.5),
        400 | 401 | 1080 | 1081 => Some(0.25),
        682 | 683 | 769 => Some(360.0 / 1024.0),
        _ => None,
    }
}
