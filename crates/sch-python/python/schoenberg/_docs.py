"""The documentation of the parameters that the functions and the estimators share.

A docstring names a part by its key in `PARTS`, as ``{steps}`` on a line of its own, and the
decorator `documented` fills it in.
"""

from collections.abc import Callable
from textwrap import fill, indent
from typing import Any, TypeVar

from . import _native

Documented = TypeVar("Documented", bound=Callable[..., Any])

OBJECTS = """\
X : array, data frame or list
    The objects: rows of numbers, which may be a sparse matrix or the samples of a ``biom.Table``;
    series or sets, as a 3-D array with NaN after the end of a short one, a list of arrays, or a
    MultiIndex or nested frame; strings or sequence records; or trees, in brackets, in Newick, or as
    nodes with a ``name`` and ``children``. Or a precomputed matrix. Or a dict of several views
    of the same objects, which are joined by id."""

LAYOUT = """\
layout : {"tslearn", "aeon"}, optional
    The axes of a 3-D array or of a list of 2-D arrays: object x time x channel as in tslearn, or
    object x channel x time as in aeon. If it is not given, tslearn's is taken, except that a shape
    (n, 1, T) is read as one channel, and any other with more channels than steps is refused."""

# A sentence for each kind of object, with the names of its measures. No name is split at a hyphen.
MEASURES = fill(" ".join(_native.measures()), width=88, break_on_hyphens=False)

# The steps from objects to distances.
STEPS = f"""\
measure : str, callable or dict, optional
    How two objects are compared, as in ``"dtw:band=5"``. For each kind of object, the first
    measure listed is the default.
{indent(MEASURES, "    ")}
    For proteins the default is ``"alignment"``.
    A `Measure` also holds a ground cost, a scoring matrix, gap costs or weights as an array.
    A function of two objects must return their distance. A dict has a measure for each view of X.
    The views' squared distances are added at equal inertia, or at weights that are tuned to y.
    ``prepare`` and ``geometry`` are for the first view.
    Sets need a measure, as they would otherwise be taken for series.
    If X is a precomputed matrix: precomputed, precomputed:squared or precomputed:kernel.
transformation : str or Transformation, optional
    What is done to the squared distances last, as in ``"power:0.5"``.
geometry : {{"normalised", "feature", "divergence", "relative", "absolute"}}, optional
    How a kernel becomes distances. The default is ``"divergence"`` for soft warping, ``"feature"``
    for a precomputed kernel, and else ``"normalised"``. The scores of local alignment take
    ``"relative"``, their default, or ``"absolute"``."""

PREPARE = """\
prepare : str or list of str, optional
    What is done to each object first, in this order: total, sqrt, log1p, presence, wisconsin,
    prevalence:SHARE, rarefy:DEPTH, rarefy:depth=N,repeats=R, collapse:RANK or z. An object with
    too few counts to be rarefied is left out with a warning, and has NaN in an array with a row
    for each."""

ABSENT = """\
absent : {"zero"}, optional
    If only one of two tables has a named feature, it counts as 0 in the other."""

METADATA = """\
metadata : data frame, dict of columns or path, optional
    Columns that describe the objects. They are joined by id if both sides have ids. Otherwise they
    go by position, unless an index or a column of ids suggests another order. A column of a numeric
    type is a covariate, and any other a factor."""

DESIGN = f"""\
groups : array-like or str, optional
    Each object's label, or a column of the metadata.
terms : str, optional
    In place of groups, a formula of the metadata's columns, such as ``"soil * dose"``.
{METADATA}
units, strata : array-like or str, optional
    The subjects that were sampled several times, and the blocks, as for `permanova`."""

TAXONOMY = """\
taxonomy : path, optional
    A table or a ``.qza`` of the features' lineages. It names them, and ``"collapse:RANK"`` sums
    them by it."""

JOINED = "A pandas series is matched with X by its index, and is refused where that is in doubt."

REPAIR = """\
repair : {"lingoes", "cailliez", "power", "clip", "nearest", "metric"}, optional
    Makes the distances Euclidean, or with ``"metric"`` a metric. Only lingoes, cailliez and power
    extend to new objects. Lingoes and cailliez then add their constant to every distance, so a copy
    of a fitted object lands near it, and not on it."""

SOLVER = """\
solver : str, default="auto"
    ``"dense"`` makes ridge exact, in time n³ for n objects. With ``"landmark:M"`` it works on the
    span of M random objects, in time nM². If no method is named, the default takes landmarks for
    many objects."""

AUTO = """\
auto : bool, default=False
    Whether to compare the measures that suit the objects, unless one is named, and keep the best.
    A named method then gets a tuned transformation too."""

SAMPLE_WEIGHT = """\
sample_weight : array-like, optional
    How much each object counts. An object is held out whole, whatever its weight. What a measure
    fits, and the range of a tuned number, take no weights. A pandas series is joined by id."""

UNITS = """\
groups : array-like or str, optional
    The subject, or other unit, that each object is a sample of. Whole units are held out, in
    tuning and in every score. For a `Dataset` it may name a column that was read with it. By
    default exact copies are held out together, and ``"none"`` says that all are independent."""

WEIGHTS = """\
feature_importances_ : ndarray or dict
    Under ``"learned"``, each feature's share of the inertia. Views have an array each.
view_weights_ : dict
    Each view's share of the inertia, if there are several."""

SEED = """\
random_state : int, NumPy generator or None, default=0
    The seed of everything random."""

BUDGET = """\
n_jobs : int, optional
    The threads; -1 is all the cores. By default all, or as many as ``OMP_NUM_THREADS``.
max_memory : int or str, optional
    The budget for working memory, in bytes or as in ``"4G"``. By default half of the machine's.
max_work : float, optional
    A step that is expected to take more operations is refused. By default 1e14, about an hour."""

PARTS = {
    "objects": OBJECTS,
    "steps": STEPS,
    "layout": LAYOUT,
    "prepare": PREPARE,
    "absent": ABSENT,
    "metadata": METADATA,
    "design": DESIGN,
    "taxonomy": TAXONOMY,
    "joined": JOINED,
    "repair": REPAIR,
    "auto": AUTO,
    "solver": SOLVER,
    "units": UNITS,
    "sample_weight": SAMPLE_WEIGHT,
    "weights": WEIGHTS,
    "seed": SEED,
    "budget": BUDGET,
}


def documented(item: Documented) -> Documented:
    """Replace each line of the docstring such as ``{steps}`` by that part."""

    def filled(line: str) -> str:
        margin, _, placeholder = line.partition("{")
        part = PARTS.get(placeholder.removesuffix("}"))
        return line if part is None else indent(part, margin)

    # Under `python -OO` there are no docstrings.
    if item.__doc__:
        item.__doc__ = "\n".join(map(filled, item.__doc__.split("\n")))
    return item
