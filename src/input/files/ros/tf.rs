//! The tree of coordinate frames that one namespace's `tf` and `tf_static` describe.

use std::collections::BTreeMap;
use std::iter::successors;
use std::sync::Arc;

use super::Error;
use super::fields::{Fields, Header};
use super::frame_names::is_base;
use super::message::Message;
use super::rigid::Rigid;
use super::timeline::{Stamp, StretchTime, Timeline};

/// Limits the walk up the tree, in case the frames form a loop.
const MAX_DEPTH: usize = 64;

/// A frame's parent, and where the frame lies in it.
pub(super) type Placement = (Arc<String>, Rigid);

#[derive(Clone)]
pub(super) struct Link {
    /// The latest static transform, or else the first dynamic one.
    pub(super) place: Placement,
    /// Empty for a static link and for a part of the robot.
    pub(super) timeline: Timeline<Placement>,
    pub(super) moves: bool,
    /// Static, or sent only once.
    is_constant: bool,
}

impl Link {
    /// Whether it moves, and is not a joint of the robot.
    pub(super) fn moves_in_world(&self) -> bool {
        self.moves && !self.timeline.0.is_empty()
    }

    /// How far the frame travels in its parent.
    pub(super) fn path_length(&self) -> f64 {
        let steps = self.timeline.0.iter().flat_map(|stretch| stretch.samples.array_windows());
        steps.map(|[from, to]| from.1.1.pose().distance(&to.1.1.pose())).sum()
    }

    /// The transform at a time. As in tf2, there is none before the first stamp or after the last, and it is
    /// not interpolated across a change of parent.
    fn at(&self, when: StretchTime) -> Option<Placement> {
        // A link that only ever says "the same frame" loses nothing by holding past its stamps.
        if self.is_constant || !self.moves && self.place.1 == Rigid::IDENTITY {
            return Some(self.place.clone());
        }
        let samples = &self.timeline.0[self.timeline.stretch_at(when)?].samples;
        let (earlier, later) = samples.split_at(samples.partition_point(|it| it.0.1 <= when.time));
        let ((_, start), (parent, from)) = earlier.last()?;
        let place = match later.first() {
            Some(((_, end), to)) if to.0 == *parent => {
                from.towards(&to.1, (when.time - start) / (end - start))
            }
            None if *start < when.time => return None,
            _ => *from,
        };
        Some((parent.clone(), place))
    }
}

#[derive(Clone, Default)]
pub(super) struct Tree {
    /// Each frame's link to its parent.
    pub(super) links: BTreeMap<String, Arc<Link>>,
    /// The name of its `tf` topic.
    pub(super) topic: Option<String>,
    pub(super) has_static: bool,
}

impl Tree {
    /// As in tf, a transform that is not finite does not spoil the others in its message.
    pub(super) fn add(&mut self, message: &Message, number: usize, is_static: bool) -> Result<(), Error> {
        self.has_static |= is_static;
        if !is_static {
            self.topic.get_or_insert_with(|| message.channel.topic.clone());
        }
        let (mut fields, mut outcome) = (Fields::of(message)?, Ok(()));
        for _ in 0..fields.count()? {
            match (fields.header()?, fields.frame_name()?, fields.rigid()?) {
                (_, _, None) => outcome = Err(Error::new("a transform is not finite")),
                // tf2 ignores these too.
                (header, child, _)
                    if header.frame == child || header.frame.is_empty() || child.is_empty() => {}
                (Header { time, frame }, child, Some(rigid)) => {
                    self.place(child, (frame.into(), rigid), (!is_static).then_some((number, time)));
                }
            }
        }
        outcome
    }

    fn place(&mut self, child: String, mut place: Placement, stamp: Option<Stamp>) {
        // Wheels and joints are most of `/tf`, and say nothing of where the robot is.
        let is_part = !is_base(&child) && self.path_to_root(&place.0).any(is_base);
        let unseen =
            || Link { place: place.clone(), timeline: Timeline(Vec::new()), moves: false, is_constant: true };
        let link = Arc::make_mut(self.links.entry(child).or_insert_with(|| unseen().into()));
        let Some(stamp) = stamp else {
            if !link.moves_in_world() {
                *link = unseen();
            }
            return;
        };
        link.moves |= place != link.place;
        if place.0 == link.place.0 {
            // The samples share one copy of the name.
            place.0 = link.place.0.clone();
        }
        if !is_part {
            link.is_constant = link.timeline.0.is_empty();
            link.timeline.push(stamp, place);
        }
    }

    pub(super) fn sort(&mut self) {
        self.links.values_mut().for_each(|link| Arc::make_mut(link).timeline.sort());
    }

    /// Keeps only the latest transforms of each link.
    pub(super) fn keep_latest(&mut self, count: usize) {
        self.links.values_mut().for_each(|link| Arc::make_mut(link).timeline.keep_latest(count));
    }

    /// Takes from `other` the links that this tree lacks.
    pub(super) fn fill_from(&mut self, other: &Self) {
        self.links = other.links.clone().into_iter().chain(std::mem::take(&mut self.links)).collect();
        self.topic = self.topic.take().or_else(|| other.topic.clone());
        self.has_static |= other.has_static;
    }

    /// `frame` and the frames above it, up to the root.
    pub(super) fn path_to_root<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        successors(Some(frame), |&frame| Some(self.links.get(frame)?.place.0.as_str())).take(MAX_DEPTH)
    }

    /// The links from `frame` up to its root at that time. `None` if one of them has no transform then.
    pub(super) fn chain_at(&self, frame: &str, when: StretchTime) -> Option<Vec<(&Link, Placement)>> {
        let step = |frame: &str| self.links.get(frame).map(|link| Some((&**link, link.at(when)?)));
        successors(step(frame), |below| step(&below.as_ref()?.1.0)).take(MAX_DEPTH).collect()
    }

    /// Where `inner` is mounted in `outer`, if the two are connected.
    pub(super) fn between(&self, outer: &str, inner: &str) -> Option<Rigid> {
        let in_root =
            |frame| follow(self.path_to_root(frame).filter_map(|it| Some(self.links.get(it)?.place.1)));
        (self.path_to_root(outer).last() == self.path_to_root(inner).last())
            .then(|| in_root(outer).inverse().then(&in_root(inner)))
    }
}

/// Composes a chain of transforms, given from child to root, into the pose of the child in the root.
pub(super) fn follow(chain: impl Iterator<Item = Rigid>) -> Rigid {
    chain.fold(Rigid::IDENTITY, |below, link| link.then(&below))
}
