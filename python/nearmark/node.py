"""A ROS 2 node that scores and locates a sensor's frames: nearmark-node --ros-args -p model:=site.nearmark"""

import sys
import threading
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined]
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image, LaserScan, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from . import Model, Record, messages

# For each sensor, the usual topic and the types that it may have.
_SENSORS = {"laser": ("scan", [LaserScan]), "lidar": ("points", [PointCloud2]), "camera": ("image", [Image, CompressedImage])}
_MOTION = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Enough of a message's start to hold its header.
_HEADER_BYTES = 1024
# A stamp that is more seconds than this behind the node's clock is not late, but from another clock.
_LONGEST_DELAY = 300.0


def _type_name(kind: type) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


@dataclass(frozen=True)
class _Settings:
    """The parameters that may change while the node runs."""

    route: bool = False
    min_confidence: float = 0.9
    map_frame: str = "map"
    top: int = 3
    max_age: float = 1.0

    def __post_init__(self) -> None:
        def is_number(value: object) -> bool:
            return type(value) in (int, float)

        for name, holds, wanted in [
            ("route", isinstance(self.route, bool), "true or false"),
            ("min_confidence", is_number(self.min_confidence) and 0 <= self.min_confidence <= 1, "from 0 to 1"),
            ("map_frame", isinstance(self.map_frame, str) and self.map_frame != "", "a frame's name"),
            ("top", is_number(self.top) and self.top >= 0 and self.top % 1 == 0, "a whole number, 0 or more"),
            ("max_age", is_number(self.max_age) and self.max_age > 0, "more than 0 seconds"),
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

    def age(self, clock: float) -> float:
        """The node's clock may stand still, jump back, or run faster than the steady one, so the longer wait counts."""
        waited = max(time.monotonic() - self.steady, abs(clock - self.clock))
        stamp: float = self.stamp.sec + self.stamp.nanosec / 1e9
        delay = self.clock - stamp
        return waited + (delay if stamp and 0 < delay < _LONGEST_DELAY else 0)


class Locator:
    """The callbacks only hand messages on. A second thread works on the newest frame, and so drops those before it."""

    def __init__(self, node: Node) -> None:
        def parameter(name: str, default: Any, read_only: bool = False) -> Any:
            descriptor = ParameterDescriptor(dynamic_typing=True, read_only=read_only)
            return node.declare_parameter(name, default, descriptor).value

        self.node, path = node, parameter("model", "", read_only=True)
        if not path:
            raise ValueError("give a model, with --ros-args -p model:=FILE")
        self.model = model = Model.load(path)
        if model.sensor not in _SENSORS:
            raise ValueError(f"{path} is for a {model.sensor}, which has no standard message")
        self.topic = node.resolve_topic_name(parameter("topic", "", read_only=True) or _SENSORS[model.sensor][0])
        self.settings = _Settings(**{name: parameter(name, default) for name, default in asdict(_Settings()).items()})
        self.scorer = model.scorer(route=self.settings.route, min_confidence=self.settings.min_confidence)
        node.add_on_set_parameters_callback(self.configure)
        if not model.can_locate:
            node.get_logger().warning(f"{path} cannot give poses, so only its landmarks are published")
        self.feed, self.names, self.poses, self.axes = model.ros_feed(), model.landmarks, model.poses, model.axes

        self.changed = threading.Condition()
        self.newest: _Arrival | None = None
        self.is_waiting = self.is_closed = False
        self.counts = {"frames": 0, "dropped": 0, "failed": 0, "located": 0}
        self.reported, self.notes = dict(self.counts), 0

        self.pose = node.create_publisher(PoseWithCovarianceStamped, "~/pose", 10)
        self.initial_pose = node.create_publisher(PoseWithCovarianceStamped, "initialpose", 10)
        self.landmarks = node.create_publisher(DiagnosticArray, "~/landmarks", 10)
        self.markers = node.create_publisher(MarkerArray, "~/markers", 10)
        self.diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.subscribe(Odometry, "odom", _MOTION)
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            node.get_logger().warning("tf2_msgs is not installed, so the sensor's mounting is not read from tf")
        else:
            self.subscribe(TFMessage, "/tf", _MOTION)
            self.subscribe(TFMessage, "/tf_static", _LATCHED)
        node.create_service(Trigger, "~/relocalise", self.relocalise)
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
        if (new.route, new.min_confidence) != (old.route, old.min_confidence):
            self.scorer = self.model.scorer(route=new.route, min_confidence=new.min_confidence)
        self.settings = new
        return SetParametersResult(successful=True)

    def now(self) -> float:
        return float(self.node.get_clock().now().nanoseconds / 1e9)

    def header(self, frame: _Arrival) -> Header:
        return Header(stamp=frame.stamp, frame_id=self.settings.map_frame)

    def find_frames(self) -> None:
        """A camera's topic may have either of two types, so this waits for its publisher."""
        kinds = _SENSORS[self.model.sensor][1]
        offered = {publisher.topic_type for publisher in self.node.get_publishers_info_by_topic(self.topic)}
        if kind := next((kind for kind in kinds if len(kinds) == 1 or _type_name(kind) in offered), None):
            self.subscribe(kind, self.topic, qos_profile_sensor_data)
            self.search.cancel()

    def subscribe(self, kind: type, topic: str, qos: QoSProfile) -> None:
        name, type_name = self.node.resolve_topic_name(topic), _type_name(kind)
        self.node.create_subscription(kind, topic, lambda data: self.receive(name, type_name, data), qos, raw=True)

    def receive(self, topic: str, type_name: str, data: bytes) -> None:
        try:
            if (record := self.feed.add(topic, type_name, data)) is None:
                return
            stamp = deserialize_message(data[:_HEADER_BYTES], Header).stamp
        except (ValueError, RuntimeError) as error:
            return self.fail(error)
        with self.changed:
            self.counts["dropped"] += self.is_waiting
            self.newest, self.is_waiting = _Arrival(record, stamp, time.monotonic(), self.now()), True
            self.changed.notify()

    def work(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.is_waiting or self.is_closed)
                if self.is_closed or self.newest is None:
                    return
                newest, self.is_waiting = self.newest, False
            try:
                self.answer(self.header(newest), newest.record)
            except (ValueError, RuntimeError, MemoryError) as error:
                self.fail(error)

    def answer(self, header: Header, record: Record) -> None:
        # A change of parameters may replace it meanwhile.
        scorer = self.scorer
        if not self.model.can_locate:
            scorer.score(record.decode(), record.odometry)
        elif fix := scorer.locate(record.decode(), record.odometry):
            self.pose.publish(messages.pose(header, fix, self.axes))
            self.counts["located"] += 1
        scores = scorer.scores
        order = np.argsort(-scores, kind="stable")[: int(self.settings.top)]
        best = [(self.names[at], float(scores[at]), self.poses[at]) for at in order if scores[at] > 0]
        values = {name: f"{score:.6f}" for name, score, _ in best}
        self.markers.publish(messages.markers(header, best, self.model.radius))
        self.landmarks.publish(messages.status(header, "landmarks", next(iter(values), ""), values))
        self.counts["frames"] += 1

    def relocalise(self, _request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        """Locates the newest frame by itself, and sends the pose to Nav2 unless the robot may have left it."""
        if (newest := self.newest) is None:
            return Trigger.Response(message=f"no frame has come on {self.topic}")
        try:
            fix = self.model.locate(newest.record.decode(), min_confidence=self.settings.min_confidence)
        except ValueError as error:
            return Trigger.Response(message=str(error))
        if (age := newest.age(self.now())) > self.settings.max_age:
            return Trigger.Response(
                message=f"the newest frame on {self.topic} is stale: it is {age:.1f} s old, and max_age is "
                f"{self.settings.max_age:g} s; check that the sensor is running and that its clock is not behind"
            )
        self.scorer.reset_route()
        if fix is None:
            return Trigger.Response(message="the pose is not sure; move the robot a little")
        self.initial_pose.publish(messages.pose(self.header(newest), fix, self.axes))
        return Trigger.Response(success=True, message=str(fix))

    def fail(self, error: Exception) -> None:
        with self.changed:
            self.counts["failed"] += 1
        self.node.get_logger().warning(str(error), throttle_duration_sec=1.0)

    def report(self) -> None:
        for note in self.feed.notes[self.notes :]:
            self.node.get_logger().info(note)
            self.notes += 1
        before, self.reported = self.reported, dict(self.counts)
        problem = ""
        if self.reported["failed"] > before["failed"]:
            problem = "some messages could not be read"
        elif self.reported["frames"] == before["frames"]:
            problem = f"no frames on {self.topic}"
        elif self.now() == 0:
            problem = "use_sim_time is set, but no time has come on /clock"
        stamp = self.newest.stamp if self.newest else self.node.get_clock().now().to_msg()
        name = self.node.get_fully_qualified_name()
        self.diagnostics.publish(messages.status(Header(stamp=stamp), name, problem or "ok", self.reported, not problem))

    def close(self) -> None:
        with self.changed:
            self.is_closed = True
            self.changed.notify()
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
