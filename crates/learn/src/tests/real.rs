//! Views of real coordinates.

use super::*;

#[test]
fn an_untrained_learner_gives_the_integral_of_membership() {
    let view = View::real(vec![[-5.0, 5.0], [0.0, 360.0]], vec![vec![0.25, 30.0]]).unwrap();
    let learner = Learner::new(&Config::new(vec![view.clone()])).unwrap();
    let raw = |point: [f64; 2]| learner.predict(&bag_at(&view, &point)).unwrap()[0].raw;
    // A box covers 1/20 of one axis and 1/6 of the other, and its mean membership is a half.
    assert!((raw([1.0, 100.0]) * 240.0 - 1.0).abs() < 1e-6);
    assert!((raw([5.0, 0.0]) * 960.0 - 1.0).abs() < 1e-6);
}

#[test]
fn axes_count_equally_whatever_their_units_and_ranges() {
    let text =
        r#"{"ranges": [[0, 10], [-9e5, 9e5]], "half_widths": [[1, 500]], "algorithm": "gd", "step": 1}"#;
    let config: Config = serde_json::from_str(text).unwrap();
    let (view, mut learner) = (&config.views[0], Learner::new(&config).unwrap());
    learner.learn(&bag_at(view, &[5.0, 0.0]), &[(0, 1.0)]).unwrap();
    let raw = |point: [f64; 2]| learner.predict(&bag_at(view, &point)).unwrap()[0].raw;
    // By integration, the dot product of two points' attributes is 1/2 if they are one half-width apart,
    // and 7/6 if they are the same.
    for (point, expected) in [([5.0, 0.0], 1.0), ([6.0, 0.0], 3.0 / 7.0), ([5.0, -500.0], 3.0 / 7.0)] {
        assert!((raw(point) - expected).abs() < 1e-3, "{point:?} gives {}", raw(point));
    }
}

#[test]
fn the_ends_of_a_range_are_inside_it_and_meet_on_a_circle() {
    let mut view = View::real(vec![[0.0, 1.0], [0.0, 360.0]], vec![vec![0.125, 90.0]]).unwrap();
    view.cyclic = vec![false, true];
    assert_eq!(view.locate(&[0.0, 0.0]).unwrap(), [1, 1]);
    assert_eq!(view.locate(&[1.0, 360.0]).unwrap(), [1 << 32, 1]);
    for outside in [-1e-9, 360.1, f64::NAN] {
        let error = view.locate(&[0.5, outside]).unwrap_err().to_string();
        assert!(error.contains("axis 2 runs from 0.0 to 360.0"), "{error}");
    }
}

#[test]
fn bad_units_are_named_with_their_cause() {
    assert_refused(
        "",
        &[
            (r#""ranges": [[1, 1]], "half_widths": [[1]]"#, "low under high"),
            (r#""half_widths": [[1]]"#, "`ranges` needs"),
            (r#""ranges": [[0, 1]]"#, "`half_widths` needs"),
            (r#""ranges": [[0, 1]], "half_widths": [[0]]"#, "above 0"),
            (r#""ranges": [[0, 1]], "half_widths": [[1e-9]]"#, "4 million"),
            (r#""ranges": [[0, 1]], "half_widths": [[0.1]], "sizes": [9]"#, "only one pair"),
            (r#""ranges": [[0, 1]], "half_widths": [[0.5]], "cyclic": [true]"#, "under half the range"),
            (
                r#""views": [{"ranges": [[0, 1]], "half_widths": [[0.1]]}], "algorithm": "gd""#,
                "`step` is needed",
            ),
        ],
    );
}
