//! `extract.colour`

use nearmark::extract::{Extractor, Stage};
use nearmark::input::{Frame, Image};
use nearmark::landmarks::{Config, Model, TrainOptions, Trainer, Truth};

const PLACES: usize = 4;
const SIDE: usize = 16;

/// A wall with a red stripe on green, both of one luma. Only the stripe's position tells the place.
fn wall(place: usize, rng: &mut fastrand::Rng) -> Image {
    let pixel = |at: usize| {
        let shade = rng.u8(..4) + if at / SIDE < 5 { 40 } else { 0 };
        if at % SIDE / 4 == place { [159, 70, 100] } else { [41, 130, 100] }.map(|level: u8| level + shade)
    };
    Image::rgb(SIDE, SIDE, &(0..SIDE * SIDE).flat_map(pixel).collect::<Vec<_>>()).unwrap()
}

fn config(colour: bool) -> Config {
    let mut config = Config::default();
    (config.extract.colour, config.extract.detail) = (colour, Some(0.5));
    (config.learner.fit, config.learner.search) = (Some(false), Some(false));
    config
}

fn trained(mut trainer: Trainer) -> Model {
    let mut rng = fastrand::Rng::with_seed(1);
    for place in (0..PLACES).cycle().take(3 * PLACES) {
        let truth = Truth::Labels(vec![(place.to_string(), 1.0)]);
        trainer.add_frame(&Frame::Image(wall(place, &mut rng)), truth).unwrap();
    }
    trainer.train(|_| {}).unwrap().model
}

fn model(colour: bool) -> Model {
    trained(Trainer::new(TrainOptions::default().config(config(colour))).unwrap())
}

/// Of 40 new frames, those whose own place scores best.
fn recognised(model: &Model) -> usize {
    let (mut rng, mut scorer) = (fastrand::Rng::with_seed(2), model.scorer());
    let is_recognised = |&place: &usize| {
        let scores = scorer.score(&Frame::Image(wall(place, &mut rng))).unwrap();
        (0..PLACES).all(|other| other == place || scores[other] < scores[place])
    };
    (0..PLACES).cycle().take(40).filter(is_recognised).count()
}

#[test]
fn only_colour_tells_apart_places_of_equal_luma() {
    assert_eq!(recognised(&model(true)), 40);
    assert!(recognised(&model(false)) < 20);
}

#[test]
fn a_colour_model_resumes_only_in_colour() {
    let model = model(true);
    assert_eq!(recognised(&trained(Trainer::resume(&model, TrainOptions::default()).unwrap())), 40);
    let refusal = Trainer::resume(&model, TrainOptions::default().config(config(false))).unwrap_err();
    assert!(refusal.to_string().contains("`extract.colour` cannot change"), "{refusal}");
}

#[test]
fn each_colour_channel_gives_the_points_of_a_gray_image() {
    let views = |colour: bool, image: &Image| {
        let frame = Frame::Image(image.clone());
        let stage = Stage::for_frame(&config(colour).extract, &frame).unwrap();
        Extractor::new(stage).extract(&frame).unwrap().to_vec()
    };
    let gray = |pixels: &[u8]| Image::gray(SIDE, SIDE, pixels.to_vec()).unwrap();
    let wall = wall(1, &mut fastrand::Rng::with_seed(3));
    for image in [gray(wall.pixels()), wall] {
        let all = views(true, &image);
        assert_eq!(all.len(), 6);
        for ((channel, pixels), own) in (1..).zip(image.channels()).zip(all.chunks(2)) {
            for (view, expected) in own.iter().zip(views(false, &gray(pixels))) {
                assert!(view.channel() == Some(channel) && view.iter().eq(expected.iter()));
            }
        }
    }
}
