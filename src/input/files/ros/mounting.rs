//! Where a sensor sits on the robot.

use super::Notes;
use super::rigid::Rigid;
use super::tf::Tree;

/// The place of `sensor` in `body`, if tf connects them. `readings` is what a warning calls its messages.
pub(super) fn find(tree: &Tree, body: &str, sensor: &str, readings: &str, notes: &Notes) -> Option<Rigid> {
    let place = tree.between(body, sensor)?;
    let mut mount =
        tree.path_to_root(sensor).take_while(|frame| tree.path_to_root(body).all(|it| it != *frame));
    if let Some(frame) = mount.find(|&frame| tree.links.get(frame).is_some_and(|link| link.moves)) {
        notes.add(format!(
            "warning: {frame} moves on {body}, but all {readings} are read with its first place"
        ));
    }
    Some(place)
}
