from typing import Any, TypedDict, final

from ._objects import Objects
from ._settings import Budget, Steps
from ._types import FilePath, Floats, Kind

VERSION: str

class _MapOptions(TypedDict):
    axes: int | None
    solver: str
    tolerance: float | None
    weights: Floats | None
    origin: Floats | None

class _Settings(TypedDict):
    kind: Kind
    width: int | None
    features: list[str] | None
    measure: str | None
    geometry: str | None
    repair: str | None
    transformation: str
    method: str
    seed: int

class _Axes(TypedDict):
    coordinates: Floats
    eigenvalues: Floats
    explained: Floats
    inertia: float

class _Classes(TypedDict):
    names: list[str]
    class_type: str | None
    leave_one_out: float

@final
class Model:
    def __new__(cls, contents: bytes) -> Model: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @staticmethod
    def read(contents: bytes, name: str, budget: Budget) -> Model: ...
    def save(self, path: FilePath) -> None: ...
    def apply(self, objects: Objects, budget: Budget) -> tuple[Floats, list[str]]: ...
    def settings(self) -> _Settings: ...
    def axes(self) -> _Axes | None: ...
    def classes(self) -> _Classes | None: ...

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

def kind_compared_by(measure: str) -> Kind: ...
def pairwise(
    rows: Objects | None, columns: Objects, steps: Steps, values: str, budget: Budget
) -> tuple[Floats, list[str]]: ...
def fit_measure(objects: Objects, steps: Steps, budget: Budget) -> str: ...
def check(objects: Objects, steps: Steps, budget: Budget) -> tuple[dict[str, Any], list[str]]: ...
def permanova(
    objects: Objects, steps: Steps, permutations: int, budget: Budget
) -> tuple[dict[str, Any], list[str]]: ...
def fit_map(
    objects: Objects, steps: Steps, options: _MapOptions, budget: Budget
) -> tuple[tuple[Model | str, _Axes, bool], list[str]]: ...
def fit_classifier(
    objects: Objects, steps: Steps, method: str, class_type: str, budget: Budget
) -> tuple[tuple[Model, bool], list[str]]: ...
