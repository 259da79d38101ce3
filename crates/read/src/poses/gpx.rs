//! The points of a GPX file's tracks.

use std::path::Path;

use serde::Deserialize;

use crate::clock;
use crate::error::Error;
use crate::geo::LatLon;

/// Other elements are passed over, since loggers add many that the schema does not allow.
#[derive(Deserialize)]
struct Gpx {
    #[serde(default)]
    trk: Vec<Track>,
}

#[derive(Deserialize)]
struct Track {
    #[serde(default)]
    trkseg: Vec<Segment>,
}

#[derive(Deserialize)]
struct Segment {
    #[serde(default)]
    trkpt: Vec<Point>,
}

#[derive(Deserialize)]
struct Point {
    #[serde(rename = "@lat")]
    latitude: f64,
    #[serde(rename = "@lon")]
    longitude: f64,
    time: Option<String>,
}

/// Each point with its Unix time. If any point has a time, those without are left out.
pub fn read(path: &Path) -> Result<Vec<(Option<f64>, LatLon)>, Error> {
    // Only names and notes can differ in an older encoding.
    let gpx: Gpx = quick_xml::de::from_str(&String::from_utf8_lossy(&std::fs::read(path)?))
        .map_err(|cause| error!("this is not a whole GPX file in UTF-8 ({cause})", "export it again"))?;
    let mut points = Vec::new();
    for (number, point) in (1..).zip(gpx.trk.into_iter().flat_map(|it| it.trkseg).flat_map(|it| it.trkpt)) {
        let placed = |error: Error| error.at(format_args!("point {number}"));
        let text = point.time.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let time = text.map(clock::date).transpose().map_err(placed)?;
        let place = LatLon::checked(point.latitude, point.longitude).map_err(Error::new).map_err(placed)?;
        // GPX defines its times to be UTC, with or without a zone.
        points.extend(place.map(|place| (time.map(|date| date.seconds), place)));
    }
    if points.iter().any(|(time, _)| time.is_some()) {
        points.retain(|(time, _)| time.is_some());
    }
    ensure!(
        !points.is_empty(),
        "the file has no track points",
        "export a recorded track, and not a route or waypoints"
    );
    Ok(points)
}
