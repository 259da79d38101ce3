"""What Python adds to scoring a 640 x 480 frame, and what a second thread gains.

nearmark demo
python benches/binding.py nearmark-demo/camera
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import nearmark

FRAMES = 256


def race(*jobs: Callable[[], object]) -> list[float]:
    """The least milliseconds that each job takes for a frame. They take turns, so other load falls on all alike."""

    def once(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        return 1e3 * (time.perf_counter() - start) / FRAMES

    return [min(times) for times in zip(*([once(job) for job in jobs] for _ in range(30)))]


def main() -> None:
    # A batch of ready frames is then a plain loop of the Rust call.
    os.environ["RAYON_NUM_THREADS"] = "1"
    model = nearmark.Model.load(Path(sys.argv[1], "model.nearmark"))
    small = next(model.read(Path(sys.argv[1], "tuesday"))).decode().to_numpy()
    rows, columns = (np.arange(size) * own // size for size, own in zip((480, 640), small.shape))
    pixels = np.ascontiguousarray(small[np.ix_(rows, columns)])
    batch = [nearmark.Image(pixels)] * FRAMES

    def loop(count: int) -> None:
        for _ in range(count):
            model.score(nearmark.Image(pixels))

    with ThreadPoolExecutor(2) as pool:
        rust, one, two = race(
            lambda: model.score(batch), lambda: loop(FRAMES), lambda: list(pool.map(loop, [FRAMES // 2] * 2))
        )
    print(f"from an array in Python / the Rust call: {one / rust:.2f}x ({one:.3f} / {rust:.3f} ms)")
    print(f"one Python thread / two: {one / two:.2f}x")


if __name__ == "__main__":
    main()
