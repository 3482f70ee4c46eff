"""Distances, neighbours, mappings and medoids of strings and trees."""

from __future__ import annotations

from functools import partial
from typing import Any

import edlib
import numpy as np
import parasail
from families import AMINO_ACIDS, parents_and_labels, tree_pair
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from workload import Array

import schoenberg

from .contest import Command, Contest, Draw, row
from .loops import each_pair

LETTERS = "abcdefghijklmnopqrstuvwxyz"
BASES = "ACGT"


def text(draw: Draw, length: int, letters: str) -> str:
    return "".join(letters[k] for k in draw.random.integers(len(letters), size=length))


def texts(draw: Draw, count: int, lengths: tuple[int, int], letters: str = LETTERS) -> list[str]:
    return [text(draw, draw.between(*lengths), letters) for _ in range(count)]


def mutated(draw: Draw, original: str, rate: float, letters: str = BASES) -> str:
    """A copy with as many substitutions as insertions and as deletions."""
    copy = list(original)
    for place in np.flatnonzero(draw.random.random(len(copy)) < rate):
        new = text(draw, 1, letters)
        copy[place] = (new, copy[place] + new, "")[draw.between(0, 2)]
    return "".join(copy)


def fasta(strings: list[str]) -> str:
    return "".join(f">s{k}\n{string}\n" for k, string in enumerate(strings))


def rapidfuzz_table(rows: list[str], columns: list[str]) -> Array:
    """Its threads take longer to start than a small table does."""
    workers = 2 if sum(map(len, rows)) * len(columns) > 1e5 else 1
    return np.asarray(cdist(rows, columns, scorer=Levenshtein.distance, workers=workers))


def edlib_pair(x: str, y: str) -> float:
    return float(edlib.align(x, y)["editDistance"])


def rapidfuzz_pair(x: str, y: str) -> float:
    """With a hint, it doubles a band as edlib does."""
    return float(Levenshtein.distance(x, y, score_hint=32))


def edits_among(strings: list[str], peers: dict[str, Any] | None = None) -> Contest:
    lengths = sorted(map(len, strings))
    return Contest(
        f"{len(strings)} of {lengths[0]} to {lengths[-1]} letters",
        ours=lambda: schoenberg.pairwise(strings, measure="levenshtein"),
        peers=peers or {"RapidFuzz": lambda: rapidfuzz_table(strings, strings)},
        command=Command(
            "matrix in.fasta --measure levenshtein -o out.npy", {"in.fasta": fasta(strings)}
        ),
    )


@row("levenshtein-words", must_reach=1.5)
def words(draw: Draw) -> Contest:
    return edits_among(texts(draw, draw.count(small=100, large=4000), (3, draw.about(12))))


@row("levenshtein-two-lists")
def two_lists(draw: Draw) -> Contest:
    lengths = (5, draw.about(30))
    rows = texts(draw, draw.count(small=20, large=700), lengths)
    columns = texts(draw, draw.about(15_000 if draw.is_large else 300), lengths)
    return Contest(
        f"{len(rows)} against {len(columns)} of 5 to {lengths[1]} letters",
        ours=lambda: schoenberg.pairwise(rows, columns, measure="levenshtein"),
        peers={"RapidFuzz": lambda: rapidfuzz_table(rows, columns)},
    )


@row("levenshtein-titles")
def titles(draw: Draw) -> Contest:
    letters = LETTERS + " éüñαβγ"
    return edits_among(
        texts(draw, draw.count(small=40, large=1500), (10, draw.about(110)), letters)
    )


@row("levenshtein-proteins")
def proteins(draw: Draw) -> Contest:
    return edits_among(texts(draw, draw.count(small=10, large=400), (50, 900), AMINO_ACIDS))


def similar_reads(draw: Draw, count: int, length: int, rate: float) -> Contest:
    original = text(draw, length, BASES)
    reads = [mutated(draw, original, rate) for _ in range(count)]
    pairs = {"edlib": edlib_pair, "RapidFuzz": rapidfuzz_pair}
    return edits_among(reads, {name: each_pair(draw, pair, reads) for name, pair in pairs.items()})


