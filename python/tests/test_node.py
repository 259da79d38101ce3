"""The node against real rclpy and Fast DDS."""

import copy
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

rclpy = pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as AnyType
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

import nearmark
from nearmark import messages

# Programs rely on these. Never change or remove an entry.
TOPICS = {
    "/nearmark/pose": PoseWithCovarianceStamped,
    "/initialpose": PoseWithCovarianceStamped,
    "/nearmark/landmarks": DiagnosticArray,
    "/nearmark/markers": MarkerArray,
    "/diagnostics": DiagnosticArray,
}


class Robot:
    """Publishes frames to a node in another process, and keeps all that the node says."""

    def __init__(self, model, kind, topic, /, **parameters):
        program = Path(sys.executable).with_name("nearmark-node")
        words = [word for name, value in {"model": model, **parameters}.items() for word in ("-p", f"{name}:={value}")]
        self.process = subprocess.Popen([program, "--ros-args", *words])
        self.node, self.heard = rclpy.create_node("robot"), {name: [] for name in TOPICS}
        for name, heard in self.heard.items():
            self.node.create_subscription(TOPICS[name], name, heard.append, 1000)
        self.frames = self.node.create_publisher(kind, topic, qos_profile_sensor_data)

    def __enter__(self):
        try:
            self.until(lambda: self.frames.get_subscription_count() and len(self.heard["/diagnostics"]) > 1)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.node.destroy_node()
        self.process.terminate()
        assert self.process.wait(60) == 0

    def until(self, holds):
        deadline = time.monotonic() + 120
        while not holds():
            assert time.monotonic() < deadline and self.process.poll() is None
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def answer(self, frame):
        answers = self.heard["/nearmark/landmarks"]
        count = len(answers)
        self.frames.publish(frame)
        self.until(lambda: len(answers) > count)
        return answers[-1]

    def call(self, kind, name, **request):
        client = self.node.create_client(kind, f"/nearmark/{name}")
        self.until(client.service_is_ready)
        asked = client.call_async(kind.Request(**request))
        self.until(asked.done)
        self.node.destroy_client(client)
        return asked.result()

    def set(self, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, "set_parameters", parameters=[parameter]).results[0]

    def relocalise(self):
        return self.call(Trigger, "relocalise")

    def count(self, name):
        return next(int(it.value) for it in self.heard["/diagnostics"][-1].status[0].values if it.key == name)


@pytest.fixture(scope="module", autouse=True)
def ros(only_loopback):
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    yield
    rclpy.shutdown()


def numbers(message):
    pose, covariance = message.pose.pose, message.pose.covariance
    heading = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
    stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
    return [stamp, pose.position.x, pose.position.y, heading, covariance[0], covariance[1], covariance[35]]


@pytest.fixture(scope="module")
def recorded(demo, command):
    """A model, the scans of a bag, and the poses that `locate` gives for it."""
    model, bag = demo / "laser/model.nearmark", demo / "laser/tuesday.mcap"
    columns = ["time", "x", "y", "heading", "var_x", "cov_xy", "var_heading"]
    expected = [[float(row[key]) for key in columns] for row in command("locate", model, bag) if row["x"]]
    with AnyReader([bag]) as reader:
        scans = [deserialize_message(bytes(data), LaserScan) for it, _, data in reader.messages() if it.topic == "/scan"]
    return model, scans, expected


