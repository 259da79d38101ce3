//! The tree of coordinate frames that one namespace's `tf` and `tf_static` describe.

use std::collections::BTreeMap;
use std::iter::successors;
use std::sync::Arc;

use glam::{DAffine3, DQuat};

use super::fields::{Fields, Header};
use super::storage::message::Message;
use super::timeline::{Moment, Sample, Timeline};
use crate::error::Error;

/// Limits the walk up the tree, in case the frames form a loop.
const MAX_DEPTH: usize = 64;

/// Where a frame lies in its parent.
#[derive(Clone, Default, PartialEq)]
pub struct Placement {
    pub parent: Arc<String>,
    pub transform: DAffine3,
}

#[derive(Clone, Default)]
pub struct Link {
    /// The latest static transform, or else the first dynamic one.
    pub place: Placement,
    /// Empty for a static link and for a joint unless those are kept.
    pub timeline: Timeline<Placement>,
    pub moves: bool,
    /// Whether it hangs from the robot's base.
    pub is_joint: bool,
    /// Static, or sent only once.
    is_constant: bool,
}

impl Link {
    /// Whether it moves, and is not a joint of the robot.
    pub fn moves_in_world(&self) -> bool {
        self.moves && !self.is_joint
    }

    /// How far the frame travels in its parent.
    pub fn path_length(&self) -> f64 {
        self.timeline
            .steps()
            .map(|[a, b]| a.value.transform.translation.distance(b.value.transform.translation))
            .sum()
    }

    /// The transform at a time. As in tf2, there is none before the first stamp or after the last, and it is
    /// not interpolated across a change of parent.
    fn at(&self, when: Moment) -> Option<Placement> {
        // A link that only ever says "the same frame" loses nothing by holding past its stamps.
        if self.is_constant || !self.moves && self.place.transform == DAffine3::IDENTITY {
            return Some(self.place.clone());
        }
        let [Some(from), next] = self.timeline.around(when) else { return None };
        let (Placement { parent, transform: start }, elapsed) = (&from.value, when.time - from.time);
        let transform = match next {
            Some(Sample { time, value: Placement { parent: same, transform: end }, .. })
                if same == parent =>
            {
                let share = elapsed / (time - from.time);
                let rotation = DQuat::from_affine3(start).slerp(DQuat::from_affine3(end), share);
                let shift = start.translation + (end.translation - start.translation) * share;
                DAffine3::from_rotation_translation(rotation, shift)
            }
            None if elapsed > 0.0 => return None,
            _ => *start,
        };
        Some(Placement { parent: parent.clone(), transform })
    }

    /// The transform at a time, or else at the nearer end of its stamps.
    fn near(&self, when: Moment) -> Option<DAffine3> {
        let [earlier, later] = self.timeline.around(when);
        self.at(when).map(|it| it.transform).or(earlier.or(later).map(|it| it.value.transform))
    }
}

/// The links between two frames of one robot: from each up to the frame that they share.
#[derive(Default)]
pub struct Mount([Vec<Arc<Link>>; 2]);

impl Mount {
    /// Where the inner frame lies in the outer one. Without a time, each joint is in its first place.
    pub fn at(&self, when: Option<Moment>) -> DAffine3 {
        let place = |link: &Arc<Link>| {
            when.filter(|_| link.moves).and_then(|it| link.near(it)).unwrap_or(link.place.transform)
        };
        let compose =
            |links: &Vec<_>| links.iter().fold(DAffine3::IDENTITY, |below, link| place(link) * below);
        let [outer, inner] = self.0.each_ref().map(compose);
        outer.inverse() * inner
    }

    pub fn moves(&self) -> bool {
        self.0.iter().flatten().any(|link| link.moves)
    }
}

/// Where a frame lies in the root of its tree.
pub struct Located {
    pub root: Arc<String>,
    pub transform: DAffine3,
    pub is_on_map: bool,
}

#[derive(Clone, Default)]
pub struct Tree {
    /// Each frame's link to its parent.
    pub links: BTreeMap<String, Arc<Link>>,
    /// The name of its `tf` topic.
    pub topic: Option<String>,
    pub has_static: bool,
    /// Wheels and joints are most of `/tf`, so their motion is kept only when it is needed.
    pub keeps_joints: bool,
}

impl Tree {
    /// As in tf, a transform that is not finite does not spoil the others in its message.
    pub fn add(&mut self, message: &Message, number: usize, is_static: bool) -> Result<(), Error> {
        self.has_static |= is_static;
        if !is_static {
            self.topic.get_or_insert_with(|| message.channel.topic.clone());
        }
        let (mut fields, mut outcome) = (Fields::of(message)?, Ok(()));
        for _ in 0..fields.count()? {
            let (Header { time, frame }, child) = (fields.header()?, fields.frame_name()?);
            match fields.rigid()? {
                None => outcome = Err(error!("a transform is not finite")),
                // tf2 ignores these too.
                _ if frame == child || frame.is_empty() || child.is_empty() => {}
                Some(transform) => {
                    let place = Placement { parent: frame.into(), transform };
                    self.place(child, place, number, (!is_static).then_some(time));
                }
            }
        }
        outcome
    }

