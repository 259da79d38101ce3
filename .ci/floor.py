"""Reads each task's figures as JSON, and fails if a mean is below its floor: floor.py RECALL AP SKILL"""

import json
import statistics
import sys


def main() -> int:
    tasks: dict[str, dict[str, float]] = json.load(sys.stdin)
    failed = False
    for figure, floor in zip(("recall", "ap", "skill"), map(float, sys.argv[1:4]), strict=True):
        mean = statistics.mean(task[figure] for task in tasks.values())
        print(f"mean {figure} on {len(tasks)} tasks: {mean:.3f}, floor {floor:.2f}")
        failed |= not mean >= floor
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
