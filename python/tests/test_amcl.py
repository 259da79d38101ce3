"""When AMCL counts as lost."""

import math

from nearmark.amcl import Pose, Watch

HERE, THERE, ELSEWHERE = Pose(1, 2, 3.1), Pose(9, 2, 3.1), Pose(1, 9, 3.1)
STILL = Pose(0, 0, 0)


def see(watch, time, pose, odometry=STILL):
    moment = watch.add_frame(time, odometry)
    watch.add_fix(moment, pose, (0.5, 0.26))
    return watch.confirms(moment)


def told(pose, time=0):
    watch = Watch()
    watch.add_amcl(time, pose)
    return watch


def test_wrong_poses_that_are_few_or_disagree_raise_no_alarm():
    watch = told(HERE)
    for time, pose in enumerate([THERE, THERE, HERE, THERE, THERE, ELSEWHERE, THERE, ELSEWHERE, THERE, THERE]):
        assert not see(watch, time, pose) and not watch.is_lost
    assert see(watch, 10, THERE) and "8.0 m" in watch.verdict


def test_a_wrong_heading_is_lost_and_one_across_pi_is_not():
    for heading, is_lost in [(-3.1, False), (3.1 - math.pi, True)]:
        watch = told(HERE._replace(heading=heading))
        assert [see(watch, time, HERE) for time in range(3)] == [False, False, is_lost]


def test_a_pose_is_compared_at_its_own_time_however_late_or_old():
    watch = Watch()
    for time in range(1000):
        assert not see(watch, time, Pose(0, time, math.pi / 2), odometry=Pose(time, 0, 0))
        if time == 20:
            watch.add_amcl(5, Pose(0, 5, math.pi / 2))
    assert watch.verdict == "AMCL agrees"


def test_with_no_odometry_only_poses_of_one_scan_are_compared():
    watch = told(HERE)
    assert not any(see(watch, time, THERE, None) for time in range(9))
    watch.add_amcl(7, HERE)
    watch.add_amcl(7, HERE)
    assert not watch.is_lost
    watch.add_amcl(9, HERE)
    assert see(watch, 9, THERE, None)


def test_amcl_is_not_set_again_until_it_answers():
    watch = told(HERE)
    assert [see(watch, time, THERE) for time in range(3)][-1]
    watch.was_set()
    watch.add_amcl(0, HERE)
    assert not any(see(watch, time, THERE) for time in range(3, 9)) and watch.is_lost
    watch.add_amcl(9, HERE)
    assert [see(watch, time, THERE) for time in range(9, 12)][-1]


def test_a_pose_is_forgotten_when_time_starts_again_or_amcl_ends():
    watch = told(HERE, 100)
    see(watch, 100, HERE)
    assert not any(see(watch, time, THERE) for time in range(5))
    watch.set_running(True)
    assert [see(watch, time, THERE) for time in range(5, 8)][-1] and "no pose" in watch.verdict
    watch.set_running(False)
    assert not watch.is_lost and not any(see(watch, time, THERE) for time in range(8, 12))
