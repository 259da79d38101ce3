//! Tells a place that has changed from one that was missed by chance.

/// The accepted chance that a job with nothing wrong raises an alarm of one kind.
pub(super) const FALSE_ALARM: f64 = 0.05;

/// For each place that has changed, the first of the passes that have all missed it since.
///
/// `histories` says whether each place was seen on each pass, oldest first. It leaves out the passes on which the
/// neighbours were missed too, as those say nothing of the place.
pub(super) fn changed_since(histories: &[Vec<bool>]) -> Vec<Option<usize>> {
    // A miss was chance if the place was seen again later.
    let until_last_seen = |history: &Vec<bool>| {
        let passes = history.iter().rposition(|&seen| seen).map_or(0, |last| last + 1);
        (history[..passes].iter().filter(|&&seen| !seen).count(), passes)
    };
    let earlier = Vec::from_iter(histories.iter().map(until_last_seen));
    let (misses, passes) = earlier.iter().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let usual_rate = (misses + 1) as f64 / (passes + 2) as f64;
    let places = histories.iter().filter(|history| !history.is_empty()).count() as f64;
    let since = |(history, (misses, passes)): (&Vec<bool>, (usize, usize))| {
        let (rate, streak) = (usual_rate.max(misses as f64 / passes.max(1) as f64), history.len() - passes);
        // One pass cannot tell a change from something that stood in the way.
        (streak > 1 && places * rate.powf(streak as f64) < FALSE_ALARM).then_some(passes)
    };
    histories.iter().zip(earlier).map(since).collect()
}

/// The same for a weaker sign, such as being the sure answer, which some places never give. A place is therefore
/// compared only with its own past, by Fisher's exact test. `places` is how many are tested.
#[cfg(feature = "files")]
pub(super) fn faded_since(history: &[bool], places: usize) -> Option<usize> {
    let passes = history.iter().rposition(|&seen| seen)? + 1;
    let seen = history.iter().filter(|&&seen| seen).count();
    let chance: f64 = (0..seen).map(|at| (passes - at) as f64 / (history.len() - at) as f64).product();
    // Any pass could have been the first, so each is a test.
    (chance * ((places * history.len()) as f64) < FALSE_ALARM).then_some(passes)
}

#[test]
fn a_late_change_is_found_and_a_place_that_was_always_hard_is_not_one() {
    let mut histories = vec![vec![true; 12]; 20];
    let marks = ["#########...", "#..#.#..#...", "###########.", "##......####", "....", ""];
    histories.extend(marks.map(|marks| Vec::from_iter(marks.chars().map(|mark| mark == '#'))));
    assert_eq!(changed_since(&histories)[19..], [None, Some(9), None, None, None, Some(0), None]);
}
