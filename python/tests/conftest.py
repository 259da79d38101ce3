import csv
import io
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import nearmark


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def command():
    """Runs the installed command, and gives the rows that it prints."""

    def run(*arguments):
        program = Path(sys.executable).with_name("nearmark")
        done = subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, text=True)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("home") / "nearmark-demo"
    command("demo", folder)
    return folder


@pytest.fixture(scope="session")
def laser(demo):
    return nearmark.Model.load(demo / "laser/model.nearmark")


@pytest.fixture(scope="session")
def camera(demo):
    return nearmark.Model.load(demo / "camera/model.nearmark")


@pytest.fixture(scope="session")
def unposed(demo):
    """A model that was trained on the order of the scans alone, and those scans."""
    scans = [record.decode() for record in nearmark.Run(demo / "laser/tuesday.mcap")][:100]
    return nearmark.train(scans), scans


@pytest.fixture(scope="session")
def only_loopback():
    if [name for _, name in socket.if_nameindex() if name != "lo"]:
        pytest.skip("it opens sockets, so it runs only in a network namespace of its own; see .ci/python")
