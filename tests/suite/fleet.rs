//! A fleet's week: `score --runs`, and its report.

use std::fs;

use nearmark::input::{Frame, Pose, Scan, Sensor};
use nearmark::simulate::World;

use crate::common::*;

/// 2025-06-16 09:00:00 UTC.
const MONDAY: f64 = 1_750_064_400.0;
const ODD: [(usize, &str); 4] = [(4, "dark"), (9, "frozen"), (14, "detour"), (25, "cut short")];
const REBUILT_SINCE: usize = 20;

/// Names that do not sort by date, as those of weekdays do not.
fn name(run: usize) -> String {
    format!("week/{:02}.run{run}", run * 7 % 30)
}

/// Two frames a second, and a run every hour.
fn write(site: &Site, name: &str, run: usize, frames: &[Frame]) {
    let (path, mut log) = (site.path(name), String::new());
    for (at, frame) in frames.iter().enumerate() {
        let time = MONDAY + 3600.0 * run as f64 + 0.5 * at as f64;
        if let Frame::Scan(scan) = frame {
            let ranges = String::from_iter(scan.ranges().iter().map(|it| format!("{:.2} ", it.min(81.9))));
            log += &format!("FLASER 181 {ranges}0 0 0 0 0 0 {time:.1} robot {time:.1}\n");
        } else if let Frame::Image(image) = frame {
            let header = format!("P5 {} {} 255\n", image.width(), image.height());
            fs::create_dir_all(&path).unwrap();
            fs::write(path.join(format!("{time:.3}.pgm")), [header.as_bytes(), image.pixels()].concat())
                .unwrap();
        }
    }
    if !log.is_empty() {
        fs::write(path, log).unwrap();
    }
}

fn darken(frame: &Frame, rng: &mut fastrand::Rng) -> Frame {
    let Frame::Scan(scan) = frame else { return noisy(frame, 0.02, 6, rng) };
    Frame::Scan(Scan::new(scan.first_bearing(), scan.bearing_step(), vec![f32::INFINITY; 181]).unwrap())
}

/// Writes a model `m` and 30 runs at different speeds, and gives their names and the middle of the rebuilt room.
fn week(site: &Site, sensor: Sensor, seed: u64) -> (Vec<String>, Pose) {
    let (old, elsewhere) = (World::new(seed, 60.0).unwrap(), World::new(seed + 100, 60.0).unwrap());
    let spot = old.lap(8, 0)[5];
    let (new, mut rng) = (old.clone().rebuilt(spot).unwrap(), fastrand::Rng::with_seed(seed));
    let lap = |world: &World, frames, seed: u64| {
        let see = |(pose, at)| (sense(world, sensor, pose, 1000 * seed + at), pose);
        Vec::from_iter(world.lap(frames, seed).into_iter().zip(0..).map(see))
    };
    train(options(""), &lap(&old, 240, 99)).save(site.path("m")).unwrap();
    fs::create_dir(site.path("week")).unwrap();
    let drive = |run: usize| {
        let frames = lap(if run < REBUILT_SINCE { &old } else { &new }, rng.usize(100..130), run as u64);
        let mut frames = Vec::from_iter(frames.into_iter().map(|it| it.0));
        match ODD.iter().find(|it| it.0 == run).map(|it| it.1) {
            Some("dark") => frames = frames.iter().map(|frame| darken(frame, &mut rng)).collect(),
            Some("frozen") => (31..55).for_each(|at| frames[at] = frames[30].clone()),
            Some("detour") => drop(frames.splice(25..40, lap(&elsewhere, 120, 1).drain(..30).map(|it| it.0))),
            Some(_) => frames.truncate(55),
            None => {}
        }
        let name = name(run) + if sensor == Sensor::Laser { ".log" } else { "" };
        write(site, &name, run, &frames);
        name
    };
    (Vec::from_iter((0..30).map(drive)), spot)
}

fn text(site: &Site, name: &str) -> String {
    String::from_utf8(site.read(name)).unwrap()
}

