"""Pickles, and pools of processes."""

import multiprocessing
import pickle

import numpy as np
import PIL.Image
import pytest

import nearmark


def copied(value):
    copy = pickle.loads(pickle.dumps(value))
    assert type(copy) is type(value)
    return copy


def fields(value):
    found = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
    return {name: it for name, it in found.items() if not callable(it)}


def every_kind_of_work(model, run):
    records = list(model.read(run))[:60]
    frames, mapper = [record.decode() for record in records], nearmark.Mapper(radius=2)
    for record in records:
        mapper.add(record.decode(), record.pose)
    posed = [(record.decode(), record.pose) for record in records]
    trained = nearmark.train(posed, radius=2, config={"learner": {"fit": False}})
    learner = nearmark.Learner(sizes=[9], shapes=[[1]]).partial_fit([[[1]], [[8]]], [1, 0])
    return [
        model.score(run),
        model.score(frames),
        model.score(frames[0]),
        [fix and fix.x for fix in model.locate(frames, route=True)],
        model.evaluate(run),
        model.explain(frames[0]).svg,
        trained.to_bytes(),
        trained.edit(landmarks={"dock": records[9].pose}).to_bytes(),
        nearmark.Mapper(resume=mapper.model()).landmarks,
        learner.predict([[[1]]]),
        len(nearmark.loops(run)),
    ]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_does_all_that_its_parent_has_done(demo, laser, method):
    run = nearmark.Run(demo / "laser/tuesday.mcap")
    expected = every_kind_of_work(laser, run)
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_equal(pool.apply_async(every_kind_of_work, (laser, run)).get(300), expected)
        [fixes] = pool.map_async(laser.locate, [run]).get(300)
        assert [fix and fields(fix) for fix in fixes] == [fix and fields(fix) for fix in laser.locate(run)]
        with pytest.raises(FileNotFoundError, match="nowhere"):
            pool.apply_async(laser.score, ("nowhere",)).get(300)


def test_results_pickle(demo, laser):
    run = demo / "laser/monday.mcap"
    record = next(laser.read(run))
    frame = record.decode()
    for value in [record, laser.locate(frame), laser.explain(frame), laser.report(run), nearmark.loops(run)[-1]]:
        assert fields(value)
        np.testing.assert_equal(fields(copied(value)), fields(value))
    assert fields(laser.locate(copied(copied(record)).decode())) == fields(laser.locate(frame))


def test_a_run_pickles_with_its_options(demo):
    run = nearmark.Run(demo / "camera/monday", poses=demo / "camera/monday.tum")
    assert [it.pose for it in copied(run)] == [it.pose for it in run] and next(iter(run)).pose


def test_frames_pickle():
    values = np.random.default_rng(1).integers(1, 200, (6, 8, 3))
    images = [nearmark.Image(it) for it in [values, values[..., 0], values / 7, values * 99]]
    others = [nearmark.Scan([1, 0, 2], 1, -1), nearmark.Waveform(values[0], 8000), nearmark.Cloud(values[0])]
    for frame in images + others:
        np.testing.assert_array_equal(copied(frame).to_numpy(), frame.to_numpy())


def test_a_pickled_frame_keeps_its_colours(demo, tmp_path):
    for record in list(nearmark.Run(demo / "camera/monday"))[:20]:
        gray = record.decode().to_numpy()
        PIL.Image.fromarray(np.dstack([gray, gray[::-1], gray[:, ::-1]])).save(tmp_path / f"{record.index}.png")
    model = nearmark.train(tmp_path, config={"extract": {"colour": True}, "learner": {"fit": False}})
    frames = [record.decode() for record in model.read(tmp_path)]
    np.testing.assert_array_equal(model.score(map(copied, frames)), model.score(tmp_path))
    assert model.score(frames).max() > 0.3


def test_a_damaged_frames_record_pickles_and_fails_when_it_is_decoded(tmp_path):
    (tmp_path / "0.png").write_bytes(b"\x89PNG\r\n\x1a\n cut short")
    record = copied(next(iter(nearmark.Run(tmp_path))))
    with pytest.raises(ValueError, match=r"0\.png"):
        record.decode()