    /// A static transform has no time.
    fn place(&mut self, child: String, mut place: Placement, number: usize, time: Option<f64>) {
        let is_joint = !is_base(&child) && self.path_to_root(&place.parent).any(is_base);
        let unseen = || Link { place: place.clone(), is_joint, is_constant: true, ..Link::default() };
        let link = Arc::make_mut(self.links.entry(child).or_insert_with(|| unseen().into()));
        let Some(time) = time else {
            if !link.moves_in_world() {
                *link = unseen();
            }
            return;
        };
        link.moves |= place != link.place;
        if place.parent == link.place.parent {
            // The samples share one copy of the name.
            place.parent = link.place.parent.clone();
        }
        link.is_joint = is_joint;
        if !is_joint || self.keeps_joints {
            link.is_constant = link.timeline.is_empty();
            link.timeline.push(number, time, place);
        }
    }

    pub fn sort(&mut self) {
        self.links.values_mut().for_each(|link| Arc::make_mut(link).timeline.sort());
    }

    /// Keeps only the latest transforms of each link.
    pub fn keep_latest(&mut self, count: usize) {
        self.links.values_mut().for_each(|link| Arc::make_mut(link).timeline.keep_latest(count));
    }

    /// Takes from `other` the links that this tree lacks.
    pub fn fill_from(&mut self, other: &Self) {
        self.links = other.links.clone().into_iter().chain(std::mem::take(&mut self.links)).collect();
        self.topic = self.topic.take().or_else(|| other.topic.clone());
        self.has_static |= other.has_static;
    }

    /// `frame` and the frames above it, up to the root.
    pub fn path_to_root<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        successors(Some(frame), |&frame| Some(self.links.get(frame)?.place.parent.as_str())).take(MAX_DEPTH)
    }

    /// Where `frame` is at that time. `None` if a link up to its root has no transform then.
    pub fn locate(&self, frame: &str, when: Moment) -> Option<Located> {
        let (mut root, mut transform) = (None::<Arc<String>>, DAffine3::IDENTITY);
        let (mut has_map, mut drifts) = (false, false);
        for _ in 0..MAX_DEPTH {
            let Some(link) = self.links.get(root.as_ref().map_or(frame, |it| it)) else { break };
            let place = link.at(when)?;
            // A constant identity transform above the odometry frame does not correct its drift.
            drifts = is_odometry(&place.parent)
                || (drifts && !link.moves && place.transform == DAffine3::IDENTITY);
            has_map |= is_map(&place.parent);
            (root, transform) = (Some(place.parent), place.transform * transform);
        }
        Some(Located { root: root?, transform, is_on_map: has_map && !drifts })
    }

    pub fn moves_in_world(&self, frame: &str) -> bool {
        self.links.get(frame).is_some_and(|link| link.moves_in_world())
    }

    /// Whether a frame is named as one that is fixed to the ground, and tf does not show it riding on a robot.
    pub fn is_ground(&self, frame: &str) -> bool {
        let moves = |frame: &str| self.moves_in_world(frame);
        let rides = || {
            let mut above = self.path_to_root(frame).skip(1);
            !moves(frame) && above.any(|it| is_base(it) || (moves(it) && !is_ground_name(it)))
        };
        let is_driven_on =
            || self.links.values().any(|link| *link.place.parent == frame && link.moves_in_world());
        is_ground_name(frame) && (!rides() || is_driven_on())
    }

    /// How `inner` is mounted on `outer`, if they are parts of one robot.
    pub fn mount(&self, outer: &str, inner: &str) -> Option<Mount> {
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

pub const BASES: [&str; 2] = ["base_link", "base_footprint"];

/// The name without its prefixes, which name a robot or a simulator's world.
fn own_name(frame: &str) -> String {
    frame.rsplit(['/', ':']).next().unwrap_or(frame).to_lowercase()
}

/// LOAM and its successors call their starting pose `camera_init`.
pub fn is_odometry(frame: &str) -> bool {
    !is_base(frame) && (own_name(frame).contains("odom") || frame.ends_with("_init"))
}

/// Compares the ends of words, because a name such as `aft_mapped` contains "map" but is a body frame.
pub fn is_map(frame: &str) -> bool {
    let is_map = |word: &str| ["map", "world", "earth", "utm"].iter().any(|name| word.ends_with(name));
    !is_base(frame) && !is_odometry(frame) && own_name(frame).split(|c: char| !c.is_alphabetic()).any(is_map)
}

pub fn is_ground_name(frame: &str) -> bool {
    is_odometry(frame) || is_map(frame)
}

/// Whether the name is a usual one for a robot's base. This is only a hint, as sensors and arms use these names
/// too.
pub fn is_base(frame: &str) -> bool {
    BASES.iter().any(|name| frame.ends_with(name))
}
