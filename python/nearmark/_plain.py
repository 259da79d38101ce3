"""Settings reach the library as JSON."""

import os

import numpy as np


def plain(value: object) -> object:
    """The JSON form of a value that `json` does not know."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"an option cannot be a {type(value).__name__}")
