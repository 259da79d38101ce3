"""Many runs on a local Ray cluster."""

import os
import shutil
import signal
import threading
from pathlib import Path

import pytest

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
ray = pytest.importorskip("ray")

from nearmark import fleet


@pytest.fixture(scope="module", autouse=True)
def cluster(only_loopback):
    ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=10**8, _node_ip_address="127.0.0.1")
    yield
    ray.shutdown()


@pytest.fixture
def runs(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo / "laser/week", "week")
    return sorted(map(str, Path("week").iterdir()))


def tables(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_bad_run_fails_alone_and_a_second_call_redoes_only_that(demo, command, laser, runs):
    Path("bad.mcap").write_text("not a bag")
    failures = fleet.score(laser, ["bad.mcap", *runs], "ray", ["--top", "2"])
    assert list(failures) == ["bad.mcap"] and "bad.mcap" in failures["bad.mcap"]
    written = {path: path.stat().st_mtime_ns for path in Path("ray").iterdir()}
    shutil.copy(runs[0], "bad.mcap")
    assert fleet.score(laser, ["bad.mcap", *runs], "ray", ["--top", "2"]) == {}
    assert len(written) == 3 and all(path.stat().st_mtime_ns == time for path, time in written.items())
    command("score", demo / "laser/model.nearmark", "bad.mcap", *runs, "--out-dir", "plain", "--top", "2")
    assert tables("ray") == tables("plain")
    with pytest.raises(ValueError, match="would both be written"):
        fleet.score(laser, ["a.bag", "a.mcap"], "ray")


@pytest.mark.parametrize("cpus", [1, 2])
def test_a_task_works_on_as_many_threads_as_it_reserves(laser, runs, monkeypatch, cpus):
    def counted(*arguments, task=fleet._task):
        failure = task(*arguments)
        return failure or f"{ray.get_runtime_context().get_assigned_resources()['CPU']:g} CPUs, {threads()} threads"

    def own_task(run):
        laser.score(run)
        return threads()

    def threads():
        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
        return sum(name.startswith("nearmark-") for name in names)

    assert ray.get(ray.remote(num_cpus=cpus)(own_task).remote(os.path.abspath(runs[0]))) == cpus
    monkeypatch.setattr(fleet, "_task", counted)
    assert fleet.locate(laser, runs[:1], "ray", cpus=cpus) == {runs[0]: f"{cpus} CPUs, {cpus} threads"}


def test_a_worker_that_is_killed_midway_loses_nothing(demo, command, laser, runs):
    runs = [shutil.copy(run, f"{copy}_{Path(run).name}") for run in runs for copy in range(4)]
    workers = set(ray.get([ray.remote(lambda: os.getpid()).remote() for _ in range(50)]))
    killed, done = [], threading.Event()

    def is_reading(worker):
        try:
            return any(link.readlink().suffix == ".mcap" for link in Path(f"/proc/{worker}/fd").iterdir())
        except OSError:
            return False

    def kill_one():
        while not killed and not done.wait(0.001):
            for worker in filter(is_reading, workers):
                os.kill(worker, signal.SIGKILL)
                killed.append(worker)

    watcher = threading.Thread(target=kill_one)
    watcher.start()
    try:
        failures = fleet.locate(laser, runs, "ray", ["--route"])
    finally:
        done.set()
        watcher.join()
    command("locate", demo / "laser/model.nearmark", *runs, "--out-dir", "plain", "--route")
    assert killed and failures == {} and tables("ray") == tables("plain")
