"""A ROS 2 node that scores and locates a sensor's frames: nearmark-node --ros-args -p model:=site.nearmark"""

import sys
import threading
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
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


def _type_name(kind: type) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


class Locator:
    """The callbacks only hand messages on. A second thread works on the newest frame, and so drops those before it."""

    def __init__(self, node: Node) -> None:
        def parameter(name: str, default: Any) -> Any:
            return node.declare_parameter(name, default, ParameterDescriptor(dynamic_typing=True)).value

        self.node, path = node, parameter("model", "")
        if not path:
            raise ValueError("give a model, with --ros-args -p model:=FILE")
        self.model = model = Model.load(path)
        if model.sensor not in _SENSORS:
            raise ValueError(f"{path} is for a {model.sensor}, which has no standard message")
        self.topic = node.resolve_topic_name(parameter("topic", "") or _SENSORS[model.sensor][0])
        self.map_frame, self.top = parameter("map_frame", "map"), int(parameter("top", 3))
        self.min_confidence = float(parameter("min_confidence", 0.9))
        self.scorer = model.scorer(route=parameter("route", False), min_confidence=self.min_confidence)
        self.feed, self.names, self.poses = model.ros_feed(), model.landmarks, model.poses

        self.changed = threading.Condition()
        self.newest: tuple[Header, Record] | None = None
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
        node.create_timer(1.0, self.report)
        self.search = node.create_timer(0.1, self.find_frames)
        self.worker = threading.Thread(target=self.work)
        self.worker.start()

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
            self.newest, self.is_waiting = (Header(stamp=stamp, frame_id=self.map_frame), record), True
            self.changed.notify()

    def work(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.is_waiting or self.is_closed)
                if self.is_closed or self.newest is None:
                    return
                newest, self.is_waiting = self.newest, False
            try:
                self.answer(*newest)
            except (ValueError, RuntimeError, MemoryError) as error:
                self.fail(error)

    def answer(self, header: Header, record: Record) -> None:
        if not self.model.can_locate:
            self.scorer.score(record.decode(), record.odometry)
        elif fix := self.scorer.locate(record.decode(), record.odometry):
            self.pose.publish(messages.pose(header, fix))
            self.counts["located"] += 1
        scores = self.scorer.scores
        order = np.argsort(-scores, kind="stable")[: self.top]
        best = [(self.names[at], float(scores[at]), self.poses[at]) for at in order if scores[at] > 0]
        values = {name: f"{score:.6f}" for name, score, _ in best}
        self.markers.publish(messages.markers(header, best, self.model.radius))
        self.landmarks.publish(messages.status(header, "landmarks", next(iter(values), ""), values))
        self.counts["frames"] += 1

    def relocalise(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """Locates the newest frame by itself, and sends the pose to Nav2."""
        if (newest := self.newest) is None:
            response.message = f"no frame has come on {self.topic}"
            return response
        self.scorer.reset_route()
        try:
            if fix := self.model.locate(newest[1].decode(), min_confidence=self.min_confidence):
                self.initial_pose.publish(messages.pose(newest[0], fix))
            response.success, response.message = bool(fix), str(fix or "the pose is not sure; move the robot a little")
        except ValueError as error:
            response.message = str(error)
        return response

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
        stamp = self.newest[0].stamp if self.newest else self.node.get_clock().now().to_msg()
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
