//! Models on a grid that is too large to store.

use nearmark::ErrorKind;
use nearmark::input::{Frame, Image, Sensor};
use nearmark::landmarks::{Model, Trainer, Truth};

use crate::common::*;

const FINE: &str = "extract.steps = 65536\nlearner.passes = 2\n";

#[test]
fn the_commands_train_save_export_resume_and_score() {
    let site = Site::new();
    site.record("a", Sensor::Sonar, 10, 1);
    site.record("b", Sensor::Sonar, 4, 2);
    site.write("fine.toml", FINE);
    let (_, notes) = site.exits(0, "train a/run.csv --radius 4 --config fine.toml --validate b/run.csv -o m");
    assert_has(notes, "measured on the validation run");
    assert!(Model::load(site.path("m")).unwrap().to_bytes().unwrap() == site.read("m"));

    let info = site.ok("info m");
    assert_has(&info, "65536 time x 65536 slope");
    let count = |name: &str| -> f64 {
        let rest = info.split_once(name).unwrap().1.trim_start_matches([':', ' ']);
        rest.split([',', '\n']).next().unwrap().parse().unwrap()
    };
    assert!(count("virtual weights") > 1e4 * count("stored weights"), "{info}");
    assert_has(site.ok("info m --config"), "steps = 65536");

    site.ok("export m -o small");
    for flags in ["--matrix", "--matrix --route"] {
        assert_eq!(
            site.ok(&format!("score m b/run.csv {flags}")),
            site.ok(&format!("score small b/run.csv {flags}"))
        );
    }
    site.ok("train b/run.csv --resume m -o more");
    assert_has(site.ok("info more"), "65536 time");
    assert_has(site.ok("info more"), "14 frames");
    assert_has(site.fails("explain m b/run.csv -o why.png"), "`extract.steps`");
}

#[test]
fn a_flat_frame_scores_nothing_in_gray_or_colour() {
    let frames = lap(Sensor::Camera, 1);
    for colour in [false, true] {
        let model = train(options(&format!("{FINE}extract.colour = {colour}")), &frames[..2]);
        let flat = Frame::Image(Image::gray(8, 8, vec![9; 64]).unwrap());
        assert!(model.scorer().score(&flat).unwrap().iter().all(|&score| score == 0.0));
    }
}

#[test]
fn wrong_settings_and_a_small_budget_name_what_to_change() {
    let frames = lap(Sensor::Laser, 1);
    for (config, kind, cause) in [
        ("extract.steps = 0", ErrorKind::Options, "`extract.steps` must be from 16"),
        ("extract.steps = 4294967297", ErrorKind::Options, "`extract.steps` must be from 16"),
        ("extract.steps = 99\nextract.rule = 'literal'", ErrorKind::Options, "`rule`"),
        ("extract.steps = 999\nlearner.shapes = [[1000, 1, 1]]", ErrorKind::Options, "up to 999"),
        ("extract.steps = 999\nlearner.shapes = [[1, 1, 500]]", ErrorKind::Options, "cyclic"),
        ("extract.steps = 65536\nlearner.memory_mb = 1", ErrorKind::Memory, "narrow `learner.shapes`"),
    ] {
        let mut trainer = Trainer::new(options(config)).unwrap();
        let added =
            frames[..20].iter().try_for_each(|(frame, pose)| trainer.add_frame(frame, Truth::Pose(*pose)));
        let error = added.and_then(|()| trainer.train(|_| ())).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_has(error, cause);
    }
}

#[test]
fn a_learner_that_does_not_fit_the_settings_is_refused() {
    let bytes = train(options(FINE), &lap(Sensor::Laser, 1)[..2]).to_bytes().unwrap();
    let (key, end) = (br#""steps":"#, bytes.len() - 4);
    let at = bytes.windows(key.len()).rposition(|it| it == key).unwrap() + key.len();
    for steps in [b"65537", b"null "] {
        let mut changed = [&bytes[..at], steps, &bytes[at + 5..end]].concat();
        changed.extend(crc32fast::hash(&changed).to_le_bytes());
        assert_has(Model::from_bytes(&changed).unwrap_err(), "damaged");
    }
}
