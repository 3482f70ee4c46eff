"""Runs `auto=True` beside scikit-learn's forests on real tables, with and without idle features.

The tables are those of scikit-learn and of R's MASS, kernlab and mlbench. A score is the accuracy,
or R² for a number, by three folds of a sample of the rows.
"""

from __future__ import annotations

import argparse
import io
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from compare import processor
from sklearn import datasets, ensemble
from sklearn.model_selection import KFold, cross_val_score

from schoenberg import DistanceClassifier, DistanceRegressor

RSCRIPT = Path(sys.prefix, "r", "bin", "Rscript")
OF_SCIKIT_LEARN = ("wine", "breast_cancer", "digits", "diabetes")
OF_R = {
    "Boston": ("MASS", "Boston", "medv"),
    "Pima": ("MASS", "rbind(Pima.tr, Pima.te)", "type"),
    "fgl": ("MASS", "fgl", "type"),
    "crabs": ("MASS", "transform(crabs[-3], sp=interaction(sp, sex), sex=NULL)", "sp"),
    "biopsy": ("MASS", "na.omit(biopsy[-1])", "class"),
    "spam": ("kernlab", "get(data(spam))", "type"),
    "musk": ("kernlab", "get(data(musk))", "Class"),
    "Sonar": ("mlbench", "get(data(Sonar))", "Class"),
    "Ionosphere": ("mlbench", "get(data(Ionosphere))[-2]", "Class"),
    "Vehicle": ("mlbench", "get(data(Vehicle))", "Class"),
}
"""The package, the table and the column to predict."""
IDLE_FEATURES = 50


def tables() -> Iterator[tuple[str, Any, Any]]:
    """Each name, with its features and its targets. Classes are text."""
    for name in OF_SCIKIT_LEARN:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield name, X, y if name == "diabetes" else y.astype(str)
    for name, (package, table, target) in OF_R.items():
        script = f"library({package}); write.csv({table}, row.names=FALSE)"
        text = subprocess.run([RSCRIPT, "-e", script], capture_output=True, check=True).stdout
        frame = pd.read_csv(io.BytesIO(text))
        y = frame.pop(target).to_numpy()
        yield name, frame.to_numpy(float), y if name == "Boston" else y.astype(str)


def models(are_classes: bool) -> dict[str, Any]:
    kind = "Classifier" if are_classes else "Regressor"
    ours = DistanceClassifier if are_classes else DistanceRegressor
    return {
        "default": ours(),
        "auto": ours(auto=True),
        "forest": getattr(ensemble, f"RandomForest{kind}")(random_state=0),
        "boosting": getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=0),
    }


def scores(X: Any, y: Any) -> dict[str, float]:
    """Each model's score in percent, and the seconds of `auto`."""
    found = {}
    for name, model in models(y.dtype.kind == "U").items():
        start = time.perf_counter()
        found[name] = 100 * cross_val_score(model, X, y, cv=KFold(3), error_score="raise").mean()
        if name == "auto":
            seconds = (time.perf_counter() - start) / 3
    return {**found, "auto s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, default=1000, help="the most rows of a table")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    random = np.random.default_rng(options.seed)
    for idle in (0, IDLE_FEATURES):
        rows = {}
        for name, X, y in tables():
            sample = random.permutation(len(X))[: options.rows]
            noise = random.standard_normal((len(sample), idle))
            rows[name] = scores(np.hstack([X[sample], noise]), y[sample])
        table = pd.DataFrame(rows).T
        table.loc["mean"] = means = table.mean()
        lead = means["auto"] - max(means["forest"], means["boosting"])
        print(f"With {idle} idle features, on {processor()}\n{table.round(1)}")
        print(f"auto leads the better forest by {lead:.1f} points\n", flush=True)


if __name__ == "__main__":
    main()
