//! `nearmark loops`

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use nearmark::input::{Frame, Image, Pose, Sensor};
use nearmark::landmarks::{Mapper, TrainOptions};
use nearmark::simulate::World;

use crate::common::*;

/// The second pose as seen from the first.
fn seen(from: Pose, to: Pose) -> [f64; 3] {
    let ((sin, cos), [x, y]) =
        (from.heading.unwrap().sin_cos(), [0, 1].map(|at| to.position[at] - from.position[at]));
    [
        cos * x + sin * y,
        cos * y - sin * x,
        (to.heading.unwrap() - from.heading.unwrap() + PI).rem_euclid(TAU) - PI,
    ]
}

#[test]
fn a_second_lap_closes_on_the_first() {
    for sensor in [Sensor::Camera, Sensor::Laser, Sensor::Lidar] {
        let (frames, mut mapper) =
            ([lap(sensor, 1), lap(sensor, 2)].concat(), Mapper::new(TrainOptions::default()).unwrap());
        let mut closed = 0;
        for (at, (frame, pose)) in frames.iter().enumerate() {
            let Some(closure) = mapper.add(frame, None).unwrap().closure else { continue };
            let [x, y, turn] = seen(frames[closure.frame].1, *pose);
            assert!(
                closure.frame + Mapper::DEFAULT_GAP <= at
                    && closure.pose.is_some() == (sensor != Sensor::Camera)
            );
            match closure.pose {
                Some(found) => {
                    let is_right = found.distance(&Pose::at(x, y, 0.0)) < 0.3
                        && (found.heading.unwrap() - turn).abs() < 0.1;
                    assert!(is_right, "{sensor}, frame {at}: {closure:?}, not {x}, {y}, {turn}");
                }
                None => assert!(x.hypot(y) < 1.5, "frame {at}: {closure:?}"),
            }
            closed += usize::from(at >= LAP_FRAMES);
        }
        assert!(closed > LAP_FRAMES * 3 / 4, "{sensor}: {closed}");
    }
}

/// Gives a camera mapper these stretches of 240-frame laps, each a seed and its frames. For each stretch, it counts the
/// right and the wrong closures.
fn closures<const N: usize>(site: u64, stretches: [(u64, Range<usize>); N]) -> [(usize, usize); N] {
    let (world, mut poses) = (World::new(site, 60.0).unwrap(), Vec::<Pose>::new());
    let mut mapper = Mapper::new(TrainOptions::default()).unwrap();
    stretches.map(|(seed, frames)| {
        let mut verdicts = Vec::new();
        for (frame, pose) in camera_stretch(&world, seed, frames) {
            let closure = mapper.add(&frame, None).unwrap().closure;
            verdicts.extend(closure.map(|closure| poses[closure.frame].distance(&pose) < 2.0));
            poses.push(pose);
        }
        let right = verdicts.iter().filter(|it| **it).count();
        (right, verdicts.len() - right)
    })
}

#[test]
fn rooms_that_look_alike_are_mapped_apart() {
    let [first, second] = closures(6, [(1, 0..240), (2, 0..240)]);
    assert!(second.0 > 216 && second.1 == 0, "{second:?}");
    // One room still passes for another at first sight.
    assert!(first.1 < 30, "{first:?}");
}

#[test]
fn a_brief_likeness_leaves_no_gap_in_the_map() {
    // After a true revisit, a few frames from old ground come in the middle of new ground.
    let [.., brief, _, again] =
        closures(2, [(1, 0..100), (2, 0..40), (1, 100..160), (2, 60..67), (1, 160..220), (2, 120..160)]);
    assert!(brief.0 > 0 && again.0 > 30, "{brief:?}, {again:?}");
}

#[test]
fn waiting_and_darkness_close_no_loops_and_start_no_places() {
    let (drive, mut rng) =
        (camera_stretch(&World::new(2, 60.0).unwrap(), 1, 0..70), fastrand::Rng::with_seed(1));
    let shading = (0..160 * 120).map(|at: i32| 40 - ((at % 160 - 80).pow(2) + (at / 160 - 60).pow(2)) / 300);
    let lens = Frame::Image(Image::gray(160, 120, shading.map(|it| it as u8).collect()).unwrap());
    for (scene, light, noise) in [(&drive[69].0, 1.0, 6), (&lens, 0.4, 6), (&lens, 1.0, 3), (&lens, 0.0, 30)]
    {
        let mut mapper = Mapper::new(TrainOptions::default()).unwrap();
        drive.iter().for_each(|(frame, _)| drop(mapper.add(frame, None).unwrap()));
        let landmarks = mapper.landmarks().len();
        for at in 0..100 {
            let closure = mapper.add(&noisy(scene, light, noise, &mut rng), None).unwrap().closure;
            assert_eq!(
                (closure, mapper.landmarks().len()),
                (None, landmarks),
                "{light}, {noise}: frame {at}"
            );
        }
        assert!(landmarks > 20);
    }
}

