"""Times faiss on the tables of the largest camera model of the `city` benchmark, on one thread.

pip install numpy faiss-cpu
cargo bench --bench speed -- city
python benches/index.py

Each table has length 1 and a frame is 13 queries, one for each shift. The best place is compared with that of an
exact search of the same vectors.
"""

import struct
import sys
import time
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

GRID, FRAMES, LISTS = (2, 18, 16, 12), 200, 512
SHIFTS = [(0, across) for across in range(-3, 4)] + [(-1, 0), (1, 0), (-2, -1), (-2, 1), (2, -1), (2, 1)]
Vectors = NDArray[np.float32]


def tables(path: Path, places: int) -> Vectors:
    data, cells = path.read_bytes(), int(np.prod(GRID))
    start = 44 + sum(struct.unpack("<2Q", data[12:28]))
    blocks = np.frombuffer(data, np.int8, places // 16 * 16 * cells, start).reshape(-1, cells, 16)
    rows = np.ascontiguousarray(blocks.transpose(0, 2, 1), np.float32).reshape(-1, cells)
    faiss.normalize_L2(rows)
    return rows


def queries(path: Path) -> Vectors:
    points = np.loadtxt(path)
    frame, view, row, column, angle = points[:, :5].astype(int).T
    weights = np.zeros((frame.max() + 1, *GRID), np.float32)
    weights[frame, view, row - 1, column - 1, angle - 1] = points[:, 5]
    padded = np.pad((weights - weights.mean(0))[:FRAMES], [(0, 0), (0, 0), (2, 2), (3, 3), (0, 0)])
    shifted = [padded[:, :, 2 + down :, 3 + across :][:, :, : GRID[1], : GRID[2]] for down, across in SHIFTS]
    return np.stack(shifted, 1).reshape(FRAMES, len(SHIFTS), -1)


def best(index: faiss.Index, shifted: Vectors) -> NDArray[np.int64]:
    scores, places = (it.reshape(len(shifted), -1) for it in index.search(np.concatenate(shifted), 1))
    return np.asarray(places[np.arange(len(shifted)), scores.argmax(1)], np.int64)


def main() -> None:
    places = int(sys.argv[1]) if sys.argv[1:] else 100_000
    model = Path(f"target/tmp/camera-{places}.nearmark")
    rows, frames = tables(model, places), queries(model.with_suffix(".points"))
    exact = np.array([it.max(0).argmax() for it in (np.concatenate(frames) @ rows.T).reshape(FRAMES, len(SHIFTS), -1)])
    index = faiss.index_factory(rows.shape[1], f"IVF{LISTS},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.train(rows[:: max(1, len(rows) // (40 * LISTS))])
    index.add(rows)
    faiss.omp_set_num_threads(1)
    for index.nprobe in (1, 4, 16, 64):
        start = time.perf_counter()
        found = np.concatenate([best(index, frames[at : at + 1]) for at in range(FRAMES)])
        time_taken, same = 1e3 * (time.perf_counter() - start) / FRAMES, (found == exact).mean()
        print(f"{index.nprobe} of {LISTS} lists: {time_taken:.1f} ms a frame, the same best place on {same:.3f}")
        if same >= 0.99:
            break


if __name__ == "__main__":
    main()
