//! What is particular to clouds. The tests that go through `SENSORS` cover the rest.

use nearmark::input::{Cloud, Frame, Pose, Sensor};

use crate::common::*;

type Lap = Vec<(Frame, Pose)>;

fn changed(seed: u64, change: impl Fn([f32; 3]) -> Option<[f32; 3]>) -> Lap {
    let each = |(frame, pose)| {
        let Frame::Cloud(cloud) = frame else { panic!("no cloud") };
        (
            Frame::Cloud(Cloud::new(cloud.points().iter().copied().filter_map(&change).collect()).unwrap()),
            pose,
        )
    };
    lap(Sensor::Lidar, seed).into_iter().map(each).collect()
}

#[test]
fn a_spinning_lidar_knows_a_place_from_any_heading() {
    let model = usual_model(Sensor::Lidar);
    assert_eq!(model.turn(), None);
    for turn in [0.0, 1.0, 3.0_f32] {
        let (sin, cos) = turn.sin_cos();
        let turned = changed(2, |[x, y, z]| Some([x * cos + y * sin, y * cos - x * sin, z]));
        let recall = measure(&model, &turned).recall.unwrap();
        assert!(recall > 0.9, "{recall} at {turn}");
    }
}

#[test]
fn a_narrow_lidar_and_a_flat_sonar_learn_their_places() {
    let narrow = |[x, y, z]: [f32; 3]| (y.abs() < 0.8 * x).then_some([x, y, z]);
    let flat =
        |[x, y, z]: [f32; 3]| (x > 0.0 && (0.0..0.02 * x.hypot(y)).contains(&z)).then_some([x, y, 0.0]);
    for (name, [first, second]) in [
        ("narrow", [1, 2].map(|seed| changed(seed, narrow))),
        ("flat", [1, 2].map(|seed| changed(seed, flat))),
    ] {
        let model = train(options(""), &first);
        let recall = measure(&model, &second).recall.unwrap();
        assert!(model.turn().is_some() && recall > 0.7, "{name}: {recall}");
    }
}

#[test]
fn the_commands_report_on_clouds_and_refuse_the_literal_rule() {
    let site = Site::new();
    site.record("a", Sensor::Lidar, 30, 1);
    site.write("m", usual_model(Sensor::Lidar).to_bytes().unwrap());
    site.ok("eval m a/run.csv --route --report page.html");
    assert_has(String::from_utf8(site.read("page.html")).unwrap(), "<h2>Map");
    assert!(site.ok("extract a/00003.bin --plot points.png").starts_with("view,weight,range,kind,bearing\n"));
    assert_has(site.ok("explain m a/00003.bin -o why.svg"), "raw score");
    site.write("literal.toml", "extract.rule = 'literal'");
    assert_has(site.fails("train a/run.csv --config literal.toml -o n"), "clouds");
}
