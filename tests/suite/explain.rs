//! `explain`, and `extract --plot`.

use nearmark::extract::Stage;
use nearmark::input::{Frame, Image, Scan, Sensor, Waveform};
use nearmark::report::Picture;

use crate::common::{SENSORS, Site, assert_has, lap, options, rules, train};

#[test]
fn parts_add_up_to_the_matchers_raw_score() {
    let mut seen = std::collections::BTreeSet::new();
    for sensor in SENSORS {
        let (frames, unseen): (Vec<_>, _) = (lap(sensor, 1).into_iter().step_by(4).collect(), lap(sensor, 2));
        for config in [
            "learner = { passes = 1, algorithm = 'gd' }",
            "learner = { passes = 1, algorithm = 'egu' }",
            "learner = { passes = 1, search = false }\nextract.rule = 'literal'",
        ]
        .into_iter()
        .take(1 + rules(sensor).len())
        {
            let model = train(options(config), &frames);
            for (frame, _) in unseen.iter().step_by(37) {
                let scores = model.scorer().score(frame).unwrap().to_vec();
                let best = model.explain(frame, None).unwrap();
                assert_eq!(best.score(), scores.iter().copied().fold(0.0, f32::max));
                assert!(best.parts()[0].1 > 0.001, "no point spoke for the best: {sensor}, {config}");
                for (landmark, &score) in model.landmarks().iter().zip(&scores).step_by(3) {
                    let why = model.explain(frame, Some(&landmark.name)).unwrap();
                    let sum: f32 = why.parts().iter().map(|(_, amount)| amount).sum();
                    assert!(
                        (sum - why.raw()).abs() < 1e-4,
                        "{sensor}, {config}: {sum} against {}",
                        why.raw()
                    );
                    assert_eq!((why.landmark(), why.score()), (&*landmark.name, score));
                    seen.extend(why.parts().iter().filter(|part| part.1.abs() > 1e-3).map(|part| part.0));
                }
            }
        }
    }
    for part in ["absent points for", "absent points against", "bias", "shift cost", "heading distance"] {
        assert!(seen.contains(part), "{part} never counted");
    }
}

fn blue_pixels(png: &[u8]) -> usize {
    image::load_from_memory(png)
        .unwrap()
        .to_rgb8()
        .pixels()
        .filter(|it| it[2] > it[0].saturating_add(60))
        .count()
}

#[test]
fn every_sensor_and_rule_is_plotted_and_a_blank_frame_has_no_points() {
    let blanks = [
        Frame::Image(Image::gray(1, 1, vec![0]).unwrap()),
        Frame::Waveform(Waveform::new(8000.0, vec![0.0; 64]).unwrap()),
        Frame::Scan(Scan::new(0.0, 0.1, vec![f32::INFINITY; 8]).unwrap()),
        Frame::Cloud(nearmark::input::Cloud::new(Vec::new()).unwrap()),
    ];
    for (sensor, blank) in SENSORS.into_iter().zip(blanks) {
        let world = crate::common::world();
        let frame = crate::common::sense(&world, sensor, world.lap(1, 1)[0], 0);
        for rule in rules(sensor) {
            let plot = |frame: &Frame| {
                let stage =
                    Stage::for_frame(&toml::from_str(&format!("rule = '{rule}'")).unwrap(), frame).unwrap();
                blue_pixels(&Picture::of_points(&stage, frame).unwrap().png().unwrap())
            };
            assert!(plot(&frame) > 100, "{sensor} {rule}");
            assert_eq!(plot(&blank), 0);
        }
    }
}

#[test]
fn the_commands_draw_by_the_ending_and_refuse_mistakes() {
    let site = Site::new();
    let pose = site.record("a", Sensor::Laser, 20, 1)[0];
    site.write("marks.csv", format!("name,x,y\n<a&b>,{},{}\n", pose.position[0], pose.position[1]));
    site.write("quick.toml", "learner = { passes = 1, fit = false }");
    site.ok("train a/run.log --radius 2 --landmarks marks.csv --config quick.toml -o m");

    assert_has(site.ok("explain m a/run.log -o why.PNG"), "raw score");
    assert!(blue_pixels(&site.read("why.PNG")) > 1000);
    site.ok("explain m a/run.log --frame 3 --landmark <a&b> -o why.svg");
    assert_has(String::from_utf8(site.read("why.svg")).unwrap(), "landmark &lt;a&amp;b&gt;</text>");
    assert_eq!(site.ok("extract a/run.log --plot points.png"), site.ok("extract a/run.log"));
    assert!(blue_pixels(&site.read("points.png")) > 100);

    assert_has(site.exits(2, "explain m a/run.log -o why.jpg").1, ".png or .svg");
    assert_has(site.exits(2, "extract a/run.log --plot points").1, ".png or .svg");
    assert_has(site.fails("explain m a/run.log --landmark door -o no.png"), "no landmark is named \"door\"");
    assert_has(site.fails("extract points.png --plot points.png"), "would replace an input");
    assert!(!site.path("no.png").exists());
}

#[test]
fn a_cameras_boxes_add_most_at_the_right_place_and_survive_an_edit_and_a_file() {
    use crate::common::{LAP_FRAMES, usual_model};
    use nearmark::landmarks::{Edit, Model};

    let (model, frames) = (usual_model(Sensor::Camera), lap(Sensor::Camera, 2));
    let edited = model.edit(&Edit::default().remove("L0000")).unwrap().export();
    let edited = Model::from_bytes(&edited.to_bytes().unwrap()).unwrap();
    let (frame, pose) = &frames[LAP_FRAMES / 2];
    let boxes = |model: &Model, is_near: bool| {
        let distance = |it: &&nearmark::input::Landmark| {
            it.pose.unwrap().distance(pose) * if is_near { 1.0 } else { -1.0 }
        };
        let landmark = model.landmarks().iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
        let explanation = model.explain(frame, Some(&landmark.name)).unwrap();
        explanation.parts().iter().find(|it| it.0 == "boxes").unwrap().1
    };
    assert!(
        boxes(&model, true) > 0.3 + boxes(&model, false),
        "{} {}",
        boxes(&model, true),
        boxes(&model, false)
    );
    assert_eq!(boxes(&model, true), boxes(&edited, true));
}
