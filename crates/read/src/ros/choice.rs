//! Chooses the topic, or the ring of topics, that gives a recording's frames.

use super::images::video_refusal;
use super::storage::message::{Kind, POINT_CLOUD};
use super::survey::{Stream, Survey, is_same, named};
use crate::error::Error;
use crate::options::RunOptions;

const OPTION: &str = "the option `topic` ";

#[derive(Clone)]
pub enum Choice<'a> {
    Topic(&'a Stream),
    /// Topics of `Range` messages.
    Ring(Vec<&'a Stream>),
}

impl<'a> Choice<'a> {
    /// What the user named, or else the preferred topic, or else the only one of [`defaults`].
    pub fn of(survey: &'a Survey, options: &RunOptions) -> Result<Self, Error> {
        let name = options.topic.as_deref();
        if let Some(choice) =
            name.or(options.preferred_topic.as_deref()).and_then(|name| by_name(survey, name))
        {
            return Ok(choice);
        }
        let all = all(survey);
        let asked = |topic: &&Stream| name.map_or(all.is_empty(), |name| is_same(&topic.name, name));
        if let Some(error) = survey.topics.values().filter(asked).find_map(|it| video_refusal(&it.type_name))
        {
            return Err(error);
        }
        let cause = match (name, &defaults(survey)[..]) {
            (_, []) => {
                let topics: String = survey.topics.values().map(|topic| topic.line("")).collect();
                bail!(
                    "no topic holds a LaserScan, Image, CompressedImage or PointCloud2, and there is no ring of \
                     Range topics; the recording has{topics}"
                );
            }
            (None, [only]) => return Ok(only.clone()),
            (None, _) => "several topics hold frames".into(),
            (Some(name), _) => format!("there are no frames on a topic named {name}"),
        };
        let lines = all.iter().map(|choice| match choice {
            Self::Topic(topic) => topic.line(OPTION),
            Self::Ring(_) => format!("\n  {OPTION}'{}'  # a ring of sensor_msgs/Range", choice.name(survey)),
        });
        Err(Error::new(cause).option_remedy(format!("choose one:{}", lines.collect::<String>())))
    }

    /// A name that chooses it again. For a ring it is the topics' common start and `*`, if that fits no others.
    pub fn name(&self, survey: &Survey) -> String {
        let topics = match self {
            Self::Topic(topic) => return topic.name.clone(),
            Self::Ring(topics) => topics,
        };
        let names: Vec<_> = topics.iter().map(|topic| topic.name.as_str()).collect();
        let [first, .., last] = names[..] else { return names.concat() };
        let start = first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|(letter, _)| letter);
        let pattern: String = start.chain(['*']).collect();
        let fitting = range_topics(survey).filter(|topic| fits(&topic.name, &pattern)).count();
        if fitting == names.len() { pattern } else { names.join(",") }
    }
}

/// What may be chosen when no topic is named. Scans and images come first, then a sensor's `PointCloud2` and the
/// ring, then Livox's clouds, and last clouds that are fixed to the ground.
pub fn defaults(survey: &Survey) -> Vec<Choice<'_>> {
    let rank = |choice: &Choice| match choice {
        Choice::Topic(topic) if topic.kind != Kind::Cloud => 0,
        Choice::Topic(topic) if survey.tree(topic, None).is_ground(&topic.frame) => 3,
        Choice::Topic(topic) if topic.type_name != POINT_CLOUD => 2,
        _ => 1,
    };
    let mut choices = all(survey);
    let best = choices.iter().map(rank).min();
    choices.retain(|choice| Some(rank(choice)) == best);
    choices
}

fn all(survey: &Survey) -> Vec<Choice<'_>> {
    let ring: Vec<_> = range_topics(survey).collect();
    let is_ring = ring.len() > 1 || ring.iter().any(|topic| topic.ranges.len() > 1);
    let topics = survey.topics.values().filter(|topic| topic.has_frames()).map(Choice::Topic);
    topics.chain(is_ring.then_some(Choice::Ring(ring))).collect()
}

fn range_topics(survey: &Survey) -> impl Iterator<Item = &Stream> {
    survey.topics.values().filter(|topic| topic.kind == Kind::Range)
}

fn by_name<'a>(survey: &'a Survey, name: &str) -> Option<Choice<'a>> {
    named(survey.topics.values().filter(|topic| topic.has_frames()), name).map(Choice::Topic).or_else(|| {
        let patterns = || name.split(',').map(str::trim);
        let ring: Vec<_> =
            range_topics(survey).filter(|it| patterns().any(|part| fits(&it.name, part))).collect();
        patterns().all(|part| ring.iter().any(|it| fits(&it.name, part))).then_some(Choice::Ring(ring))
    })
}

/// One `*` stands for any text, and the leading slash may be left out.
fn fits(topic: &str, pattern: &str) -> bool {
    let Some((start, end)) = pattern.split_once('*') else { return is_same(topic, pattern) };
    let rest = topic.trim_start_matches('/').strip_prefix(start.trim_start_matches('/'));
    rest.is_some_and(|rest| rest.ends_with(end))
}
