"""Reads each task's figures as JSON, and fails if one is past its limit: floor.py TABLE"""

import json
import sys
import tomllib
from pathlib import Path

# Less is better for these, so their limit is a ceiling.
ERRORS = ("wrong", "error")


def main() -> int:
    tasks: dict[str, dict[str, float]] = json.load(sys.stdin)
    limits = tomllib.loads(Path(__file__).with_name("floors.toml").read_text())[sys.argv[1]]
    names = limits.pop("figures", ["recall", "ap", "skill"])
    failed = False
    for task, figures in limits.items():
        for name, limit in zip(names, figures, strict=True):
            found = tasks[task][name]
            holds = found <= limit if name in ERRORS else found >= limit
            print(f"{task} {name}: {found:.3f}, limit {limit:.2f}{'' if holds else ' FAILED'}")
            failed |= not holds
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
