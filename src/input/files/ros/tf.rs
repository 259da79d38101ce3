//! The tree of coordinate frames that one namespace's `tf` and `tf_static` describe.

use std::collections::BTreeMap;
use std::iter::successors;
use std::sync::Arc;

use glam::{DAffine3, DQuat};

use super::Error;
use super::fields::{Fields, Header};
use super::frame_names::{is_base, is_ground};
use super::message::Message;
use super::timeline::{Stamp, StretchTime, Timeline};

/// Limits the walk up the tree, in case the frames form a loop.
const MAX_DEPTH: usize = 64;

/// A frame's parent, and where the frame lies in it.
pub(super) type Placement = (Arc<String>, DAffine3);

#[derive(Clone)]
pub(super) struct Link {
    /// The latest static transform, or else the first dynamic one.
    pub(super) place: Placement,
    /// Empty for a static link and for a joint unless those are kept.
    pub(super) timeline: Timeline<Placement>,
    pub(super) moves: bool,
    /// Whether it hangs from the robot's base.
    pub(super) is_joint: bool,
    /// Static, or sent only once.
    is_constant: bool,
}

impl Link {
    /// Whether it moves, and is not a joint of the robot.
    pub(super) fn moves_in_world(&self) -> bool {
        self.moves && !self.is_joint
    }

    /// How far the frame travels in its parent.
    pub(super) fn path_length(&self) -> f64 {
        let steps = self.timeline.0.iter().flat_map(|stretch| stretch.samples.array_windows());
        steps.map(|[from, to]| from.1.1.translation.distance(to.1.1.translation)).sum()
    }

    /// The transform at a time. As in tf2, there is none before the first stamp or after the last, and it is
    /// not interpolated across a change of parent.
    fn at(&self, when: StretchTime) -> Option<Placement> {
        // A link that only ever says "the same frame" loses nothing by holding past its stamps.
        if self.is_constant || !self.moves && self.place.1 == DAffine3::IDENTITY {
            return Some(self.place.clone());
        }
        let samples = &self.timeline.0[self.timeline.stretch_at(when)?].samples;
        let (earlier, later) = samples.split_at(samples.partition_point(|it| it.0.1 <= when.time));
        let ((_, start), (parent, from)) = earlier.last()?;
        let place = match later.first() {
            Some(((_, end), (next_parent, to))) if next_parent == parent => {
                let share = (when.time - start) / (end - start);
                let rotation = DQuat::from_affine3(from).slerp(DQuat::from_affine3(to), share);
                let shift = from.translation + (to.translation - from.translation) * share;
                DAffine3::from_rotation_translation(rotation, shift)
            }
            None if *start < when.time => return None,
            _ => *from,
        };
        Some((parent.clone(), place))
    }

    /// The transform at a time, or else at the nearer end of its stamps.
    fn near(&self, when: StretchTime) -> Option<DAffine3> {
        self.at(when).map(|it| it.1).or_else(|| {
            let samples = &self.timeline.0[self.timeline.stretch_at(when)?].samples;
            Some(samples.last().filter(|it| it.0.1 < when.time).or(samples.first())?.1.1)
        })
    }
}

/// The links between two frames of one robot: from each up to the frame that they share.
#[derive(Default)]
pub(super) struct Mount([Vec<Arc<Link>>; 2]);

impl Mount {
    /// Where the inner frame lies in the outer one. Without a time, each joint is in its first place.
    pub(super) fn at(&self, when: Option<StretchTime>) -> DAffine3 {
        let place = |link: &Arc<Link>| {
            when.filter(|_| link.moves).and_then(|it| link.near(it)).unwrap_or(link.place.1)
        };
        let [outer, inner] = self.0.each_ref().map(|links| follow(links.iter().map(place)));
        outer.inverse() * inner
    }

    pub(super) fn moves(&self) -> bool {
        self.0.iter().flatten().any(|link| link.moves)
    }
}

#[derive(Clone, Default)]
pub(super) struct Tree {
    /// Each frame's link to its parent.
    pub(super) links: BTreeMap<String, Arc<Link>>,
    /// The name of its `tf` topic.
    pub(super) topic: Option<String>,
    pub(super) has_static: bool,
    /// Wheels and joints are most of `/tf`, so their motion is kept only when it is needed.
    pub(super) keeps_joints: bool,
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
        let is_joint = !is_base(&child) && self.path_to_root(&place.0).any(is_base);
        let unseen = || Link {
            place: place.clone(),
            timeline: Timeline(Vec::new()),
            moves: false,
            is_joint,
            is_constant: true,
        };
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
        link.is_joint = is_joint;
        if !is_joint || self.keeps_joints {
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

    /// Whether a frame is named as one that is fixed to the ground, and tf does not show it riding on a robot.
    pub(super) fn is_ground(&self, frame: &str) -> bool {
        let moves = |frame: &str| self.links.get(frame).is_some_and(|link| link.moves_in_world());
        let rides = || {
            let mut above = self.path_to_root(frame).skip(1);
            !moves(frame) && above.any(|it| is_base(it) || (moves(it) && !is_ground(it)))
        };
        let is_driven_on = || self.links.values().any(|link| *link.place.0 == frame && link.moves_in_world());
        is_ground(frame) && (!rides() || is_driven_on())
    }

    /// How `inner` is mounted on `outer`, if they are parts of one robot.
    pub(super) fn mount(&self, outer: &str, inner: &str) -> Option<Mount> {
        let shared =
            self.path_to_root(inner).find(|frame| self.path_to_root(outer).any(|it| it == *frame))?;
        let links = [outer, inner].map(|frame| -> Vec<_> {
            let below = self.path_to_root(frame).take_while(|it| *it != shared);
            below.filter_map(|it| self.links.get(it).cloned()).collect()
        });
        (!self.is_ground(shared) && !links[0].iter().any(|link| link.moves_in_world()))
            .then_some(Mount(links))
    }
}

/// Composes a chain of transforms, given from child to root, into the pose of the child in the root.
pub(super) fn follow(chain: impl Iterator<Item = DAffine3>) -> DAffine3 {
    chain.fold(DAffine3::IDENTITY, |below, link| link * below)
}
