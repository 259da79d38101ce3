//! Known targets for a learner: fuzzy boxes combined as sets, and seeded bags that they label.

mod generator;
#[cfg(test)]
mod tests;

pub use generator::Generator;

use super::error::{Error, accept};
use super::{Aggregation, Bag, MAX_AXES, MAX_SIZE};

/// A fuzzy set of grid points, built from boxes. Its axes are straight, never cyclic.
///
/// ```
/// # mod nearmark { pub use nearmark_learn as learn; }
/// use nearmark::learn::{Aggregation, Bag, Concept};
///
/// let ring = Concept::fuzzy_box(&[50], &[20])?.intersection(Concept::fuzzy_box(&[50], &[4])?.complement());
/// assert_eq!(ring.label(&Bag::of(&[[50], [55]])?, Aggregation::Average)?, 0.375);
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
