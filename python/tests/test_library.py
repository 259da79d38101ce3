import itertools
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
from rosbags.highlevel import AnyReader

import nearmark


def matrix(rows, model):
    return np.array([[float(row[name]) for name in model.landmarks] for row in rows])


@pytest.mark.parametrize("sensor,run", [("camera", "tuesday"), ("lidar", "tuesday"), ("laser", "tuesday.mcap")])
def test_a_run_and_its_frames_get_the_commands_scores(demo, command, sensor, run):
    path, run = demo / sensor / "model.nearmark", demo / sensor / run
    model, frames = nearmark.Model.load(path), [record.decode() for record in nearmark.Model.load(path).read(run)]
    expected = matrix(command("score", path, run, "--matrix"), model)
    assert expected.max() > 0.8
    with ThreadPoolExecutor(2) as pool:
        for scores in [model.score(run), model.score(iter(frames)), list(pool.map(model.score, frames))]:
            np.testing.assert_allclose(scores, expected, atol=1e-6)
    along = matrix(command("score", path, run, "--matrix", "--route"), model)
    np.testing.assert_allclose(model.score(run, route=True), along, atol=1e-6)


@pytest.mark.parametrize("kind", ["gray", "int", "rgb", "rgba", "deep", "float"])
def test_pixels_get_the_scores_of_their_file_whatever_their_strides(demo, command, camera, tmp_path, kind):
    gray = next(iter(nearmark.Run(demo / "camera/tuesday"))).decode().to_numpy()
    # Floats that use little of their range are stretched, and 8 bits are not.
    gray = (gray * (255 / gray.max())).astype(np.uint8)
    rgb = np.stack([gray, gray // 2, 255 - gray // 4], axis=-1)
    pixels = {
        "gray": gray,
        "int": gray.astype(int),
        "rgb": rgb,
        "rgba": np.dstack([rgb, np.full_like(gray, 255)]),
        "deep": gray.astype(np.uint16) + 20000,
        "float": gray / 255,
    }[kind]
    PIL.Image.fromarray(gray if kind in ("int", "float") else pixels).save(tmp_path / "frame.png")
    expected = matrix(command("score", demo / "camera/model.nearmark", tmp_path / "frame.png", "--matrix"), camera)[0]
    assert expected.max() > 0.3
    swapped = pixels.astype(pixels.dtype.newbyteorder())
    for array in [pixels, np.asfortranarray(pixels), pixels[::-1].copy()[::-1], pixels.repeat(2, 1)[:, ::2], swapped]:
        np.testing.assert_allclose(camera.score(nearmark.Image(array)), expected, atol=1e-6)


def test_other_frames_take_the_usual_shapes_and_types():
    ping = np.arange(20, dtype=np.int16).reshape(2, 10)
    for samples in [ping, ping.T, ping.tolist()]:
        np.testing.assert_array_equal(nearmark.Waveform(samples, 8000).to_numpy(), ping)
    assert nearmark.Image(np.array([[20000, 20100]], np.uint16)).to_numpy().tolist() == [[0, 255]]
    assert nearmark.Cloud(np.array([[1, 2, 3, 9], [np.nan, 0, 0, 9]])).to_numpy().tolist() == [[1, 2, 3]]
    assert nearmark.Scan([1, 0, 2], first_bearing=1, bearing_step=-1).to_numpy().tolist() == [2, np.inf, 1]


def test_locating_gives_the_commands_poses(demo, command, laser):
    run = demo / "laser/tuesday.mcap"
    records, scorer = list(nearmark.Run(run)), laser.scorer(route=True)
    tracked = [scorer.locate(record.decode(), record.odometry) for record in records]
    alone = [laser.locate(record.decode()) for record in records]
    for fixes, flags in [(alone, []), (laser.locate(run), []), (tracked, ["--route"])]:
        rows = command("locate", demo / "laser/model.nearmark", run, *flags)
        expected = [[float(row[key]) for key in ("x", "y", "heading")] for row in rows if row["x"]]
        assert len(expected) > 250
        np.testing.assert_allclose([[fix.x, fix.y, fix.heading] for fix in fixes if fix], expected, atol=1e-6)


def test_frame_numbers_are_given_only_to_those_who_ask_for_them(unposed):
    model, scans = unposed
    assert not model.can_locate and model.poses == [None] * len(model.landmarks)
    for call in [model.locate, model.scorer().locate, lambda scan: model.locate([scan])]:
        with pytest.raises(ValueError, match="trained with no poses"):
            call(scans[50])
    asked = {"frame_numbers": True, "min_confidence": 0}
    for fix in [model.locate(scans[50], **asked), model.scorer(**asked).locate(scans[50])]:
        assert fix.x == pytest.approx(50, abs=model.radius)


def test_a_map_made_without_poses_gives_its_landmarks_none(unposed):
    mapper = nearmark.Mapper()
    for scan in unposed[1]:
        mapper.add(scan)
    assert not mapper.model().can_locate and mapper.model().poses == [None] * len(mapper.landmarks) != []


def test_training_gives_the_commands_model_which_pickles(demo, laser):
    run = demo / "laser/monday.mcap"
    assert nearmark.train(run, radius=np.float32(2)).to_bytes() == laser.to_bytes()
    assert pickle.loads(pickle.dumps(laser)).to_bytes() == laser.to_bytes()
    frames = ((record.decode(), record.pose) for record in nearmark.Run(run))
    frames = itertools.chain(frames, [(next(laser.read(run)).decode(), None)])
    config, dock = {"learner": {"fit": False, "passes": 2}}, laser.poses[5]
    model = nearmark.train(frames, radius=2, landmarks={"dock": dock}, config=config)
    assert (model.landmarks, model.poses, model.config["learner"]["passes"]) == (["dock"], [dock], 2)
    assert model.evaluate(demo / "laser/tuesday.mcap")["ap"] > 0.8
    assert model.edit(rename={"dock": "lift"}).export().landmarks == ["lift"]


def test_the_mapper_and_loops_give_the_commands_closures(demo, command):
    run, mapper = demo / "laser/monday.mcap", nearmark.Mapper()
    expected = [(int(row["frame"]), int(row["match"])) for row in command("loops", run)]
    added = [mapper.add(record.decode(), odometry=record.odometry)[1] for record in nearmark.Run(run)]
    for closures in [nearmark.loops(run), [closure for closure in added if closure]]:
        assert expected and [(closure.frame, closure.match) for closure in closures] == expected
        assert np.linalg.eigvalsh(closures[-1].information).min() > 0
    assert nearmark.Mapper(resume=mapper.model()).landmarks == mapper.landmarks


def test_explanations_and_reports_show_in_a_notebook(demo, laser, tmp_path):
    frame = next(iter(nearmark.Run(demo / "laser/tuesday.mcap"))).decode()
    why = laser.explain(frame)
    assert why._repr_svg_().startswith("<svg") and why.score == laser.score(frame).max()
    assert sum(amount for _, amount in why.parts) == pytest.approx(why.raw, abs=1e-3)
    report = laser.report(demo / "laser/tuesday.mcap")
    report.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text() == report.html and "<h2>Poses" in report.html
    assert report._repr_html_().startswith("<iframe") and report._repr_html_().count('"') == 4


def test_the_learner_learns_and_pickles():
    rng = np.random.default_rng(1)
    bags = rng.integers(1, 21, (300, 3, 2))
    labels = (np.abs(bags - 10).max(axis=2) <= 4).any(axis=1).astype(float)
    learner = nearmark.Learner(sizes=[20, 20], shapes=[[2, 2]], algorithm="gd", step=0.5)
    before = np.abs(learner.predict(bags[200:]) - labels[200:]).mean()
    copy = pickle.loads(pickle.dumps(learner.partial_fit(bags[:200], labels[:200])))
    assert copy.trials == 200 and ((copy.predict(bags[200:]) > 0.4) == labels[200:]).mean() > 0.8 > 1 - before


@pytest.mark.parametrize(
    "call,kind,words",
    [
        (lambda model: nearmark.Model.load("nowhere"), FileNotFoundError, "nowhere"),
        (lambda model: nearmark.Model.from_bytes(b"text"), ValueError, "training makes one"),
        (lambda model: nearmark.train([], radius=-1), ValueError, "`radius` must be"),
        (lambda model: nearmark.train([], radious=1), ValueError, "`radious`"),
        (lambda model: nearmark.Run("a.wav", chanel=1), ValueError, "`chanel`"),
        (lambda model: nearmark.Image(np.zeros((2, 2, 7))), ValueError, "`pixels` must have the shape"),
        (lambda model: nearmark.Scan(["a", "b"], 0, 1), TypeError, "`ranges` must be"),
        (lambda model: nearmark.Scan(np.ma.array([1.0, 2], mask=[0, 1]), 0, 1), TypeError, "a plain array"),
        (lambda model: nearmark.Mapper(min_score=50), ValueError, "`min_score`"),
        (lambda model: nearmark.Mapper(gap=-1), ValueError, "`gap` must be 0 or more"),
        (lambda model: nearmark.loops("a.log", gap=-1), ValueError, "`gap` must be 0 or more"),
        (lambda model: model.scorer().top(nearmark.Scan([1, 2], 0, 1), -1), ValueError, "`count` must be 0 or more"),
        (lambda model: model.score(np.zeros((4, 4))), TypeError, "`frames` must be"),
        (lambda model: model.score(nearmark.Image(np.zeros((4, 4)))), ValueError, "camera"),
        (lambda model: model.locate([], min_confidence=2), ValueError, "`min_confidence`"),
        (lambda model: nearmark.Learner(sizes=[9], shapes=[[1]]).partial_fit([[[1]]], []), ValueError, "`labels`"),
    ],
)
def test_errors_are_ordinary_and_name_pythons_arguments(laser, call, kind, words):
    with pytest.raises(kind, match=re.escape(words)):
        call(laser)


def test_ctrl_c_stops_training(demo):
    """The timer can fire only if the GIL is released, and a thousand passes would take many minutes."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(1.0, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            nearmark.train(demo / "laser/monday.mcap", radius=0.2, config={"learner": {"passes": 1000, "fit": False}})
    finally:
        timer.cancel()


@pytest.mark.parametrize("bag,sensor", [("ros/plain.mcap", "laser"), ("clouds/ros2.mcap", "lidar")])
def test_live_messages_give_the_frames_of_their_bag(root, demo, bag, sensor):
    feed, path = nearmark.Model.load(demo / sensor / "model.nearmark").ros_feed(), root / "fixtures" / bag
    with AnyReader([path]) as reader:
        added = [feed.add(it.topic, it.msgtype, bytes(data)) for it, _, data in reader.messages()]
    live = [record for record in added if record and record.decode().sensor == sensor]
    recorded = list(nearmark.Run(path, topic=live[0].source.split()[0]))
    assert [it.source for it in live] == [it.source for it in recorded]
    for a, b in zip(live, recorded):
        np.testing.assert_array_equal(a.decode().to_numpy(), b.decode().to_numpy())


def test_a_message_in_the_wrong_frame_spoils_no_later_one(root, demo):
    feed = nearmark.Model.load(demo / "lidar/model.nearmark").ros_feed()
    with AnyReader([root / "fixtures/clouds/ros2.mcap"]) as reader:
        topic, _, data = next(it for it in reader.messages() if it[0].msgtype.endswith("PointCloud2"))
        cloud = reader.deserialize(data, topic.msgtype)
        cloud.header.frame_id = "map"
        wrong = bytes(reader.typestore.serialize_cdr(cloud, topic.msgtype))
    with pytest.raises(ValueError, match="fixed to the ground"):
        feed.add(topic.topic, topic.msgtype, wrong)
    assert len(feed.add(topic.topic, topic.msgtype, bytes(data)).decode().to_numpy()) > 0


def test_top_names_the_highest_scores(demo):
    model = nearmark.Model.load(demo / "laser/model.nearmark")
    frame = next(model.read(demo / "laser/tuesday.mcap")).decode()
    ranked = sorted(zip(model.landmarks, model.score(frame)), key=lambda it: -it[1])
    assert model.scorer().top(frame, 3) == ranked[:3]


def test_the_stubs_match_the_module(tmp_path):
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "nearmark._nearmark"], check=True, cwd=tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_docs_examples_run(root, demo, monkeypatch, page):
    monkeypatch.chdir(demo.parent)
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)  # noqa: S102
    assert names["fix"].confidence > 0.9
