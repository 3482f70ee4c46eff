from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict, final

from ._charts import Chart
from ._frames import Axis
from ._joins import Argument
from ._objects import Column, Objects
from ._optional import Table
from ._settings import Budget, Steps
from ._types import Cells, Centres, FilePath, Floats, Function, Kind, Layout

VERSION: str

class _MapOptions(TypedDict):
    axes: int | None
    solver: str
    tolerance: float | None
    weights: Floats | None
    weighs_by_totals: bool
    origin: Floats | None
    constrain: str | None
    condition: str | None
    permutations: int
    sampling: tuple[str | None, str | None]
    stress: str | None
    arrows: int | list[str] | None

class _Settings(TypedDict):
    kind: Kind
    width: int | None
    features: list[str] | None
    prepare: list[str]
    measure: str | None
    layout: Layout | None
    geometry: str | None
    repair: str | None
    transformation: str
    analysis: str
    method: str
    solver: str
    seed: int

class _FittedMeasure(TypedDict):
    view: str
    weight: float
    kind: Kind
    features: list[str] | None
    spec: str | None
    function: Function | None
    ground: Floats | None
    scoring: str | None
    gaps: list[float] | None
    weights: tuple[list[float], list[str]] | None

class _Axes(TypedDict):
    coordinates: Floats
    eigenvalues: Floats
    explained: Floats
    inertia: float

class _Classes(TypedDict):
    names: list[str]
    class_type: str | None
    leave_one_out: float

class _Clusters(TypedDict):
    labels: Floats
    count: int
    objective: float
    silhouette: float | None
    valley_p: float | None
    medoids: list[int] | None
    merges: Floats | None
    centres: Centres | None

class _Mapped(TypedDict):
    cost: float
    shape: tuple[int, int]
    table: Floats | None
    listed: Floats | None

class _Centred(TypedDict):
    groups: list[str]
    barycentres: Centres | None
    objectives: Floats
    medoids: list[int] | None

class _TrainingOptions(TypedDict):
    method: str | None
    auto: bool
    solver: str
    weights: Floats | None
    sampling: tuple[str | None, str | None]

_Foreign: TypeAlias = list[tuple[Function, list[Any]]]
_Trained: TypeAlias = tuple[Model, bool, Postponed]

@final
class Model:
    def __new__(cls, contents: bytes, foreign: _Foreign = ...) -> Model: ...
    def __getnewargs__(self) -> tuple[bytes, _Foreign]: ...
    @staticmethod
    def read(contents: bytes, name: str, budget: Budget) -> Model: ...
    def save(self, path: FilePath, layout: Layout | None) -> None: ...
    def apply(self, objects: Objects, budget: Budget) -> tuple[Floats, list[str]]: ...
    def classify(self, objects: Objects, budget: Budget) -> tuple[Floats, list[str]]: ...
    def ids(self) -> list[str]: ...
    def settings(self) -> _Settings: ...
    def bins(self) -> list[str] | None: ...
    def measures(self) -> list[_FittedMeasure]: ...
    def typicality(self, objects: Objects, budget: Budget) -> tuple[Floats, list[str]]: ...
    def margin(self, level: float) -> float: ...
    def axes(self) -> _Axes: ...
    def classes(self) -> _Classes: ...
    def as_classes(self, labels: list[str]) -> list[str]: ...
    def probabilities(self, scores: Floats) -> Floats | None: ...
    def errors(self) -> tuple[float, float]: ...
    def clusters(self) -> _Clusters: ...

@final
class Postponed:
    def finish(
        self, model: Model, budget: Budget
    ) -> tuple[Model | None, dict[str, Any] | None]: ...

@final
class Effects:
    def table(self) -> Table: ...
    def charts(self, palette: str | dict[str, str] | None, top: int) -> list[Chart]: ...

@final
class Indices:
    def summary(self) -> dict[str, Any]: ...
    def charts(self, palette: str | dict[str, str] | None, index: str) -> list[Chart]: ...

@final
class Repairs:
    def summary(self, budget: Budget) -> dict[str, Any]: ...

@final
class Space:
    def matrix(
        self, queries: Objects | None, values: str, budget: Budget
    ) -> tuple[Floats, list[str]]: ...
    def nearest(
        self, queries: Objects | None, count: int, budget: Budget
    ) -> tuple[tuple[Floats, Any], list[str]]: ...
    def measures(self) -> list[_FittedMeasure]: ...
    def guaranteed(self) -> bool: ...
    def portable(self) -> str | None: ...

@final
class Transform:
    def __new__(cls, specs: list[str]) -> Transform: ...
    @staticmethod
    def spec_of_density(density: Any, low: float, high: float) -> str: ...
    def spec(self) -> str: ...
    def summary(self) -> str: ...
    def keeps_euclidean(self) -> bool: ...
    def bending(self) -> tuple[float, float, float]: ...
    def derivative(self, squared: Floats, order: int) -> Floats: ...

