//! Known targets for a learner: fuzzy boxes combined as sets, and seeded bags that they label.

use fastrand::Rng;

use super::error::{Error, accept};
use super::{Aggregation, Bag, MAX_AXES, MAX_SIZE};

/// How far a bag's middle lies from its box's centre, and its points from that middle, in half-widths.
const WANDER: f64 = 1.0;
const SCATTER: f64 = 0.3;
const MAX_POINTS: usize = 1 << 20;

/// A fuzzy set of grid points, built from boxes. Its axes are straight, never cyclic.
///
/// ```
/// use nearmark::learn::{Aggregation, Bag, Concept};
///
/// let ring = Concept::fuzzy_box(&[50], &[20])?.intersection(Concept::fuzzy_box(&[50], &[4])?.complement());
/// let mut bag = Bag::new(1);
/// bag.push(&[50_u32], 1.0)?;
/// bag.push(&[55_u32], 1.0)?;
/// assert_eq!(ring.label(&bag, Aggregation::Average)?, 0.375);
/// # Ok::<(), nearmark::learn::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Concept {
    /// In postfix order, so that a long chain of unions needs no recursion.
    terms: Vec<Term>,
}

#[derive(Debug, Clone, PartialEq)]
enum Term {
    Box(FuzzyBox),
    Union,
    Intersection,
    Complement,
}

#[derive(Debug, Clone, PartialEq)]
struct FuzzyBox {
    centre: Vec<u64>,
    shape: Vec<u64>,
}

impl FuzzyBox {
    /// For a point counted from 0.
    fn membership(&self, point: &[u32]) -> f64 {
        let distances = point.iter().zip(&self.centre).map(|(&p, c)| c.abs_diff(u64::from(p) + 1));
        let inside: Option<u64> = distances.zip(&self.shape).map(|(d, &half)| (d <= half).then_some(d)).sum();
        inside.map_or(0.0, |distance| 1.0 - distance as f64 / self.shape.iter().sum::<u64>().max(1) as f64)
    }
}

impl Concept {
    /// One box. Membership falls with the 1-norm distance from 1 at `centre` to 0 at the corners, and is 0 outside.
    ///
    /// # Errors
    /// Unless there are 1 to 8 axes, each with a coordinate in `1..=2^32` and a half-width of at most 2^32.
    pub fn fuzzy_box(centre: &[u64], half_widths: &[u64]) -> Result<Self, Error> {
        accept((1..=MAX_AXES).contains(&centre.len()) && centre.len() == half_widths.len(), || {
            format!(
                "a box needs 1 to {MAX_AXES} axes, each with a half-width, not {centre:?} and {half_widths:?}"
            )
        })?;
        accept(centre.iter().zip(half_widths).all(|(&c, &half)| c >= 1 && c.max(half) <= MAX_SIZE), || {
            format!(
                "centres run from 1, and half-widths from 0, to {MAX_SIZE}, not {centre:?} and {half_widths:?}"
            )
        })?;
        Ok(Self { terms: vec![Term::Box(FuzzyBox { centre: centre.into(), shape: half_widths.into() })] })
    }

    /// The larger of the two memberships.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        self.then(other.terms).then([Term::Union])
    }

    /// The smaller of the two memberships.
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        self.then(other.terms).then([Term::Intersection])
    }

    /// One minus the membership.
    #[must_use]
    pub fn complement(self) -> Self {
        self.then([Term::Complement])
    }

    /// The aggregate of the memberships of a bag's points, or 0 if none has any weight.
    /// [`Aggregation::MinComplement`] is a way to learn the minimum, so it labels as [`Aggregation::Min`] does.
    ///
    /// # Errors
    /// If a point and a box differ in their number of axes.
    pub fn label(&self, bag: &Bag, aggregation: Aggregation) -> Result<f64, Error> {
        bag.shares().next().map_or(Ok(()), |(point, _)| self.check_axes(point.len()))?;
        Ok(self.aggregate(bag.shares(), aggregation))
    }

    fn aggregate<'a>(&self, shares: impl Iterator<Item = (&'a [u32], f64)>, aggregation: Aggregation) -> f64 {
        let members = shares.map(|(point, share)| (self.membership(point), share));
        let label = match aggregation {
            Aggregation::Average => members.map(|(mu, share)| mu * share).reduce(|a, b| a + b),
            Aggregation::Max => members.map(|(mu, _)| mu).reduce(f64::max),
            Aggregation::Min | Aggregation::MinComplement => members.map(|(mu, _)| mu).reduce(f64::min),
        };
        // Rounded shares can add up to just over 1, which a learner would refuse.
        label.unwrap_or(0.0).min(1.0)
    }

    fn membership(&self, point: &[u32]) -> f64 {
        let mut stack = Vec::new();
        for term in &self.terms {
            let mut pop = || stack.pop().unwrap_or(0.0);
            let value = match term {
                Term::Box(fuzzy) => fuzzy.membership(point),
                Term::Union => f64::max(pop(), pop()),
                Term::Intersection => f64::min(pop(), pop()),
                Term::Complement => 1.0 - pop(),
            };
            stack.push(value);
        }
        stack.pop().unwrap_or(0.0)
    }

    fn then(mut self, terms: impl IntoIterator<Item = Term>) -> Self {
        self.terms.extend(terms);
        self
    }

    fn boxes(&self) -> impl Iterator<Item = &FuzzyBox> {
        self.terms.iter().filter_map(|term| if let Term::Box(fuzzy) = term { Some(fuzzy) } else { None })
    }

    fn check_axes(&self, axes: usize) -> Result<(), Error> {
        self.boxes().map(|fuzzy| fuzzy.centre.len()).try_for_each(|own| {
            accept(own == axes, || format!("the points have {axes} axes, but a box of the concept has {own}"))
        })
    }
}

