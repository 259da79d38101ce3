//! A pinhole camera, drawn with one ray for each column of pixels.

use fastrand::Rng;

use super::plan::{Cell, Hit, SQUARE, dot, square_of};
use super::texture::{self, choose, fraction, mix};
use super::{Error, World, gain, noise};
use crate::input::{Image, Pose};

/// Heights in metres.
const CAMERA_HEIGHT: f32 = 1.25;
pub(super) const CEILING: f32 = 2.7;
/// The farthest that the camera sees, in metres.
const MAX_DEPTH: f64 = 60.0;
/// The width of a bay, in squares. A bay is a stretch of wall that can hold one door, window or poster.
const BAY: i32 = 3;

impl World {
    /// What a camera with a 90° view sees. The seed gives its noise and exposure.
    pub fn image(&self, pose: Pose, width: usize, height: usize, seed: u64) -> Result<Image, Error> {
        Image::check_size(width, height)?;
        let (from, heading) = self.sensor_pose(pose)?;
        let mut rng = Rng::with_seed(seed);
        let exposure = 255.0 * gain(&mut rng);
        let (focal, (sin, cos)) = (width as f64 / 2.0, heading.sin_cos());
        // How far each row's ray climbs for a metre of depth.
        let slopes: Vec<_> =
            (0..height).map(|row| (height as f32 / 2.0 - row as f32 - 0.5) / focal as f32).collect();
        let (mut pixels, mut column) = (vec![0; width * height], vec![0.0; height]);
        for x in 0..width {
            let left = 1.0 - (x as f64 + 0.5) / focal;
            self.draw_column(from, [cos - left * sin, sin + left * cos], &slopes, &mut column);
            for (pixel, brightness) in pixels[x..].iter_mut().step_by(width).zip(&column) {
                *pixel = (brightness * exposure + 2.0 * noise(&mut rng)) as u8;
            }
        }
        Ok(Image::gray(width, height, pixels)?)
    }

    /// Paints from the bottom row up, which is from near to far, so that each pixel is painted once.
    fn draw_column(&self, from: [f64; 2], direction: [f64; 2], slopes: &[f32], column: &mut [f32]) {
        let mut rows = slopes.iter().zip(column).rev().peekable();
        let level = |rise: f32, slope: f32, texture: fn([f32; 2]) -> f32| {
            let depth = (rise / slope).abs().min(MAX_DEPTH as f32);
            let point = [0, 1].map(|a| from[a] as f32 + depth * direction[a] as f32);
            // A rebuilt room's floor and ceiling take their pattern from far away.
            let is_new = self.rebuilt.contains(&self.plan.room(square_of(point.map(f64::from))));
            texture(point.map(|metres| if is_new { metres + 100.5 } else { metres }))
                * self.light(point, depth)
        };
        for hit in self.plan.cast(from, direction, MAX_DEPTH) {
            let depth = hit.distance as f32;
            while let Some((&slope, pixel)) = rows.next_if(|row| row.0 * depth < -CAMERA_HEIGHT) {
                *pixel = level(CAMERA_HEIGHT, slope, texture::floor);
            }
            let [x, y] = self.plan.room(hit.square);
            let room = mix(mix(if self.rebuilt.contains(&[x, y]) { !self.seed } else { self.seed }, x), y);
            let light = self.light(hit.point.map(|metres| metres as f32), depth);
            let side_light = light * (0.85 + 0.15 * dot(hit.normal, [0.9, 0.4]) as f32);
            let top = if hit.cell == Cell::Furniture { choose(room, 3, 0.45, 1.0) } else { CEILING };
            let surface = self.surface(&hit, room);
            while let Some((slope, pixel)) = rows.next_if(|row| row.0 * depth < top - CAMERA_HEIGHT) {
                *pixel = surface(CAMERA_HEIGHT + slope * depth) * side_light;
            }
            if hit.cell != Cell::Furniture {
                break;
            }
            while let Some((_, pixel)) = rows.next_if(|row| row.0 * (hit.exit as f32) < top - CAMERA_HEIGHT) {
                *pixel = choose(room, 4, 0.55, 0.9) * light;
            }
        }
        for (&slope, pixel) in rows {
            *pixel = match slope < 0.0 {
                true => level(CAMERA_HEIGHT, slope, texture::floor),
                false => level(CEILING - CAMERA_HEIGHT, slope, texture::ceiling),
            };
        }
    }

    /// The brightness of what a ray hit, at each height.
    fn surface(&self, hit: &Hit, room: u64) -> impl Fn(f32) -> f32 {
        let (along, facing) = if hit.normal[0] == 0.0 { (0, 1) } else { (1, 0) };
        let (metres, bay) = (hit.point[along] as f32, hit.square[along] / BAY);
        let across = metres - (bay as f32 + 0.5) * BAY as f32 * SQUARE as f32;
        // A bay gets a door, window or poster only if its wall is straight, so that a corner never cuts one
        // in half.
        let flat = (0..BAY).all(|i| {
            let mut square = hit.square;
            square[along] = bay * BAY + i;
            let backed = self.plan.cell(square) == Cell::Wall;
            square[facing] += hit.normal[facing] as i32;
            backed && self.plan.cell(square) != Cell::Wall
        });
        let bay = mix(mix(room, bay), 2 * hit.square[facing] + facing as i32);
        move |up| match hit.cell {
            Cell::Pillar => choose(room, 5, 0.4, 1.0) * if (0.2..2.5).contains(&up) { 1.0 } else { 0.5 },
            Cell::Furniture => choose(room, 6, 0.2, 0.5) * if fraction(up * 4.0) < 0.15 { 0.5 } else { 1.0 },
            _ if flat && let Some(brightness) = texture::fitting(bay, across, up) => brightness,
            _ => texture::wall(room, metres, up),
        }
    }

    /// The illumination of a point. It falls with distance from the camera, and at dusk it is a pattern of
    /// bright and dark patches.
    fn light(&self, [x, y]: [f32; 2], depth: f32) -> f32 {
        let ridge = |phase: f32| (2.0 * fraction(phase) - 1.0).abs();
        let lamps = if self.dusk { 0.3 + 0.55 * ridge(x / 7.3) * ridge(y / 5.9) } else { 1.05 };
        lamps / (1.0 + 0.04 * depth)
    }
}
