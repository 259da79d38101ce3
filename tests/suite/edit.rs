//! Looking after a map: `nearmark edit`, and the landmarks that have gone stale.

use nearmark::input::{Frame, Landmark, Pose, Sensor};
use nearmark::landmarks::{Edit, Mapper, Model, TrainOptions, Trainer, Truth};

use crate::common::*;

/// One landmark's score on each frame.
fn scores(model: &Model, name: &str, frames: &[(Frame, Pose)]) -> Vec<f32> {
    let (at, mut scorer) = (model.landmarks().iter().position(|it| it.name == name).unwrap(), model.scorer());
    frames.iter().map(|(frame, _)| scorer.score(frame).unwrap()[at]).collect()
}

fn greatest_difference(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn renaming_and_removing_change_no_other_score_or_pose() {
    let (model, frames) = (usual_model(Sensor::Laser).export(), lap(Sensor::Laser, 2));
    let edited = model
        .edit(&Edit::default().rename("L0003", "L0004").rename("L0004", "L0003").remove("L0001"))
        .unwrap();
    let edited = Model::from_bytes(&edited.to_bytes().unwrap()).unwrap();
    assert_eq!(edited.landmarks().len(), model.landmarks().len() - 1);
    for (old, new) in [("L0003", "L0004"), ("L0004", "L0003"), ("L0002", "L0002")] {
        assert!(greatest_difference(&scores(&model, old, &frames), &scores(&edited, new, &frames)) < 1e-5);
    }
    let [before, after] = [model, edited].map(|it| it.scorer().locate(&frames[4].0).unwrap().unwrap().pose);
    assert!(before.distance(&after) < 0.01);
}

#[test]
fn an_added_or_moved_landmark_scores_as_one_trained_there() {
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let (model, first, second) = (usual_model(sensor), lap(sensor, 1), lap(sensor, 2));
        let placed = [Landmark::new("dock", first[22].1), Landmark::new("L0002", first[57].1)];
        let edited = model.edit(&placed.iter().cloned().fold(Edit::default(), Edit::place)).unwrap();
        assert!(edited.landmarks()[2] == placed[1] && edited.landmarks().last() == Some(&placed[0]));
        let trained = train(options("").landmarks(edited.landmarks().to_vec()), &first);
        for (name, at) in [("dock", 22), ("L0002", 57)] {
            let [added, learned] = [&edited, &trained].map(|it| scores(it, name, &second[at - 8..=at + 8]));
            let mean =
                added.iter().zip(&learned).map(|(a, b)| (a - b).abs()).sum::<f32>() / added.len() as f32;
            assert!(mean < 0.05 && added[8] > 0.6, "{sensor}: {added:?} against {learned:?}");
        }
    }
}

#[test]
fn a_removed_landmark_stays_removed_when_training_goes_on() {
    let (edited, frames) =
        (usual_model(Sensor::Camera).edit(&Edit::default().remove("L0004")).unwrap(), lap(Sensor::Camera, 1));
    let mut mapper = Mapper::resume(&edited, TrainOptions::default()).unwrap();
    frames[..30].iter().for_each(|(frame, pose)| drop(mapper.add(frame, Some(Truth::Pose(*pose))).unwrap()));
    let resumed = (0..2)
        .fold(edited.clone(), |model, _| train_with(Trainer::resume(&model, options("")).unwrap(), &[]));
    assert!(mapper.landmarks() == edited.landmarks() && resumed.landmarks() == edited.landmarks());
}

#[test]
fn a_labelled_model_loses_a_landmark_and_can_still_be_resumed() {
    let (frames, mut trainer) = (lap(Sensor::Camera, 1), Trainer::new(options("")).unwrap());
    for (at, (frame, _)) in frames.iter().enumerate().filter(|(at, _)| at % 20 < 4) {
        trainer.add_frame(frame, Truth::Labels(vec![(format!("room {}", at / 20), 1.0)])).unwrap();
    }
    let model = trainer.train(|_| ()).unwrap().model;
    let edited = model.edit(&Edit::default().remove("room 1")).unwrap();
    assert_eq!(scores(&edited, "room 2", &frames), scores(&model, "room 2", &frames));
    let resumed = Trainer::resume(&edited, options("")).unwrap().train(|_| ()).unwrap().model;
    let found = scores(&resumed, "room 2", &frames);
    assert!(found[41] > 0.7 && found[21] < 0.3, "{found:?}");
    assert_has(
        model.edit(&Edit::default().place(Landmark::new("new", frames[0].1))).unwrap_err(),
        "no poses",
    );
}

