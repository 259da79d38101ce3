"""Reads each task's figures as JSON, and fails if one is below its floor: floor.py TABLE"""

import json
import sys
import tomllib
from pathlib import Path


def main() -> int:
    tasks: dict[str, dict[str, float]] = json.load(sys.stdin)
    floors = tomllib.loads(Path(__file__).with_name("floors.toml").read_text())[sys.argv[1]]
    failed = False
    for task, figures in floors.items():
        for figure, floor in zip(("recall", "ap", "skill"), figures, strict=True):
            holds = tasks[task][figure] >= floor
            print(f"{task} {figure}: {tasks[task][figure]:.3f}, floor {floor:.2f}{'' if holds else ' FAILED'}")
            failed |= not holds
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
