use super::bag::{ACROSS, LEFT};
use super::keyframe::{DOWN, Sums, UP, block_of};
use super::*;
use crate::extract::Signal;
use crate::extract::camera::Camera;
use crate::simd::with_each_set;

const CAMERA: Camera = Camera { width: 256, height: 144, is_tolerant: true };

/// Blobs of about 12 pixels, moved so many to the right and down, and enlarged about the middle.
fn picture(seed: u64, [right, down]: [f32; 2], zoom: f32) -> Signal {
    let mut rng = fastrand::Rng::with_seed(seed);
    let waves = Vec::from_iter((0..30).map(|_| [rng.f32() - 0.5, rng.f32() - 0.5, 6.0 * rng.f32()]));
    let pixel = |at: usize| {
        let (x, y) = (((at % 256) as f32 - 128.0 - right) / zoom, ((at / 256) as f32 - 72.0 - down) / zoom);
        (128.0 + 10.0 * waves.iter().map(|it| (0.5 * (it[0] * x + it[1] * y) + it[2]).sin()).sum::<f32>())
            as u8
    };
    Signal { bytes: (0..256 * 144).map(pixel).collect(), ..Signal::default() }
}

fn bag(signal: &Signal, zoom: f32) -> Bag {
    let site = Vec::from_iter((0..8).map(|seed| picture(seed, [0.0; 2], 1.0)));
    let (mut patches, mut bag) = (Patches::default(), Bag::default());
    patches.set(&CAMERA, signal);
    patches.fill(&Whitening::of(&CAMERA, site.iter()), [zoom; 2], &mut bag);
    bag
}

#[test]
fn the_kernel_matches_each_box_and_move_taken_one_by_one() {
    let mut keyframe = Keyframe::of(&bag(&picture(1, [0.0; 2], 1.0), 1.0));
    keyframe.set_weights(|at| (at % 7) as f32);
    let bag = bag(&picture(1, [5.0, -9.0], 1.05), 1.0);
    let mut plain = [[[0.0; ACROSS]; DOWN]; 13];
    for (at, down, across) in
        (0..BOXES * DOWN * ACROSS).map(|it| (it % BOXES, it / BOXES % DOWN, it / BOXES / DOWN))
    {
        plain[12][down][across] += keyframe.weight(at) * keyframe.membership(&bag, at, down, across);
        let near = (0..DOWN * ACROSS).map(|it| (it / ACROSS, it % ACROSS));
        let paid = near
            .map(|(y, x)| (y, x, [y.abs_diff(down), x.abs_diff(across)]))
            .filter(|it| it.2[0].max(it.2[1]) < 2);
        let best = paid.map(|(y, x, [a, b])| keyframe.membership(&bag, at, y, x) - 0.01 * (a + b) as f32);
        plain[block_of(at)][down][across] += keyframe.weight(BOXES + at) * best.fold(0.0, f32::max);
    }
    let sums = |sums: &Sums| [&sums.blocks[..], &[sums.tight]].concat();
    for fast in with_each_set(|| keyframe.search(&bag, sums)) {
        let mut pairs = fast.as_flattened().as_flattened().iter().zip(plain.as_flattened().as_flattened());
        assert!(pairs.all(|(fast, plain)| (fast - plain).abs() < 1e-6));
    }
    let membership =
        |at: usize, across: usize| keyframe.weight(at) * keyframe.membership(&bag, at, UP, across);
    let line: [f32; ACROSS] =
        std::array::from_fn(|across| (0..BOXES).step_by(2).map(|at| membership(at, across)).sum());
    let glance = line.into_iter().fold(0.0, f32::max) - line.iter().sum::<f32>() / ACROSS as f32;
    assert!(
        line[LEFT] > 0.0
            && with_each_set(|| keyframe.glance(&bag)).iter().all(|it| (it - glance).abs() < 1e-6)
    );
}

#[test]
fn boxes_follow_a_moved_or_zoomed_picture_and_find_nothing_in_another() {
    let keyframe = Keyframe::of(&bag(&picture(1, [0.0; 2], 1.0), 1.0));
    let moved = bag(&picture(1, [24.0, -16.0], 1.0), 1.0);
    let has_followed = |it: &&Matched| {
        (it.to[0] - it.from[0] - 24.0 / 256.0).hypot(it.to[1] - it.from[1] + 16.0 / 144.0) < 1e-3
    };
    assert!(keyframe.matched(&moved).iter().filter(has_followed).count() > 90);
    let other = keyframe.agreement(&bag(&picture(2, [0.0; 2], 1.0), 1.0));
    assert!(keyframe.agreement(&moved) > 0.4 && other < 0.1, "{} {other}", keyframe.agreement(&moved));
    let [unzoomed, zoomed] =
        [1.0, 1.2].map(|zoom| keyframe.agreement(&bag(&picture(1, [0.0; 2], 1.2), zoom)));
    assert!(zoomed > 2.0 * unzoomed, "{zoomed} {unzoomed}");
}
