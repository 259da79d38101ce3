"""The node against real rclpy and Fast DDS."""

import cmath
import copy
import math
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

rclpy = pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as AnyType
from rcl_interfaces.srv import GetParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, LaserScan
from std_msgs.msg import Bool, Header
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
    "/nearmark/lost": Bool,
}
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# PyPI has no ros2cli, launch or tf2_msgs.
STAND_INS = Path(__file__).with_name("stand_ins")


class Robot:
    """Publishes frames to a node in another process, and keeps all that the node says."""

    def __init__(self, model, kind, topic, /, **parameters):
        program = Path(sys.executable).with_name("nearmark-node")
        words = [word for name, value in {"model": model, **parameters}.items() for word in ("-p", f"{name}:={value}")]
        self.start([program, "--ros-args", *words], kind, topic)

    def start(self, command, kind, topic, namespace=""):
        self.process = subprocess.Popen(command)
        self.node, self.heard = rclpy.create_node("robot", namespace=namespace), {name: [] for name in TOPICS}
        for name, heard in self.heard.items():
            self.node.create_subscription(TOPICS[name], name if name == "/diagnostics" else name[1:], heard.append, 1000)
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
        client = self.node.create_client(kind, f"nearmark/{name}")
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


def mounting(frame, turn, offset=0j, parent="base_link"):
    """A serialised TFMessage that turns and shifts `frame` on the robot."""
    store = get_typestore(Stores.LATEST)

    def new(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    rotation = new("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(turn / 2), math.cos(turn / 2))
    place = new("geometry_msgs/Transform", new("geometry_msgs/Vector3", offset.real, offset.imag, 0.0), rotation)
    header = new("std_msgs/Header", new("builtin_interfaces/Time", 1, 0), parent)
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
def test_a_turned_scanner_gives_the_same_poses_through_tf(recorded, monkeypatch, topic):
    monkeypatch.setenv("PYTHONPATH", str(STAND_INS), prepend=os.pathsep)
    model, scans, expected = recorded
    scans, turn = copy.deepcopy(scans[:20]), 0.5
    for scan in scans:
        scan.header.frame_id, scan.angle_min, scan.angle_max = "turned", scan.angle_min - turn, scan.angle_max - turn

    robot = Robot(model, LaserScan, "/scan", topic="''", map_frame="site", top=1)
    tf = robot.node.create_publisher(AnyType, topic, LATCHED)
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
        refused += [("auto_relocalise", 1), ("lost_distance", 0), ("lost_angle", -1), ("map_topic", "other")]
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


# Where the scanner of `Nav2` stands on its robot, and how it is turned.
OFFSET, TURN = 0.6 + 0.3j, 0.5


@pytest.fixture(scope="module")
def site(demo):
    """The grid that Monday's scans draw, as map_server would publish it, and the scanner's true poses on Tuesday."""
    beams = []
    for record in list(nearmark.Run(demo / "laser/monday.mcap")):
        ranges, (x, y, *_, heading) = record.decode().to_numpy(), record.pose
        bearings = heading + np.linspace(-math.pi / 2, math.pi / 2, len(ranges))
        returns = np.isfinite(ranges)
        beams.append((complex(x, y), ranges[returns] * np.exp(1j * bearings[returns])))
    ends, side = np.concatenate([start + reach for start, reach in beams]), 0.05
    corner = complex(ends.real.min() - 1, ends.imag.min() - 1)
    cells = np.full([int((ends - corner).imag.max() / side) + 20, int((ends - corner).real.max() / side) + 20], -1, np.int8)
    passed = [(start + np.outer(reach, np.linspace(0, 1, 200)), 0) for start, reach in beams]
    for points, value in [*passed, (ends, 100)]:
        cells[((points - corner).imag / side).astype(int), ((points - corner).real / side).astype(int)] = value
    grid = OccupancyGrid(header=Header(frame_id="floor"), data=cells.ravel().tolist())
    grid.info.height, grid.info.width, grid.info.resolution = *cells.shape, side
    grid.info.origin.position.x, grid.info.origin.position.y = corner.real, corner.imag
    return grid, [record.pose for record in nearmark.Run(demo / "laser/tuesday.mcap")]


@pytest.fixture(scope="module")
def guide(root, tmp_path_factory):
    """Builds the package as the guide says. Gives its workspace, and a command for each of the guide's later blocks."""
    wheels = list(root.glob("target/wheels/*.whl"))
    if not wheels:
        pytest.skip("there is no wheel for colcon to install; see .ci/python")
    workspace = tmp_path_factory.mktemp("workspace")
    (workspace / "src").mkdir()
    (workspace / "src/nearmark").symlink_to(root)
    build, *later = re.findall(r"```sh\n(.*?)```", (root / "docs/guides/nav2.md").read_text(), re.DOTALL)
    folder, stand_ins, tools, wheel = (shlex.quote(str(it)) for it in (workspace, STAND_INS, sys.prefix, wheels[0]))
    start = f"cd {folder}; export PATH={stand_ins}:{tools}/bin:$PATH PYTHONPATH={stand_ins} CMAKE_PREFIX_PATH={tools}\n"
    colcon = f'colcon() {{ command colcon "$@" --cmake-args -DNEARMARK_WHEEL={wheel}; }}\n'
    subprocess.run(["sh", "-ec", start + colcon + build], check=True)
    start += ". install/setup.sh\n"
    return workspace, start, [["sh", "-ec", start + block.replace("ros2 ", "exec ros2 ")] for block in later]


class Nav2(Robot):
    """A robot with map_server, tf, odometry and an AMCL that believes what it is told."""

    def __init__(self, command, namespace, scans, truths, frame="floor"):
        self.start(command, LaserScan, "scan", namespace)
        self.scans, self.truths, self.frame, self.time, self.wheels = scans, truths, frame, 100, (5 - 3j, 1.0)
        self.map = self.node.create_publisher(OccupancyGrid, "map", LATCHED)
        self.amcl = self.node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", LATCHED)
        self.odometry = self.node.create_publisher(Odometry, "odom", 10)
        self.tf = self.node.create_publisher(AnyType, "tf_static", LATCHED)
        self.tf.publish(mounting("mast", TURN, OFFSET - cmath.rect(0.2, TURN)))
        self.tf.publish(mounting("turned", 0.0, 0.2 + 0j, parent="mast"))

    def __enter__(self):
        return self

    def says(self, text):
        self.until(lambda: any(text in it.message for report in self.heard["/diagnostics"][-1:] for it in report.status))

    def connect(self):
        self.until(lambda: all(it.get_subscription_count() for it in (self.frames, self.amcl, self.odometry, self.tf)))
        # When this cut message has been counted, the mounting before it has been read.
        self.tf.publish(mounting("cut", 0.0)[:20])
        self.until(lambda: self.heard["/diagnostics"] and self.count("failed") == 1)

    def truth(self, at):
        x, y, *_, heading = self.truths[at]
        return complex(x, y) - OFFSET * cmath.rect(1, heading), heading

    def step(self, at, rolled_from=None, believed=None):
        """Takes a scan at this frame of the lap. The wheels turn only if it rolled there."""
        self.time += 1
        if rolled_from is not None:
            (start, before), (end, after), (place, heading) = self.truth(rolled_from), self.truth(at), self.wheels
            self.wheels = place + (end - start) * cmath.rect(1, heading - before), heading + after - before
        scan = stamped(self.scans[at], self.time)
        scan.header.frame_id, scan.angle_min, scan.angle_max = "turned", scan.angle_min - TURN, scan.angle_max - TURN

        def placed(message, frame, place, heading):
            message.header, pose = Header(stamp=scan.header.stamp, frame_id=frame), message.pose.pose
            pose.position.x, pose.position.y = place.real, place.imag
            pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)
            return message

        self.odometry.publish(placed(Odometry(child_frame_id="base_link"), "odom", *self.wheels))
        if believed is not None:
            self.amcl.publish(placed(PoseWithCovarianceStamped(), self.frame, *self.truth(believed)))
        # A call takes several turns of the node's executor, so by its end those have been read.
        self.call(ListParameters, "list_parameters")
        self.answer(scan)

    def assert_sent(self, count, at):
        self.until(lambda: len(self.heard["/initialpose"]) >= count)
        [sent] = self.heard["/initialpose"][count - 1 :]
        (_, x, y, heading, *_), (place, true_heading) = numbers(sent), self.truth(at)
        assert abs(complex(x, y) - place) < 0.15 and abs(math.remainder(heading - true_heading, math.tau)) < 0.05
        assert sent.header.frame_id == self.frame

    def changes(self):
        return [it.data for it in self.heard["/nearmark/lost"] if it.data or self.heard["/nearmark/lost"][0] is not it]


def test_colcon_installs_what_the_ament_index_and_the_shell_find(root, guide):
    workspace, start, _ = guide
    script = "import ament_index_python as a, nearmark; print(a.get_package_prefix('nearmark'), nearmark.__file__)"
    found = subprocess.check_output(["sh", "-ec", f'{start}python -c "{script}"; command -v nearmark-node'], text=True)
    assert [Path(it).is_relative_to(workspace / "install") for it in found.split()] == [True] * 3, found
    assert ElementTree.parse(root / "package.xml").findtext("version") == nearmark.__version__


def test_the_launch_file_has_the_nodes_parameters_and_defaults(guide):
    def parameters(line):
        robot = Nav2(["sh", "-ec", f"{guide[1]}exec ros2 {line}"], "", [], [])
        with robot:
            robot.says("no map has come on /map")
            names = robot.call(ListParameters, "list_parameters").result.names
            values = robot.call(GetParameters, "get_parameters", names=names).values
        return dict(zip(names, map(parameter_value_to_python, values)))

    launched, run = parameters("launch nearmark node_launch.py"), parameters("run nearmark nearmark-node")
    declared = re.findall(r'^    "(\w+)":', (Path(nearmark.__file__).parent / "node_launch.py").read_text(), re.MULTILINE)
    assert launched == run and set(run) - set(declared) <= {"start_type_description_service"} and set(declared) <= set(run)


def test_it_starts_from_the_map_and_rescues_a_kidnapped_robot(recorded, site, guide):
    with Nav2(guide[2][0], "robot1", recorded[1], site[1]) as robot:
        robot.map.publish(OccupancyGrid())
        robot.says("/robot1/map: the map has 0 cells")
        walled = copy.deepcopy(site[0])
        walled.data = [100] * len(walled.data)
        robot.map.publish(walled)
        robot.says("free")
        assert "yaml" not in robot.relocalise().message

        robot.map.publish(site[0])
        robot.until(lambda: "learning the map on /robot1/map" in robot.relocalise().message)
        robot.connect()
        robot.map.publish(site[0])
        # AMCL publishes seldom, and the robot goes well beyond `lost_distance` in between.
        for at in range(10, 30):
            robot.step(at, rolled_from=at - 1, believed=at if at % 10 == 0 else None)
        robot.says("AMCL agrees")
        assert robot.changes() == []

        # It is carried off, and AMCL goes on from where it was.
        for at in range(150, 158):
            robot.step(at, rolled_from=at - 1, believed=at - 120)
        robot.says("AMCL is lost: it is")
        assert robot.heard["/diagnostics"][-1].status[1].level == DiagnosticStatus.ERROR
        assert robot.changes() == [True] and not robot.heard["/initialpose"]
        assert robot.set("max_age", 100).successful and robot.relocalise().success
        robot.assert_sent(1, 157)
        robot.step(157, believed=157)
        robot.until(lambda: robot.changes() == [True, False])

        # Now its wheels stand still, so AMCL says nothing at all.
        assert robot.set("auto_relocalise", True).successful
        for _ in range(8):
            robot.step(20)
        robot.assert_sent(2, 20)
        robot.step(20, believed=20)
        robot.until(lambda: robot.changes() == [True, False, True, False])
        robot.assert_sent(2, 20)
        assert robot.call(GetParameters, "get_parameters", names=["use_sim_time"]).values[0].bool_value

        # It must exit cleanly, even in the middle of learning another map.
        other = copy.deepcopy(site[0])
        other.info.origin.position.x += 1
        robot.map.publish(other)
        robot.until(lambda: "learning" in robot.relocalise().message)


def test_a_model_of_a_maps_file_gives_amcl_its_first_pose(recorded, site, guide):
    workspace, info = guide[0], site[0].info
    cells = np.reshape(site[0].data, (info.height, info.width))[::-1]
    gray = np.select([cells == 0, cells == 100], [254, 0], 205).astype(np.uint8)
    (workspace / "map.pgm").write_bytes(f"P5 {info.width} {info.height} 255\n".encode() + gray.tobytes())
    (workspace / "map.yaml").write_text(
        f"image: map.pgm\nresolution: 0.05\norigin: [{info.origin.position.x}, {info.origin.position.y}, 0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25\n"
    )
    with Nav2(guide[2][1], "", recorded[1], site[1], frame="map") as robot:
        robot.connect()
        robot.says("AMCL has not been compared")
        assert robot.set("max_age", 100).successful
        for _ in range(6):
            robot.step(20)
        robot.assert_sent(1, 20)
