"""Run each equivalence of docs/coming-from.md against the peer itself.

    python benches/compare/equivalences.py SCH [--rscript PATH] [--only SECTION]

It needs the packages of requirements.txt, the package schoenberg, and R with vegan and cluster.
It prints a line for each comparison, and fails if one does not come out as the page says.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from workload import Array

SITES = 20
"""The rows of vegan's dune data."""
SHUFFLES = "--permutations 9999"
SHUFFLING_ERROR = 0.025
"""Between two p values from so many shuffles, this is at least 3.5 standard errors."""


@dataclass(frozen=True)
class Comparison:
    name: str
    found: ArrayLike
    """What sch gives."""
    peer: ArrayLike
    tolerance: float = 1e-9
    """A share of the peer's largest number, or of 1 if that is larger."""
    may_differ: bool = False
    """Whether the page says that the two can differ here."""

    def gap(self) -> float:
        found = np.asarray(self.found, dtype=float).ravel()
        peer = np.asarray(self.peer, dtype=float).ravel()
        if found.shape != peer.shape:
            return np.inf
        return float(np.abs(found - peer).max() / max(np.abs(peer).max(), 1))


@dataclass(frozen=True)
class Bench:
    """The programs, and the folder in which they run."""

    binary: Path
    rscript: str
    folder: Path

    def sch(self, line: str) -> Any:
        command = [str(self.binary), *line.split(), "--json"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"sch {line}: {done.stderr}")
        return json.loads(done.stdout)

    def matrix(self, line: str) -> Array:
        return np.array(self.sch(f"matrix {line}")["values"], dtype=float)

    def of_r(self, name: str) -> Array:
        return np.loadtxt(self.folder / f"{name}.txt", ndmin=1)


Comparisons = Iterator[Comparison]


def unsigned(axes: ArrayLike) -> Array:
    """Two axes, each turned so that its first object is positive."""
    points = np.asarray(axes, dtype=float).reshape(-1, 2)
    return np.asarray(points * np.sign(points[0]))


def vegan(bench: Bench) -> Comparisons:
    script = Path(__file__).with_suffix(".R")
    subprocess.run([bench.rscript, script, bench.folder], check=True)
    parts = (
        vegan_distances,
        vegan_maps,
        vegan_constrained_maps,
        vegan_drivers,
        vegan_stress,
        vegan_tests,
        r_clusters,
    )
    for part in parts:
        yield from part(bench)


def vegan_distances(bench: Bench) -> Comparisons:
    orders = "--ordered Moisture=1,2,4,5 --ordered Use=Hayfield,Haypastu,Pasture"
    for name, answer, line in (
        ("vegdist", "bray", "x.csv --measure bray-curtis"),
        ("binary jaccard", "jaccard", "x.csv --measure jaccard"),
        ("hellinger", "hellinger", "x.csv --measure hellinger"),
        ("sqrt(d)", "root", "d.csv --transform power:0.5"),
        ("decostand", "total", "x.csv --prepare total"),
        ("wisconsin", "wisconsin", "x.csv --prepare sqrt --prepare wisconsin --measure bray"),
        ("aitchison", "aitchison", "x.csv --measure aitchison:1"),
        ("horn", "horn", "x.csv --measure horn"),
        ("designdist", "yue_clayton", "x.csv --measure yue-clayton"),
        ("rclr", "rclr", "x.csv --measure robust-aitchison"),
        ("write.csv2", "bray", "d2.csv"),
        ("write.table", "bray", "d.tab"),
        ("daisy", "daisy", "env.csv --measure gower"),
        ("daisy, ordered factors", "daisy_ordered", f"ordered.csv --measure gower {orders}"),
        ("daisy, symmetric logicals", "daisy_symmetric", "logical.csv --measure gower"),
    ):
        yield Comparison(name, bench.matrix(line), bench.of_r(answer))
    found = bench.matrix("logical.csv --measure gower")
    yield Comparison("daisy, logical columns", found, bench.of_r("daisy_logical"), may_differ=True)
    draws = "--prepare rarefy:depth=15,repeats=400 --transform power:0.5 --values squared"
    mean = bench.matrix(f"x.csv --measure bray-curtis {draws}")
    yield Comparison("avgdist, from other draws", mean, bench.of_r("avgdist"), 0.03)


