//! Saving and loading models, whole and damaged.

use nearmark::input::Sensor;
use nearmark::landmarks::{Mapper, Model};

use crate::common::*;

#[test]
fn a_loaded_model_scores_and_saves_as_the_original() {
    let site = Site::new();
    for sensor in SENSORS {
        let frames = lap(sensor, 1);
        let model = train(options(""), &frames[..30]);
        model.save(site.path("a")).unwrap();
        let loaded = Model::load(site.path("a")).unwrap();
        loaded.save(site.path("b")).unwrap();
        assert!(site.read("a") == site.read("b"));
        for (frame, _) in frames.iter().step_by(7) {
            assert_eq!(model.scorer().score(frame).unwrap(), loaded.scorer().score(frame).unwrap());
        }
    }
}

#[test]
fn any_changed_bit_or_length_is_refused() {
    let (bytes, mut rng) = (Site::trained().read("m.nearmark"), fastrand::Rng::with_seed(1));
    assert!(Model::from_bytes(&bytes).is_ok());
    for at in (0..60).chain((0..100).map(|_| rng.usize(..bytes.len()))).chain(bytes.len() - 5..bytes.len()) {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(Model::from_bytes(&changed).is_err(), "byte {at}");
        assert_has(
            Model::from_bytes(&bytes[..at]).unwrap_err(),
            if at < 12 { "not a nearmark" } else { "damaged" },
        );
    }
    assert_has(Model::from_bytes(&[&bytes[..], b"\n"].concat()).unwrap_err(), "damaged");
}

#[test]
fn commands_say_what_is_wrong_with_a_model() {
    let site = Site::trained();
    let bytes = site.read("m.nearmark");
    let (mut flipped, mut newer) = (bytes.clone(), bytes.clone());
    flipped[bytes.len() / 2] ^= 1;
    newer[8] = 200;
    for (contents, cause) in [
        (&flipped[..], "checksum"),
        (&bytes[..1000], "it has 1000 bytes"),
        (&newer, "upgrade nearmark"),
        (&site.read("a/run.log"), "not a nearmark model"),
        (&[], "not a nearmark model"),
    ] {
        site.write("x.nearmark", contents);
        for line in
            ["score x.nearmark b/run.log", "info x.nearmark", "train b/run.log --resume x.nearmark -o n"]
        {
            let (out, error) = site.exits(1, line);
            assert_eq!(out, "");
            assert_has(&error, "x.nearmark: ");
            assert_has(&error, cause);
        }
    }
}