fn singles_out_what_is_odd(sensor: Sensor, seed: u64) {
    let site = Site::new();
    let (names, spot) = week(&site, sensor, seed);
    let mut listed = names.clone();
    listed.sort();
    site.ok(&format!("score m {} --runs runs.csv --report week.html", listed.join(" ")));
    let rows = table(&text(&site, "runs.csv"));
    let row = |run: usize| rows.iter().find(|row| row[0] == names[run]).unwrap();
    let filled = |column: usize| {
        Vec::from_iter((0..30).map(|run| (run, &*row(run)[column])).filter(|it| !it.1.is_empty()))
    };
    assert_eq!(filled(6), ODD, "{:?}", filled(7));
    let [(REBUILT_SINCE, changed)] = filled(8)[..] else { panic!("{:?}", filled(8)) };
    let model = nearmark::landmarks::Model::load(site.path("m")).unwrap();
    for name in changed.split(", ") {
        let landmark = model.landmarks().iter().find(|it| it.name == name).expect(changed);
        assert!(landmark.pose.unwrap().distance(&spot) < 8.0, "{changed}");
    }

    let number = |run: usize, column: usize| row(run)[column].parse::<f64>().unwrap();
    assert_eq!(row(1)[1..3], ["UTC", "2025-06-16 10:00:00"]);
    assert!(number(1, 3) == (number(1, 4) - 1.0) / 2.0 && number(1, 5) > 0.8 && number(4, 5) < 0.1);
    for run in (0..30).filter(|&run| run != 4) {
        assert!(row(run)[9] <= row(run)[12], "run {run} reached the first landmark late");
    }
    assert!(row(4)[9..].iter().all(String::is_empty));
    // The landmarks are evenly spaced, so the middle one is reached about half way through.
    let middle = 9 + model.landmarks().len() / 2;
    let seconds: f64 = row(1)[middle].strip_prefix("2025-06-16 10:00:").unwrap().parse().unwrap();
    assert!((seconds - number(1, 3) / 2.0).abs() < 5.0 && row(25)[middle + 10].is_empty(), "{seconds}");

    let page = text(&site, "week.html");
    let shown = Vec::from_iter(page.split("<details><summary><span>").skip(1));
    assert_eq!(shown.len(), 30);
    for ((run, fault), shown) in ODD.into_iter().zip(shown) {
        assert!(shown.starts_with(&format!("{}</span><strong>{fault}<", names[run])));
    }
    assert_has(&page, &format!("<li>{changed}: changed since {}", names[REBUILT_SINCE]));
}

#[test]
fn a_camera_fleet_has_its_odd_runs_and_its_rebuilt_room_singled_out() {
    singles_out_what_is_odd(Sensor::Camera, 2);
}

#[test]
fn a_laser_fleet_has_its_odd_runs_and_its_rebuilt_room_singled_out() {
    singles_out_what_is_odd(Sensor::Laser, 1);
}

#[test]
fn skipped_and_failed_runs_keep_their_rows() {
    let site = Site::trained();
    let log = text(&site, "b/run.log");
    site.write("<b>.log", String::from_iter(log.split_inclusive('\n').take(LAP_FRAMES / 3)));
    let job = "score m.nearmark a/run.log b/run.log <b>.log";
    site.ok(&format!("{job} --runs whole.csv"));
    let whole = text(&site, "whole.csv");
    assert_eq!(
        Vec::from_iter(table(&whole).iter().map(|row| row[6].clone())),
        ["problem", "", "", "cut short"]
    );

    // The first job keeps no logs, so the second cannot skip.
    site.ok(&format!("{job} --out-dir out"));
    let again = format!("{job} --out-dir out --skip-existing --runs runs.csv --report week.html");
    for skipped in [0, 3, 2] {
        assert_eq!(site.exits(0, &again).1.matches("skipped").count(), skipped);
        assert_eq!(text(&site, "runs.csv"), whole);
        assert_has(text(&site, "week.html"), "&lt;b&gt;.log</span><strong>cut short");
        if skipped == 3 {
            site.write("out/.b_run.csv.run", &site.read("out/.b_run.csv.run")[..99]);
        }
    }

    site.fails(&format!("{again} gone.log --keep-going"));
    let rows = table(&text(&site, "runs.csv.incomplete"));
    assert_eq!(rows[..4], table(&whole));
    assert!(
        rows[4][0] == "gone.log" && rows[4][6] == "failed" && rows[4][7].contains("gone.log"),
        "{rows:?}"
    );
    assert_has(text(&site, "week.html.incomplete"), "gone.log</span><strong>failed");
}
