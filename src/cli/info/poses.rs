//! What `info` says of a pose file.

use nearmark::input::PoseFile;

use crate::cli::output::Facts;

pub fn facts(file: &PoseFile) -> Facts {
    let poses = file.poses();
    let path = poses.windows(2).fold(0.0, |path, pair| path + pair[0].distance(&pair[1]));
    let mut facts = vec![
        ("format", file.description().into()),
        ("poses", format!("{}, along a path of {path:.2}", poses.len())),
    ];
    facts.extend(file.times().map(|times| ("time", range(times.iter().copied()) + " s")));
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        facts.push((name, range(poses.iter().map(|pose| pose.position[axis]))));
    }
    facts
}

fn range(values: impl Iterator<Item = f64> + Clone) -> String {
    format!("{:.3} to {:.3}", values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max))
}
