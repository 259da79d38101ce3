"""Holds a build to the scores that earlier releases recorded: released.py PROGRAM DATA"""

import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

TOLERANCE = 0.001


def worst_difference(program: str, model: Path, run: Path, recorded: list[list[float]]) -> float:
    table = subprocess.run([program, "score", model, run, "--matrix"], check=True, capture_output=True, text=True)
    rows = list(csv.reader(table.stdout.splitlines()))[1:]
    return max(
        abs(float(now) - then)
        for row, expected in zip(rows, recorded, strict=True)
        for now, then in zip(row[4:], expected, strict=True)
    )


def main() -> int:
    program, data = sys.argv[1], Path(sys.argv[2])
    differences = []
    for model in sorted(data.glob("released/*/*.nearmark")):
        task = next(data.glob(f"**/tasks/{model.stem.removesuffix('-live')}"))
        run = task / json.loads((task / "task.json").read_text())["test"]
        record = json.loads(gzip.decompress(model.with_name("record.json.gz").read_bytes()))
        differences.append(worst_difference(program, model, run, record[model.stem]["scores"]))
        print(f"{model.stem} of release {model.parent.name}: scores differ by at most {differences[-1]:.6f}")
    return int(not max(differences) <= TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
