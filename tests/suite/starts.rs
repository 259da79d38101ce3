//! Models that start from an occupancy map, or from odometry that drifts.

use nearmark::input::{Frame, Pose, Run, RunOptions, Sensor};
use nearmark::landmarks::Model;

use crate::common::*;
use crate::reading::write;

/// The share of a second lap that is located within 20 cm of where `expected` puts it.
fn found(site: &Site, expected: impl Fn(Pose) -> Pose) -> f64 {
    let (mut scorer, frames) = (Model::load(site.path("m")).unwrap().scorer(), lap(Sensor::Laser, 2));
    let errors = frames
        .iter()
        .filter_map(|(frame, pose)| Some(scorer.locate(frame).unwrap()?.pose.distance(&expected(*pose))));
    let errors = Vec::from_iter(errors);
    assert!(errors.iter().all(|&it| it < 1.0), "{errors:?}");
    errors.iter().filter(|&&it| it < 0.2).count() as f64 / frames.len() as f64
}

#[test]
fn an_exported_map_trains_a_model_in_the_maps_frame() {
    let site = Site::new();
    usual_model(Sensor::Laser).save(site.path("first")).unwrap();
    site.ok("export first -o map.yaml");
    site.ok("export first -o map.yaml");
    assert!(!site.path("map.pgm.~1~").exists());
    let keys = String::from_utf8(site.read("map.yaml")).unwrap();
    let origin = keys.split(['[', ']']).nth(1).unwrap();
    let corner = Vec::from_iter(origin.split(", ").map(|it| it.parse::<f64>().unwrap()));
    // A quarter turn about the corner, which moves to (100, 50).
    site.write("turned.yaml", keys.replace(origin, "100, 50, 1.5707963").replace("0.196", "0.25"));
    site.ok("train turned.yaml -o m");
    let turned =
        |Pose { position: [x, y, _], .. }| Pose::at(100.0 - (y - corner[1]), 50.0 + x - corner[0], 0.0);
    assert!(found(&site, turned) > 0.8);

    usual_model(Sensor::Sonar).save(site.path("sonar")).unwrap();
    assert_has(site.fails("export sonar -o none.yaml"), "no walls");
}

#[test]
fn a_map_reads_the_same_in_every_mode_and_a_bad_one_is_named() {
    let site = Site::new();
    let read = |[wall, free, unknown]: [u8; 3], keys: &str| {
        let pixel = |at: usize| {
            [free, wall, unknown][(at % 60).abs_diff(30).max((at / 60).abs_diff(25)).clamp(19, 21) - 19]
        };
        site.write("a map.pgm", [b"P5\n60 60\n255\n".to_vec(), (0..3600).map(pixel).collect()].concat());
        let usual = "image: a map.pgm\nresolution: 0.1\norigin: [1, 2.0, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.25\n";
        site.write("map.yaml", format!("{usual}{keys}"));
        let scans = Run::open(site.path("map.yaml"), &RunOptions::default())?.map(Result::unwrap);
        Ok::<_, nearmark::input::Error>(Vec::from_iter(
            scans.map(|it| (it.pose().unwrap(), it.decode().unwrap())),
        ))
    };
    let plain = read([0, 254, 205], "negate: 0").unwrap();
    // The room's middle is 25 rows from the top of the image, and its walls are 2 m from that.
    assert!(
        plain.len() > 40
            && plain
                .iter()
                .all(|(it, _)| (it.position[0] - 4.05).abs() < 1.8 && (it.position[1] - 5.45).abs() < 1.8)
    );
    let (Pose { position: [x, ..], .. }, Frame::Scan(scan)) = &plain[0] else { panic!() };
    assert!((x + f64::from(scan.ranges()[180]) - 6.05).abs() < 0.04, "{x}, {}", scan.ranges()[180]);
    assert!(read([255, 1, 50], "negate: true\nmode: scale").unwrap() == plain);
    assert!(read([100, 0, 255], "negate: 0\nmode: raw").unwrap() == plain);
    assert_has(read([0, 205, 205], "negate: 0").unwrap_err(), "no free space");
    assert_has(read([254, 254, 205], "negate: 0").unwrap_err(), "no walls");
    assert_has(read([0, 254, 205], "").unwrap_err(), "`negate` is missing");
}

#[test]
fn odometry_that_drifts_is_corrected_and_keeps_the_robots_own_point() {
    let (site, world) = (Site::new(), world());
    let truth = [world.lap(LAP_FRAMES, 1), world.lap(LAP_FRAMES, 3)].concat();
    // The scanner is 0.3 m ahead of the point that the wheels track.
    let body = |it: Pose| {
        let (sin, cos) = it.heading.unwrap().sin_cos();
        Pose::at(it.position[0] - 0.3 * cos, it.position[1] - 0.3 * sin, 0.0).facing(it.heading.unwrap())
    };
    let ([mut x, mut y, _], mut messages) = (body(truth[0]).position, Vec::new());
    for (at, &pose) in truth.iter().enumerate() {
        let ([a, b], drift) =
            ([at.saturating_sub(1), at].map(|it| body(truth[it]).position), 0.004 * at as f64);
        let (east, north, (sin, cos)) = (b[0] - a[0], b[1] - a[1], drift.sin_cos());
        (x, y) = (x + cos * east - sin * north, y + sin * east + cos * north);
        let Frame::Scan(scan) = sense(&world, Sensor::Laser, pose, 1) else { panic!() };
        let (time, mut place) = (100.0 + at as f64, write::place(x, pose.heading.unwrap() + drift));
        place[1] = y;
        let [first, step] = [scan.first_bearing(), scan.bearing_step()].map(|it| it as f32);
        messages
            .extend([write::odometry(time, place), write::scan("/scan", time, first, step, scan.ranges())]);
    }
    let last = body(truth[truth.len() - 1]);
    assert!(Pose::at(x, y, 0.0).distance(&last) > 1.0);
    site.write("odom.bag", write::bag(&messages, "none"));
    assert_has(site.exits(0, "train odom.bag --radius 2 -o m").1, "corrected the odometry");
    let path = site.ok("loops odom.bag --format tum");
    let end = Vec::from_iter(path.lines().last().unwrap().split(' ').map(|it| it.parse::<f64>().unwrap()));
    assert!(
        path.lines().count() == 1 + truth.len() && Pose::at(end[1], end[2], 0.0).distance(&last) < 0.1,
        "{end:?}"
    );
    assert!(found(&site, body) > 0.8);
}
