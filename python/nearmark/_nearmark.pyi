import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final, Literal, TypeAlias, TypedDict, final, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self, Unpack, disjoint_base

__all__ = [
    "Closure",
    "Cloud",
    "Explanation",
    "Fix",
    "Frame",
    "Image",
    "Learner",
    "Mapper",
    "Model",
    "Record",
    "Report",
    "RosFeed",
    "Run",
    "Scan",
    "Scorer",
    "Waveform",
    "__version__",
    "check_tables",
    "command",
    "loops",
    "main",
    "train",
]
__version__: str

_Path: TypeAlias = str | os.PathLike[str]
# (x,), (x, y), (x, y, heading) or (x, y, z, heading), with the heading in radians.
_Pose: TypeAlias = Sequence[float] | NDArray[np.floating[Any]]
# A pose, a landmark's name, or the frame's nearness to landmarks by name.
_Truth: TypeAlias = _Pose | str | dict[str, float]
_Landmarks: TypeAlias = _Path | dict[str, _Pose]
_TrainingRun: TypeAlias = _Path | Run | Iterable[Frame | tuple[Frame, _Truth | None]]

class _Reading(TypedDict, total=False):
    topic: str
    pose_topic: str
    poses: _Path
    labels: _Path
    time_offset: float
    max_time_gap: float
    channel: int
    ping_period: float | Literal["auto"]
    sample_rate: float
    field_of_view: float
    colour: bool

class _Training(TypedDict, total=False):
    radius: float
    every: float
    turn: float
    any_heading: bool
    config: dict[str, Any]
    seed: int
    aligned: bool

@disjoint_base
class Frame:
    """One reading of a sensor. It holds a copy of the array that it was made from."""

    @property
    def sensor(self) -> Literal["camera", "sonar", "laser", "lidar"]: ...
    def to_numpy(self) -> NDArray[Any]:
        """Gray pixels, ranges, a row of samples for each channel, or a row for each point."""

@final
class Image(Frame):
    def __new__(cls, pixels: ArrayLike) -> Self:
        """Takes rows and columns of gray, RGB or RGBA. For OpenCV's BGR, give `pixels[..., ::-1]`."""

@final
class Scan(Frame):
    def __new__(cls, ranges: ArrayLike, first_bearing: float, bearing_step: float) -> Self:
        """Bearings are radians anticlockwise from ahead. A range that is not positive and finite is no return."""

@final
class Waveform(Frame):
    def __new__(cls, samples: ArrayLike, sample_rate: float) -> Self:
        """Takes one ping. Of two axes, the shorter holds the channels."""

@final
class Cloud(Frame):
    def __new__(cls, points: ArrayLike) -> Self:
        """Takes a row for each point: x ahead, y to the left, z up, and perhaps an intensity."""

@final
class Record:
    """One frame of a run, with what is known about it."""

    index: Final[int]
    source: Final[str]
    time: Final[float | None]
    pose: Final[list[float] | None]
    odometry: Final[list[float] | None]
    labels: Final[dict[str, float] | None]
    def decode(self) -> Frame: ...

@final
class Run:
    def __new__(cls, path: _Path, **reading: Unpack[_Reading]) -> Self:
        """A recording, with the command's options for reading it. Angles are in radians."""
    def __getnewargs_ex__(self) -> tuple[tuple[_Path], _Reading]: ...
    def __iter__(self) -> Iterator[Record]:
        """Reads it as for a new model, with JPEGs at full size. For a trained one, use `Model.read`."""

@final
class RosFeed:
    def add(self, topic: str, message_type: str, data: bytes) -> Record | None:
        """Takes a serialised ROS 2 message, and gives its record if it is a frame."""
    @property
    def notes(self) -> list[str]: ...

@final
class Fix:
    """A pose in the coordinates of the training poses, with the probability that it is right."""

    x: Final[float]
    y: Final[float]
    z: Final[float]
    heading: Final[float | None]
    confidence: Final[float]
    covariance: Final[list[list[float]]]
    heading_variance: Final[float | None]

@final
class Closure:
    """A frame that revisits an earlier one, its match. For scans and clouds it has its pose as seen from there."""

    frame: Final[int]
    match: Final[int]
    score: Final[float]
    pose: Final[list[float] | None]
    information: Final[NDArray[np.float64] | None]

@final
class Explanation:
    """Why a frame got its raw score for a landmark. A notebook shows its picture."""

    landmark: Final[str]
    score: Final[float]
    raw: Final[float]
    parts: Final[list[tuple[str, float]]]
    svg: Final[str]
    def _repr_svg_(self) -> str: ...

@final
class Report:
    """A page on how a model scored a run. A notebook shows it."""

    html: Final[str]
    def save(self, path: _Path) -> None: ...
    def _repr_html_(self) -> str: ...

@final
class Scorer:
    """Takes frames one at a time, and with `route` weighs each with those before it."""

    def score(self, frame: Frame, odometry: _Pose | None = None) -> NDArray[np.float32]: ...
    def top(self, frame: Frame, count: int = 1, odometry: _Pose | None = None) -> list[tuple[str, float]]:
        """The best landmarks' names and scores. With thousands of landmarks, an index may make it much faster than `score`."""
    def locate(self, frame: Frame, odometry: _Pose | None = None) -> Fix | None: ...
    @property
    def scores(self) -> NDArray[np.float32]:
        """Those of the frame that was scored or located last."""
    def reset_route(self) -> None: ...

