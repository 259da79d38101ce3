"""A ROS 2 node that scores and locates a sensor's frames: nearmark-node --ros-args -p model:=site.nearmark

With no model, it learns the map that map_server publishes.
"""

import cmath
import math
import sys
import threading
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy import serialization
from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined]
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image, LaserScan, PointCloud2
from std_msgs.msg import Bool, Header
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from . import Fix, Model, Record, RosFeed, amcl, grid, messages
from .mounting import Mounting

# For each sensor, the usual topic and the types that it may have.
_SENSORS = {"laser": ("scan", [LaserScan]), "lidar": ("points", [PointCloud2]), "camera": ("image", [Image, CompressedImage])}
_MOTION = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_LAST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Enough of a message's start to hold its header.
_HEADER_BYTES = 1024
# A stamp that is more seconds than this behind the node's clock is not late, but from another clock.
_LONGEST_DELAY = 300.0


def _type_name(kind: type) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


def _seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


@dataclass(frozen=True)
class _Settings:
    """The parameters that may change while the node runs."""

    route: bool = False
    min_confidence: float = 0.9
    map_frame: str = "map"
    top: int = 3
    max_age: float = 1.0
    auto_relocalise: bool = False
    # The spread that RViz gives to a pose set by hand, from which AMCL is expected to recover by itself.
    lost_distance: float = 0.5
    lost_angle: float = 0.26

    def __post_init__(self) -> None:
        def is_number(value: object) -> bool:
            return type(value) in (int, float)

        for name, holds, wanted in [
            ("route", isinstance(self.route, bool), "true or false"),
            ("min_confidence", is_number(self.min_confidence) and 0 <= self.min_confidence <= 1, "from 0 to 1"),
            ("map_frame", isinstance(self.map_frame, str) and self.map_frame != "", "a frame's name"),
            ("top", is_number(self.top) and self.top >= 0 and self.top % 1 == 0, "a whole number, 0 or more"),
            ("max_age", is_number(self.max_age) and self.max_age > 0, "more than 0 seconds"),
            ("auto_relocalise", isinstance(self.auto_relocalise, bool), "true or false"),
            ("lost_distance", is_number(self.lost_distance) and self.lost_distance > 0, "more than 0 metres"),
            ("lost_angle", is_number(self.lost_angle) and self.lost_angle > 0, "more than 0 radians"),
        ]:
            if not holds:
                raise ValueError(f"{name} must be {wanted}, not {getattr(self, name)!r}")


@dataclass(frozen=True)
class _Arrival:
    """A frame, and the seconds on the steady clock and on the node's clock when it came."""

    record: Record
    stamp: Time
    steady: float
    clock: float
    moment: amcl.Moment
    # Where the point that the model locates lies on the robot.
    offset: complex

    def age(self, clock: float) -> float:
        """The node's clock may stand still, jump back, or run faster than the steady one, so the longer wait counts."""
        waited = max(time.monotonic() - self.steady, abs(clock - self.clock))
        stamp = _seconds(self.stamp)
        delay = self.clock - stamp
        return waited + (delay if stamp and 0 < delay < _LONGEST_DELAY else 0)


class _Site:
    """A model, and its scorer for these settings."""

    def __init__(self, model: Model, settings: _Settings) -> None:
        self.model, self.names, self.poses = model, model.landmarks, model.poses
        self.scorer = model.scorer(route=settings.route, min_confidence=settings.min_confidence)