def vegan_maps(bench: Bench) -> Comparisons:
    plain = bench.sch("mds d.csv --metadata env.csv --arrows A1,Manure")
    weighted = bench.sch("mds d.csv --metadata design.csv --weights w")
    for name, found in (
        ("cmdscale_points", plain),
        ("wcmdscale_points", weighted),
        ("lingoes", bench.sch("mds d.csv --repair lingoes")),
        ("cailliez", bench.sch("mds d.csv --repair cailliez")),
    ):
        yield Comparison(name, unsigned(found["coordinates"]), unsigned(bench.of_r(name)))
    yield Comparison("cmdscale", plain["eigenvalues"], bench.of_r("cmdscale_values") / SITES)
    yield Comparison("wcmdscale", weighted["eigenvalues"], bench.of_r("wcmdscale_values"))
    yield Comparison("envfit", [arrow["r2"] for arrow in plain["arrows"]], bench.of_r("envfit"))


def vegan_drivers(bench: Bench) -> Comparisons:
    indices = bench.sch("diversity x.csv")["indices"]
    yield Comparison("diversity", list(indices.values()), bench.of_r("indices"))
    sets = "--partition A1 --partition Management --partition Use"
    parts = bench.sch(f"permanova x.csv --metadata env.csv --measure hellinger {sets}")["partition"]
    fractions = [part["adjusted_r2"] for part in parts["fractions"]]
    yield Comparison("varpart", fractions, bench.of_r("varpart"))
    terms = bench.sch("permanova d.csv --metadata env.csv --terms Management/Use")["terms"]
    yield Comparison("nested terms", [term["f"] for term in terms], bench.of_r("nested"))
    arrows = bench.sch("mds d.csv --metadata env.csv --arrows A1,Manure --permutations 9999")
    found = [arrow["p"] for arrow in arrows["arrows"]]
    yield Comparison("envfit's p", found, bench.of_r("envfit_p"), 0.05)


def vegan_constrained_maps(bench: Bench) -> Comparisons:
    partial = "--metadata env.csv --constrain Management --condition A1"
    cca = "--metadata env.csv --constrain Management --measure chi-square --weights totals"
    # Each has the factors that take vegan's eigenvalues, and its squared scores, to those of sch.
    for name, line, ratio, weight in (
        ("dbrda", f"d.csv {partial}", 1 / SITES, SITES),
        ("dbrda_large", f"e.csv {partial}", (SITES - 1) / SITES, SITES),
        ("rda", f"x.csv {partial}", (SITES - 1) / SITES, SITES),
        ("cca", f"x.csv {cca}", 1, 1),
    ):
        found = bench.sch(f"mds {line}")
        eigenvalues = np.array(found["eigenvalues"])
        scores = unsigned(bench.of_r(f"{name}_wa")) * np.sqrt(weight * eigenvalues)
        yield Comparison(f"{name}, eigenvalues", eigenvalues, ratio * bench.of_r(f"{name}_values"))
        yield Comparison(f"{name}, WA scores", unsigned(found["coordinates"]), scores)
        for key in ("r2", "f"):
            yield Comparison(
                f"{name}, {key}", found["constrained"][key], bench.of_r(f"{name}_{key}")
            )


def vegan_stress(bench: Bench) -> Comparisons:
    stress = bench.sch("mds x.csv --measure bray-curtis --stress ordinal")["stress"]
    yield Comparison("metaMDS, stress", stress, bench.of_r("nmds"), 1e-5)


def vegan_tests(bench: Bench) -> Comparisons:
    def permanova(options: str) -> Any:
        return bench.sch(f"permanova d.csv --metadata design.csv {options}")

    def table(result: Any) -> list[list[float]]:
        return [[term["ss"], term["r2"], term["f"]] for term in result["terms"]]

    one_way = permanova("--labels Management --units none")
    yield Comparison("adonis2", [one_way["f"], one_way["r2"]], bench.of_r("adonis"))
    in_sequence = permanova("--terms Management*A1 --by sequence --units none")
    yield Comparison("adonis2 by terms", table(in_sequence), bench.of_r("adonis_terms"))
    marginal = permanova("--terms Management+A1 --units none")
    yield Comparison("adonis2 by margin", table(marginal), bench.of_r("adonis_margin"))

    among_plots = permanova(f"--terms half --units plot {SHUFFLES}")
    yield Comparison("F among plots", among_plots["terms"][0]["f"], bench.of_r("adonis_plots_f"))
    for name, found in (
        ("adonis_p", permanova(f"--labels Use --units none {SHUFFLES}")),
        ("adonis_blocks_p", permanova(f"--labels Use --strata half --units none {SHUFFLES}")),
        ("adonis_plots_p", among_plots),
    ):
        yield Comparison(name, found["classical_p"], bench.of_r(name), SHUFFLING_ERROR)

    for centre, tolerance in (("centroid", 1e-9), ("median", 1e-4)):
        found = permanova(f"--labels Management --units none --centre {centre}")["dispersion"]["f"]
        peer = bench.of_r(f"betadisper_{centre}")
        yield Comparison(f"betadisper, {centre}", found, peer, tolerance)
    mantel = bench.sch("relate d.csv e.csv")["mantel"]
    yield Comparison("mantel", mantel["pearson"], bench.of_r("mantel")[0])
    yield Comparison("mantel, ranks", mantel["spearman"], bench.of_r("mantel")[1], 1e-4)