#[test]
fn a_failed_training_leaves_the_old_model() {
    let site = Site::trained();
    site.record("pings", Sensor::Sonar, 3, 1);
    site.write("small.toml", "learner.memory_mb = 1");
    site.write("typo.toml", "learner.pases = 1");
    site.write("far.csv", "name,x,y\nmoon,1000,1000\n");
    let state = || (site.read("m.nearmark"), site.path("").read_dir().unwrap().count());
    let before = state();
    for (arguments, cause) in [
        ("b/run.log --config small.toml", "raise `memory_mb`"),
        ("b/run.log --config typo.toml", "pases"),
        ("b/run.log --landmarks far.csv", "no frame is near any landmark"),
        ("b/run.log missing.log", "missing.log"),
        ("pings/run.csv --resume m.nearmark", "the model is for a laser"),
        ("pings/00000.wav", "at least 2 frames"),
    ] {
        assert_has(site.fails(&format!("train {arguments} -o m.nearmark")), cause);
        assert!(state() == before, "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    let site = Site::trained();
    let pipe = site.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || std::fs::read(pipe).unwrap());
    site.ok("train a/run.log --radius 2 -o pipe");
    assert!(!site.path("pipe").is_file());
    assert!(reader.join().unwrap() == site.read("m.nearmark"));
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_not_replaced() {
    let site = Site::trained();
    std::os::unix::fs::symlink("target", site.path("link")).unwrap();
    for line in ["export m.nearmark -o", "score m.nearmark b/run.log -o"] {
        site.write("target", "old");
        site.ok(&format!("{line} link"));
        site.ok(&format!("{line} plain"));
        assert!(site.path("link").is_symlink() && site.read("target") == site.read("plain"), "{line}");
    }
}

/// With the checksum put right, so that the damage reaches the code behind it.
#[test]
fn a_mutated_model_is_refused_or_scores_within_range() {
    let (site, mut rng) = (Site::new(), fastrand::Rng::with_seed(2));
    for sensor in SENSORS {
        let frames = lap(sensor, 1);
        train(options("extract.detail = 0.25\nlearner.passes = 1"), &frames[..12])
            .save(site.path("m"))
            .unwrap();
        let bytes = site.read("m");
        let [settings, places, kept] = ["settings", "places", "frames"].map(|name| section(&bytes, name));
        let (rest, mut loaded) = (places.start..section(&bytes, "entries").start, 0);
        for round in 0..600 {
            let mut changed = bytes[..bytes.len() - 4].to_vec();
            match round % 4 {
                0 => changed[rng.usize(settings.clone())] = rng.u8(b'0'..=b'9'),
                1 => changed[places.start + rng.usize(..200)] = rng.u8(..),
                2 => {
                    changed[rng.usize([rest.clone(), rest.end..kept.start][round / 4 % 2].clone())] =
                        rng.u8(..)
                }
                _ => changed[kept.start + rng.usize(..24)] = rng.u8(..),
            }
            changed.extend(crc32fast::hash(&changed).to_le_bytes());
            let Ok(model) = Model::from_bytes(&changed) else { continue };
            loaded += 1;
            if let Ok(scores) = model.scorer().score(&frames[3].0) {
                assert!(scores.iter().all(|score| (0.0..=1.0).contains(score)), "{sensor}, round {round}");
            }
            if let Ok(Some(fix)) = model.scorer().min_confidence(0.0).locate(&frames[3].0) {
                assert!((0.0..=1.0).contains(&fix.confidence), "{sensor}, round {round}");
            }
            drop(nearmark::landmarks::Trainer::resume(&model, options("")));
        }
        assert!((100..600).contains(&loaded), "{loaded} loaded");
    }
}

#[test]
fn a_section_from_a_later_release_is_refused_unless_it_is_a_mappers_session() {
    let bytes = fixture("models/3/mapper-laser.nearmark");
    let with = |at: usize, byte: u8| {
        let mut changed = bytes[..bytes.len() - 4].to_vec();
        changed[at] = byte;
        changed.extend(crc32fast::hash(&changed).to_le_bytes());
        Model::from_bytes(&changed)
    };
    let [places, session] = ["places", "session"].map(|name| section(&bytes, name).start);
    assert_has(with(places - 12, 9).unwrap_err(), r#"version 9 of a section "places""#);
    assert_has(with(places - 24, b'f').unwrap_err(), "upgrade nearmark");
    let model = with(session - 12, 200).unwrap();
    assert_eq!(Mapper::resume(&model, Default::default()).unwrap().landmarks(), model.landmarks());
}

/// It fails if a type that a section holds has changed, and the section's version has not.
#[test]
fn models_of_format_3_give_their_recorded_scores_and_are_saved_as_they_were() {
    let site = Site::new();
    for (name, run) in [
        ("camera-boxes", "frame.jpg"),
        ("camera-indexed", "frame.jpg"),
        ("camera-fine", "frame.jpg"),
        ("echoes", "ears.wav"),
        ("ring", "ring.csv --field-of-view 360"),
        ("lidar", "cloud.bin"),
        ("laser", "laser-test.log"),
        ("mapper-laser", "laser-test.log"),
    ] {
        let (bytes, file) = (fixture(&format!("models/3/{name}.nearmark")), run.split(' ').next().unwrap());
        site.write("m", &bytes);
        site.write(file, fixture(file));
        assert!(Model::from_bytes(&bytes).unwrap().to_bytes().unwrap() == bytes, "{name}");
        let first_format = if name == "camera-boxes" { 3 } else { 2 };
        assert_scores(
            &site.ok(&format!("score m {run} --matrix")),
            &format!("models/{first_format}/{name}.csv"),
        );
    }
}

#[test]
fn models_of_format_1_give_their_recorded_scores_and_can_be_resumed() {
    let site = Site::new();
    for (name, run, basis) in [
        ("camera", "frame.jpg", "poses"),
        ("sonar", "echo.wav", "poses"),
        ("laser", "laser-test.log", "poses"),
        ("labels", "echo.wav", "labels"),
        ("order", "frame.jpg", "only frame order"),
    ] {
        site.write(run, fixture(run));
        for kind in ["exported", "full"] {
            site.write("old", fixture(&format!("models/1/{name}-{kind}.nearmark")));
            Model::load(site.path("old")).unwrap().save(site.path("m")).unwrap();
            assert_eq!(site.read("m")[8..12], 3_u32.to_le_bytes());
            let scores = site.ok(&format!("score m {run} --matrix"));
            assert_scores(&scores, &format!("models/1/{name}.csv"));
            assert_eq!(site.ok(&format!("score old {run} --matrix")), scores);
            assert_has(site.ok("info m"), &format!("frames with {basis}"));
            assert_eq!(
                table(&site.ok(&format!("score m {run} --matrix --route"))).len(),
                table(&scores).len()
            );
        }
        let resumed =
            nearmark::landmarks::Trainer::resume(&Model::load(site.path("m")).unwrap(), Default::default());
        assert!(!resumed.unwrap().train(|_| ()).unwrap().model.landmarks().is_empty());
    }
}

#[test]
fn only_a_new_model_has_large_jpegs_reduced() {
    let (site, world) = (Site::new(), world());
    crate::record::write_jpeg(&site.path("a.jpg"), &world.image(world.lap(9, 1)[0], 1920, 1080, 1).unwrap())
        .unwrap();
    for (model, width) in [("1/camera-exported", 1920), ("2/camera", 240)] {
        let options = Model::from_bytes(&fixture(&format!("models/{model}.nearmark"))).unwrap().run_options();
        let record = nearmark::input::Run::open(site.path("a.jpg"), &options).unwrap().next().unwrap();
        assert!(
            matches!(record.unwrap().decode().unwrap(), nearmark::input::Frame::Image(it) if it.width() == width)
        );
    }
    assert_has(site.ok("info a.jpg"), "1920");
}