class Locator:
    """The callbacks only hand messages on. A second thread works on the newest frame, and so drops those before it."""

    def __init__(self, node: Node) -> None:
        def parameter(name: str, default: Any, read_only: bool = False) -> Any:
            descriptor = ParameterDescriptor(dynamic_typing=True, read_only=read_only)
            return node.declare_parameter(name, default, descriptor).value

        self.node, path = node, parameter("model", "", read_only=True)
        model = Model.load(path) if path else None
        self.sensor = model.sensor if model else "laser"
        if self.sensor not in _SENSORS:
            raise ValueError(f"{path} is for a {self.sensor}, which has no standard message")
        self.topic = node.resolve_topic_name(parameter("topic", "", read_only=True) or _SENSORS[self.sensor][0])
        self.map_topic = node.resolve_topic_name(parameter("map_topic", "map", read_only=True))
        self.settings = _Settings(**{name: parameter(name, default) for name, default in asdict(_Settings()).items()})
        self.mounting = Mounting() if model is None or model.is_from_map else None
        self.site = _Site(model, self.settings) if model else None
        self.feed: RosFeed | None = None
        self.watch = amcl.Watch()

        self.changed = threading.Condition()
        self.newest: _Arrival | None = None
        self.sure: tuple[_Arrival, PoseWithCovarianceStamped] | None = None
        self.map: OccupancyGrid | None = None
        self.is_waiting = self.is_closed = False
        self.counts = {"frames": 0, "dropped": 0, "failed": 0, "located": 0}
        self.reported, self.notes = dict(self.counts), 0
        self.was_lost: bool | None = None
        # Why there is no site, while there is none.
        self.obstacle = f"no model was given, and no map has come on {self.map_topic}"

        self.pose = node.create_publisher(PoseWithCovarianceStamped, "~/pose", 10)
        self.initial_pose = node.create_publisher(PoseWithCovarianceStamped, "initialpose", 10)
        self.lost = node.create_publisher(Bool, "~/lost", _LAST)
        self.landmarks = node.create_publisher(DiagnosticArray, "~/landmarks", 10)
        self.markers = node.create_publisher(MarkerArray, "~/markers", 10)
        self.diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        node.add_on_set_parameters_callback(self.configure)
        # Nav2's AMCL latches its pose. Other localisers do not, and a latched subscription would not hear them.
        for qos in (_LAST, _MOTION):
            node.create_subscription(PoseWithCovarianceStamped, "amcl_pose", self.receive_amcl, qos)
        node.create_service(Trigger, "~/relocalise", self.relocalise)
        if model is None:
            node.get_logger().info(f"no model was given, so the map on {self.map_topic} will be learned")
            node.create_subscription(OccupancyGrid, self.map_topic, self.receive_map, _LAST)
            # Training cannot be interrupted, and must not hold up the exit.
            threading.Thread(target=self.learn, daemon=True).start()
        elif not model.can_locate:
            node.get_logger().warning(f"{path} cannot give poses, so only its landmarks are published")
        # Under use_sim_time, the node's own clock stands still until something publishes /clock.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(1.0, self.report, clock=steady)
        self.search = node.create_timer(0.1, self.find_frames, clock=steady)
        self.worker = threading.Thread(target=self.work)
        self.worker.start()

    def configure(self, parameters: "list[Parameter[Any]]") -> SetParametersResult:
        old = self.settings
        try:
            new = replace(old, **{it.name: it.value for it in parameters if it.name in asdict(old)})
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        with self.changed:
            if self.site and (new.route, new.min_confidence) != (old.route, old.min_confidence):
                self.site = _Site(self.site.model, new)
            self.settings = new
        return SetParametersResult(successful=True)

    def now(self) -> float:
        return float(self.node.get_clock().now().nanoseconds / 1e9)

    def header(self, frame: _Arrival) -> Header:
        return Header(stamp=frame.stamp, frame_id=self.settings.map_frame)

    def receive_map(self, new: OccupancyGrid) -> None:
        if self.map is not None and grid.is_same(self.map, new):
            return
        with self.changed:
            # The new map may be of another floor, so the old one must give no more poses.
            self.map, self.site, self.obstacle = new, None, f"learning the map on {self.map_topic}"
            self.watch = amcl.Watch()
            self.changed.notify_all()
        if frame := new.header.frame_id.lstrip("/"):
            self.node.set_parameters([Parameter("map_frame", value=frame)])
        if abs(messages.planar(new.info.origin)[2]) > 1e-6:
            self.node.get_logger().warning("the map's origin has a yaw, which AMCL ignores, so their poses will differ")

    def learn(self) -> None:
        taken = None
        while True:
            with self.changed:
                while self.map is None or self.map is taken:
                    self.changed.wait()
                taken = self.map
            try:
                outcome: Model | Exception = grid.learn(taken, self.map_topic)
            except (OSError, ValueError, MemoryError) as error:
                outcome = error
            with self.changed:
                if self.is_closed or self.map is not taken:
                    continue
                if isinstance(outcome, Model):
                    self.site = _Site(outcome, self.settings)
                    self.node.get_logger().info(f"learned the map on {self.map_topic}")
                else:
                    self.obstacle = str(outcome)
                    self.node.get_logger().error(self.obstacle)

    def find_frames(self) -> None:
        """Waits for a model. A camera's topic may have either of two types, so it also waits for its publisher."""
        if (site := self.site) is None:
            return
        if self.feed is None:
            self.feed = site.model.ros_feed()
            self.follow_motion(self.feed)
        kinds = _SENSORS[self.sensor][1]
        offered = {publisher.topic_type for publisher in self.node.get_publishers_info_by_topic(self.topic)}
        if kind := next((kind for kind in kinds if len(kinds) == 1 or _type_name(kind) in offered), None):
            self.subscribe(self.feed, kind, self.topic, qos_profile_sensor_data)
            self.search.cancel()

    def follow_motion(self, feed: RosFeed) -> None:
        self.subscribe(feed, Odometry, "odom", _MOTION)
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            self.node.get_logger().warning("tf2_msgs is not installed, so the sensor's mounting is not read from tf")
            return
        # Nav2 gives each namespace its own tf, and other fleets share the global one.
        for name, qos in [("tf", _MOTION), ("tf_static", _LATCHED)]:
            for topic in {self.node.resolve_topic_name(it) for it in (name, f"/{name}")}:
                self.subscribe(feed, TFMessage, topic, qos)

    def subscribe(self, feed: RosFeed, kind: type, topic: str, qos: QoSProfile) -> None:
        name = self.node.resolve_topic_name(topic)
        self.node.create_subscription(kind, topic, lambda data: self.receive(feed, name, kind, data), qos, raw=True)

    def receive(self, feed: RosFeed, topic: str, kind: type, data: bytes) -> None:
        try:
            record = feed.add(topic, _type_name(kind), data)
            if self.mounting and kind.__name__ == "TFMessage":
                tf: Any = serialization.deserialize_message(data, kind)
                self.mounting.add(tf.transforms, is_global=topic.count("/") == 1)
            if record is None:
                return
            header = serialization.deserialize_message(data[:_HEADER_BYTES], Header)
        except (ValueError, RuntimeError) as error:
            return self.fail(error)
        if (offset := self.mounting.offset(header.frame_id) if self.mounting else 0j) is None:
            warning = f"tf does not place {header.frame_id!r} on the robot, so poses are the scanner's until it does"
            self.node.get_logger().warning(warning, once=True)
        wheels = record.odometry
        odometry = amcl.Pose(wheels[0], wheels[1], wheels[-1]) if wheels else None
        moment = self.watch.add_frame(_seconds(header.stamp), odometry)
        with self.changed:
            self.counts["dropped"] += self.is_waiting
            self.newest = _Arrival(record, header.stamp, time.monotonic(), self.now(), moment, offset or 0j)
            self.is_waiting = True
            self.changed.notify_all()

    def receive_amcl(self, message: PoseWithCovarianceStamped) -> None:
        pose, frame = amcl.Pose(*messages.planar(message.pose.pose)), message.header.frame_id.lstrip("/")
        if frame != self.settings.map_frame:
            return self.fail(ValueError(f"AMCL's pose is in {frame!r}, and map_frame is {self.settings.map_frame!r}"))
        if not all(map(math.isfinite, pose)):
            return self.fail(ValueError("AMCL's pose is not finite"))
        self.watch.add_amcl(_seconds(message.header.stamp), pose)
        self.mind_amcl()

    def work(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: (self.is_waiting and self.site) or self.is_closed)
                if self.is_closed or self.newest is None or self.site is None:
                    return
                site, watch, newest, self.is_waiting = self.site, self.watch, self.newest, False
            try:
                self.answer(site, watch, newest)
            except (ValueError, RuntimeError, MemoryError) as error:
                self.fail(error)

    def answer(self, site: _Site, watch: amcl.Watch, frame: _Arrival) -> None:
        header, odometry = self.header(frame), frame.record.odometry
        if odometry and frame.offset:
            arm = frame.offset * cmath.rect(1, odometry[-1])
            odometry = [odometry[0] + arm.real, odometry[1] + arm.imag, *odometry[2:]]
        if not site.model.can_locate:
            site.scorer.score(frame.record.decode(), odometry)
        elif fix := site.scorer.locate(frame.record.decode(), odometry):
            pose = messages.pose(header, fix, site.model.axes, frame.offset)
            self.pose.publish(pose)
            self.counts["located"] += 1
            with self.changed:
                self.sure = frame, pose
                watch.add_fix(frame.moment, amcl.Pose(*messages.planar(pose.pose.pose)), self.limits(fix))
                self.mind_amcl()
        scores = site.scorer.scores
        order = np.argsort(-scores, kind="stable")[: int(self.settings.top)]
        best = [(site.names[at], float(scores[at]), site.poses[at]) for at in order if scores[at] > 0]
        values = {name: f"{score:.6f}" for name, score, _ in best}
        self.markers.publish(messages.markers(header, best, site.model.radius))
        self.landmarks.publish(messages.status(header, "landmarks", next(iter(values), ""), values))
        self.counts["frames"] += 1

    def limits(self, fix: Fix) -> tuple[float, float]:
        """How far AMCL may be from this fix, allowing three standard deviations for the fix's own error."""
        turn = math.inf if fix.heading_variance is None else math.sqrt(fix.heading_variance)
        shift = math.sqrt(fix.covariance[0][0] + fix.covariance[1][1])
        return self.settings.lost_distance + 3 * shift, self.settings.lost_angle + 3 * turn

    def mind_amcl(self) -> None:
        """Says when AMCL gets lost or found, and sets it right if the parameter allows."""
        with self.changed:
            if self.watch.is_lost != self.was_lost:
                if self.watch.is_lost:
                    self.node.get_logger().warning(self.watch.verdict)
                self.was_lost = self.watch.is_lost
                self.lost.publish(Bool(data=self.was_lost))
            if self.settings.auto_relocalise and self.sure:
                frame, pose = self.sure
                if self.watch.confirms(frame.moment) and frame.age(self.now()) <= self.settings.max_age:
                    self.set_amcl(pose)

    def set_amcl(self, pose: PoseWithCovarianceStamped) -> str:
        """The pose keeps its frame's stamp, from which AMCL adds the odometry since."""
        self.watch.was_set()
        self.initial_pose.publish(pose)
        x, y, heading = messages.planar(pose.pose.pose)
        self.node.get_logger().info(text := f"sent the initial pose x={x:.3f}, y={y:.3f}, heading={heading:.3f}")
        return text

    def relocalise(self, _request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        """Locates the newest frame by itself, and sends the pose to Nav2 unless the robot may have left it."""
        if (site := self.site) is None:
            return Trigger.Response(message=self.obstacle)
        if (newest := self.newest) is None:
            return Trigger.Response(message=f"no frame has come on {self.topic}")
        try:
            fix = site.model.locate(newest.record.decode(), min_confidence=self.settings.min_confidence)
        except ValueError as error:
            return Trigger.Response(message=str(error))
        if (age := newest.age(self.now())) > self.settings.max_age:
            return Trigger.Response(
                message=f"the newest frame on {self.topic} is stale: it is {age:.1f} s old, and max_age is "
                f"{self.settings.max_age:g} s; check that the sensor is running and that its clock is not behind"
            )
        site.scorer.reset_route()
        if fix is None:
            return Trigger.Response(message="the pose is not sure; move the robot a little")
        pose = messages.pose(self.header(newest), fix, site.model.axes, newest.offset)
        return Trigger.Response(success=True, message=self.set_amcl(pose))

    def fail(self, error: Exception) -> None:
        with self.changed:
            self.counts["failed"] += 1
        self.node.get_logger().warning(str(error), throttle_duration_sec=1.0)

    def report(self) -> None:
        for note in self.feed.notes[self.notes :] if self.feed else []:
            self.node.get_logger().info(note)
            self.notes += 1
        before, self.reported = self.reported, dict(self.counts)
        problem = ""
        if self.site is None:
            problem = self.obstacle
        elif self.reported["failed"] > before["failed"]:
            problem = "some messages could not be read"
        elif self.reported["frames"] == before["frames"]:
            problem = f"no frames on {self.topic}"
        elif self.now() == 0:
            problem = "use_sim_time is set, but no time has come on /clock"
        stamp = self.newest.stamp if self.newest else self.node.get_clock().now().to_msg()
        name = self.node.get_fully_qualified_name()
        message = messages.status(Header(stamp=stamp), name, problem or "ok", self.reported, not problem)
        # Unlike `count_publishers`, this follows remapping.
        self.watch.set_running(has_amcl := bool(self.node.get_publishers_info_by_topic("amcl_pose")))
        self.mind_amcl()
        if has_amcl:
            level = DiagnosticStatus.ERROR if self.watch.is_lost else DiagnosticStatus.OK
            about_amcl = DiagnosticStatus(level=level, name=f"{name}: AMCL", message=self.watch.verdict)
            message.status = [*message.status, about_amcl]
        self.diagnostics.publish(message)

    def close(self) -> None:
        with self.changed:
            self.is_closed = True
            self.changed.notify_all()
        self.worker.join()


def main() -> None:
    rclpy.init()
    node = Node("nearmark")
    try:
        locator = Locator(node)
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"error: {error}")
    try:
        rclpy.spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    finally:
        locator.close()
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
