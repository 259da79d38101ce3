//! Each search against a plain one.

use std::f64::consts::TAU;

use super::kernel::LANES;
use super::*;
use crate::extract::camera::{ANGLES, BANDS, SHIFT_COUNT, shifts};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{self, Extractor, Points, Search, Stage};
use crate::input::{Frame, Pose, Sensor};
use crate::landmarks::{LearnerConfig, TrainOptions};

use crate::map::{Basis, Location, Map, Names, TrainingFrame};
use crate::model::LearnerSettings;
use crate::simd;
use crate::simulate::World;
use crate::train::learning;
use crate::train::schedule::Schedule;

const SHIFT_COST: f32 = 0.004;

struct Fixture {
    map: Map,

    matcher: Matcher,
    offset: f64,
    unseen: Vec<Vec<Points>>,
}

fn fixture(sensor: Sensor) -> Fixture {
    let world = World::new(3, 30.0).unwrap();
    let frame = |pose: Pose| match sensor {
        Sensor::Camera => Frame::Image(world.image(pose, 64, 36, 0).unwrap()),
        Sensor::Sonar => Frame::Waveform(world.echo(pose, 0).unwrap()),
        Sensor::Laser => Frame::Scan(world.scan(pose, 91, 3.1, 0).unwrap()),
        Sensor::Lidar => Frame::Cloud(world.cloud(pose, 16, 90, 0).unwrap()),
    };
    let poses = world.lap(24, 1);
    let stage = Stage::for_frame(&extract::Config::default(), &frame(poses[0])).unwrap();
    let mut extractor = Extractor::new(stage.clone());
    let reduced = |&pose: &Pose| TrainingFrame {
        signal: extractor.reduce(&frame(pose)).unwrap().clone(),
        location: Location::At(pose),
        run: 0,
    };
    let frames: Vec<TrainingFrame> = poses.iter().map(reduced).collect();
    let map = Map::new(
        TrainOptions::default()
            .radius(2.0)
            .layout(Basis::Poses, &mut Names::default(), None, &stage, &frames)
            .unwrap(),
    )
    .unwrap();
    assert!(map.places() > LANES);
    let config = LearnerConfig { passes: Some(1), ..LearnerConfig::default() };
    let settings = LearnerSettings::new(&stage, &config).unwrap();
    let all: Vec<_> = frames.iter().collect();
    let schedule = Schedule::new(&stage, &map, &settings, &all);
    let tables = learning::tables(&stage, &schedule, 0, &|_| Ok(())).unwrap();
    let offset = settings.offset() + settings.margin;
    let matcher = Matcher::new(tables.into(), settings.search, &map);
    let unseen =
        world.lap(3, 2).into_iter().map(|pose| extractor.extract(&frame(pose)).unwrap().to_vec()).collect();
    Fixture { map, matcher, offset, unseen }
}

fn lookup(matcher: &Matcher, views: &[Points]) -> Lookup {
    let mut lookup = Lookup::default();
    matcher.look_up(views, Scope::All, &mut Scratch::default(), &mut lookup);
    lookup
}

fn assert_matches(fixture: &Fixture, tolerance: f64, expected: impl Fn(&[Points], usize) -> f64) {
    for views in &fixture.unseen {
        let expected: Vec<f64> = (0..fixture.map.places()).map(|place| expected(views, place)).collect();
        assert!(expected.iter().any(|raw| raw.abs() > 10.0 * tolerance), "nothing was learned");
        for raws in simd::with_each_set(|| lookup(&fixture.matcher, views).raws) {
            for (&got, expected) in raws.iter().zip(&expected) {
                assert!((f64::from(got) - expected).abs() < tolerance, "{got} against {expected}");
            }
        }
    }
}

/// What a unit of weight in each cell of a view adds to a place.
fn entries(tables: &Tables, views: &[Points], view: usize, place: usize) -> Vec<f64> {
    let block = tables.block(place / LANES, view);
    let scale = tables.centring.gain(view, &views[view]) * block.scales[place % LANES];
    block.rows.iter().map(|row| f64::from(scale) * f64::from(row[place % LANES])).collect()
}

#[test]
fn shifts_match_a_plain_search() {
    let mut fixture = fixture(Sensor::Camera);
    for is_tall in [true, false] {
        fixture.matcher.search = Search::Shifts { is_tall, cost: SHIFT_COST };
        assert_matches_shifted(&fixture, is_tall, is_tall, 1e-5);
    }
    fixture.matcher.search = Search::Shifts { is_tall: true, cost: SHIFT_COST };
    assert_matches_shifted(&fixture, true, false, 0.003);
}

/// The weights less the mean's, and if `is_rounded` then to the nearest of 126 steps over their range.
fn excess(points: &Points, mean: &[f32], is_rounded: bool) -> Vec<f32> {
    let values = Vec::from_iter(points.weights().iter().zip(mean).map(|(weight, mean)| weight - mean));
    let (low, high) = values.iter().fold((0.0_f32, 0.0_f32), |(low, high), &it| (low.min(it), high.max(it)));
    let step = (high - low) / 126.0;
    values.into_iter().map(|it| if is_rounded { step * (it * step.recip()).round() } else { it }).collect()
}

