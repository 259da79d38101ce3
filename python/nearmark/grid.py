"""Learns a site from the occupancy grid that map_server publishes."""

import tempfile
from pathlib import Path

import numpy as np
from nav_msgs.msg import OccupancyGrid

from . import Model, messages, train

# As in map_saver, a cell is free up to the first of these percentages, and a wall from the second.
_FREE, _WALL = 25, 65


def is_same(one: OccupancyGrid, other: OccupancyGrid) -> bool:
    """Whether they differ at most in their times."""
    parts = [
        (it.header.frame_id, it.info.width, it.info.resolution, it.info.origin, it.data) for it in (one, other)
    ]
    return parts[0] == parts[1]


def learn(grid: OccupancyGrid, topic: str) -> Model:
    """Saves the grid as map_saver would, and trains on that. Errors name the topic."""
    info, cells = grid.info, np.asarray(grid.data, dtype=np.int8)
    if not 0 < cells.size == info.width * info.height:
        raise ValueError(f"{topic}: the map has {cells.size} cells, and its size is {info.width} x {info.height}")
    gray = np.full(cells.size, 205, np.uint8)
    gray[(cells >= 0) & (cells <= _FREE)], gray[cells >= _WALL] = 254, 0
    # A grid starts at its lowest row, and an image at its highest.
    rows = gray.reshape(info.height, info.width)[::-1]
    origin = ", ".join(f"{number:.9f}" for number in messages.planar(info.origin))
    with tempfile.TemporaryDirectory(prefix="nearmark-") as folder:
        path = Path(folder, "map.yaml")
        path.with_suffix(".pgm").write_bytes(f"P5\n{info.width} {info.height}\n255\n".encode() + rows.tobytes())
        path.write_text(
            f"image: map.pgm\nmode: trinary\nresolution: {info.resolution:.7g}\norigin: [{origin}]\n"
            "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
        )
        try:
            return train(path)
        except ValueError as error:
            raise ValueError(f"{topic}: {str(error).removeprefix(f'{path}: ')}") from None
