use super::*;

fn line(centre: u64, half: u64) -> Concept {
    Concept::fuzzy_box(&[centre], &[half]).unwrap()
}

fn bag(points: &[(u64, f64)]) -> Bag {
    let mut bag = Bag::new(1);
    points.iter().for_each(|&(point, weight)| bag.push(&[point], weight).unwrap());
    bag
}

#[test]
fn membership_jumps_at_a_face() {
    let concept = Concept::fuzzy_box(&[10, 10], &[1, 3]).unwrap();
    let memberships = [[9, 9], [10, 9], [11, 9], [10, 12]].map(|point| concept.membership(&point));
    assert_eq!(memberships, [1.0, 0.75, 0.0, 0.0]);
    assert_eq!([4, 5].map(|point| line(5, 0).membership(&[point])), [1.0, 0.0]);
}

#[test]
fn sets_combine() {
    let at_11 = |concept: Concept| concept.label(&bag(&[(11, 1.0)]), Aggregation::Average).unwrap();
    assert_eq!(at_11(line(10, 4).union(line(13, 4))), 0.75);
    assert_eq!(at_11(line(10, 4).intersection(line(13, 4))), 0.5);
    assert_eq!(at_11(line(13, 4).intersection(line(10, 4).union(line(1, 1)).complement())), 0.25);
}

#[test]
fn each_aggregation_labels() {
    use Aggregation::{Average, Max, Min, MinComplement};
    let labels = |bag| [Average, Max, Min, MinComplement].map(|a| line(10, 4).label(&bag, a).unwrap());
    assert_eq!(labels(bag(&[(11, 3.0), (7, 1.0), (10, 0.0)])), [0.625, 0.75, 0.25, 0.25]);
    assert_eq!(labels(bag(&[])), [0.0; 4]);
}

#[test]
fn noise_changes_only_what_it_names() {
    let concept = line(3, 40).union(line(MAX_SIZE, 40));
    let mut clean = Generator::new(&concept, &[MAX_SIZE], Aggregation::Average, 7).points(5);
    let (mut noisy, mut strayed) = (clean.clone().noise(0.1), clean.clone().outliers(1.0));
    let mut widest = 0.0_f64;
    for _ in 0..200 {
        let [clean, noisy, strayed] = [&mut clean, &mut noisy, &mut strayed].map(|g| g.draw().unwrap());
        assert_eq!((clean.0.len(), concept.label(&clean.0, Aggregation::Average)), (5, Ok(clean.1)));
        assert_eq!((&noisy.0, strayed.1), (&clean.0, clean.1));
        assert_eq!(concept.label(&strayed.0, Aggregation::Max), Ok(0.0));
        widest = widest.max((noisy.1 - clean.1).abs());
    }
    assert!((0.09..=0.1).contains(&widest), "{widest}");
}

#[test]
fn misfits_are_refused() {
    assert!(Concept::fuzzy_box(&[0], &[1]).is_err() && Concept::fuzzy_box(&[1], &[1, 1]).is_err());
    let mixed = line(1, 1).union(Concept::fuzzy_box(&[1, 1], &[1, 1]).unwrap());
    assert!(mixed.label(&bag(&[(1, 1.0)]), Aggregation::Average).is_err());
    let on = |sizes: &[u64]| Generator::new(&line(5, 1), sizes, Aggregation::Average, 0);
    for mut misfit in [on(&[4]), on(&[9, 9]), on(&[9]).noise(f64::NAN), on(&[9]).points(usize::MAX)] {
        assert!(misfit.draw().is_err());
    }
}
