//! A ROS occupancy map: a YAML file and an image, read as `map_server` reads them.

use std::path::Path;

use yaml_rust2::{Yaml, YamlLoader};

use crate::error::{Error, Placed};
use crate::pose::Pose;

/// The gray that `map_saver` writes for unknown space. Under the usual `free_thresh` of 0.25 it would pass for free.
const UNKNOWN: f64 = 205.0;
/// A square of 800 m in cells of 5 cm.
const MOST_CELLS: u64 = 1 << 28;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    Free,
    Wall,
    Unknown,
}

pub struct Grid {
    /// The bottom row is first.
    cells: Vec<Cell>,
    pub width: usize,
    pub height: usize,
    pub resolution: f64,
    origin: [f64; 3],
}

impl Grid {
    pub fn read(path: &Path) -> Result<Self, Error> {
        // OpenCV starts its files with a line that is not YAML.
        let text = std::fs::read_to_string(path)?;
        let documents =
            YamlLoader::load_from_str(text.trim_start_matches('\u{feff}').trim_start_matches("%YAML:1.0"))
                .map_err(|cause| {
                    error!("this is not YAML: {cause}", "give the .yaml file that `map_saver` wrote")
                })?;
        let keys = documents.into_iter().next().unwrap_or(Yaml::Null);
        let wrong = |key: &str, expected: &str| {
            error!("`{key}` is missing or wrong", "an occupancy map needs {expected} there")
        };
        let number = |value: &Yaml| {
            value
                .as_f64()
                .or(value.as_i64().map(|it| it as f64))
                .or_else(|| value.as_str()?.parse().ok())
                .filter(|it| it.abs() < 1e9)
        };
        let share = |key: &str| {
            number(&keys[key])
                .filter(|it| (0.0..=1.0).contains(it))
                .ok_or_else(|| wrong(key, "a number from 0 to 1"))
        };

        let name = keys["image"].as_str().ok_or_else(|| wrong("image", "the name of an image"))?;
        let resolution = number(&keys["resolution"])
            .filter(|&it| it >= 1e-4)
            .ok_or_else(|| wrong("resolution", "the metres in a cell"))?;
        let origin = keys["origin"]
            .as_vec()
            .and_then(|it| it.iter().map(number).collect::<Option<Vec<_>>>()?.try_into().ok());
        let origin = origin.ok_or_else(|| wrong("origin", "[x, y, yaw]"))?;
        let negate = keys["negate"].as_bool().or(keys["negate"].as_i64().map(|it| it != 0));
        let negate = negate.ok_or_else(|| wrong("negate", "0 or 1"))?;
        let (occupied, free) = (share("occupied_thresh")?, share("free_thresh")?);
        let (is_raw, least_alpha) = match keys["mode"].as_str().unwrap_or("trinary").to_lowercase().as_str() {
            "trinary" => (false, 128),
            "scale" => (false, u8::MAX),
            "raw" => (true, 0),
            _ => return Err(wrong("mode", "trinary, scale or raw")),
        };
        let cell = |&[red, green, blue, alpha]: &[u8; 4]| {
            let gray = (f64::from(red) + f64::from(green) + f64::from(blue)) / 3.0;
            let lightness = if negate { 255.0 - gray } else { gray };
            let occupancy = if is_raw { gray.round() / 100.0 } else { 1.0 - lightness / 255.0 };
            match () {
                _ if alpha < least_alpha || occupancy > 1.0 || !is_raw && lightness == UNKNOWN => {
                    Cell::Unknown
                }
                _ if occupancy > occupied => Cell::Wall,
                _ if occupancy < free => Cell::Free,
                _ => Cell::Unknown,
            }
        };
        let file = path.with_file_name(name);
        let image = picture(&file).in_file(&file)?;
        let (width, height) = (image.width() as usize, image.height() as usize);
        let cells = image.as_raw().as_chunks().0.rchunks(width.max(1)).flatten().map(cell).collect();
        Ok(Self { cells, width, height, resolution, origin })
    }

    /// At a point, in cells from the bottom left corner.
    pub fn at(&self, [x, y]: [f64; 2]) -> Cell {
        let is_inside = (0.0..self.width as f64).contains(&x) && (0.0..self.height as f64).contains(&y);
        if is_inside { self.cells[y as usize * self.width + x as usize] } else { Cell::Unknown }
    }

    /// Of a point and a heading on the grid, in the map's frame.
    pub fn pose(&self, point: [f64; 2], heading: f64) -> Pose {
        let ([x, y], [east, north, yaw]) = (point.map(|it| it * self.resolution), self.origin);
        let (sin, cos) = yaw.sin_cos();
        Pose::at(east + cos * x - sin * y, north + sin * x + cos * y, 0.0)
            .facing(crate::pose::wrapped(heading + yaw))
    }
}

fn picture(file: &Path) -> Result<image::RgbaImage, Error> {
    let reader = || Ok::<_, Error>(image::ImageReader::open(file)?.with_guessed_format()?);
    let unread = |cause| error!("the map's image cannot be read: {cause}", "save it as PGM or PNG");
    let (width, height) = reader()?.into_dimensions().map_err(unread)?;
    ensure!(
        u64::from(width) * u64::from(height) <= MOST_CELLS,
        "the map has {width} by {height} cells, and may have {MOST_CELLS} in all",
        "crop it, or scale it down"
    );
    Ok(reader()?.decode().map_err(unread)?.into_rgba8())
}
