"""The stage protocol: parsing a JSON request and formatting a JSON response.

Every `glassnet run` imports this module, so it imports nothing slower than json.
"""

import json
from math import isfinite

from glassnet.errors import InputError

TYPE_CHECKING = False  # typing is a slow import
if TYPE_CHECKING:
    from typing import Any

# The `op` of stage N is OPS[N - 1].
OPS = (
    "linear",
    "activate",
    "loss",
    "step",
    "train-epoch",
    "train-and-predict",
    "forward",
    "backward",
    "train-network",
)

MAX_REQUEST_BYTES = 64 * 2**20
MAX_DEPTH = 32  # the stages need five levels; extra fields may use the rest
MAX_OPERATION_COUNT = 10**10

Response = dict[str, object]


class Field:
    """A value of a request, with its path for error messages.

    Each `as_` method returns the value as one type, or raises InputError.
    """

    __slots__ = ("path", "value")

    def __init__(self, value: object, path: str = "") -> None:
        self.value = value
        self.path = path

    def __getitem__(self, key: str) -> Field:
        if not isinstance(self.value, dict):
            raise self.make_type_error("an object")
        path = f"{self.path}.{key}" if self.path else key
        if key not in self.value:
            raise InputError(f"{path} is missing")
        return Field(self.value[key], path)

    def as_list(self, allow_empty: bool) -> list[Any]:
        if not isinstance(self.value, list):
            raise self.make_type_error("a list")
        if not self.value and not allow_empty:
            raise InputError(f"{self.path} is empty; it needs at least one element")
        return self.value

    def as_fields(self, allow_empty: bool = False) -> list[Field]:
        values = self.as_list(allow_empty)
        return [Field(value, f"{self.path}[{index}]") for index, value in enumerate(values)]

    def as_number(self) -> float:
        if not isinstance(self.value, float) or not isfinite(self.value):
            raise self.make_type_error("a finite number")
        return self.value

    def as_numbers(self, allow_empty: bool = True) -> list[float]:
        values = self.as_list(allow_empty)
        for index, value in enumerate(values):
            if type(value) is not float or not isfinite(value):
                raise Field(value, f"{self.path}[{index}]").make_type_error("a finite number")
        return values

    def as_vector(self, length: int, length_source: str) -> list[float]:
        """Return `length` numbers. `length_source` precedes it in the error, as "weights has"."""
        values = self.as_numbers()
        if len(values) != length:
            actual = f"{len(values)} number{'' if len(values) == 1 else 's'}"
            raise InputError(f"{self.path} has {actual}, but {length_source} {length}")
        return values

    def as_positive_integer(self) -> int:
        if not isinstance(self.value, float) or self.value < 1 or not self.value.is_integer():
            raise self.make_type_error("a positive integer")
        return int(self.value)

    def as_binary_label(self) -> float:
        if not isinstance(self.value, float) or self.value not in (0, 1):
            raise self.make_type_error("0 or 1")
        return self.value

    def as_option(self, options: tuple[str, ...]) -> str:
        if not isinstance(self.value, str) or self.value not in options:
            raise self.make_type_error(f"one of {', '.join(options)}")
        return self.value

    def make_type_error(self, expected: str) -> InputError:
        path = self.path or "the request"
        return InputError(f"{path} is {describe_value(self.value)}, but must be {expected}")


def describe_value(value: object) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "a list"
    if isinstance(value, str):
        return f'the string "{value[:40]}{"…" if value[40:] else ""}"'
    return json.dumps(value).removesuffix(".0")


def parse_request(data: bytes) -> Field:
    """Parse JSON within the protocol's limits. Every number becomes a float."""
    if len(data) > MAX_REQUEST_BYTES:
        raise InputError(f"the request is over the size limit of {MAX_REQUEST_BYTES // 2**20} MiB")
    if not data.strip():
        raise InputError('the request is empty; send one JSON object, like {"op":"activate","z":0}')
    depth_error = InputError(f"the request is over the nesting limit of {MAX_DEPTH} levels")
    try:
        request = json.loads(data, parse_int=float)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        context = " ".join(error.doc[max(0, error.pos - 12) : error.pos + 12].split())
        raise InputError(
            f"the request is not one JSON object: {cause[0].lower()}{cause[1:]} "
            f"at line {error.lineno}, column {error.colno}, near `{context}`"
        ) from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"the request is not Unicode text at byte {error.start + 1}; save it as UTF-8"
        ) from None
    except RecursionError:
        raise depth_error from None
    if compute_depth(request) > MAX_DEPTH:
        raise depth_error
    return Field(request)


def compute_depth(value: object) -> int:
    nodes, depth = [value], 0
    while containers := [node for node in nodes if type(node) is list or type(node) is dict]:
        nodes, depth = [], depth + 1
        for container in containers:
            nodes += container.values() if isinstance(container, dict) else container
    return depth


def check_operation_count(epochs: int, sample_count: int, parameter_count: int) -> None:
    if epochs * sample_count * parameter_count > MAX_OPERATION_COUNT:
        raise InputError(
            f"epochs × samples × parameters is {epochs:.12g} × {sample_count} × {parameter_count}, "
            "over the work limit of 10^10; reduce epochs or samples"
        )


def format_number(number: float) -> str:
    """Round the exact binary value to four decimals, without trailing zeros, exponent or −0."""
    text = f"{number:.4f}".rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def format_json(value: object) -> str:
    """Return compact JSON. Raises FloatingPointError for NaN or infinity."""
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{format_json(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(format_json, value)) + "]"
    assert isinstance(value, int | float)
    if not isfinite(value):
        raise FloatingPointError
    return format_number(value)
