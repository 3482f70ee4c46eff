"""R's vegan as a peer, in one process that stays open, so that its start is not timed."""

from __future__ import annotations

import functools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .contest import Side

RSCRIPT = Path(sys.prefix, "r", "bin", "Rscript")
"""Where `cargo xtask compare` puts R, if it finds a conda client."""
FOLDER = tempfile.TemporaryDirectory()

# Each line of input is R code, and gets one line of numbers in reply.
SERVER = """
suppressMessages(library(vegan))
input <- file("stdin", "r")
while (length(code <- readLines(input, 1))) {
    capture.output(value <- suppressWarnings(suppressMessages(eval(parse(text = code)))))
    cat(format(as.numeric(value), digits = 17), "\\n")
    flush(stdout())
}
"""


@functools.cache
def process() -> subprocess.Popen[str]:
    script = Path(FOLDER.name, "server.R")
    script.write_text(SERVER)
    pipe = subprocess.PIPE
    return subprocess.Popen([RSCRIPT, script], stdin=pipe, stdout=pipe, text=True)


def evaluate(code: str) -> Any:
    session = process()
    assert session.stdin and session.stdout
    print(code, file=session.stdin, flush=True)
    reply = session.stdout.readline()
    if not reply:
        raise RuntimeError(f"R failed on {code}")
    return np.array(reply.split(), dtype=float)


def vegan(code: str, **tables: Any) -> dict[str, Side]:
    """The peer that runs some code on tables of these names. There is none without R."""
    if not RSCRIPT.exists():
        return {}
    for name, table in tables.items():
        path = Path(FOLDER.name, "table.csv")
        pd.DataFrame(table).to_csv(path, index=False)
        evaluate(f"{name} <- read.csv('{path}', stringsAsFactors = TRUE); 0")
    return {"vegan": lambda: evaluate(code)}