@row("levenshtein-reads", must_reach=2)
def reads(draw: Draw) -> Contest:
    return similar_reads(draw, draw.count(small=4, large=40), draw.about(10_000), 0.02)


@row("levenshtein-close-reads", must_reach=2)
def close_reads(draw: Draw) -> Contest:
    return similar_reads(draw, draw.count(small=4, large=40), draw.about(20_000), 0.0005)


@row("levenshtein-two-genomes")
def two_genomes(draw: Draw) -> Contest:
    return similar_reads(draw, 2, draw.count(small=15_000, large=500_000), 0.002)


def nearest_words(draw: Draw, queries: int, entries: int) -> Contest:
    wanted = texts(draw, queries, (3, 12))
    dictionary = texts(draw, entries, (3, 12))
    return Contest(
        f"{queries} among {entries} words",
        ours=lambda: schoenberg.nearest(wanted, dictionary, measure="levenshtein").indices[:, 0],
        peers={"RapidFuzz": lambda: rapidfuzz_table(wanted, dictionary).argmin(axis=1)},
        command=Command(
            "nearest in.fasta --against all.fasta --measure levenshtein -o out.csv",
            {"in.fasta": fasta(wanted), "all.fasta": fasta(dictionary)},
        ),
    )


@row("nearest-words")
def nearest_of_many(draw: Draw) -> Contest:
    return nearest_words(draw, draw.about(600 if draw.is_large else 50), draw.count(1000, 50_000))


@row("nearest-one-word")
def nearest_of_one(draw: Draw) -> Contest:
    return nearest_words(draw, 1, draw.count(small=1000, large=50_000))


@row("medoid-words")
def medoid(draw: Draw) -> Contest:
    strings = texts(draw, draw.count(small=100, large=3000), (5, 25))
    return Contest(
        f"{len(strings)} words",
        ours=lambda: schoenberg.barycentre(strings, measure="levenshtein").objectives[0],
        peers={"RapidFuzz": lambda: rapidfuzz_table(strings, strings).mean(axis=1).min()},
        command=Command("barycentre in.fasta --measure levenshtein", {"in.fasta": fasta(strings)}),
    )


def parasail_cost(name: str, matrix: str, x: str, y: str) -> float:
    found = getattr(parasail, name)(x, y, 11, 1, getattr(parasail, matrix))
    if "trace" in name:
        assert found.cigar is not None
    return -float(found.score)


def best_alignment(mode: str, matrix: str, x: str, y: str) -> Contest:
    measure = f"alignment:mode={mode},matrix={matrix}"
    kind = "sw" if mode == "local" else "nw"
    names = [f"{kind}_trace_{way}_{16 if len(x) < 5000 else 32}" for way in ("striped", "scan")]
    table = "dnafull" if matrix == "dna" else matrix
    return Contest(
        f"{len(x)} and {len(y)} letters",
        ours=lambda: schoenberg.mapping(x, y, measure=measure).cost,
        peers={f"parasail {name}": partial(parasail_cost, name, table, x, y) for name in names},
        command=Command(
            f"mapping in.fasta --measure {measure} -o out.csv", {"in.fasta": fasta([x, y])}
        ),
    )


@row("mapping-reads")
def mapping_of_reads(draw: Draw) -> Contest:
    read = text(draw, draw.count(small=400, large=10_000), BASES)
    return best_alignment("local", "dna", read, mutated(draw, read, 0.1))


@row("mapping-proteins")
def mapping_of_proteins(draw: Draw) -> Contest:
    protein = text(draw, draw.count(small=300, large=3000), AMINO_ACIDS)
    return best_alignment("global", "blosum62", protein, mutated(draw, protein, 0.4, AMINO_ACIDS))


