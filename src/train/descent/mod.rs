//! The learner's gradient descent, carried out on the look-up tables themselves.
//!
//! A place's table is a sum over the weights of its boxes, so a step changes it by a multiple of the bag's
//! [overlap](View::overlap). A prediction then reads only the cells that hold points, and a place that predicts well
//! costs nothing more. The tables are those that [`Learner`](crate::learn::Learner) would give.

mod sparse;
mod stencil;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use super::pupil::{Lesson, Pupil};
use super::warps::Warps;
use crate::error::Error;
use crate::extract::{Points, Search};
use crate::learn::{self, View};
use crate::model::{DEAD_ZONE, LearnerSettings};
use crate::simd::vectorised;
use crate::tables::{Centring, sum_pairs};
use sparse::{Aligned, Sparse, WIDTH};
use stencil::Stencil;

#[derive(Debug)]
pub(super) struct Descent<'a> {
    settings: &'a LearnerSettings,
    centring: &'a Centring,
    warps: Option<Warps>,
    overlap: Overlap,
    tables: Vec<Vec<Aligned>>,
}

/// How a bag's overlap is found.
#[derive(Debug)]
enum Overlap {
    /// Each box is one cell, so it is the bag itself.
    Same,
    Stencil(Stencil),
    Swept(Vec<View>),
}

#[derive(Debug)]
pub(super) struct Input {
    /// The frame less the mean, at length 1.
    points: Sparse,
    overlap: Option<Sparse>,
    /// By how much a step of 1 raises the output.
    response: f32,
}

impl<'a> Descent<'a> {
    pub fn new(
        settings: &'a LearnerSettings,
        views: &[Points],
        centring: &'a Centring,
        warps: Option<Warps>,
    ) -> Result<Self, Error> {
        let config = settings.learner(views, 1, 0.0);
        learn::Learner::new(&config)?;
        let overlap = match &settings.shapes[..] {
            [shape] if shape.iter().all(|&half| half == 0) => Overlap::Same,
            _ if settings.search == Search::Headings => Overlap::Stencil(Stencil::new(&config.views[0])),
            _ => Overlap::Swept(config.views),
        };
        Ok(Self { settings, centring, warps, overlap, tables: Vec::new() })
    }

    #[inline(always)]
    fn centred(&self, views: &[Points], values: &mut Vec<f32>) {
        values.clear();
        for (view, mean) in views.iter().zip(&self.centring.means) {
            values.extend(view.weights().iter().zip(mean).map(|(weight, mean)| weight - mean));
        }
        self.warps.iter().for_each(|warps| warps.remove_from(values));
        let mut rest = &mut values[..];
        for view in views {
            let own;
            (own, rest) = rest.split_at_mut(view.weights().len());
            scale(own, views.len(), view);
        }
        values.resize(values.len().next_multiple_of(WIDTH), 0.0);
    }

    fn cells_of(&self, view: usize) -> std::ops::Range<usize> {
        let start = self.centring.means[..view].iter().map(Vec::len).sum();
        start..start + self.centring.means[view].len()
    }
}

impl Pupil for Descent<'_> {
    type Input = Input;
    type Scratch = Scratch;

    fn start(&mut self, places: usize) -> Result<(), Error> {
        let chunks = self.centring.means.iter().map(Vec::len).sum::<usize>().div_ceil(WIDTH);
        let memory_mb = self.settings.memory_mb;
        if ((places * chunks * size_of::<Aligned>()) as u64).div_ceil(1_000_000) > memory_mb {
            let remedy = "raise `memory_mb`, or lower `extract.detail`";
            return Err(Error::Memory(format!("the weights need more than {memory_mb} MB: {remedy}")));
        }
        self.tables.resize_with(places, Vec::new);
        self.tables.par_iter_mut().for_each(|table| {
            table.clear();
            table.resize(chunks, Aligned::default());
        });
        Ok(())
    }

    fn input(&self, views: &[Points], Scratch { values, used }: &mut Scratch) -> Result<Input, Error> {
        Ok(vectorised(
            #[inline(always)]
            || {
                let mut points;
                if let Overlap::Stencil(stencil) = &self.overlap {
                    // A scan is not centred, so its empty cells need no work.
                    points = Sparse::of(views[0].weights(), used);
                    scale(points.values(), 1, &views[0]);
                    values.clear();
                    values.resize(views[0].weights().len(), 0.0);
                    stencil.add_overlap(&points, values.as_chunks_mut().0);
                } else {
                    self.centred(views, values);
                    points = Sparse::of(values, used);
                }
                if let Overlap::Swept(views) = &self.overlap {
                    for (view, at) in views.iter().zip(0..) {
                        let own = &mut values[self.cells_of(at)];
                        own.copy_from_slice(&view.overlap(own));
                    }
                }
                let overlap = match self.overlap {
                    Overlap::Same => None,
                    _ => Some(Sparse::of(values, used)),
                };
                let chunks = values.as_chunks().0;
                Input { response: points.dot(|at| chunks[at]), points, overlap }
            },
        ))
    }

    /// Each place takes all its trials in turn, so its table stays in cache and the threads do not affect the result.
    fn learn(&mut self, step: f64, lessons: &[Lesson<Input>]) -> Result<(), Error> {
        let margin = self.settings.margin as f32;
        let expected = 2 * lessons.iter().map(|it| it.labels.len()).sum::<usize>() / self.tables.len();
        let mut trials = Vec::from_iter(self.tables.iter().map(|_| Vec::with_capacity(expected)));
        for (Lesson { labels, .. }, at) in lessons.iter().zip(0_u32..).filter(|it| it.0.input.response > 0.0)
        {
            labels.iter().for_each(|&(place, label)| trials[place].push((at, label as f32)));
        }
        self.tables.par_iter_mut().zip(trials).for_each(|(table, trials)| {
            vectorised(
                #[inline(always)]
                || {
                    let table = &mut table[..];
                    for (at, label) in trials {
                        let Input { points, overlap, response } = &*lessons[at as usize].input;
                        let error = label - (points.dot(|at| table[at].0) - margin).clamp(-margin, 1.0);
                        if error.abs() > DEAD_ZONE as f32 {
                            overlap.as_ref().unwrap_or(points).add_to(table, step as f32 * error / response);
                        }
                    }
                },
            );
        });
        Ok(())
    }

    fn table(&self, place: usize, view: usize) -> Result<Vec<f64>, Error> {
        let table = &self.tables[place];
        Ok(self.cells_of(view).map(|cell| table[cell / WIDTH].0[cell % WIDTH].into()).collect())
    }
}

/// The buffers that one thread reuses from bag to bag.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    values: Vec<f32>,
    used: Vec<u32>,
}

/// Gives one of so many `views` its share of the length 1.
#[inline(always)]
fn scale(values: &mut [f32], views: usize, view: &Points) {
    let gain = Centring::unit_gain(views as f32 * sum_pairs(values, values, |a, b| a * b), view);
    values.iter_mut().for_each(|value| *value *= gain);
}
