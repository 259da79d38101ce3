//! The saved models of format 2 in `fixtures`.

use nearmark::input::{Frame, Run};
use nearmark::landmarks::{Mapper, Model, TrainOptions, Trainer};
use nearmark::simulate::World;

use crate::common::*;

/// Each model, what its settings must say for it to stand for its kind, and the run that its scores are for.
const MODELS: [(&str, &str, &str); 14] = [
    ("camera", r#""device":{"camera":{"is_tolerant":true"#, "frame.jpg"),
    ("camera-indexed", r#""device":{"camera":{"is_tolerant":true"#, "frame.jpg"),
    ("sonar", r#""device":{"sonar":{"channels":1"#, "echo.wav"),
    ("stereo", r#""device":{"sonar":{"channels":2"#, "stereo.wav"),
    ("echoes", r#""device":{"echoes":{"channels":2"#, "ears.wav"),
    ("ring", r#""device":{"ring""#, "ring.csv --field-of-view 360"),
    ("lidar", r#""device":"lidar""#, "cloud.bin"),
    ("laser", r#""device":{"laser""#, "laser-test.log"),
    ("camera-fine", r#""steps":65536},"device":{"camera""#, "frame.jpg"),
    ("sonar-fine", r#""steps":65536},"device":{"sonar""#, "echo.wav"),
    ("laser-fine", r#""steps":65536},"device":{"laser""#, "laser-train.log"),
    ("mapper-camera", r#""is_tracked":true"#, "frame.jpg"),
    ("mapper-laser", r#""is_tracked":true"#, "laser-test.log"),
    ("mapper-posed", r#""device":{"ring""#, "ring.csv --field-of-view 360"),
];

fn saved(name: &str) -> Vec<u8> {
    fixture(&format!("models/2/{name}.nearmark"))
}

#[test]
fn each_gives_its_recorded_scores_and_can_learn_more() {
    let site = Site::new();
    for (name, settings, run) in MODELS {
        let (bytes, file) = (saved(name), run.split(' ').next().unwrap());
        assert_has(String::from_utf8_lossy(&bytes), settings);
        site.write(file, fixture(file));
        let model = Model::from_bytes(&bytes).unwrap();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        model.export().save(site.path("m")).unwrap();
        assert_scores(&site.ok(&format!("score m {run} --matrix")), &format!("models/2/{name}.csv"));

        if name.starts_with("mapper") {
            let again = Mapper::resume(&model, TrainOptions::default()).unwrap().model().unwrap();
            assert_eq!(again.landmarks(), model.landmarks(), "{name}");
        } else {
            let again =
                Trainer::resume(&model, TrainOptions::default()).unwrap().train(|_| ()).unwrap().model;
            assert!(again.landmarks().starts_with(model.landmarks()), "{name}");
        }
    }
    assert!(Model::from_bytes(&saved("camera-indexed")).unwrap().summary().iter().any(|it| it.0 == "index"));
}

#[test]
fn saved_walls_still_locate() {
    let site = Site::new();
    for file in ["laser-test.log", "cloud.bin"] {
        site.write(file, fixture(file));
    }
    site.write("laser", saved("laser"));
    let figures: serde_json::Value = site.ok("eval laser laser-test.log --json").parse().unwrap();
    assert!(figures["pose"]["found"].as_f64() > Some(0.8), "{figures}");

    site.write("lidar", saved("lidar"));
    let truth = World::new(1, 30.0).unwrap().lap(60, 2)[4];
    let row = &table(&site.ok("locate lidar cloud.bin --min-confidence 0"))[1];
    assert!(
        (0..2).all(|axis| (row[4 + axis].parse::<f64>().unwrap() - truth.position[axis]).abs() < 0.2),
        "{row:?}"
    );
}

#[test]
fn a_saved_camera_mapper_finds_its_place_and_keeps_its_frames_numbers() {
    let (world, model) = (World::new(1, 30.0).unwrap(), Model::from_bytes(&saved("mapper-camera")).unwrap());
    let mut mapper = Mapper::resume(&model, TrainOptions::default()).unwrap();
    // It was saved after 34 frames of one lap and 14 of the next.
    let see = |&pose| mapper.add(&Frame::Image(world.image(pose, 48, 28, 2).unwrap()), None).unwrap().closure;
    let closures = Vec::from_iter(world.lap(60, 2)[14..30].iter().map(see));
    assert!(closures[15].is_some_and(|closure| closure.frame.abs_diff(29) <= 2), "{closures:?}");
}

#[test]
fn a_saved_mapper_closes_loops_with_what_it_saw_before() {
    let site = Site::new();
    site.write("run.log", fixture("laser-test.log"));
    let model = Model::from_bytes(&saved("mapper-laser")).unwrap();
    let mut mapper = Mapper::resume(&model, TrainOptions::default()).unwrap().gap(1);
    let run = Run::open(site.path("run.log"), &Default::default()).unwrap();
    let closed: Vec<_> =
        run.map(|it| mapper.add(&it.unwrap().decode().unwrap(), None).unwrap().closure).collect();
    assert!(2 * closed.iter().flatten().count() > closed.len(), "{closed:?}");
}
