"""What drives a result: single features, diversity, and partitions of variation."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from scipy import stats

import schoenberg

from .contest import Command, Contest, Draw, row
from .maps import abundances, design_files, study, words
from .vegan import FOLDER, vegan

FILLED = 0.02


def sparse_reads(draw: Draw) -> Any:
    """A frame of read counts, in which a few taxa are common and most are rare."""
    samples, taxa = draw.count(40, 1000), draw.about(20_000 if draw.is_large else 1000)
    commonness = np.exp(1.2 * draw.normal(taxa))
    is_filled = draw.random.random((samples, taxa)) < FILLED * commonness / commonness.mean()
    counts = scipy.sparse.csr_array(is_filled, dtype=float)
    counts.data = np.ceil(np.exp(3 + draw.normal(counts.nnz)))
    names = [f"t{k}" for k in range(taxa)]
    frame = pd.DataFrame.sparse.from_spmatrix(counts.astype(int), columns=names)
    return schoenberg.prepare(frame, "none")


def newick(draw: Draw, tips: list[str]) -> str:
    """Joins random pairs of nodes until one is left."""
    nodes = list(tips)
    while len(nodes) > 1:
        pair = [nodes.pop(draw.between(0, len(nodes) - 1)) for _ in range(2)]
        nodes.append("(" + ",".join(f"{node}:{draw.random.random():.4f}" for node in pair) + ")")
    return nodes[0] + ";"


@row("drivers-sparse")
def sparse_drivers(draw: Draw) -> Contest:
    """The peer only regresses the centred logarithms, with no robust errors and no mode."""
    reads = sparse_reads(draw)
    columns = study(draw, len(reads))[["soil", "dose", "visit"]]

    def least_squares() -> Any:
        logarithms = np.log2(reads.values.toarray() + 0.5)
        logarithms -= logarithms.mean(axis=1, keepdims=True)
        design = pd.get_dummies(columns, drop_first=True).assign(one=1).to_numpy(float)
        inverse = np.linalg.pinv(design)
        effects = inverse @ logarithms
        freedom = len(design) - design.shape[1]
        variances = ((logarithms - design @ effects) ** 2).sum(axis=0) / freedom
        t = effects / np.sqrt(np.outer((inverse**2).sum(axis=1), variances))
        return stats.false_discovery_control(2 * stats.t.sf(np.abs(t[:-1]), freedom), axis=1)

    def ours() -> Any:
        terms = "soil + dose + visit"
        return schoenberg.drivers(
            reads, terms=terms, metadata=columns, units="none", compositional=True
        )

    shape = f"{words(reads.values)}, 2% filled, 3 terms"
    return Contest(shape, ours=ours, peers={"NumPy": least_squares}, gap=None)


@row("drivers-measurements")
def measured_drivers(draw: Draw) -> Contest:
    points = draw.normal(2 * draw.count(20, 250), draw.about(10_000 if draw.is_large else 100))
    groups = np.arange(len(points)) % 2

    def t_tests() -> Any:
        test = stats.ttest_ind(points[1::2], points[::2])
        test.confidence_interval()
        return np.sort(stats.false_discovery_control(test.pvalue))

    return Contest(
        words(points),
        ours=lambda: schoenberg.drivers(points, groups).to_frame().q,
        peers={"SciPy": t_tests},
    )


@row("diversity-faith", must_reach=5)
def faith(draw: Draw) -> Contest:
    from skbio import TreeNode
    from skbio.diversity import alpha_diversity

    reads = sparse_reads(draw)
    counts = reads.values.toarray().astype(int)
    text = newick(draw, reads.features)
    path = Path(FOLDER.name, "tree.nwk")
    path.write_text(text)
    tree = TreeNode.read(io.StringIO(text))
    return Contest(
        f"{words(counts)}, 2% filled",
        ours=lambda: schoenberg.diversity(reads, tree=path).indices["faith"],
        peers={
            "scikit-bio": lambda: alpha_diversity(
                "faith_pd", counts, taxa=reads.features, tree=tree
            )
        },
    )


@row("partition", must_reach=20)
def partition(draw: Draw) -> Contest:
    counts = abundances(draw, draw.count(40, 300))
    columns = study(draw, len(counts))[["soil", "dose"]]
    code = (
        "d <- vegdist(x); parts <- varpart(d, ~soil, ~dose, data = about);"
        "anova(dbrda(d ~ soil + Condition(dose), about));"
        "anova(dbrda(d ~ dose + Condition(soil), about));"
        "parts$part$indfract$Adj.R.squared[1:2]"
    )
    options = "--metadata about.csv --measure bray-curtis --partition soil --partition dose"

    def ours() -> list[float]:
        sets = ["soil", "dose"]
        return schoenberg.partition(counts, sets, metadata=columns, measure="bray-curtis").unique

    return Contest(
        words(counts),
        ours=ours,
        peers=vegan(code, x=counts, about=columns),
        command=Command(f"permanova in.csv {options}", design_files(counts, columns)),
    )


def under_vegdist(draw: Draw, measure: str, code: str) -> Contest:
    counts = abundances(draw, draw.count(60, 2500))
    return Contest(
        words(counts),
        ours=lambda: schoenberg.pairwise(counts, measure=measure)[0, 1:20],
        peers=vegan(f"({code})[1:19]", x=counts),
    )


@row("pairwise-horn")
def horn(draw: Draw) -> Contest:
    return under_vegdist(draw, "horn", "vegdist(x, 'horn')")


@row("pairwise-robust-aitchison")
def robust_aitchison(draw: Draw) -> Contest:
    code = "y <- as.matrix(decostand(x, 'rclr', impute = FALSE)); y[is.na(y)] <- 0; dist(y)"
    return under_vegdist(draw, "robust-aitchison", f"{{{code}}}")
