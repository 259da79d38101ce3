//! The boxes chosen from a sample, against a search through every subset of its points.

use std::collections::BTreeSet;

use super::*;
use crate::Membership;

/// A box's lowest and highest grid coordinate on each axis.
type Spans = Vec<(u64, u64)>;

fn holds(spans: &Spans, point: &[u64]) -> bool {
    spans.iter().zip(point).all(|((low, high), p)| (low..=high).contains(&p))
}

/// Some box cuts out a subset exactly when the smallest box around it holds no other point.
fn brute_force(view: &View) -> Vec<Spans> {
    let sample = &view.sample.as_ref().unwrap().points;
    let points: Vec<_> = sample.iter().map(|point| view.locate(point).unwrap()).collect();
    let cut = |subset: u32| {
        let is_in = |i: &usize| subset >> i & 1 == 1;
        let along = |j: usize| (0..points.len()).filter(is_in).map(|i| points[i][j]).collect::<BTreeSet<_>>();
        let ends = |values: BTreeSet<u64>| (*values.first().unwrap(), *values.last().unwrap());
        let spans: Spans = (0..view.sizes.len()).map(along).map(ends).collect();
        (0..points.len()).all(|i| holds(&spans, &points[i]) == is_in(&i)).then_some(spans)
    };
    (1..1 << points.len()).filter_map(cut).collect()
}

fn membership(kind: Membership, spans: &Spans, point: &[u64]) -> f64 {
    let share = |steps: f64| steps / 2_f64.powi(32);
    let axes = spans.iter().zip(point).map(|(&(low, high), &p)| {
        (share((p as f64 - (low + high) as f64 / 2.0).abs()), share((high - low) as f64 / 2.0))
    });
    if matches!(kind, Membership::Ramp(_)) || holds(spans, point) { kind.of(axes) } else { 0.0 }
}

/// The naive learner's attributes for a sampled view.
pub fn attributes(view: &View, aggregation: Aggregation, bag: &Points) -> Vec<f64> {
    let boxes = brute_force(view);
    let attribute = |kind, spans| boxes::aggregate(aggregation, bag, |point| membership(kind, spans, point));
    let kinds = if view.memberships.is_empty() { &[Membership::OneNorm] } else { &view.memberships[..] };
    kinds.iter().flat_map(|&kind| boxes.iter().map(move |spans| attribute(kind, spans))).collect()
}

/// Few values on each axis, so that coordinates tie and whole points repeat.
fn random_sampled_view(rng: &mut Rng) -> View {
    let values: Vec<u8> = (0..[1, 2, 2, 3, 4, 8][rng.usize(..6)]).map(|_| rng.u8(1..=7)).collect();
    let sample = (0..rng.usize(1..=8))
        .map(|_| values.iter().map(|&count| f64::from(rng.u8(..count)) * 0.5 - 1.0).collect())
        .collect();
    View::sampled((0..values.len()).map(|j| [-1.0, 2.0 + j as f64]).collect(), sample).unwrap()
}

/// Points on the sample's coordinates and between them.
fn random_points(rng: &mut Rng, view: &View) -> Points {
    let sample = &view.sample.as_ref().unwrap().points;
    let point = |_| {
        let [a, b] = [(); 2].map(|()| &sample[rng.usize(..sample.len())]);
        let between = a.iter().zip(b).map(|(a, b)| a + (b - a) * f64::from(rng.u8(..4)) / 4.0);
        (view.locate(&between.collect::<Vec<_>>()).unwrap(), 0.5 + rng.f64())
    };
    (0..3).map(point).collect()
}

#[test]
fn there_is_one_box_for_each_subset_that_a_box_can_cut() {
    for seed in 0..300 {
        let view = random_sampled_view(&mut Rng::with_seed(seed));
        let learner = Learner::new(&Config::new(vec![view.clone()])).unwrap();
        let spans = |found: &crate::WeightedBox| -> Spans {
            let corner = |sign: f64| {
                let corner = found.centre.iter().zip(&found.half_widths).map(|(c, h)| c + sign * h);
                view.locate(&corner.collect::<Vec<_>>()).unwrap()
            };
            corner(-1.0).into_iter().zip(corner(1.0)).collect()
        };
        let mut found: Vec<_> = learner.heaviest(0, 1000).unwrap().iter().map(spans).collect();
        let mut expected = brute_force(&view);
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "seed {seed}");
        assert_eq!(learner.virtual_weights(), expected.len() as f64);
    }
}

