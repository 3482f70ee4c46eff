"""UniFrac, and a design of three terms."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from workload import Array, Peer, Workload

R = Path(sys.prefix) / "r" / "bin" / "R"


def random_tree(tips: int, random: np.random.Generator) -> str:
    """It joins two subtrees at random, until one is left."""
    nodes = [f"t{k}" for k in range(tips)]
    while len(nodes) > 1:
        pair = []
        for _ in range(2):
            k = int(random.integers(len(nodes)))
            nodes[k], nodes[-1] = nodes[-1], nodes[k]
            pair.append(f"{nodes.pop()}:{random.exponential(0.1):.5f}")
        nodes.append(f"({pair[0]},{pair[1]})")
    return nodes[0] + ";\n"


def study(samples: int, tips: int, filled: float) -> Callable[[Path], Path]:
    """A table in BIOM, with `tree.nwk` beside it."""

    def write(folder: Path) -> Path:
        import biom
        import h5py
        from scipy.sparse import csr_matrix, random_array

        random = np.random.default_rng(0)
        counts = random_array((tips, samples), density=filled, format="csr", rng=random)
        counts.data = random.geometric(0.1, counts.nnz).astype(float)
        tip_ids = [f"t{k}" for k in range(tips)]
        sample_ids = [f"s{k}" for k in range(samples)]
        with h5py.File(folder / "table.biom", "w") as file:
            biom.Table(csr_matrix(counts), tip_ids, sample_ids).to_hdf5(file, "a benchmark")
        (folder / "tree.nwk").write_text(random_tree(tips, random))
        return folder / "table.biom"

    return write


def skbio_unifrac(name: str, path: Path, count: int | None) -> Array:
    import biom
    from skbio import TreeNode
    from skbio.diversity import beta_diversity

    table = biom.load_table(str(path))
    tree = TreeNode.read(str(path.with_name("tree.nwk")))
    counts = table.matrix_data.T.toarray()[:count]
    taxa = table.ids("observation")
    return np.asarray(beta_diversity(name, counts, taxa=taxa, tree=tree, validate=False).data)


def design(folder: Path) -> Path:
    """600 objects of 100 counts, with factors of four and of three levels, and a covariate."""
    random = np.random.default_rng(0)
    n = 600
    rows = (",".join(map(str, [f"s{i}", *random.poisson(3, 100)])) for i in range(n))
    header = ",".join(["id", *(f"x{k}" for k in range(100))])
    (folder / "counts.csv").write_text("\n".join([header, *rows, ""]))
    rows = (f"s{i},a{random.integers(4)},b{random.integers(3)},{random.normal()}" for i in range(n))
    (folder / "design.csv").write_text("\n".join(["id,a,b,x", *rows, ""]))
    return folder / "counts.csv"


@cache
def session_of_r() -> subprocess.Popen[str]:
    """One process serves every run, so that its start is not timed."""
    pipe = subprocess.PIPE
    return subprocess.Popen([R, "--vanilla", "--no-echo"], stdin=pipe, stdout=pipe, text=True)


def vegan_adonis(path: Path, count: int | None) -> Array:
    session = session_of_r()
    rows = f"[1:{count},]" if count else ""
    assert session.stdin and session.stdout
    session.stdin.write(
        f'counts <- read.csv("{path}", row.names = 1){rows}\n'
        f'design <- read.csv("{path.with_name("design.csv")}", row.names = 1){rows}\n'
        'found <- vegan::adonis2(counts ~ a + b + x, design, by = "margin", permutations = 199)\n'
        'cat(found$F[1:3], "\\n"); flush(stdout())\n'
    )
    session.stdin.flush()
    return np.array(session.stdout.readline().split(), dtype=float)


def unifrac(measure: str) -> tuple[Workload, Workload]:
    name = "weighted_unifrac" if measure.startswith("weighted") else "unweighted_unifrac"
    peers: dict[str, Peer] = {"scikit-bio": partial(skbio_unifrac, name)}
    arguments = f"matrix --measure {measure}:tree.nwk"
    return (
        Workload(measure, study(300, 5000, 0.05), arguments, peers, must_reach=100),
        Workload(f"{measure}-large", study(10_000, 50_000, 0.01), arguments, peak_limit_mib=2048),
    )


WORKLOADS = (
    *unifrac("unifrac"),
    *unifrac("weighted-unifrac"),
    Workload(
        "three-terms",
        design,
        "permanova --measure bray-curtis --metadata design.csv --terms a+b+x --permutations 199",
        {"vegan, adonis2": vegan_adonis} if R.exists() else {},
        must_reach=100,
        comparable=None,
        note=None if R.exists() else "vegan is not installed; that needs micromamba or conda",
    ),
)
