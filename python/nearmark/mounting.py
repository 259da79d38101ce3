"""Where tf says that a scanner stands on the robot.

`RosFeed` turns scans to the robot's axes, but leaves them centred on the scanner. A model learns that offset from a
drive, and cannot learn it from a map.
"""

import re

import numpy as np
from geometry_msgs.msg import TransformStamped

# The names that `RosFeed` takes to be fixed to the ground.
_GROUND = re.compile(r"(odom[^/]*|(map|world|earth|utm)([^a-z/][^/]*)?)$", re.IGNORECASE)
_BASES = ("base_link", "base_footprint")


class Mounting:
    def __init__(self) -> None:
        # By child. The first are those of the robot's own namespace, which outrank the global ones.
        self._links: tuple[dict[str, TransformStamped], ...] = ({}, {})
        self._scanners: set[str] = set()

    def add(self, transforms: list[TransformStamped], is_global: bool) -> None:
        self._links[is_global].update((it.child_frame_id.lstrip("/"), it) for it in transforms)

    def offset(self, scanner: str) -> complex | None:
        """How far ahead of the robot, and to its left, the scans of this frame are centred. None if tf does not say."""
        frame, point = scanner.lstrip("/"), np.zeros(3)
        seen_from = {frame: point}
        while link := self._links[0].get(frame) or self._links[1].get(frame):
            frame, turn, shift = link.header.frame_id.lstrip("/"), link.transform.rotation, link.transform.translation
            if frame in seen_from or (_GROUND.search(frame) and not frame.endswith(_BASES)):
                break
            axis = np.array([turn.x, turn.y, turn.z])
            point = point + 2 * np.cross(axis, np.cross(axis, point) + turn.w * point) + [shift.x, shift.y, shift.z]
            seen_from[frame] = point
        body = next(it for base in (*_BASES, "") for it in reversed(seen_from) if it.endswith(base))
        if (len(seen_from) == 1 and not link and not body.endswith(_BASES)) or not np.isfinite(point).all():
            return None
        self._scanners.add(scanner.lstrip("/"))
        # The scans of several scanners on one topic are already centred on the robot.
        return complex(*seen_from[body][:2]) if len(self._scanners) == 1 else 0j
