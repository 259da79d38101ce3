"""Compares AMCL's poses with our own, to tell when it is lost."""

import cmath
import math
import threading
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

# One sure pose in ten may be wrong, so this many in a row must contradict AMCL and agree with each other.
_WITNESSES = 3
# AMCL's pose may come this many frames after its scan.
_KEPT_FRAMES = 256


class Pose(NamedTuple):
    x: float
    y: float
    heading: float

    def moved(self, start: "Pose", end: "Pose") -> "Pose":
        """Where the robot gets to from here, while its odometry goes from `start` to `end`."""
        step = complex(end.x - start.x, end.y - start.y) * cmath.rect(1, self.heading - start.heading)
        return Pose(self.x + step.real, self.y + step.imag, self.heading + end.heading - start.heading)

    def gap(self, other: "Pose") -> tuple[float, float]:
        return math.dist(self[:2], other[:2]), abs(math.remainder(self.heading - other.heading, math.tau))


@dataclass
class Moment:
    """A frame. Once it is located, it has our pose and the distance and angle by which a right one may differ."""

    time: float
    odometry: Pose | None
    pose: Pose | None = None
    limits: tuple[float, float] = (0.0, 0.0)

    def fits(self, pose: Pose) -> bool:
        return self.pose is not None and all(gap <= most for gap, most in zip(self.pose.gap(pose), self.limits))

    def carry(self, pose: Pose, then: "Moment") -> Pose | None:
        """A pose of an earlier or later frame, at this frame's time."""
        if then.odometry and self.odometry:
            return pose.moved(then.odometry, self.odometry)
        return pose if then.time == self.time else None


class Watch:
    """AMCL publishes only when the wheels have turned, so its last pose is carried along by the odometry. That also
    shows a robot that was picked up. With no odometry, only poses of the same scan are compared. Any thread may call.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._moments: deque[Moment] = deque(maxlen=_KEPT_FRAMES)
        self._is_running = False
        self._forget()

    def _forget(self) -> None:
        # AMCL's last pose with its time, and the frame of that time.
        self._told: tuple[float, Pose] | None = None
        self._anchor: Moment | None = None
        self._witnesses: list[Moment] = []
        self._was_set = False
        self.is_lost, self.verdict = False, "AMCL has not been compared with a sure pose yet"

    def set_running(self, is_running: bool) -> None:
        with self._lock:
            if self._is_running and not is_running:
                self._forget()
            self._is_running = is_running

    def add_frame(self, time: float, odometry: Pose | None) -> Moment:
        with self._lock:
            # A bag or a simulator has started again.
            if self._moments and time < self._moments[0].time:
                self._moments.clear()
                self._forget()
            self._moments.append(moment := Moment(time, odometry))
            self._find_anchor()
            return moment

    def add_amcl(self, time: float, pose: Pose) -> None:
        with self._lock:
            # A latched pose comes twice.
            if self._told == (time, pose):
                return
            self._told, self._anchor, self._was_set = (time, pose), None, False
            self._find_anchor()
            if self._anchor:
                self._judge(self._anchor)

    def add_fix(self, moment: Moment, pose: Pose, limits: tuple[float, float]) -> None:
        with self._lock:
            moment.pose, moment.limits = pose, limits
            self._judge(moment)

    def confirms(self, moment: Moment) -> bool:
        """Whether this frame's pose is the last of those that show AMCL to be lost, and none has been sent since."""
        with self._lock:
            return len(self._witnesses) == _WITNESSES and moment is self._witnesses[-1]

    def was_set(self) -> None:
        """AMCL publishes at the first scan after an initial pose. Until then there is nothing to compare."""
        with self._lock:
            self._witnesses, self._was_set = [], True
            self.verdict = "AMCL was sent a pose, and has not confirmed it yet"

    def _find_anchor(self) -> None:
        # A latched pose may be older than every frame. The robot has hardly moved since, or there would be a newer one.
        if self._told and not self._anchor:
            self._anchor = next((it for it in self._moments if it.time >= self._told[0]), None)

    def _judge(self, moment: Moment) -> None:
        if moment.pose is None or self._was_set:
            return
        if self._told:
            if not self._anchor or not (believed := moment.carry(self._told[1], self._anchor)):
                return
            if moment.fits(believed):
                self._witnesses, self.is_lost, self.verdict = [], False, "AMCL agrees"
                return
            distance, angle = moment.pose.gap(believed)
            verdict = f"AMCL is lost: it is {distance:.1f} m and {math.degrees(angle):.0f} degrees out"
        elif self._is_running:
            verdict = "AMCL is lost: it has given no pose"
        else:
            return
        if any(it is moment for it in self._witnesses):
            return
        earlier = [moment.carry(it.pose, it) for it in self._witnesses if it.pose]
        agrees = all(pose is None or moment.fits(pose) for pose in earlier)
        self._witnesses = [*self._witnesses[1 - _WITNESSES :], moment] if agrees else [moment]
        if len(self._witnesses) == _WITNESSES:
            self.is_lost, self.verdict = True, verdict