def r_clusters(bench: Bench) -> Comparisons:
    for method in ("average", "complete", "single", "ward.D2"):
        for data in ("untied", "tied"):
            found = bench.sch(f"cluster {data}.csv --method {method.split('.')[0]} --clusters 6")
            heights = [merge[2] for merge in found["merges"]]
            for kind, values in (("heights", heights), ("cutree", found["clusters"])):
                peer = bench.of_r(f"{kind}_{data}_{method}")
                name = f"hclust {method}, {data}, {kind}"
                yield Comparison(name, values, peer, may_differ=data == "tied")
    medoids = bench.sch("cluster d.csv --method medoids --clusters 4")
    yield Comparison("pam, objective", medoids["objective"], bench.of_r("pam_objective"))
    yield Comparison("pam, clusters", medoids["clusters"], bench.of_r("pam_clusters"))


def scikit_bio(bench: Bench) -> Comparisons:
    import pandas as pd
    from skbio import DistanceMatrix, OrdinationResults, TreeNode
    from skbio.diversity import beta_diversity
    from skbio.stats.distance import permanova, permdisp
    from skbio.stats.ordination import pcoa

    ids = [f"s{i}" for i in range(15)]
    taxa = list("abcde")
    counts = np.random.default_rng(0).poisson(1.5, (15, 5)) + np.eye(15, 5, dtype=int)
    groups = ["east"] * 6 + ["west"] * 9
    table = pd.DataFrame(counts, index=pd.Index(ids, name="id"), columns=taxa)
    table.to_csv(bench.folder / "counts.tsv", sep="\t")
    table.T.rename_axis("#OTU ID").to_csv(bench.folder / "features.tsv", sep="\t")
    pd.DataFrame({"site": groups}, index=table.index).to_csv(bench.folder / "meta.tsv", sep="\t")

    bray = beta_diversity("braycurtis", counts, ids)
    bench.sch("matrix counts.tsv --measure bray-curtis -o d.lsmat")
    yield Comparison("braycurtis", DistanceMatrix.read(bench.folder / "d.lsmat").data, bray.data)
    transposed = bench.matrix("features.tsv --transpose --measure bray-curtis")
    yield Comparison("a feature table", transposed, bray.data)

    for root in ("", ":5"):
        newick = f"((a:1,b:2):3,(c:4,(d:1,e:2):0.5):1){root};"
        (bench.folder / "tree.nwk").write_text(newick)
        for kind, measure in (("unweighted", "unifrac"), ("weighted", "weighted-unifrac")):
            tree = TreeNode.read([newick])
            peer = beta_diversity(f"{kind}_unifrac", counts, taxa=taxa, tree=tree).data
            values = bench.matrix(f"counts.tsv --measure {measure}:tree.nwk")
            name = f"{measure}, {'with' if root else 'without'} a length on the root"
            yield Comparison(name, values, peer, may_differ=bool(root) and measure == "unifrac")

    bench.sch("mds d.lsmat --dims all -o map.ordination")
    samples = OrdinationResults.read(bench.folder / "map.ordination").samples
    axes = pcoa(bray).samples
    yield Comparison("pcoa", unsigned(samples.iloc[:, :2]), unsigned(axes.iloc[:, :2]))

    tested = bench.sch("permanova d.lsmat --metadata meta.tsv --labels site")
    yield Comparison("permanova", tested["f"], permanova(bray, groups)["test statistic"])
    # With groups of one size, the correction of the dispersions leaves F as it is.
    even = ["east", "west", "north"] * 5
    pd.DataFrame({"site": even}, index=table.index).to_csv(bench.folder / "even.tsv", sep="\t")
    euclidean = beta_diversity("euclidean", counts, ids)
    for name, labels in (("even", even), ("meta", groups)):
        result = bench.sch(f"permanova counts.tsv --metadata {name}.tsv --labels site")
        peer = permdisp(euclidean, labels, test="centroid", dimensions=0)["test statistic"]
        is_uneven = labels is groups
        title = f"permdisp, groups of {'unequal sizes' if is_uneven else 'one size'}"
        yield Comparison(title, result["dispersion"]["f"], peer, may_differ=is_uneven)


