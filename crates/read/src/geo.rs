//! Latitude and longitude, and the local metres that stand for them.

use map_3d::Ellipsoid::WGS84;
use serde::{Deserialize, Serialize};

use crate::pose::Pose;

/// In metres. It only says how far the ground falls away from a plane, so the mean will do.
const EARTH_RADIUS: f64 = 6_371_000.0;

/// A point on the Earth, in WGS 84. As an origin, it has `x` in metres to its east and `y` to its north.
///
/// ```
/// use nearmark_read::LatLon;
///
/// let origin = LatLon { latitude: 52.0, longitude: 13.0 };
/// let pose = origin.pose_of(LatLon { latitude: 52.001, longitude: 13.0 });
/// assert!((pose.position[1] - 111.27).abs() < 0.01);
/// assert!((origin.lat_lon_of(&pose).latitude - 52.001).abs() < 1e-9);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LatLon {
    /// Degrees north.
    pub latitude: f64,
    /// Degrees east.
    pub longitude: f64,
}

impl LatLon {
    /// Where `point` is from this origin. `z` is 0, since GPS knows height far less well than position.
    pub fn pose_of(self, point: Self) -> Pose {
        let ([lat, lon], [lat0, lon0]) = (point.radians(), self.radians());
        let (east, north, _) = map_3d::geodetic2enu(lat, lon, 0.0, lat0, lon0, 0.0, WGS84);
        Pose::at(east, north, 0.0)
    }

    /// The point that is at `pose` from this origin.
    pub fn lat_lon_of(self, pose: &Pose) -> Self {
        let ([east, north, _], [lat0, lon0]) = (pose.position, self.radians());
        let up = (EARTH_RADIUS.powi(2) - east * east - north * north).max(0.0).sqrt() - EARTH_RADIUS;
        let (lat, lon, _) = map_3d::enu2geodetic(east, north, up, lat0, lon0, 0.0, WGS84);
        Self { latitude: lat.to_degrees(), longitude: lon.to_degrees() }
    }

    /// A pose that was measured from this origin, as measured from another.
    #[doc(hidden)]
    pub fn carry(self, pose: Pose, to: Self) -> Pose {
        if self == to { pose } else { Pose { heading: pose.heading, ..to.pose_of(self.lat_lon_of(&pose)) } }
    }

    fn radians(self) -> [f64; 2] {
        [self.latitude, self.longitude].map(f64::to_radians)
    }

    /// `None` for 0, 0, which receivers write when they have no fix.
    #[cfg(feature = "files")]
    pub(crate) fn checked(latitude: f64, longitude: f64) -> Result<Option<Self>, String> {
        if latitude.abs() <= 90.0 && (-180.0..=360.0).contains(&longitude) {
            return Ok(((latitude, longitude) != (0.0, 0.0)).then_some(Self { latitude, longitude }));
        }
        Err(format!(
            "latitude {latitude} and longitude {longitude} are not on the Earth; give decimal degrees, and check that \
             the two are not swapped"
        ))
    }
}

impl std::fmt::Display for LatLon {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "latitude {:.8}, longitude {:.8}", self.latitude, self.longitude)
    }
}

/// A warning, if these positions are in the range of degrees and cover a speck of it, as any site on Earth does.
pub fn degrees_warning(poses: impl Iterator<Item = Pose> + Clone) -> Option<String> {
    let [x, y] = [0, 1].map(|axis| {
        let values = poses.clone().map(|pose| pose.position[axis]);
        let [low, high] = [values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max)];
        (high - low, high.abs().max(low.abs()))
    });
    let (extent, farther, nearer) = (x.0.max(y.0), x.1.max(y.1), x.1.min(y.1));
    let is_in_range = farther <= 180.0 && nearer <= 90.0 && nearer > 0.0;
    (is_in_range && extent > 0.0 && extent < farther / 100.0).then(|| {
        format!(
            "warning: the positions span only {extent:.6}, so `x` and `y` look like degrees, and every distance and \
             error would be far too small; if they are, name the columns `latitude` and `longitude`"
        )
    })
}
