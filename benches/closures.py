"""Compares `nearmark loops` with MapClosures on one drive of clouds, for accuracy and time.

    pip install . map-closures
    python benches/closures.py RADIUS TURN RUN...

The runs are folders' tables of cloud files with true poses, and are taken as one drive. nearmark gets no poses.
MapClosures needs odometry for its local maps, so it is given the true poses, and is tried with several sizes of map.
A closure between two of its maps counts for every frame of the later one.

A frame is a revisit if one at least 30 older is within half the radius, and within TURN degrees. A closure is right if
its pose is within half the radius and 20 degrees.
"""

import cmath
import csv
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from map_closures.config import MapClosuresConfig
from map_closures.map_closures import MapClosures
from numpy.typing import NDArray

import nearmark

GAP, MAP_METRES = 30, (10, 20, 50, 100)
Matrix = NDArray[np.float64]
# The later frame, the earlier one, and the later one's pose as seen from the earlier.
Closure = tuple[int, int, Matrix]


def matrix(x: float, y: float, heading: float) -> Matrix:
    turn = cmath.exp(1j * heading)
    return np.array([[turn.real, -turn.imag, 0, x], [turn.imag, turn.real, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


def is_within(a: Matrix, b: Matrix, metres: float, degrees: float) -> bool:
    step = np.linalg.solve(a, b)
    return math.hypot(*step[:2, 3]) <= metres and abs(math.degrees(math.atan2(step[1, 0], step[0, 0]))) <= degrees


def ours(files: list[Path]) -> Iterator[Closure]:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run.csv")
        run.write_text("".join(f"{line}\n" for line in ["file", *files]))
        table = subprocess.run(["nearmark", "loops", run], check=True, capture_output=True, text=True).stdout
    for row in csv.DictReader(table.splitlines()):
        if row["match"]:
            yield int(row["frame"]), int(row["match"]), matrix(*(float(row[key]) for key in ("x", "y", "heading")))


def theirs(clouds: list[Matrix], poses: list[Matrix], metres: float) -> Iterator[Closure]:
    config, starts = MapClosuresConfig(), [0]
    for at, pose in enumerate(poses):
        if not is_within(poses[starts[-1]], pose, metres, 180):
            starts.append(at)
    maps, peer = [range(*ends) for ends in zip(starts, [*starts[1:], len(poses)])], MapClosures(config)
    local = [np.linalg.solve(poses[own[0]], poses[at]) for own in maps for at in own]
    for number, own in enumerate(maps):
        points = np.concatenate([clouds[at] @ local[at][:3, :3].T + local[at][:3, 3] for at in own])
        best = peer.get_best_closure(number, points)
        for at in own if best.number_of_inliers > config.inliers_threshold else []:
            here = np.linalg.solve(best.pose, local[at])
            old = [it for it in maps[best.source_id] if it <= at - GAP]
            if old:
                match = old[np.argmin([math.dist(local[it][:2, 3], here[:2, 3]) for it in old])]
                yield at, match, np.linalg.solve(local[match], here)


def main() -> None:
    radius, turn = map(float, sys.argv[1:3])
    records = [(Path(run).resolve().parent, record) for run in sys.argv[3:] for record in nearmark.Run(run)]
    files = [folder / record.source for folder, record in records]
    poses = [matrix(pose[0], pose[1], pose[-1]) for _, record in records if (pose := record.pose)]
    clouds = [np.asarray(record.decode().to_numpy(), np.float64) for _, record in records]
    revisits = {
        at
        for at in range(GAP, len(poses))
        if any(is_within(old, poses[at], radius / 2, turn) for old in poses[: at - GAP + 1])
    }
    rivals = {f"MapClosures, maps of {metres} m": theirs(clouds, poses, metres) for metres in MAP_METRES}
    for name, closures in ({"nearmark": ours(files)} | rivals).items():
        start = time.perf_counter()
        given = list(closures)
        each = 1e3 * (time.perf_counter() - start) / len(poses)
        right = {at for at, old, pose in given if is_within(poses[old] @ pose, poses[at], radius / 2, 20)}
        recall, precision = len(right & revisits) / len(revisits), len(right) / max(len(given), 1)
        print(f"{name}: {len(given)} closures, recall {recall:.2f}, precision {precision:.2f}, {each:.1f} ms a frame")


if __name__ == "__main__":
    main()
