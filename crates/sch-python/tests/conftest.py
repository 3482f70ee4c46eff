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
def sch(root, tmp_path):
    """Runs the binary that `cargo test` has built in a scratch folder, and returns its JSON."""
    binary = root / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "sch"

    def run(line):
        command = [binary, *line.split(), "--json"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    return run
