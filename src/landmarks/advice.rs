//! What a user should hear about their landmarks.

use super::error::{Error, require};
use super::lesson::{Basis, Lesson};
use super::map::{Map, Plan};

/// Landmarks named in one warning.
const MOST_NAMED: usize = 8;

/// Says how the landmarks were placed, and how large they are.
pub(super) fn choices(map: &Map, frames: usize) -> String {
    let Plan { basis, scale, every, landmarks, has_headings, .. } = &map.plan;
    let mut said =
        format!("learned {} landmarks from {frames} frames with {}", landmarks.len(), basis.name());
    let unit = if *basis == Basis::Order { " frames" } else { "" };
    if let Some(every) = every {
        said += &format!(", one every {every}{unit}");
    }
    if *basis != Basis::Labels {
        said += &format!(", radius {}{unit}", scale.radius);
    }
    if *has_headings {
        said += &scale
            .turn
            .map_or(", any heading".into(), |turn| format!(", turn {:.0} degrees", turn.to_degrees()));
    }
    said
}

/// Warns of landmarks that no frame came near, and refuses if that is all of them.
pub(super) fn coverage(map: &Map, lessons: &[Lesson]) -> Result<Vec<String>, Error> {
    let landmarks = &map.plan.landmarks;
    let mut seen = vec![0.0; map.places()];
    for (place, apart) in lessons.iter().flat_map(|lesson| map.distances(&lesson.whereabouts)) {
        seen[place] += (1.0 - apart).max(0.0);
    }
    let unseen: Vec<&str> =
        landmarks.iter().zip(seen).filter(|(_, seen)| *seen == 0.0).map(|(it, _)| &*it.name).collect();
    require(unseen.len() < landmarks.len(), || {
        "no frame is near any landmark; check that the landmarks and the runs share their axes and units, \
         or raise --radius"
            .into()
    })?;
    let warning =
        format!("warning: no frame was near these landmarks, so they are not learned: {}", listed(&unseen));
    Ok(Vec::from_iter((!unseen.is_empty()).then_some(warning)))
}

fn listed(names: &[&str]) -> String {
    match names.split_at_checked(MOST_NAMED) {
        Some((named, rest)) if !rest.is_empty() => format!("{} and {} more", named.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
