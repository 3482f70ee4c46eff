import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[3]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def iris():
    return load_iris(return_X_y=True)


@pytest.fixture
def ragged(random):
    return [random.normal(size=(length, 2)).cumsum(axis=0) for length in (9, 14, 11, 12, 9, 13, 10)]


@pytest.fixture
def run_sch(root, tmp_path):
    """Runs the binary that `cargo test` has built, in a scratch folder."""
    binary = root / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "sch"

    def run(line):
        command = [binary, *line.split(), "--json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    return run


@pytest.fixture
def sch(run_sch):
    """The JSON of a command."""
    return lambda line: json.loads(run_sch(line).stdout)


@pytest.fixture
def sch_messages(run_sch):
    """The notes and warnings of a command, without those two words in front."""
    return lambda line: [own.split(": ", 1)[1] for own in run_sch(line).stderr.splitlines()]
