"""Provably Euclidean distances, and maps, clusters and predictions from them.

The objects may be rows of numbers, time series, sets of points, strings or trees. Measures and
transformations are named by the specs of the ``sch`` command, such as ``"dtw:band=5"`` and
``"power:0.5"``. ``schoenberg.dask`` spreads a matrix or a search for neighbours over a cluster, and
``schoenberg.torch`` makes a loss of a measure.

>>> import schoenberg
>>> schoenberg.pairwise(["kitten", "sitting"])
array([[0., 3.],
       [3., 0.]])
"""

from . import _native, _warnings
from ._barycentres import Barycentres, barycentre
from ._classifier import DistanceClassifier
from ._clouds import Cloud
from ._clustering import DistanceClustering
from ._dataset import Dataset
from ._designs import partition, permanova, relate
from ._drivers import DiversityResult, DriversResult, Effect, diversity, drivers
from ._finding import Match, Matches, Neighbours, nearest, search
from ._functions import check, pairwise, prepare
from ._gradients import Gradient, value_and_grad
from ._learning import Estimate
from ._mapping import Mapping, mapping
from ._mds import MDS
from ._measure import Measure
from ._reading import read
from ._regressor import DistanceRegressor
from ._results import (
    Arrow,
    CheckResult,
    ConstrainedResult,
    PairResult,
    PartitionResult,
    PermanovaResult,
    RelateResult,
    TermResult,
)
from ._space import Space
from ._transformation import Transformation
from ._warnings import DistanceWarning

__version__: str = _native.VERSION

__all__ = [
    "MDS",
    "Arrow",
    "Barycentres",
    "CheckResult",
    "Cloud",
    "ConstrainedResult",
    "Dataset",
    "DistanceClassifier",
    "DistanceClustering",
    "DistanceRegressor",
    "DistanceWarning",
    "DiversityResult",
    "DriversResult",
    "Effect",
    "Estimate",
    "Gradient",
    "Mapping",
    "Match",
    "Matches",
    "Measure",
    "Neighbours",
    "PairResult",
    "PartitionResult",
    "PermanovaResult",
    "RelateResult",
    "Space",
    "TermResult",
    "Transformation",
    "barycentre",
    "check",
    "diversity",
    "drivers",
    "mapping",
    "nearest",
    "pairwise",
    "partition",
    "permanova",
    "prepare",
    "read",
    "relate",
    "search",
    "value_and_grad",
]

_warnings.warned(_native.check_instruction_set())

# Pickles then name the package, and not the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