fn assert_matches_shifted(fixture: &Fixture, is_tall: bool, is_rounded: bool, tolerance: f64) {
    let (tables, steps) = (&fixture.matcher.tables, shifts(is_tall));
    assert_matches(fixture, tolerance, |views, place| {
        let (rows, columns) = (views[0].sizes()[0], views[0].sizes()[1]);
        let mut sums = steps.map(|(down, across)| {
            [-f64::from(SHIFT_COST) * (down.abs() + across.abs()) as f64 / BANDS as f64; BANDS]
        });
        for (sums, (down, across)) in sums.iter_mut().zip(*steps) {
            for (view, points) in views.iter().enumerate() {
                let excess = excess(points, &tables.centring.means[view], is_rounded);
                for (cell, entry) in entries(tables, views, view, place).into_iter().enumerate() {
                    let (row, column) = (cell / ANGLES / columns, cell / ANGLES % columns);
                    let (y, x) = (row.wrapping_add_signed(down), column.wrapping_add_signed(across));
                    if y < rows && x < columns {
                        let from = (y * columns + x) * ANGLES + cell % ANGLES;
                        sums[row * BANDS / rows] += f64::from(excess[from]) * entry;
                    }
                }
            }
        }
        let whole = sums.iter().map(|bands| bands.iter().sum()).fold(f64::MIN, f64::max);
        let apart: f64 =
            (0..BANDS).map(|band| sums.iter().map(|bands| bands[band]).fold(f64::MIN, f64::max)).sum();
        (whole + apart) / 2.0
    });
}

#[test]
fn headings_match_a_plain_search() {
    let fixture = fixture(Sensor::Laser);
    assert_matches(&fixture, 1e-4, |views, place| {
        let entries = entries(&fixture.matcher.tables, views, 0, place);
        let at_heading = |step: usize| {
            let turned = |cell: usize| cell - cell % DIRECTIONS + (cell + step) % DIRECTIONS;
            let points = views[0].weights().iter().enumerate().filter(|(_, weight)| **weight > 0.0);
            let sum: f64 = points.map(|(cell, &weight)| f64::from(weight) * entries[turned(cell)]).sum();
            let heading = Some(step as f64 * TAU / DIRECTIONS as f64);
            let apart = (1.0 - (sum - fixture.offset)).max(0.0);
            1.0 - apart.hypot(fixture.map.layout.scale.turned(heading, fixture.map.poses[place].heading))
        };
        (0..DIRECTIONS).map(at_heading).fold(f64::MIN, f64::max)
    });
}

#[test]
fn every_set_of_instructions_extracts_learns_and_scores_alike() {
    for sensor in [Sensor::Camera, Sensor::Sonar, Sensor::Laser, Sensor::Lidar] {
        let results = simd::with_each_set(|| {
            let Fixture { matcher, unseen, .. } = fixture(sensor);
            let Lookup { mut raws, unfamiliarity, .. } = lookup(&matcher, &unseen[0]);
            raws.extend([unfamiliarity, matcher.tables.centring.correlation(&unseen[0])]);
            (unseen, raws)
        });
        let (portable_points, portable_raws) = &results[0];
        for (points, raws) in &results {
            assert!(points == portable_points, "{sensor}");
            assert!(raws.iter().zip(portable_raws).all(|(a, b)| (a - b).abs() < 1e-3), "{sensor}");
        }
    }
}

#[test]
fn the_chosen_alignment_gives_the_raw_score() {
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let Fixture { matcher, map, unseen, .. } = fixture(sensor);
        for Lookup { raws, alignments, .. } in simd::with_each_set(|| lookup(&matcher, &unseen[1])) {
            assert!(alignments.iter().any(|&alignment| alignment > 0), "{sensor}");
            for (place, (raw, &alignment)) in raws.iter().zip(&alignments).enumerate() {
                let (_, parts) = matcher.breakdown(&unseen[1], &map, place, alignment.into());
                assert!((parts.iter().map(|part| part.1).sum::<f32>() - raw).abs() < 1e-4, "{sensor}");
            }
        }
    }
}

/// With fewer places than axes, the axes span every table, so only rounding is lost.
#[test]
fn an_index_of_a_few_places_gives_their_best_output() {
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let Fixture { matcher, unseen, .. } = fixture(sensor);
        let (tables, search) = (&matcher.tables, matcher.search);
        let indexes = simd::with_each_set(|| {
            let axes = Axes::of(&matcher.turned());
            (axes.codes(&matcher.turned()), axes)
        });
        assert!(indexes.iter().all(|index| *index == indexes[0]), "{sensor}");
        for views in &unseen {
            let mut query = query::Query::default();
            query.set(views, &tables.centring, search);
            let outputs = |block: usize| {
                let mut sums = [[0.0; LANES]; SHIFT_COUNT];
                (0..BANDS).for_each(|band| query.add_band((tables, block), band, true, &mut sums));
                sums
            };
            let best_of = |place: usize| {
                let most = outputs(place / LANES).iter().map(|it| it[place % LANES]).fold(f32::MIN, f32::max);
                most + tables.biases[place / LANES][place % LANES]
            };
            // A scan's index rounds each place's heading to a direction.
            let (exact, tolerance) = match search {
                Search::Headings => (kernel::highest(&lookup(&matcher, views).raws), 0.04),
                _ => ((0..matcher.places).map(best_of).fold(f32::MIN, f32::max), 0.03),
            };
            for found in simd::with_each_set(|| {
                let (codes, axes) = &indexes[0];
                Scratch::default().likeliest((views, search), axes, [(0, &matcher, codes)], 1)[0].0
            }) {
                assert!(
                    (found - exact).abs() < tolerance * exact.max(f32::from(sensor == Sensor::Laser)),
                    "{sensor}: {found} against {exact}"
                );
            }
        }
    }
}
