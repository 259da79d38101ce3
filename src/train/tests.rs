//! A saved model on a fine grid against a learner that was trained apart from it.

use super::fine::trained;
use super::schedule::Schedule;
use crate::input::{Frame, Pose, Run, RunOptions};
use crate::landmarks::{Config, Model, TrainOptions, Trainer, Truth};
use crate::learn::Algorithm;
use crate::model::Parts;
use crate::model::fine::bags;
use crate::score::{Estimate, FrameScorer};
use crate::simulate::World;
use crate::tables::Scope;

fn recorded(name: &str) -> impl Iterator<Item = (Frame, Option<Pose>)> {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name);
    let run = Run::open(path, &RunOptions::default()).unwrap().map(Result::unwrap);
    run.map(|record| (record.decode().unwrap(), record.pose()))
}

fn scores_as_its_learner(steps: u64, algorithm: Algorithm, frames: &[(Frame, Pose)], unseen: &str) {
    let mut config = Config::default();
    (config.extract.steps, config.learner.algorithm, config.learner.passes) =
        (Some(steps), Some(algorithm), Some(2));
    let mut trainer = Trainer::new(TrainOptions::default().radius(2.0).config(config)).unwrap();
    frames.iter().for_each(|(frame, pose)| trainer.add_frame(frame, Truth::Pose(*pose)).unwrap());
    let original = trainer.train(|_| ()).unwrap().model;
    let model = Model::from_bytes(&original.export().to_bytes().unwrap()).unwrap();
    assert_eq!(model.parts.settings, original.parts.settings);

    let (Parts { settings, map, .. }, kept) = (&*original.parts, original.kept_frames().unwrap());
    let (grid, all) = (settings.stage.fine_grid().unwrap(), Vec::from_iter(&kept));
    let schedule = Schedule::new(&settings.stage, map, &settings.learning, &all);
    let learner = trained(&grid, &schedule, 0, &|_| Ok(())).unwrap();
    assert!(learner.config().views.iter().flat_map(|view| &view.sizes).all(|&size| size == steps));
    assert!(learner.virtual_weights() > 1e4 * learner.stored_weights() as f64);

    let (mut scorer, mut best) = (FrameScorer::new(&model), 0.0_f32);
    let offset = settings.learning.offset() + settings.learning.margin;
    for frame in recorded(unseen).take(2).map(|it| it.0).chain([frames[1].0.clone()]) {
        scorer.score(&frame, Scope::All).unwrap();
        let (bags, mut expected) =
            (bags(&grid, scorer.extractor.signal()).unwrap().unwrap(), Estimate::default());
        expected
            .lookup
            .raws
            .extend(learner.predict(&bags).unwrap().iter().map(|it| (it.raw - offset) as f32));
        assert_eq!(scorer.estimate.lookup.raws, expected.lookup.raws);
        settings.calibration.apply(&mut expected, map);
        assert_eq!(model.scorer().score(&frame).unwrap(), expected.scores);
        best = expected.scores.into_iter().fold(best, f32::max);
    }
    assert!(best > 0.2, "a training frame scores only {best}");
}

fn simulated(sense: impl Fn(&World, Pose) -> Frame) -> Vec<(Frame, Pose)> {
    let world = World::new(1, 20.0).unwrap();
    world.lap(20, 1).into_iter().take(6).map(|pose| (sense(&world, pose), pose)).collect()
}

#[test]
fn images_score_as_the_learner_predicts() {
    let frames = simulated(|world, pose| Frame::Image(world.image(pose, 64, 36, 1).unwrap()));
    scores_as_its_learner(1 << 16, Algorithm::Gd, &frames, "frame.jpg");
}

#[test]
fn pings_score_as_the_learner_predicts() {
    let frames = simulated(|world, pose| Frame::Waveform(world.echo(pose, 1).unwrap()));
    scores_as_its_learner(1 << 32, Algorithm::Gd, &frames, "echo.wav");
    scores_as_its_learner(1 << 20, Algorithm::Egu, &frames, "echo.wav");
}

#[test]
fn scans_score_as_the_learner_predicts() {
    let frames = recorded("laser-train.log").step_by(2).take(6).map(|(frame, pose)| (frame, pose.unwrap()));
    scores_as_its_learner(1 << 32, Algorithm::Gd, &frames.collect::<Vec<_>>(), "laser-test.log");
}

#[test]
#[ignore = "needs NEARMARK_RUNS: the absolute path of a folder with train.csv and test.csv, which have poses"]
fn real_frames_score_as_the_learner_predicts() {
    let folder = std::env::var("NEARMARK_RUNS").unwrap();
    let training = format!("{folder}/train.csv");
    let frames = recorded(&training).take(8).map(|(frame, pose)| (frame, pose.unwrap()));
    scores_as_its_learner(1 << 16, Algorithm::Gd, &frames.collect::<Vec<_>>(), &format!("{folder}/test.csv"));
}
