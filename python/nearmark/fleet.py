"""Scores or locates many runs on a Ray cluster. It needs `pip install nearmark[ray]`."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import ray

from . import Model, _nearmark

_Path = str | os.PathLike[str]


def score(
    model: Model, runs: Iterable[_Path], out_dir: _Path, flags: Sequence[str] = (), *, cpus: int = 1
) -> dict[str, str]:
    """Writes what `nearmark score MODEL RUN... --out-dir OUT_DIR --skip-existing FLAGS` would, with a task a run.

    Each task reserves `cpus` CPUs, and works on that many threads.
    Every machine must see the runs, `out_dir` and this working directory under the same paths.
    Returns each run that failed, with the cause. A second call redoes only those.
    """
    return _spread("score", model, runs, out_dir, flags, cpus)


def locate(
    model: Model, runs: Iterable[_Path], out_dir: _Path, flags: Sequence[str] = (), *, cpus: int = 1
) -> dict[str, str]:
    """As `score`, for `nearmark locate`."""
    return _spread("locate", model, runs, out_dir, flags, cpus)


def _spread(
    verb: str, model: Model, runs: Iterable[_Path], out_dir: _Path, flags: Sequence[str], cpus: int
) -> dict[str, str]:
    if not isinstance(cpus, int) or cpus < 1:
        raise ValueError(f"`cpus` must be a whole number, 1 or more, not {cpus!r}")
    paths = [os.fspath(run) for run in runs]
    # Each task sees one run, so only here can two runs be found to share a table.
    _nearmark.check_tables(os.fspath(out_dir), paths)
    shared, task = ray.put(model.export().to_bytes()), ray.remote(num_cpus=cpus)(_task)
    options = ["--out-dir", os.fspath(out_dir), "--skip-existing", *flags]
    started = {run: task.remote(verb, shared, os.getcwd(), [*options, "--", run], cpus) for run in paths}
    failures = {}
    for run, outcome in started.items():
        try:
            failures[run] = ray.get(outcome)
        except ray.exceptions.RayError as error:
            failures[run] = str(error)
    return {run: cause for run, cause in failures.items() if cause}


def _task(verb: str, model: bytes, folder: str, arguments: list[str], cpus: int) -> str:
    """Gives the cause of a failure, or nothing. Ray itself runs the task again if its worker dies."""
    os.chdir(folder)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.nearmark")
        path.write_bytes(model)
        try:
            _nearmark.command([verb, str(path), *arguments], cpus)
        except RuntimeError as error:
            return str(error)
    return ""