#[test]
fn the_command_writes_rows_edges_and_a_page_and_never_looks_ahead() {
    let site = Site::new();
    site.record("a", Sensor::Laser, 50, 1);
    site.record("b", Sensor::Laser, 50, 2);
    let log = String::from_utf8([site.read("a/run.log"), site.read("b/run.log")].concat()).unwrap();
    site.write("both.log", &log);
    site.write("start.log", log.split_inclusive('\n').take(70).collect::<String>());
    let (all, start) = (site.ok("loops both.log --report r.html"), site.ok("loops start.log"));
    let rows = table(&all);
    assert!(rows.len() > 40 && table(&start).len() > 10 && all.starts_with(&start));
    assert_eq!(
        String::from_utf8(site.read("r.html")).unwrap().matches("<circle").count(),
        2 * (rows.len() - 1)
    );

    site.ok("loops both.log --format g2o -o e.g2o");
    let edges = String::from_utf8(site.read("e.g2o")).unwrap();
    // A vertex for each frame and a step between each two come before the closures.
    assert_eq!(edges.lines().count(), 100 + 99 + rows.len() - 1);
    assert!(
        edges.lines().take(100).zip(0..).all(|(line, at)| line.starts_with(&format!("VERTEX_SE2 {at} ")))
    );
    for (edge, row) in edges.lines().skip(199).zip(&rows[1..]) {
        let words: Vec<_> = edge.split(' ').collect();
        assert_eq!(words[..6], ["EDGE_SE2", &row[2], &row[0], &row[4], &row[5], &row[6]]);
        let [a, b, c, d, e, f] = std::array::from_fn(|at| words[6 + at].parse::<f64>().unwrap());
        let determinant = a * (d * f - e * e) - b * (b * f - c * e) + c * (b * e - c * d);
        assert!(words.len() == 12 && a > 0.0 && a * d > b * b && determinant > 0.0, "{edge}");
    }
    site.ok("loops start.log --format g2o -o e.g2o");
    site.write("graph.g2o", edges + "VERTEX_SE2 0 0 0 0\n");
    site.ok("loops start.log --format g2o -o graph.g2o");
    assert!(!site.path("e.g2o.~1~").exists() && site.path("graph.g2o.~1~").exists());
    let row: serde_json::Value =
        site.ok("loops start.log --format jsonl").lines().next().unwrap().parse().unwrap();
    assert_eq!([row["frame"].to_string(), row["match"].to_string()], [&*rows[1][0], &rows[1][2]]);

    site.record("c", Sensor::Camera, 3, 1);
    assert_has(site.fails("loops c/run.csv --format g2o"), "only scans and clouds");
    site.exits(2, "loops both.log --gap 0");
}

#[test]
fn bad_live_lines_keep_their_numbers_and_end_nothing() {
    let site = Site::new();
    let line = |(frame, _): &(Frame, _)| {
        let Frame::Scan(scan) = frame else { panic!() };
        let (first, step) = (scan.first_bearing(), scan.bearing_step());
        format!(
            "{}\n",
            serde_json::json!({"ranges": scan.ranges(), "angle_min": first, "angle_increment": step})
        )
    };
    let [first, second] = [1, 2].map(|seed| lap(Sensor::Laser, seed).iter().map(line).collect::<String>());
    let bad = "{broken\n".repeat(200) + "{\"samples\": [0, 1, 0, -1], \"sample_rate\": 8000}\n";
    site.write("live", first + &bad + &second);
    let input = std::fs::File::open(site.path("live")).unwrap();
    let done = site.command("loops - --report r.html").stdin(input).output().unwrap();
    assert!(done.status.success());
    assert_eq!(String::from_utf8_lossy(&done.stderr).matches("failed:").count(), 201);
    let last = table(&String::from_utf8_lossy(&done.stdout)).pop().unwrap();
    assert!(last[0].parse::<usize>().unwrap() > 300);
    assert_has(
        String::from_utf8_lossy(&site.read("r.html")),
        &format!("frame {} is at frame {}", last[0], last[2]),
    );
}