def write_ts(path: Path, collection: Array, labels: list[str]) -> None:
    rows = (
        ",".join(map(str, series[:, 0])) + f":{label}"
        for series, label in zip(collection, labels, strict=True)
    )
    path.write_text("\n".join(["@classLabel true a b", "@data", *rows, ""]))


def tslearn(bench: Bench) -> Comparisons:
    random = np.random.default_rng(0)
    X = np.cumsum(random.normal(size=(12, 20, 1)), axis=1) / 3
    np.save(bench.folder / "X.npy", X)
    for part in (tslearn_distances, tslearn_neighbours, tslearn_mappings, tslearn_barycentres):
        yield from part(bench, X)


def tslearn_distances(bench: Bench, X: Array) -> Comparisons:
    from aeon import distances as aeon
    from tslearn import metrics

    channels_first = X.transpose(0, 2, 1)
    for name, options, peer in (
        ("cdist_dtw", "dtw", metrics.cdist_dtw(X)),
        ("aeon's dtw", "dtw --values cost", aeon.dtw_pairwise_distance(channels_first)),
        ("sakoe_chiba_radius", "dtw:band=2", metrics.cdist_dtw(X, sakoe_chiba_radius=2)),
        ("cdist_soft_dtw", "soft-dtw:0.5 --values cost", metrics.cdist_soft_dtw(X, gamma=0.5)),
        (
            "normalized",
            "soft-dtw:0.5 --values squared",
            metrics.cdist_soft_dtw_normalized(X, gamma=0.5),
        ),
        ("cdist_gak", "gak:2 --values kernel", metrics.cdist_gak(X, sigma=2)),
    ):
        yield Comparison(name, bench.matrix(f"X.npy --measure {options}"), peer)
    soft = bench.matrix("X.npy --measure soft-dtw:0.5 --values cost")[0, 1]
    peer = aeon.soft_dtw_distance(channels_first[0], channels_first[1], gamma=0.5)
    yield Comparison("aeon's soft-dtw", abs(soft), peer)


def tslearn_neighbours(bench: Bench, X: Array) -> Comparisons:
    from tslearn import metrics
    from tslearn.neighbors import KNeighborsTimeSeriesClassifier

    labels = ["a", "b"] * 6
    write_ts(bench.folder / "train.ts", X[:8], labels[:8])
    write_ts(bench.folder / "test.ts", X[8:], labels[8:])
    found = bench.sch("classify train.ts --measure dtw --method knn --test test.ts")["test"]
    predicted = KNeighborsTimeSeriesClassifier(1).fit(X[:8], labels[:8]).predict(X[8:])
    yield Comparison("one neighbour", np.array(found["predictions"]) == "a", predicted == "a")

    pattern = X[0, 5:11] + 0.1
    np.savetxt(bench.folder / "pattern.csv", pattern.T, delimiter=",")
    np.savetxt(bench.folder / "recording.csv", X[0].T, delimiter=",")
    match = bench.sch("search pattern.csv --against recording.csv")["matches"][0]
    path, distance = metrics.dtw_subsequence_path(pattern, X[0])
    found = [match["start"], match["end"], match["distance"]]
    yield Comparison("dtw_subsequence_path", found, [path[0][1], path[-1][1] + 1, distance])


def tslearn_mappings(bench: Bench, X: Array) -> Comparisons:
    from tslearn import metrics

    best = bench.sch("mapping X.npy --measure dtw")
    path, distance = metrics.dtw_path(X[0], X[1])
    yield Comparison("dtw_path", np.argwhere(best["weights"]), path)
    yield Comparison("dtw_path, cost", best["cost"], distance**2)
    expected = bench.sch("mapping X.npy --measure soft-dtw:0.5")["weights"]
    yield Comparison("soft_dtw_alignment", expected, metrics.soft_dtw_alignment(X[0], X[1], 0.5)[0])