def mounting(frame, turn):
    """A serialised TFMessage that turns `frame` on the robot."""
    store = get_typestore(Stores.LATEST)

    def new(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    rotation = new("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(turn / 2), math.cos(turn / 2))
    place = new("geometry_msgs/Transform", new("geometry_msgs/Vector3", 0.0, 0.0, 0.0), rotation)
    header = new("std_msgs/Header", new("builtin_interfaces/Time", 1, 0), "base_link")
    message = new("tf2_msgs/TFMessage", [new("geometry_msgs/TransformStamped", header, frame, place)])
    return bytes(store.serialize_cdr(message, "tf2_msgs/msg/TFMessage"))


def test_a_replayed_bag_gives_the_poses_of_locate(recorded):
    model, scans, expected = recorded
    with Robot(model, LaserScan, "/scan", max_age=100) as robot:
        early, poses = robot.relocalise(), robot.heard["/nearmark/pose"]
        assert not early.success and "no frame" in early.message

        robot.frames.publish(LaserScan())
        robot.until(lambda: robot.count("failed") == 1)
        for scan in scans:
            assert robot.answer(scan).header.stamp == scan.header.stamp
        robot.until(lambda: len(poses) == len(expected) > 250)
        for pose, row in zip(poses, expected):
            assert numbers(pose) == pytest.approx(row, abs=1e-5, rel=0) and pose.header.frame_id == "map"
        assert robot.heard["/nearmark/markers"][-1].markers[1].text.startswith("L0")

        assert robot.relocalise().success
        robot.until(lambda: robot.heard["/initialpose"])
        assert robot.heard["/initialpose"] == poses[-1:]

        # Far faster than it can work. It must skip to the newest, and not queue the rest.
        for scan in scans * 3:
            robot.frames.publish(scan)
        reports = len(robot.heard["/diagnostics"])
        robot.until(lambda: len(robot.heard["/diagnostics"]) > reports + 1)
        assert robot.count("dropped") > 0
        assert robot.answer(scans[7]).header.stamp == scans[7].header.stamp


@pytest.mark.parametrize("topic", ["/tf_static", "/tf"])
def test_a_turned_scanner_gives_the_same_poses_through_tf(recorded, tmp_path, monkeypatch, topic):
    """PyPI has no tf2_msgs. The node takes only a message's bytes, so those of a TFMessage travel under another type."""
    (tmp_path / "tf2_msgs").mkdir()
    (tmp_path / "tf2_msgs/msg.py").write_text("from nav_msgs.msg import Path\nclass TFMessage(Path): pass\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    model, scans, expected = recorded
    scans, turn = copy.deepcopy(scans[:20]), 0.5
    for scan in scans:
        scan.header.frame_id, scan.angle_min, scan.angle_max = "turned", scan.angle_min - turn, scan.angle_max - turn

    robot = Robot(model, LaserScan, "/scan", topic="''", map_frame="site", top=1)
    tf = robot.node.create_publisher(AnyType, topic, QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL))
    odometry, message = robot.node.create_publisher(Odometry, "/odom", 10), mounting("turned", turn)
    # This is sent before the node has started, so only a latched subscription gets it.
    if topic == "/tf_static":
        tf.publish(message)
    with robot:
        robot.until(lambda: tf.get_subscription_count() and odometry.get_subscription_count())
        if topic == "/tf":
            tf.publish(message)
        # When these cut messages have been counted, the one before them has been read.
        tf.publish(message[:20])
        odometry.publish(message[:8])
        robot.until(lambda: robot.count("failed") == 2)
        for scan in scans:
            assert len(robot.answer(scan).status[0].values) == 1
        robot.until(lambda: len(robot.heard["/nearmark/pose"]) >= 15)
    for pose, row in zip(robot.heard["/nearmark/pose"], expected):
        assert numbers(pose) == pytest.approx(row, abs=1e-3, rel=0) and pose.header.frame_id == "site"


def stamped(scan, seconds):
    scan = copy.deepcopy(scan)
    scan.header.stamp = Time(sec=int(seconds), nanosec=int(seconds % 1 * 1e9))
    return scan


@pytest.mark.parametrize("use_sim_time", [False, True])
def test_relocalise_refuses_the_frame_of_a_sensor_that_has_stopped(recorded, use_sim_time):
    model, scans, _ = recorded
    with Robot(model, LaserScan, "/scan", use_sim_time=use_sim_time) as robot:
        robot.answer(scans[-1])
        reports = len(robot.heard["/diagnostics"])
        robot.until(lambda: len(robot.heard["/diagnostics"]) > reports + 2)
        refusal = robot.relocalise()
        assert not refusal.success and "stale" in refusal.message and not robot.heard["/initialpose"]


def test_a_late_frame_is_stale_and_one_from_another_clock_is_not(recorded):
    model, scans, _ = recorded
    with Robot(model, LaserScan, "/scan", max_age=60) as robot:
        now = time.time()
        for stamp, is_fresh in [(now, True), (now - 100, False), (now - 3600, True), (now + 100, True), (12, True)]:
            robot.answer(stamped(scans[-1], stamp))
            assert robot.relocalise().success == is_fresh, stamp - now


def test_a_frame_grows_stale_in_simulated_time(recorded):
    model, scans, _ = recorded
    with Robot(model, LaserScan, "/scan", use_sim_time=True, max_age=200) as robot:
        clock = robot.node.create_publisher(Clock, "/clock", 1)

        def tick(seconds):
            clock.publish(Clock(clock=Time(sec=seconds)))
            return True

        robot.until(lambda: tick(1000) and robot.heard["/diagnostics"][-1].header.stamp.sec == 1000)
        robot.answer(stamped(scans[-1], 1000))
        # A simulator that runs fast, and a bag that starts again.
        for seconds, is_fresh in [(1000, True), (1500, False), (1001, True), (500, False)]:
            robot.until(lambda seconds=seconds, is_fresh=is_fresh: tick(seconds) and robot.relocalise().success == is_fresh)


def test_it_answers_under_sim_time_with_no_clock_and_says_so(recorded):
    model, scans, _ = recorded
    with Robot(model, LaserScan, "/scan", use_sim_time=True) as robot:
        robot.until(lambda: robot.answer(scans[-1]) and "/clock" in robot.heard["/diagnostics"][-1].status[0].message)
        robot.until(lambda: robot.heard["/nearmark/pose"])


def test_each_parameter_takes_effect_or_is_refused(recorded):
    model, scans, _ = recorded
    with Robot(model, LaserScan, "/scan", max_age=100) as robot:
        refused = [("model", "other"), ("topic", "other"), ("map_frame", ""), ("map_frame", None), ("top", -1)]
        refused += [("top", 1.5), ("route", "yes"), ("min_confidence", 2), ("max_age", math.nan), ("radius", 1)]
        for name, value in refused:
            assert not robot.set(name, value).successful, name
        assert len(robot.answer(scans[-1]).status[0].values) == 3

        assert robot.set("map_frame", "site").successful and robot.set("top", 1).successful
        assert robot.relocalise().success and len(robot.answer(scans[-1]).status[0].values) == 1
        poses, markers = robot.heard["/nearmark/pose"], robot.heard["/nearmark/markers"]
        robot.until(lambda: len(poses) == len(markers) == 2 and robot.heard["/initialpose"])
        sent = [*poses, markers[1].markers[1], *robot.heard["/initialpose"]]
        assert [it.header.frame_id for it in sent] == ["map", "site", "site", "site"]

        assert robot.set("min_confidence", 1).successful and robot.set("route", True).successful
        along = nearmark.Model.load(model).scorer(route=True, min_confidence=1)
        located = 2
        for scan in scans[:3]:
            frame = nearmark.Scan(scan.ranges, scan.angle_min, scan.angle_increment)
            located += bool(along.locate(frame))
            assert float(robot.answer(scan).status[0].values[0].value) == pytest.approx(along.scores.max(), abs=1e-5)
        robot.until(lambda: robot.count("frames") == 5)
        assert robot.count("located") == located < 5
        assert robot.set("max_age", 1e-9).successful and "stale" in robot.relocalise().message


def test_a_model_without_poses_gives_landmarks_and_no_positions(recorded, unposed, tmp_path):
    unposed[0].save(tmp_path / "order.nearmark")
    with Robot(tmp_path / "order.nearmark", LaserScan, "/scan", min_confidence=0) as robot:
        assert robot.answer(recorded[1][50]).status[0].values
        refusal = robot.relocalise()
        robot.until(lambda: robot.count("frames") == 1 and robot.heard["/nearmark/markers"])
    assert not refusal.success and "no poses" in refusal.message
    assert robot.heard["/nearmark/pose"] == robot.heard["/initialpose"] == []
    assert [it.action for it in robot.heard["/nearmark/markers"][0].markers] == [Marker.DELETEALL]


def test_a_pose_in_a_cameras_coordinates_turns_about_y():
    fix = SimpleNamespace(x=1.0, y=0.0, z=2.0, heading=0.0, covariance=[[3, 4], [4, 5]], heading_variance=6)
    pose = messages.pose(Header(), fix, [0, 2]).pose
    turn = pose.pose.orientation
    assert [turn.x, turn.y, turn.z, turn.w] == pytest.approx([0, 0.5**0.5, 0, 0.5**0.5])
    assert {at: it for at, it in enumerate(pose.covariance) if it} == {0: 3, 2: 4, 12: 4, 14: 5, 28: 6}


def test_a_cameras_topic_may_be_compressed(demo, command):
    model, path = demo / "camera/model.nearmark", sorted((demo / "camera/tuesday").iterdir())[40]
    [row] = command("score", model, path)
    with Robot(model, CompressedImage, "/image") as robot:
        best = robot.answer(CompressedImage(format="jpeg", data=path.read_bytes())).status[0].values[0]
    assert (best.key, best.value) == (row["landmark"], row["score"])
