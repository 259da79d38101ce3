//! The tree of coordinate frames that `/tf` and `/tf_static` describe.

use std::collections::BTreeMap;

use super::Error;
use super::fields::{Fields, Header};
use super::message::Message;
use super::rigid::Rigid;

/// Stops a walk round a loop of frames.
const MAX_DEPTH: usize = 64;

pub(super) fn is_base(frame: &str) -> bool {
    frame.ends_with("base_link") || frame.ends_with("base_footprint")
}

/// Where a frame lies in its parent over time.
pub(super) struct Link {
    pub(super) parent: String,
    /// Never empty, and in order of time once the tree is sorted. A part of the robot keeps its first.
    pub(super) places: Vec<(f64, Rigid)>,
    pub(super) moves: bool,
}

impl Link {
    pub(super) fn at(&self, time: f64) -> Rigid {
        let after = self.places.partition_point(|place| place.0 <= time);
        match (self.places[..after].last(), self.places.get(after)) {
            (Some(a), Some(b)) => a.1.towards(&b.1, (time - a.0) / (b.0 - a.0)),
            (a, b) => a.or(b).map_or(Rigid::IDENTITY, |place| place.1),
        }
    }
}

/// Each frame's link to its parent.
#[derive(Default)]
pub(super) struct Tree(BTreeMap<String, Link>);

impl Tree {
    /// As in tf, a transform that is not finite does not spoil the others in its message.
    pub(super) fn add(&mut self, message: &Message) -> Result<(), Error> {
        let is_static = message.channel.topic.ends_with("tf_static");
        let (mut fields, mut outcome) = (Fields::of(message)?, Ok(()));
        for _ in 0..fields.count()? {
            match (fields.header()?, fields.frame_name()?, fields.rigid()?) {
                (_, _, None) => outcome = Err(Error::new("a transform is not finite")),
                (header, child, _) if header.frame == child => {}
                (header, child, Some(place)) => self.place(child, header, place, is_static),
            }
        }
        outcome
    }

    /// A frame keeps its first parent.
    fn place(&mut self, child: String, Header { time, frame }: Header, place: Rigid, is_static: bool) {
        // Wheels and joints are most of `/tf`, and say nothing of where the robot is.
        let is_part = !is_base(&child) && self.links(&child).any(|link| is_base(&link.parent));
        let unseen = || Link { parent: frame.clone(), places: Vec::new(), moves: false };
        let link = self.0.entry(child).or_insert_with(unseen);
        if link.parent != frame || (is_part && !is_static) {
            return;
        }
        if is_static && !link.moves {
            link.places.clear();
        }
        link.moves |= link.places.last().is_some_and(|last| last.1 != place);
        link.places.push((time, place));
    }

    pub(super) fn sort(&mut self) {
        self.0.values_mut().for_each(|link| link.places.sort_by(|a, b| a.0.total_cmp(&b.0)));
    }

    /// The frames that have a parent.
    pub(super) fn frames(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The links from `frame` up to the root.
    pub(super) fn chain(&self, frame: &str) -> Vec<&Link> {
        self.links(frame).collect()
    }

    fn links(&self, frame: &str) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.get(frame), |link| self.0.get(&link.parent)).take(MAX_DEPTH)
    }

    /// Where `inner` lies in `outer`, if the two are connected.
    pub(super) fn between(&self, outer: &str, inner: &str, time: f64) -> Option<Rigid> {
        let (outer_chain, inner_chain) = (self.chain(outer), self.chain(inner));
        let outer_root = outer_chain.last().map_or(outer, |link| &link.parent);
        let inner_root = inner_chain.last().map_or(inner, |link| &link.parent);
        (outer_root == inner_root)
            .then(|| follow(&outer_chain, time).inverse().then(&follow(&inner_chain, time)))
    }
}

/// Where the frame at the foot of a chain lies in the one at its top.
pub(super) fn follow(chain: &[&Link], time: f64) -> Rigid {
    chain.iter().fold(Rigid::IDENTITY, |below, link| link.at(time).then(&below))
}