@row("mapping-edits")
def mapping_of_edits(draw: Draw) -> Contest:
    x = text(draw, draw.count(small=1000, large=10_000), BASES)
    y = mutated(draw, x, 0.1)
    return Contest(
        f"{len(x)} and {len(y)} letters",
        ours=lambda: schoenberg.mapping(x, y, measure="levenshtein").cost,
        peers={
            "edlib": lambda: edlib.align(x, y, task="path")["editDistance"],
            "RapidFuzz": lambda: len(Levenshtein.editops(x, y, score_hint=32)),
        },
    )


def alignment_costs(draw: Draw, mode: str, matrix: str, strings: list[str]) -> Contest:
    measure = f"alignment:mode={mode},matrix={matrix}"
    kind = "sw" if mode == "local" else "nw"
    names = [f"{kind}_{way}_{16 if len(strings[0]) < 5000 else 32}" for way in ("striped", "scan")]
    table = "dnafull" if matrix == "dna" else matrix
    return Contest(
        f"{len(strings)} of about {len(strings[0])} letters",
        ours=lambda: schoenberg.pairwise(strings, measure=measure, values="cost"),
        peers={
            f"parasail {name}": each_pair(draw, partial(parasail_cost, name, table), strings)
            for name in names
        },
        gap=lambda ours, theirs: float(np.abs(np.tril(ours - theirs, -1)).max()),
        command=Command(
            f"matrix in.fasta --measure {measure} --values cost -o out.npy",
            {"in.fasta": fasta(strings)},
        ),
    )


@row("alignment-family")
def family(draw: Draw) -> Contest:
    ancestor = text(draw, draw.about(300), AMINO_ACIDS)
    strings = [mutated(draw, ancestor, 0.3, AMINO_ACIDS) for _ in range(draw.count(5, 120))]
    return alignment_costs(draw, "local", "blosum62", strings)


@row("alignment-long-reads")
def long_reads(draw: Draw) -> Contest:
    original = text(draw, draw.count(small=1000, large=8000), BASES)
    return alignment_costs(draw, "global", "dna", [mutated(draw, original, 0.1) for _ in range(5)])


@row("nearest-proteins")
def nearest_proteins(draw: Draw) -> Contest:
    import pyopal

    query = text(draw, draw.about(300), AMINO_ACIDS)
    database = texts(draw, draw.count(small=100, large=5000), (50, 600), AMINO_ACIDS)

    def opal() -> int:
        hits = pyopal.align(query, database, "BLOSUM62", gap_open=11, gap_extend=1, threads=2)
        return int(max(hit.score for hit in hits))

    return Contest(
        f"1 among {len(database)} proteins",
        ours=lambda: schoenberg.nearest([query], database, measure="alignment"),
        peers={"pyopal": opal},
        gap=None,
    )


def tree(draw: Draw, size: int) -> str:
    """In brackets. Each node takes one of the earlier ones as its parent."""
    nodes = [f"{{{label}" for label in text(draw, size, "abcde")]
    for node in range(size - 1, 0, -1):
        nodes[draw.between(0, node - 1)] += nodes[node] + "}"
    return nodes[0] + "}"


def tree_edits(draw: Draw, count: int, sizes: tuple[int, int]) -> Contest:
    trees = [tree(draw, draw.between(*sizes)) for _ in range(count)]
    parsed = [parents_and_labels(brackets) for brackets in trees]
    return Contest(
        f"{count} of {sizes[0]} to {sizes[1]} nodes",
        ours=lambda: schoenberg.pairwise(trees, measure="tree-edit"),
        peers={"x-ted": each_pair(draw, tree_pair, parsed)},
        command=Command(
            "matrix in.txt --measure tree-edit -o out.npy", {"in.txt": "\n".join(trees) + "\n"}
        ),
    )


@row("tree-edit-ragged")
def ragged_trees(draw: Draw) -> Contest:
    return tree_edits(draw, draw.count(small=8, large=150), (5, draw.about(60)))


@row("tree-edit-two")
def two_trees(draw: Draw) -> Contest:
    size = draw.count(small=60, large=1000)
    return tree_edits(draw, 2, (size, size))
