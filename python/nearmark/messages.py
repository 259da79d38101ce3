"""The ROS 2 messages that the node publishes, and their poses."""

import cmath
import itertools
import math
from collections.abc import Mapping, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose, PoseWithCovarianceStamped
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from . import Fix

# The variance of a heading that could be anything.
_ANY_HEADING = math.pi**2 / 3


def planar(place: Pose) -> tuple[float, float, float]:
    """Its x, y and heading."""
    x, y, z, w = (getattr(place.orientation, axis) for axis in "xyzw")
    return place.position.x, place.position.y, math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def pose(header: Header, fix: Fix, axes: Sequence[int], offset: complex = 0j) -> PoseWithCovarianceStamped:
    """The robot's pose, if the fix is of a point that is `offset` ahead of it and to its left."""
    message = PoseWithCovarianceStamped(header=header)
    place, covariance = message.pose.pose, message.pose.covariance
    arm = offset * cmath.rect(1, fix.heading or 0.0)
    place.position.x, place.position.y, place.position.z = fix.x - arm.real, fix.y - arm.imag, fix.z
    # In a camera's coordinates the ground is the x-z plane. The camera looks along z, and turns about y.
    across, about = (2, 1) if 2 in axes else (1, 2)
    if fix.heading is not None:
        half = (fix.heading if about == 2 else math.pi / 2 - fix.heading) / 2
        setattr(place.orientation, "xyz"[about], math.sin(half))
        place.orientation.w = math.cos(half)
    (covariance[0], covariance[across]), (covariance[6 * across], covariance[7 * across]) = fix.covariance
    covariance[7 * (3 + about)] = _ANY_HEADING if fix.heading_variance is None else fix.heading_variance
    if arm:
        # An error of heading swings the robot about the scanner.
        swing, variance = {0: arm.imag, 1: -arm.real, 5: 1.0}, covariance[35]
        for row, column in itertools.product(swing, swing):
            covariance[6 * row + column] += variance * swing[row] * swing[column] * ((row, column) != (5, 5))
    return message


def status(header: Header, name: str, text: str, values: Mapping[str, object], is_ok: bool = True) -> DiagnosticArray:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    level = DiagnosticStatus.OK if is_ok else DiagnosticStatus.WARN
    return DiagnosticArray(header=header, status=[DiagnosticStatus(level=level, name=name, message=text, values=pairs)])


def markers(header: Header, best: Sequence[tuple[str, float, list[float] | None]], radius: float) -> MarkerArray:
    """A ball for each landmark that has a pose, as opaque as its score, under its name. They replace the last ones."""
    drawn = [Marker(header=header, action=Marker.DELETEALL)]
    for name, score, at in best:
        for kind, opacity, lift in [(Marker.SPHERE, score, 0.0), (Marker.TEXT_VIEW_FACING, 1.0, radius / 4)]:
            if at is not None:
                marker = Marker(header=header, ns="landmarks", id=len(drawn), type=kind, text=name)
                marker.pose.position.x, marker.pose.position.y = at[:2]
                marker.pose.position.z = lift + (at[2] if len(at) == 4 else 0.0)
                marker.scale.x = marker.scale.y = marker.scale.z = radius / 4
                marker.color.g, marker.color.b, marker.color.a = 0.6, 1.0, opacity
                drawn.append(marker)
    return MarkerArray(markers=drawn)
