"""Everything that can be set in the playground, which is also what its URL holds."""

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from glassnet.datasets.toy_sets import TOY_SETS
from glassnet.lab.playground.rows import TOY_FEATURES
from glassnet.lab.url_state import UrlState

MAX_LEARNING_RATE = 10.0

_FEATURE_PATTERN = f"({'|'.join(TOY_FEATURES)})"
_SIZE_PATTERN = "([1-9]|[12][0-9]|3[0-2])"

if TYPE_CHECKING:
    DataName = str
else:
    DataName = Literal[*TOY_SETS, "table"]


def _require_integer(minimum: int, maximum: int) -> Meta:
    return Meta(ge=minimum, le=maximum, description=f"an integer from {minimum} to {maximum}")


def _require_number(maximum: float) -> Meta:
    return Meta(ge=0, le=maximum, description=f"a number from 0 to {maximum:g}")


def _require_pattern(pattern: str, description: str) -> Meta:
    return Meta(pattern=rf"^({pattern})\Z", description=description)


class Settings(UrlState, frozen=True, kw_only=True):
    data: DataName = "circle"
    noise: Annotated[int, _require_integer(0, 50)] = 0
    split: Annotated[int, _require_integer(10, 90)] = (
        50  # the percentage of rows that are trained on
    )
    seed: Annotated[int, _require_integer(0, 999_999)] = 0
    inputs: Annotated[
        str,
        _require_pattern(
            f"{_FEATURE_PATTERN}(,{_FEATURE_PATTERN}){{0,6}}",
            f"one or more of {', '.join(TOY_FEATURES)}",
        ),
    ] = "x1,x2"
    # With data=table: the file's fingerprint, its target column, and the inputs on the plane.
    table: Annotated[str, _require_pattern("[0-9a-f]{0,16}", "a table's fingerprint")] = ""
    target: Annotated[int, _require_integer(0, 100_000)] = 0  # from 1; 0 is the last column
    task: Literal["auto", "classification", "regression"] = "auto"
    axes: Annotated[str, _require_pattern(r"(\d{1,4},\d{1,4})?", "two input numbers, like 0,1")] = (
        ""
    )
    hidden: Annotated[
        str,
        _require_pattern(
            f"none|{_SIZE_PATTERN}(,{_SIZE_PATTERN}){{0,5}}",
            "none, or up to 6 sizes from 1 to 32, like 4,2",
        ),
    ] = "4,2"
    activation: Literal["relu", "tanh", "sigmoid", "linear"] = "tanh"
    start: Literal["random", "zero"] = "random"
    loss: Literal["usual", "squared-error", "binary-cross-entropy", "cross-entropy"] = "usual"
    optimizer: Literal["sgd", "momentum", "adam"] = "sgd"
    rate: Annotated[float, _require_number(MAX_LEARNING_RATE)] = 0.03
    batch: Annotated[int, _require_integer(1, 5000)] = 10
    penalty: Literal["none", "l1", "l2"] = "none"
    strength: Annotated[float, _require_number(10)] = 0.001