def tslearn_barycentres(bench: Bench, X: Array) -> Comparisons:
    from tslearn import barycenters, metrics
    from tslearn.clustering import TimeSeriesKMeans

    # Both descents end in a local minimum, so the peer starts from our medoid.
    start = X[(metrics.cdist_dtw(X) ** 2).sum(axis=1).argmin()]
    centre = barycenters.dtw_barycenter_averaging(X, init_barycenter=start, max_iter=100, tol=1e-12)
    objective = bench.sch("barycentre X.npy --measure dtw")["objectives"]
    yield Comparison("DBA", objective, (metrics.cdist_dtw([centre], X) ** 2).mean(), 1e-6)
    start = X[metrics.cdist_soft_dtw(X, gamma=1).sum(axis=1).argmin()]
    centre = barycenters.softdtw_barycenter(X, 1, init=start, max_iter=100, tol=1e-9)
    objective = bench.sch("barycentre X.npy --measure soft-dtw:1")["objectives"]
    yield Comparison(
        "softdtw_barycenter", objective, metrics.cdist_soft_dtw([centre], X).mean(), 1e-3
    )

    found = bench.sch("cluster X.npy --measure dtw --method barycentres --clusters 2")
    centres = np.array(found["barycentres"]).reshape(2, -1, 1)
    means = TimeSeriesKMeans(2, metric="dtw", init=centres, max_iter=1).fit(X)
    yield Comparison("TimeSeriesKMeans", found["objective"], len(X) * means.inertia_, 1e-6)


def parasail(bench: Bench) -> Comparisons:
    from parasail import blosum62, nuc44, pam250, sw

    random = np.random.default_rng(0)
    amino_acids = "ACDEFGHIKLMNPQRSTVWY"
    for letters, spec, matrix in (
        (amino_acids, "alignment", blosum62),
        (amino_acids, "alignment:matrix=pam250", pam250),
        ("ACGT", "alignment", nuc44),
    ):
        strings = ["".join(random.choice(list(letters), 60)) for _ in range(8)]
        (bench.folder / "strings.txt").write_text("\n".join(strings) + "\n")
        costs = bench.matrix(f"strings.txt --measure {spec} --values cost")
        scores = [[sw(x, y, 11, 1, matrix).score for y in strings] for x in strings]
        yield Comparison(f"sw with {matrix.name.decode()}", -costs, scores)


def pot(bench: Bench) -> Comparisons:
    import ot

    from schoenberg import Cloud, Measure, mapping

    random = np.random.default_rng(0)
    places = random.normal(size=(6, 2))
    M = ot.dist(places, metric="euclidean")
    M = (M + M.T) / 2 * (1 - np.eye(6))
    A = random.dirichlet(np.ones(6), 3)
    np.savetxt(bench.folder / "M.csv", M, delimiter=",")
    sinkhorn = "--measure sinkhorn:epsilon=0.5,ground=M.csv"
    for total in (1, 3):
        a, b = total * A[:2]
        plan = mapping(a, b, measure=Measure("transport", ground=M))
        yield Comparison(f"emd2, with sums of {total}", plan.cost, ot.emd2(a, b, M))
        yield Comparison(f"emd, with sums of {total}", plan.weights, ot.emd(a, b, M))
        np.savetxt(bench.folder / "A.csv", total * A, delimiter=",")
        cost = bench.matrix(f"A.csv {sinkhorn} --values cost")[0, 1]
        rescaled = ot.solve(M, a / a.sum(), b / b.sum(), reg=0.5).value
        yield Comparison(f"solve, with sums of {total} rescaled", cost, rescaled, 1e-7)
    yield Comparison("solve, not rescaled", cost, ot.solve(M, a, b, reg=0.5).value, may_differ=True)

    y = random.normal(size=(6, 2))
    found = mapping(Cloud(places, A[0]), Cloud(y, A[1]), measure="transport:squared").cost
    yield Comparison("solve_sample", found, ot.solve_sample(places, y, A[0], A[1]).value)
    centre = bench.sch(f"barycentre A.csv {sinkhorn}")["barycentres"]
    peer = ot.bregman.barycenter_debiased(A.T, M, 0.5, numItermax=100_000, stopThr=1e-12)
    yield Comparison("barycenter_debiased", centre, peer, 1e-4)


SECTIONS: dict[str, Callable[[Bench], Comparisons]] = {
    "vegan": vegan,
    "scikit-bio": scikit_bio,
    "tslearn": tslearn,
    "parasail": parasail,
    "pot": pot,
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the equivalences of docs/coming-from.md.")
    parser.add_argument("sch", type=Path, help="the binary")
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--only", choices=SECTIONS, action="append")
    arguments = parser.parse_args()
    failures = 0
    for section in arguments.only or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(arguments.sch.resolve(), arguments.rscript, Path(folder))
            for comparison in SECTIONS[section](bench):
                gap = comparison.gap()
                if gap <= comparison.tolerance:
                    verdict = "agrees"
                elif comparison.may_differ:
                    verdict = "differs, as the page says"
                else:
                    verdict = "FAILS"
                    failures += 1
                print(f"{section:<11}{comparison.name:<50}{gap:8.1e}  {verdict}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