def check_instruction_set() -> tuple[None, list[str]]: ...
def omp_num_threads() -> str: ...
def measures() -> list[str]: ...
def may_be_trees(items: list[Any]) -> bool | None: ...
def read(
    name: str, frame: list[tuple[str, Cells]] | None, options: dict[str, Any], budget: Budget
) -> tuple[dict[str, Any], list[str]]: ...
def read_argument(
    name: str,
    frame: tuple[list[tuple[str, Cells]], list[tuple[str, list[str]]]],
    measure: str | None,
    input: str | None,
    is_matched: bool,
    budget: Budget,
) -> tuple[dict[str, Any], list[str]]: ...
def may_name_no_feature(names: list[str]) -> bool: ...
def judge(table: Objects, is_member: bool) -> None: ...
def by_rows(table: Any, missing: float, budget: Budget) -> Floats: ...
def names_taxa(name: str) -> bool: ...
def are_missing(labels: list[str]) -> list[bool]: ...
def join(
    keys: list[Axis], index: Axis, columns: list[Axis], argument: Argument
) -> list[int] | None: ...
def match_names(names: list[str], wanted: list[str]) -> list[int | None]: ...
def read_columns(
    name: str, budget: Budget
) -> tuple[list[str], list[tuple[str, list[str], bool]]]: ...
def prepare(objects: Objects, steps: Steps, budget: Budget) -> tuple[dict[str, Any], list[str]]: ...
def compared_by(measure: str) -> tuple[Kind, bool, bool, bool]: ...
def pairwise(
    rows: Objects | None, columns: Objects, steps: Steps, values: str, budget: Budget
) -> tuple[Floats, list[str]]: ...
def fit_space(objects: Objects, steps: Steps, budget: Budget) -> tuple[Space, list[str]]: ...
def fit_measure(objects: Objects, steps: Steps, budget: Budget) -> tuple[str, bool]: ...
def nearest(
    queries: Objects | None, reference: Objects, steps: Steps, count: int, budget: Budget
) -> tuple[tuple[Floats, Any], list[str]]: ...
def search(
    pattern: Objects, recordings: Objects, steps: Steps, count: int, budget: Budget
) -> tuple[list[tuple[int, int, int, float]], list[str]]: ...
def mapping(pair: Objects, steps: Steps, budget: Budget) -> tuple[_Mapped, list[str]]: ...
def gradients(
    first: Objects, second: Objects, steps: Steps, divergence: bool, budget: Budget
) -> tuple[list[tuple[float, Floats, Floats]], list[str]]: ...
def barycentre(objects: Objects, steps: Steps, budget: Budget) -> tuple[_Centred, list[str]]: ...
def check(
    objects: Objects, steps: Steps, budget: Budget
) -> tuple[tuple[dict[str, Any], Repairs | None], list[str]]: ...
def permanova(
    objects: Objects, steps: Steps, options: dict[str, Any], budget: Budget
) -> tuple[dict[str, Any], list[str]]: ...
def partition(
    objects: Objects,
    steps: Steps,
    sets: list[str],
    permutations: int,
    sampling: tuple[str | None, str | None],
    budget: Budget,
) -> tuple[dict[str, Any], list[str]]: ...
def drivers(
    objects: Objects,
    steps: Steps,
    terms: str | None,
    sampling: tuple[str | None, str | None],
    compositional: bool | None,
    budget: Budget,
) -> tuple[tuple[Effects, bool, list[str]], list[str]]: ...
def diversity(
    objects: Objects, steps: Steps, options: dict[str, Any], budget: Budget
) -> tuple[Indices, list[str]]: ...
def charts_of_map(
    places: Floats,
    titles: list[str],
    arrows: Sequence[dict[str, Any]],
    ids: list[str],
    columns: Sequence[Column],
    style: dict[str, Any],
) -> tuple[list[Chart], list[str]]: ...
def chart_of_model(model: Model) -> Chart: ...
def table_of_model(model: Model) -> Table: ...
def relate(
    first: tuple[Objects, Steps],
    second: tuple[Objects, Steps],
    permutations: int,
    sampling: tuple[str | None, str | None],
    budget: Budget,
) -> tuple[dict[str, Any], list[str]]: ...
def fit_map(
    objects: Objects, steps: Steps, options: _MapOptions, budget: Budget
) -> tuple[tuple[Model | tuple[str, str | None], Floats | None, dict[str, Any]], list[str]]: ...
def coordinates_of(model: Model, budget: Budget) -> Floats: ...
def fit_classifier(
    objects: Objects,
    steps: Steps,
    options: _TrainingOptions,
    is_calibrated_and_balanced: tuple[bool, bool],
    class_type: str,
    budget: Budget,
) -> tuple[_Trained, list[str]]: ...
def fit_regressor(
    objects: Objects, targets: Floats, steps: Steps, options: _TrainingOptions, budget: Budget
) -> tuple[_Trained, list[str]]: ...
def fit_clusters(
    objects: Objects, steps: Steps, method: str, counts: tuple[int, int] | None, budget: Budget
) -> tuple[tuple[Model | tuple[str, str | None], _Clusters, bool], list[str]]: ...
def with_silhouettes(model: Model, budget: Budget) -> tuple[Model, float]: ...
