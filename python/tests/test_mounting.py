"""The robot's pose, from that of its scanner."""

import math
from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header

from nearmark import messages
from nearmark.mounting import Mounting


def link(parent, child, x=0.0, y=0.0, is_upside_down=False):
    made = TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
    made.transform.translation.x, made.transform.translation.y = x, y
    made.transform.rotation.x, made.transform.rotation.w = float(is_upside_down), float(not is_upside_down)
    return made


@pytest.mark.parametrize(
    ("links", "offset"),
    [
        ([link("odom", "base_link", 9.0)], None),
        ([link("base_link", "laser", math.nan)], None),
        ([link("/base_link", "/plate", 1.0, is_upside_down=True), link("plate", "laser", y=2.0)], 1 - 2j),
        ([link("map", "r1/odom", 9.0), link("r1/odom", "chassis", 9.0), link("chassis", "laser", 1.0)], 1),
        ([link("base_footprint", "r1/base_link", 9.0), link("r1/base_link", "laser", 1.0)], 1),
        ([link("base_link", "laser", 1.0), link("laser", "base_link", -1.0)], 1),
    ],
)
def test_the_offset_is_from_the_robots_base(links, offset):
    mounting = Mounting()
    mounting.add(links, is_global=True)
    assert mounting.offset("laser") == offset


def test_a_namespace_outranks_the_global_tf_and_two_scanners_have_no_offset():
    mounting = Mounting()
    mounting.add([link("base_link", "front", 1.0)], is_global=False)
    mounting.add([link("base_link", "front", 9.0), link("base_link", "rear", -1.0)], is_global=True)
    assert [mounting.offset(it) for it in ("front", "rear", "front")] == [1, 0, 0]


def test_a_model_of_a_drive_has_learned_the_offset(laser):
    assert not laser.is_from_map


def test_an_unsure_heading_swings_the_robot_about_its_scanner():
    fix = SimpleNamespace(x=1.0, y=5.0, z=0.0, heading=math.pi / 2, covariance=[[1, 0], [0, 1]], heading_variance=3)
    pose = messages.pose(Header(), fix, [0, 1], offset=2 + 0j).pose
    assert messages.planar(pose.pose) == pytest.approx((1, 3, math.pi / 2))
    spread = {at: it for at, it in enumerate(pose.covariance) if abs(it) > 1e-9}
    assert spread == pytest.approx({0: 13, 5: 6, 7: 1, 30: 6, 35: 3})