#[test]
fn predicts_as_the_naive_learner_does_and_resumes_bit_for_bit() {
    for seed in 0..80 {
        let rng = &mut Rng::with_seed(seed as u64);
        let mut view = random_sampled_view(rng);
        view.memberships = (0..seed % 3).map(|_| MEMBERSHIPS[rng.usize(..MEMBERSHIPS.len())]).collect();
        let mut config = Config::new(vec![View::new(vec![5], vec![vec![1]]), view.clone()]);
        config.algorithm = ALGORITHMS[seed % 4];
        config.aggregation = AGGREGATIONS[seed / 4 % AGGREGATIONS.len()];
        config.step = Step::Fixed(if config.algorithm == Algorithm::Gd { 0.01 } else { 0.4 });
        config.centre = config.algorithm == Algorithm::Gd && rng.bool();
        let frames: Vec<_> =
            (0..6).map(|_| vec![vec![(vec![rng.u64(1..=5)], 1.0)], random_points(rng, &view)]).collect();
        let first_pass = if config.centre { &frames[..2] } else { &[] };
        let (mut learner, mut naive) = (Learner::new(&config).unwrap(), Naive::new(&config, first_pass));
        first_pass.iter().for_each(|frame| learner.centre_on(&bags(&config, frame)).unwrap());
        for frame in &frames {
            let mut resumed = Learner::from_bytes(&learner.to_bytes().unwrap()).unwrap();
            assert_eq!(resumed.config(), &config);
            let (bags, labels) = (bags(&config, frame), [(0, rng.f64())]);
            let (found, expected) = (learner.learn(&bags, &labels).unwrap(), naive.learn(frame, &labels)[0]);
            assert!((found[0].raw - expected).abs() < 1e-12, "seed {seed}: {found:?} against {expected}");
            assert_eq!(resumed.learn(&bags, &labels).unwrap(), found);
        }
    }
}

#[test]
fn a_view_comes_back_from_its_own_json() {
    let view = random_sampled_view(&mut Rng::with_seed(3));
    let read: View = serde_json::from_str(&serde_json::to_string(&view).unwrap()).unwrap();
    assert_eq!(read, view);
    assert_eq!(Learner::new(&Config::new(vec![read])).unwrap().virtual_weights(), view.boxes());
    assert!(!serde_json::to_string(&View::new(vec![3], vec![vec![1]])).unwrap().contains("sample"));
}

#[test]
fn too_many_boxes_are_refused_with_the_remedy() {
    let line = |count: u32| View::sampled(vec![[0.0, 1e4]], (0..count).map(|x| vec![x.into()]).collect());
    let refusal = |count| line(count).unwrap_err().to_string();
    assert!(refusal(1448).contains("use fewer points"));
    assert!(refusal(5000).contains("4096 distinct points, not 5000: use fewer"));

    let mut config = Config::new(vec![line(1447).unwrap()]);
    config.memory_mb = 20;
    assert!(matches!(Learner::new(&config), Err(Error::Memory { .. })));
    config.views[0].memberships = vec![Membership::OneNorm, Membership::Gaussian];
    assert!(Learner::new(&config).unwrap_err().to_string().contains("fewer `memberships`"));
}

#[test]
fn a_bad_sample_is_named_with_its_cause() {
    assert_refused(
        "",
        &[
            (r#""sizes": [4], "sample": [[1]]"#, "needs `ranges`"),
            (r#""ranges": [[1, 1]], "sample": [[1]]"#, "low under high"),
            (r#""ranges": [[0, 1]], "sample": []"#, "not 0"),
            (r#""ranges": [[0, 1]], "sample": [[1], [2]]"#, "point 2: axis 1 runs from 0.0 to 1.0"),
            (r#""ranges": [[0, 1]], "sample": [[1, 1]]"#, "but has 2"),
            (r#""ranges": [[0, 1]], "sample": [[1]], "half_widths": [[1]]"#, "leave out"),
            (r#""ranges": [[0, 1]], "sample": [[1]], "sizes": [9]"#, "leave out"),
            (r#""ranges": [[0, 1]], "sample": [[1]], "every_box": true"#, "leave out"),
            (r#""ranges": [[0, 1]], "sample": [[1]], "cyclic": [true]"#, "no cyclic axis"),
            (r#""ranges": [[0, 1]], "sample": [[1]], "memberships": [{"ramp": 0}]"#, "above 0"),
            (r#""views": [{"sizes": [1], "shapes": [[0]]}], "sample": [[1]]"#, "move them into a view"),
        ],
    );
    assert!(View::sampled(vec![[0.0, 1.0]], vec![vec![f64::NAN]]).is_err());
    assert!(View::sampled(vec![[0.0, 1.0]; 9], vec![vec![0.0; 9]]).is_err());
}
