//! What the tables give for one frame.

/// The places to look a frame up in. Tables with no index always give them all.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Scope<'a> {
    All,
    /// Those that are likely to be among so many best, and these others.
    Best(usize, &'a [usize]),
    Around(&'a [usize]),
}

impl Scope<'_> {
    pub fn of(wanted: Option<usize>) -> Self {
        wanted.map_or(Self::All, |count| Self::Best(count, &[]))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Lookup {
    /// For each place, the learner's output: about the frame's nearness to it. Empty for a flat or silent frame.
    pub raws: Vec<f32>,
    /// The part of each raw score that its boxes over patches gave. Empty if the model has none.
    pub agreements: Vec<f32>,
    /// The place that each raw score is for, if only some were searched. Otherwise it is empty.
    pub searched: Vec<usize>,
    pub sample: Option<Sample>,
    /// For each place, the index of the shift or heading at which the frame matched it best. 0 without a search.
    pub alignments: Vec<u8>,
    /// From 0 to 1: how unlike the site as a whole the frame is.
    pub unfamiliarity: f32,
    /// The frame's correlation with the mean training frame.
    pub correlation: f32,
    /// The cosine of the angle between the frame and the best place's table.
    pub cosine: f32,
}

/// The last of the raw scores, if they stand for all the places that were not searched.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sample {
    /// The index of the first.
    pub start: usize,
    /// How many places each stands for.
    pub weight: f32,
}

impl Lookup {
    pub fn clear(&mut self) {
        self.raws.clear();
        self.agreements.clear();

        self.searched.clear();
        self.alignments.clear();
        (self.sample, self.unfamiliarity, self.correlation, self.cosine) = (None, 0.0, 0.0, 0.0);
    }

    /// The place that the raw score at this index is for.
    pub fn place(&self, at: usize) -> usize {
        self.searched.get(at).copied().unwrap_or(at)
    }
}

/// The sum of a term over all places, from the `values` of those that were searched.
pub(crate) fn sum_over_map(values: &[f32], sample: Option<Sample>, term: impl Fn(f32) -> f32) -> f32 {
    let sum = |values: &[f32]| values.iter().map(|&value| term(value)).sum::<f32>();
    sample.map_or_else(|| sum(values), |it| sum(&values[..it.start]) + it.weight * sum(&values[it.start..]))
}

/// How many places the `values` stand for.
pub(crate) fn count_places(values: &[f32], sample: Option<Sample>) -> f32 {
    sample.map_or(values.len() as f32, |it| it.start as f32 + it.weight * (values.len() - it.start) as f32)
}