@final
class Model:
    """Trained landmarks. Any number of threads may use one model."""

    @staticmethod
    def load(path: _Path) -> Model: ...
    @staticmethod
    def from_bytes(data: bytes) -> Model: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    @property
    def landmarks(self) -> list[str]:
        """Their names, in the order of their scores."""
    @property
    def poses(self) -> list[list[float] | None]:
        """The landmarks' poses. One that is known only from labels or from the order of the frames has None."""
    @property
    def axes(self) -> list[int]:
        """The axes that it locates on, where x is 0, y is 1 and z is 2. A fix's covariance is over these."""
    @property
    def radius(self) -> float: ...
    @property
    def is_from_map(self) -> bool:
        """Whether it was learned from an occupancy map, so that its poses are the scanner's."""
    @property
    def sensor(self) -> Literal["camera", "sonar", "laser", "lidar"]: ...
    @property
    def config(self) -> dict[str, Any]: ...
    @property
    def can_locate(self) -> bool:
        """Whether it gives poses. A model that was trained without any does not."""
    def score(self, frames: Frame | Iterable[Frame] | Run | _Path, *, route: bool = False) -> NDArray[np.float32]:
        """A frame's nearness to each landmark, from 0 to 1. Many frames give a row each, and use all cores."""
    @overload
    def locate(
        self, frames: Frame, *, route: bool = False, min_confidence: float = 0.9, frame_numbers: bool = False
    ) -> Fix | None:
        """Where the robot is, or None if that is not sure.

        With `frame_numbers`, a model that was trained on the frames' order gives a training frame's number as `x`.
        """
    @overload
    def locate(
        self,
        frames: Iterable[Frame] | Run | _Path,
        *,
        route: bool = False,
        min_confidence: float = 0.9,
        frame_numbers: bool = False,
    ) -> list[Fix | None]: ...
    def scorer(self, *, route: bool = False, min_confidence: float = 0.9, frame_numbers: bool = False) -> Scorer: ...
    def read(self, run: Run | _Path) -> Iterator[Record]:
        """A run's records, read as this model needs: in its colours, its contrast and its channels."""
    def ros_feed(self) -> RosFeed:
        """A reader of live ROS 2 messages for this model."""
    def explain(self, frame: Frame, landmark: str | None = None) -> Explanation: ...
    def evaluate(
        self, run: Run | _Path, *, route: bool = False, tolerance: float | None = None, aligned: bool = False
    ) -> dict[str, Any]:
        """The figures of `nearmark eval --json`."""
    def report(self, run: Run | _Path, *, route: bool = False, aligned: bool = False) -> Report: ...
    def edit(
        self,
        *,
        rename: dict[str, str] | None = None,
        remove: Sequence[str] | None = None,
        landmarks: _Landmarks | None = None,
    ) -> Model: ...
    def export(self) -> Model:
        """The same model without its training frames."""

@final
class Mapper:
    """Learns places from frames as they come, and recognises those that it has been to."""

    def __new__(
        cls,
        *,
        landmarks: _Landmarks | None = None,
        resume: Model | None = None,
        gap: int = 30,
        min_score: float = 0.5,
        **options: Unpack[_Training],
    ) -> Self: ...
    def add(
        self, frame: Frame, truth: _Truth | None = None, odometry: _Pose | None = None
    ) -> tuple[NDArray[np.float32], Closure | None]:
        """Scores the frame, and then learns from it. Closures are found only if no frame has a truth."""
    def end_run(self) -> None: ...
    @property
    def landmarks(self) -> list[str]: ...
    def model(self) -> Model: ...

@final
class Learner:
    """The bare on-line learner. It takes the keys of a config of `nearmark learn`."""

    def __new__(cls, **config: Any) -> Self: ...
    def partial_fit(self, bags: Iterable[ArrayLike], labels: ArrayLike) -> Self:
        """Runs a trial on each bag, which has a row for each point."""
    def predict(self, bags: Iterable[ArrayLike]) -> NDArray[np.float64]: ...
    @property
    def trials(self) -> int: ...
    @staticmethod
    def from_bytes(data: bytes) -> Learner: ...
    def to_bytes(self) -> bytes: ...

def train(
    *runs: _TrainingRun,
    landmarks: _Landmarks | None = None,
    resume: Model | None = None,
    validate: _TrainingRun | None = None,
    **options: Unpack[_Training],
) -> Model:
    """Learns landmarks. Its notes go to the logger `nearmark`."""

def loops(run: Run | _Path, *, gap: int = 30, min_score: float = 0.5) -> list[Closure]:
    """The frames of a run that revisit earlier ones."""

def main(arguments: Sequence[str]) -> int:
    """Runs the command, and gives its exit status."""

def command(arguments: Sequence[str], threads: int) -> None:
    """Runs the command on this many threads, and raises RuntimeError if it fails."""

def check_tables(out_dir: _Path, runs: Sequence[_Path]) -> None:
    """Makes the folder, and raises ValueError if two runs would write the same table there."""