/// A seeded source of bags that a [`Concept`] labels.
///
/// Each bag is a small cluster somewhere in one of the concept's boxes, as on a large grid a bag
/// drawn from anywhere would always miss them.
#[derive(Debug, Clone)]
pub struct Generator {
    concept: Concept,
    sizes: Vec<u64>,
    aggregation: Aggregation,
    points: usize,
    noise: f64,
    outliers: f64,
    rng: Rng,
}

impl Generator {
    /// Bags of 4 points on a grid of `sizes`, with no noise.
    pub fn new(concept: &Concept, sizes: &[u64], aggregation: Aggregation, seed: u64) -> Self {
        let (concept, sizes, rng) = (concept.clone(), sizes.into(), Rng::with_seed(seed));
        Self { concept, sizes, aggregation, points: 4, noise: 0.0, outliers: 0.0, rng }
    }

    /// Sets the number of points in a bag, up to 2^20.
    #[must_use]
    pub fn points(self, points: usize) -> Self {
        Self { points, ..self }
    }

    /// Moves each label by a uniform amount of up to `noise` either way, but not out of `0..=1`.
    #[must_use]
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Sets the chance that a point is moved to anywhere on the grid after its bag was labelled.
    #[must_use]
    pub fn outliers(self, outliers: f64) -> Self {
        Self { outliers, ..self }
    }

    /// The next bag, and its label.
    ///
    /// # Errors
    /// If a box's centre is not on the grid, or a setting is out of range.
    pub fn draw(&mut self) -> Result<(Bag, f64), Error> {
        self.check()?;
        let Self { concept, sizes, rng, .. } = self;
        let boxes: Vec<_> = concept.boxes().collect();
        let FuzzyBox { centre, shape } = boxes[rng.usize(..boxes.len())];
        let near = |rng: &mut Rng, middle: &[u64], reach: f64| -> Vec<u64> {
            let coordinate = |j: usize| {
                let reach = (reach * shape[j] as f64).round() as u64;
                rng.u64(middle[j].saturating_sub(reach).max(1)..=(middle[j] + reach).min(sizes[j]))
            };
            (0..sizes.len()).map(coordinate).collect()
        };
        let middle = near(rng, centre, WANDER);
        let (mut clean, mut shown) = (Bag::new(sizes.len()), Bag::new(sizes.len()));
        for _ in 0..self.points {
            // Both are always drawn, so that a seed gives the same clean bags at every level of noise.
            let point = near(rng, &middle, SCATTER);
            let stray: Vec<u64> = sizes.iter().map(|&size| rng.u64(1..=size)).collect();
            clean.push(&point, 1.0)?;
            shown.push(if rng.f64() < self.outliers { &stray } else { &point }, 1.0)?;
        }
        let label = concept.label(&clean, self.aggregation)? + self.noise * (2.0 * rng.f64() - 1.0);
        Ok((shown, label.clamp(0.0, 1.0)))
    }

    fn check(&self) -> Result<(), Error> {
        let Self { concept, sizes, points, noise, outliers, .. } = self;
        concept.check_axes(sizes.len())?;
        for FuzzyBox { centre, .. } in concept.boxes() {
            accept(centre.iter().zip(sizes).all(|(c, size)| (*c..=MAX_SIZE).contains(size)), || {
                format!("the sizes must each be from the centre {centre:?} to {MAX_SIZE}, not {sizes:?}")
            })?;
        }
        accept(*points <= MAX_POINTS, || format!("a bag can have up to {MAX_POINTS} points, not {points}"))?;
        accept((0.0..=1.0).contains(noise) && (0.0..=1.0).contains(outliers), || {
            format!("noise and outliers run from 0 to 1, but are {noise} and {outliers}")
        })
    }
}

#[cfg(test)]
mod tests {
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
}
