"""An ONNX graph builder: an operation on a `Tensor` appends a node to its `Graph`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

# Opset 20 is the first with StringSplit and RegexFullMatch.
OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 2)]
ROW_DIMENSION = "rows"
STRING = object  # NumPy's dtype for ONNX strings

Shape = Sequence[int | str]


@dataclass(frozen=True)
class Tensor:
    graph: Graph
    name: str
    dtype: np.dtype[Any]

    def apply(
        self,
        op_type: str,
        *operands: Operand,
        output_dtype: DTypeLike | None = None,
        **attributes: Any,
    ) -> Tensor:
        """Append a node whose first input is this tensor, and return its output.

        A NumPy array in `operands` keeps its dtype; any other constant gets this tensor's.
        """
        inputs = [self, *(self.graph.as_tensor(operand, self.dtype) for operand in operands)]
        dtype = self.dtype if output_dtype is None else output_dtype
        return self.graph.add_node(op_type, inputs, dtype, **attributes)

    def __add__(self, other: Operand) -> Tensor:
        return self.apply("StringConcat" if self.dtype == STRING else "Add", other)

    def __sub__(self, other: Operand) -> Tensor:
        return self.apply("Sub", other)

    def __mul__(self, other: Operand) -> Tensor:
        return self.apply("Mul", other)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.apply("Div", other)

    def __lt__(self, other: Operand) -> Tensor:
        return self.apply("Less", other, output_dtype=bool)

    def equals(self, other: Operand) -> Tensor:
        return self.apply("Equal", other, output_dtype=bool)

    def is_nan(self) -> Tensor:
        return self.apply("IsNaN", output_dtype=bool)

    def matches(self, pattern: str) -> Tensor:
        """Return whether each string fully matches `pattern`, in RE2 syntax."""
        return self.apply("RegexFullMatch", output_dtype=bool, pattern=pattern)

    def cast(self, dtype: DTypeLike) -> Tensor:
        if self.dtype == dtype:
            return self
        return self.apply("Cast", output_dtype=dtype, to=_get_element_type(dtype))

    def clip(self, minimum: float, maximum: float) -> Tensor:
        return self.apply("Clip", minimum, maximum)

    def replace_where(self, condition: Tensor, replacement: Operand) -> Tensor:
        replacement = self.graph.as_tensor(replacement, self.dtype)
        return condition.apply("Where", replacement, self, output_dtype=self.dtype)

    def look_up(self, keys: list[str] | list[int], values: list[int], default: int) -> Tensor:
        """Map each string or int64 element to an int64 through a hash table."""
        key_attribute = "keys_strings" if self.dtype == STRING else "keys_int64s"
        attributes: dict[str, Any] = {key_attribute: keys, "values_int64s": values}
        return self.apply(
            "LabelEncoder",
            output_dtype=np.int64,
            domain="ai.onnx.ml",
            default_int64=default,
            **attributes,
        )

    def gather_rows(self, indices: Operand) -> Tensor:
        """Return `self[indices]`."""
        return self.apply("Gather", self.graph.as_tensor(indices, np.int64))

    def gather_columns(self, indices: ArrayLike) -> Tensor:
        """Return `self[:, indices]`, which is a vector if `indices` is a scalar."""
        return self.apply("Gather", np.array(indices, np.int64), axis=1)

    def as_column(self) -> Tensor:
        """Return `self[:, None]`."""
        return self.apply("Unsqueeze", np.array([1], np.int64))

    def sum_rows(self) -> Tensor:
        """Return `self.sum(axis=1, keepdims=True)`."""
        return self.apply("ReduceSum", np.array([1], np.int64))


Operand = Tensor | ArrayLike


def concat_columns(matrices: Sequence[Tensor]) -> Tensor:
    first, *others = matrices
    return first.apply("Concat", *others, axis=1) if others else first


class Graph:
    def __init__(self, reserved_names: set[str]) -> None:
        """`reserved_names` are those that the inputs and outputs will have."""
        self._names = (name for index in count() if (name := f"t{index}") not in reserved_names)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def add_input(self, name: str, dtype: DTypeLike, shape: Shape, doc_string: str) -> Tensor:
        element_type = _get_element_type(dtype)
        self._inputs.append(helper.make_tensor_value_info(name, element_type, shape, doc_string))
        return Tensor(self, name, np.dtype(dtype))

    def add_output(self, name: str, value: Tensor, shape: Shape) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        element_type = _get_element_type(value.dtype)
        self._outputs.append(helper.make_tensor_value_info(name, element_type, shape))

    def as_tensor(self, value: Operand, dtype: DTypeLike) -> Tensor:
        """Return a tensor unchanged, or add a constant. A NumPy array keeps its own dtype."""
        if isinstance(value, Tensor):
            return value
        array = value if isinstance(value, np.ndarray) else np.array(value, dtype)
        self._constants.append(numpy_helper.from_array(array, name := next(self._names)))
        return Tensor(self, name, array.dtype)

    def add_node(
        self, op_type: str, inputs: list[Tensor], output_dtype: DTypeLike, **attributes: Any
    ) -> Tensor:
        # StringSplit has a mandatory second output, the substring counts, which is unused.
        outputs = [next(self._names) for _ in range(2 if op_type == "StringSplit" else 1)]
        input_names = [tensor.name for tensor in inputs]
        self._nodes.append(helper.make_node(op_type, input_names, outputs, **attributes))
        return Tensor(self, outputs[0], np.dtype(output_dtype))

    def add_if_node(
        self, condition: Tensor, build_then: Callable[[], Tensor], otherwise: Tensor
    ) -> Tensor:
        """Return a vector. The nodes of `build_then` run only if the scalar `condition` is true."""
        outer_nodes, branches = self._nodes, {}
        builders: dict[str, Callable[[], Tensor]] = {
            "then_branch": build_then,
            "else_branch": lambda: otherwise.apply("Identity"),
        }
        element_type = _get_element_type(otherwise.dtype)
        for name, build in builders.items():
            self._nodes = []
            result = helper.make_tensor_value_info(build().name, element_type, [ROW_DIMENSION])
            branches[name] = helper.make_graph(self._nodes, name, [], [result])
        self._nodes = outer_nodes
        return self.add_node("If", [condition], otherwise.dtype, **branches)

    def to_proto(self, name: str) -> GraphProto:
        return helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)


def _get_element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
