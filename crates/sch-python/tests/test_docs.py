"""The examples in the manual and in the docstrings."""

import doctest
import importlib
import pkgutil
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

import schoenberg

PAGES = [f"docs/{name}.md" for name in ("python", "study", "mappings", "transport", "windows")]
PAGES += [f"docs/start-{kind}.md" for kind in ("tables", "series", "sequences")]


@pytest.mark.parametrize("page", ["README.md", *PAGES, "crates/sch-python/README.md"])
def test_the_manual_runs_outside_the_checkout(root, tmp_path, page):
    examples = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        subprocess.run([sys.executable, "-W", "error", "-c", example], cwd=tmp_path, check=True)


def test_the_docstrings_run():
    inner = pkgutil.iter_modules(schoenberg.__path__, "schoenberg.")
    names = [one.name for one in inner if one.name != "schoenberg.torch" or find_spec("torch")]
    modules = [schoenberg, *map(importlib.import_module, names)]
    results = [doctest.testmod(module) for module in modules]
    assert sum(one.failed for one in results) == 0 < sum(one.attempted for one in results)


def test_every_parameter_is_documented():
    for name in ("pairwise", "check", "permanova", "relate", "MDS", "DistanceClassifier"):
        assert "max_work : float" in getattr(schoenberg, name).__doc__