#[test]
fn the_command_edits_in_place_and_says_what_is_wrong() {
    let site = Site::trained();
    site.write("all.csv", site.ok("info m.nearmark --landmarks"));
    let before = site.ok("score m.nearmark b/run.log --matrix");
    site.ok("edit m.nearmark --landmarks all.csv --rename L0000=L0000 -o m.nearmark");
    assert_eq!(site.ok("score m.nearmark b/run.log --matrix"), before);
    site.ok("edit m.nearmark --rename L0000=a=b --remove L0001 -o m.nearmark");
    site.ok("edit m.nearmark --rename a=b=dock -o m.nearmark");
    assert_has(site.ok("score m.nearmark b/run.log --matrix"), "time,dock,L0002,");

    site.write("far.csv", "name,x,y\nmoon,900,900");
    site.ok("export m.nearmark -o small");
    for (change, cause) in [
        ("m.nearmark --remove nowhere", "no landmark is named \"nowhere\""),
        ("m.nearmark --rename dock=L0002", "two landmarks are named"),
        ("m.nearmark --rename dock=time", "cannot be named"),
        ("m.nearmark --rename dock=a --remove dock", "twice"),
        ("m.nearmark --landmarks far.csv", "seen nothing near landmark \"moon\""),
        ("small --landmarks far.csv", "exported"),
    ] {
        assert_has(site.fails(&format!("edit {change} -o new")), cause);
    }
    site.exits(2, "edit m.nearmark -o new");
    site.exits(2, "edit m.nearmark --rename dock -o new");
    assert!(!site.path("new").exists());
}

#[test]
fn eval_names_the_landmarks_of_a_part_that_has_changed() {
    let site = Site::trained();
    assert_has(site.ok("eval m.nearmark b/run.log").lines().last().unwrap(), "  none");
    // A quarter of the site now looks like another quarter.
    let log = String::from_utf8(site.read("b/run.log")).unwrap();
    let lines: Vec<Vec<&str>> = log.lines().map(|line| line.split(' ').collect()).collect();
    let changed = |at: usize| {
        let (ranges, end) = (&lines[if (20..40).contains(&at) { at + 30 } else { at }], lines[at].len() - 9);
        [&ranges[..end], &lines[at][end..]].concat().join(" ") + "\n"
    };
    site.write("changed.log", (0..lines.len()).map(changed).collect::<String>());
    let printed = site.ok("eval m.nearmark changed.log changed.log --per-landmark l.csv");
    let rows = table(&String::from_utf8(site.read("l.csv")).unwrap());
    let stale: Vec<_> = rows[1..].iter().filter(|row| row[5] == "true").collect();
    assert!(
        (2..=6).contains(&stale.len()) && rows[1..].iter().filter(|row| row[1] == row[2]).count() > 10,
        "{rows:?}"
    );
    for row in stale {
        assert!(row[1] == "2" && row[2] == "0" && row[3] > row[0], "{row:?}");
        assert_has(printed.lines().last().unwrap(), &row[0]);
    }
}

#[test]
fn a_heading_that_differs_by_a_whole_turn_is_not_a_move() {
    let model = usual_model(Sensor::Laser).export();
    let Landmark { name, pose: Some(pose), .. } = &model.landmarks()[2] else { panic!() };
    let same = Landmark::new(name, pose.facing(pose.heading.unwrap() + std::f64::consts::TAU));
    assert_eq!(model.edit(&Edit::default().place(same)).unwrap().landmarks(), model.landmarks());
}

#[test]
fn an_automatic_name_is_never_given_to_another_place() {
    let frames = lap(Sensor::Laser, 1);
    let model = train(options(""), &frames[..20]);
    let last = &model.landmarks().last().unwrap().name;
    for edit in [Edit::default().remove(last), Edit::default().rename(last, "dock")] {
        let edited = Model::from_bytes(&model.edit(&edit).unwrap().to_bytes().unwrap()).unwrap();
        let mut mapper = nearmark::landmarks::Mapper::resume(&edited, Default::default()).unwrap();
        frames[40..50]
            .iter()
            .for_each(|(frame, pose)| _ = mapper.add(frame, Some(nearmark::landmarks::Truth::Pose(*pose))));
        let trainer = nearmark::landmarks::Trainer::resume(&edited, Default::default()).unwrap();
        for grown in [mapper.model().unwrap(), train_with(trainer, &frames[40..50])] {
            assert!(grown.landmarks().len() > model.landmarks().len());
            assert!(grown.landmarks().iter().all(|it| it.name != *last));
        }
    }
    for name in ["Total", " dock", "time", ""] {
        assert_has(model.edit(&Edit::default().rename(last, name)).unwrap_err(), "cannot be named");
    }
}
