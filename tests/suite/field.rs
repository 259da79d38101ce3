//! Frames and training data as a real robot gives them.

use image::{ImageBuffer, Luma};
use nearmark::input::{Frame, Image, Pose, Run, RunOptions, Sensor};
use nearmark::landmarks::{Model, Trained, Trainer, Truth};

use crate::common::*;

/// The second lap's images, with each pixel given by its frame, row and column.
fn changed(mut pixel: impl FnMut(&Image, usize, usize) -> u8) -> Vec<(Frame, Pose)> {
    let change = |(frame, pose)| {
        let Frame::Image(image) = frame else { panic!() };
        let (width, height) = (image.width(), image.height());
        let pixels = (0..width * height).map(|at| pixel(&image, at / width, at % width)).collect();
        (Frame::Image(Image::gray(width, height, pixels).unwrap()), pose)
    };
    lap(Sensor::Camera, 2).into_iter().map(change).collect()
}

fn at(image: &Image, row: usize, column: usize) -> u8 {
    image.pixels()[row.min(image.height() - 1) * image.width() + column]
}

fn trained(config: &str, frames: impl IntoIterator<Item = (Frame, Truth)>) -> Trained {
    let mut trainer = Trainer::new(options(config)).unwrap();
    frames.into_iter().for_each(|(frame, truth)| trainer.add_frame(&frame, truth).unwrap());
    trainer.train(|_| ()).unwrap()
}

fn top(model: &Model, frame: &Frame) -> f32 {
    model.scorer().score(frame).unwrap().iter().copied().fold(0.0, f32::max)
}

#[test]
fn a_pitched_or_dark_camera_keeps_most_of_its_recall() {
    let (model, mut rng) = (usual_model(Sensor::Camera), fastrand::Rng::with_seed(1));
    let usual = measure(&model, &lap(Sensor::Camera, 2)).recall.unwrap();
    let pitched = changed(|image, row, column| at(image, row + 4, column));
    let dark = changed(|image, row, column| at(image, row, column) / 8 + rng.u8(..4));
    for frames in [pitched, dark] {
        let recall = measure(&model, &frames).recall.unwrap();
        assert!(recall > 0.8 * usual, "{recall} against {usual}");
    }
}

#[test]
fn a_run_that_fits_nowhere_scores_low_and_gets_a_warning() {
    let (site, model) = (Site::new(), usual_model(Sensor::Camera));
    site.write("m", model.to_bytes().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, frames, is_foreign) in
        [("own", changed(at), false), ("noise", changed(|_, _, _| rng.u8(..)), true)]
    {
        std::fs::create_dir(site.path(name)).unwrap();
        for (index, (frame, _)) in frames.iter().enumerate() {
            let Frame::Image(image) = frame else { panic!() };
            let header = format!("P5 {} {} 255\n", image.width(), image.height());
            site.write(&format!("{name}/{index}.pgm"), [header.as_bytes(), image.pixels()].concat());
            assert!(!is_foreign || top(&model, frame) < 0.3);
        }
        assert_eq!(site.exits(0, &format!("score m {name}")).1.contains("fit nowhere"), is_foreign, "{name}");
    }
}

#[test]
fn a_long_wait_changes_neither_the_radius_nor_the_landmarks() {
    let moving = lap(Sensor::Sonar, 1);
    let train = |frames: Vec<(Frame, Pose)>| {
        let config = toml::from_str("learner = { fit = false, passes = 1 }").unwrap();
        train(nearmark::landmarks::TrainOptions::default().config(config), &frames)
    };
    let [x, y, z] = moving[0].1.position;
    let jitter = |at: u32| {
        let mut pose = moving[0].1;
        pose.position = [x + 1e-3 * f64::from(at % 3), y, z];
        (moving[0].0.clone(), pose)
    };
    let (parked, usual) =
        (train((0..400).map(jitter).chain(moving.clone()).collect()), train(moving.clone()));
    assert!(
        (parked.radius() / usual.radius() - 1.0).abs() < 0.15,
        "{} and {}",
        parked.radius(),
        usual.radius()
    );
    assert!(parked.landmarks().len().abs_diff(usual.landmarks().len()) <= usual.landmarks().len() / 4);
}

#[test]
fn poses_in_another_unit_than_the_ranges_get_a_warning() {
    let site = Site::new();
    site.write("run.log", fixture("laser-train.log"));
    site.write("quick.toml", "learner = { fit = false, passes = 1 }");
    for (radius, is_warned) in [(4, false), (400, true)] {
        let (_, notes) = site.exits(0, &format!("train run.log --radius {radius} --config quick.toml -o m"));
        assert_eq!(notes.contains("different units"), is_warned, "{notes}");
    }
}

#[test]
fn photos_of_one_place_alone_give_a_model_that_knows_it() {
    let (world, poses) = (world(), world().lap(12, 1));
    let photo = |pose: usize, seed| sense(&world, Sensor::Camera, poses[pose], seed);
    let door = |seed| (photo(2, seed), Truth::Labels(vec![("door".into(), 1.0)]));
    let Trained { model, notes, .. } = trained("", (0..4).map(door));
    assert_has(notes.join("\n"), "every frame is of one landmark");
    assert!(top(&model, &photo(2, 9)) > 0.5);
    assert!((4..12).all(|pose| top(&model, &photo(pose, 9)) < 0.2));
}

#[test]
fn a_model_reads_a_thermal_frame_at_the_contrast_that_it_was_trained_at() {
    let site = Site::new();
    let thermal = ImageBuffer::from_fn(100, 20, |x, _| Luma([7900 + x as u16]));
    thermal.save(site.path("thermal.png")).unwrap();
    let levels = |options: RunOptions| {
        let frame = Run::open(site.path("thermal.png"), &options).unwrap().next().unwrap().unwrap().decode();
        let Frame::Image(image) = frame.unwrap() else { panic!() };
        [0, 33, 99].map(|column| image.pixels()[column])
    };
    let released = Model::from_bytes(&fixture("models/1/camera-full.nearmark")).unwrap();
    site.record("a", Sensor::Camera, 4, 1);
    site.ok("train a/run.csv --radius 4 -o m");
    assert_eq!(levels(Model::load(site.path("m")).unwrap().run_options()), [0, 84, 255]);
    assert_eq!(levels(usual_model(Sensor::Camera).run_options()), [123, 123, 125]);
    assert_eq!(levels(released.run_options()), [123, 123, 125]);
    assert_eq!(levels(RunOptions::default()), [123, 123, 125]);
}
