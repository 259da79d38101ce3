"""Times nearmark's kernel beside OpenBLAS, and its learner beside Vowpal Wabbit, on one thread.

pip install numpy threadpoolctl vowpalwabbit
python benches/rivals.py
"""

import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import threadpoolctl
import vowpalwabbit

SIZE, HALF, POINTS = 1 << 16, 32, 20
Bag = list[list[int]]


def cargo(*words: str) -> str:
    one_thread = os.environ | {"RAYON_NUM_THREADS": "1"}
    return subprocess.run(["cargo", *words], check=True, stdout=subprocess.PIPE, text=True, env=one_thread).stdout


def best(job: Callable[[], object], rounds: int = 5) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def kernel() -> None:
    line = cargo("bench", "--quiet", "--bench", "speed", "--", "kernel")
    ours, landmarks, cells, shifts = map(float, re.findall(r"[\d.]+", line))
    rng, frames = np.random.default_rng(1), 64
    tables = rng.random((int(cells), int(landmarks)), np.float32)
    batch = rng.random((frames * int(shifts), int(cells)), np.float32)
    with threadpoolctl.threadpool_limits(1):
        batched = 1e3 * best(lambda: batch @ tables) / frames
        single = 1e3 * best(lambda: batch[: int(shifts)] @ tables)
    print(f"sgemm on {frames} frames at once / the kernel: {batched / ours:.2f}x ({batched:.2f} / {ours:.2f} ms a frame)")
    print(f"sgemm on one frame / the kernel: {single / ours:.2f}x")


def explicit(bag: Bag, label: float) -> str:
    """Every box that covers a point, as one feature."""
    offsets = range(-HALF, HALF + 1)
    features = (
        f"{(x + dx - 1) * SIZE + y + dy - 1}:{(1 - (abs(dx) + abs(dy)) / (2 * HALF)) / len(bag):.6f}"
        for x, y in bag
        for dx in offsets
        for dy in offsets
    )
    return f"{label} | {' '.join(features)}"


def learner() -> None:
    rng = random.Random(1)
    bags = [[[rng.randint(1 + HALF, SIZE - HALF) for _ in range(2)] for _ in range(POINTS)] for _ in range(2000)]
    with tempfile.TemporaryDirectory() as folder:
        trials, config = Path(folder, "bags.jsonl"), Path(folder, "config.json")
        trials.write_text("".join(json.dumps({"bag": bag, "label": rng.random()}) + "\n" for bag in bags))
        config.write_text(json.dumps({"sizes": [SIZE, SIZE], "shapes": [[HALF, HALF]], "algorithm": "gd", "eta": 0.01}))
        cargo("build", "--quiet", "--release")
        command = ["target/release/nearmark", "learn", str(trials), "--config", str(config)]
        ours = best(lambda: subprocess.run(command, check=True, capture_output=True)) / len(bags)

    # 2^26 weights stand in for the 2^32 boxes, and parsing is left out of the second figure. Both favour the rival.
    rival = vowpalwabbit.Workspace("--quiet --sgd --noconstant -b 26 -l 0.02")
    lines = [explicit(bag, rng.random()) for bag in bags[:30]]
    parsing = best(lambda: [rival.learn(line) for line in lines], 3) / len(lines)
    examples = [rival.parse(line) for line in lines]
    parsed = best(lambda: [rival.learn(example) for example in examples]) / len(lines)
    print(f"Vowpal Wabbit from text / nearmark learn: {parsing / ours:.1f}x ({1e3 * ours:.3f} ms a trial)")
    print(f"Vowpal Wabbit on parsed examples / nearmark learn: {parsed / ours:.1f}x")


if __name__ == "__main__":
    kernel()
    learner()
