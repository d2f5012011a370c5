"""The vector instructions that the inner loops are written in. Addresses and strides are in bytes.

Masked loads and stores are slow on many processors, so arrays are padded instead: `nn` allocates
each with a vector to spare, a load may run past the end of a row, and the extra lanes are never
stored.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from glassnet.backends.codegen.intrinsics import INT32, VOID, WORD, emit_named_call
from glassnet.backends.target import Target


class TileConfig(NamedTuple):
    item_size: int
    lane_count: int
    heights: tuple[int, ...]  # the most rows in a tile that is 1, 2, … vectors wide
    panel_vector_count: int  # the best width for a tile, given enough rows
    has_mask_registers: bool = False
    has_indexed_loads: bool = False  # whether a load adds two registers for its address


def choose_tile_config(target: Target, dtype: str) -> TileConfig:
    """Return the largest tiles that leave registers for a row of b and one element of a."""
    item_size = np.dtype(dtype).itemsize
    if target.has_feature("avx512f"):  # 32 registers
        return TileConfig(item_size, 64 // item_size, (10, 8, 8, 6, 1, 1, 1, 1), 4, True, True)
    if target.has_feature("avx"):  # 16 registers
        return TileConfig(item_size, 32 // item_size, (8, 6, 3, 2, 1, 1, 1, 1), 2, False, True)
    if target.has_feature("neon"):  # 32 registers
        return TileConfig(item_size, 16 // item_size, (10, 8, 6, 5, 1, 1, 1, 1), 4)
    # SSE2 and WebAssembly: 16 registers, and no fused multiply-add.
    return TileConfig(item_size, 16 // item_size, (8, 4, 2, 2, 1, 1, 1, 1), 2)


class VectorBuilder(ir.IRBuilder):  # type: ignore[misc]
    """Builds one function of 64-bit integer arguments."""

    def __init__(self, module: Any, config: TileConfig, name: str, argument_count: int) -> None:
        function = ir.Function(module, ir.FunctionType(VOID, [WORD] * argument_count), name)
        function.attributes.add("noinline")
        function.attributes.add("nounwind")
        super().__init__(function.append_basic_block())
        self.arguments, self.config = function.args, config
        self.item_type = ir.FloatType() if config.item_size == 4 else ir.DoubleType()
        self.vector_type = ir.VectorType(self.item_type, config.lane_count)
        self.type_suffix = f"v{config.lane_count}f{8 * config.item_size}"
        self.zero_vector = ir.Constant(self.vector_type, None)
        self.vector_size = config.lane_count * config.item_size

    def add_offset(self, address: Any, index: Any, stride: Any) -> Any:
        """Return address + index × stride. `index` and `stride` may be Python integers."""
        if isinstance(index, int) and not index:
            return address
        if isinstance(index, int) and isinstance(stride, int):
            return self.add(address, WORD(index * stride))
        index, stride = (WORD(v) if isinstance(v, int) else v for v in (index, stride))
        return self.add(address, self.mul(index, stride))

    def pin_to_register(self, word: Any) -> Any:
        """Hide how `word` was computed, or LLVM would give each use a counter of its own."""
        return self.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", [word], side_effect=False)

    def compute_min(self, first: Any, second: Any) -> Any:
        return emit_named_call(self, "llvm.smin.i64", WORD, first, second)

    def divide_rounding_up(self, dividend: Any, divisor: Any) -> Any:
        return self.udiv(self.add(dividend, self.sub(divisor, WORD(1))), divisor)

    def count_vectors(self, width: Any) -> Any:
        return self.divide_rounding_up(width, WORD(self.config.lane_count))

    def shuffle_lanes(self, first: Any, second: Any, lanes: Iterable[int]) -> Any:
        indices = list(lanes)
        return self.shuffle_vector(first, second, ir.VectorType(INT32, len(indices))(indices))

    def broadcast_scalar(self, value: Any) -> Any:
        vector_type = ir.VectorType(value.type, self.config.lane_count)
        zeros = ir.Constant(vector_type, None)
        zero_indices = ir.Constant(ir.VectorType(INT32, self.config.lane_count), None)
        return self.shuffle_vector(self.insert_element(zeros, value, INT32(0)), zeros, zero_indices)

    def create_mask(self, count: Any) -> Any:
        """Return a mask of the first `count` lanes."""
        lanes = ir.VectorType(INT32, self.config.lane_count)(list(range(self.config.lane_count)))
        return self.icmp_signed("<", lanes, self.broadcast_scalar(self.trunc(count, INT32)))

    def load_word(self, address: Any) -> Any:
        return self.load(self.inttoptr(address, WORD.as_pointer()))

    def load_broadcast(self, address: Any) -> Any:
        return self.broadcast_scalar(self.load(self.inttoptr(address, self.item_type.as_pointer())))

    def load_vector(self, address: Any) -> Any:
        pointer = self.inttoptr(address, self.vector_type.as_pointer())
        return self.load(pointer, align=self.config.item_size)

    def store_vector(self, value: Any, address: Any) -> None:
        self.store(value, self.inttoptr(address, value.type.as_pointer()), self.config.item_size)

    def store_first_lanes(self, values: list[Any], addresses: list[Any], count: Any) -> None:
        """Store the first `count` lanes of each vector, where 1 ≤ count ≤ lane_count."""
        lane_count, item_size = self.config.lane_count, self.config.item_size
        if self.config.has_mask_registers:
            mask, name = self.create_mask(count), f"llvm.masked.store.{self.type_suffix}.p0"
            for value, address in zip(values, addresses, strict=True):
                pointer = self.inttoptr(address, self.vector_type.as_pointer())
                emit_named_call(self, name, VOID, value, pointer, INT32(item_size), mask)
            return
        with self.if_else(self.icmp_signed("==", count, WORD(lane_count))) as (full, partial):
            with full:
                for value, address in zip(values, addresses, strict=True):
                    self.store_vector(value, address)
            with partial:
                self._store_halves(values, addresses, count, lane_count // 2, WORD(0))

    def _store_halves(
        self, values: list[Any], addresses: list[Any], count: Any, size: int, offset: Any
    ) -> None:
        """If `count` has the bit `size`, store the lower halves and go on with the upper ones."""
        lower = [self.shuffle_lanes(value, value, range(size)) for value in values]
        upper = [self.shuffle_lanes(value, value, range(size, 2 * size)) for value in values]
        skipping_block = self.block
        with self.if_then(self.icmp_unsigned("!=", self.and_(count, WORD(size)), WORD(0))):
            for value, address in zip(lower, addresses, strict=True):
                self.store_vector(value, self.add(address, offset))
            storing_block = self.block
        if size > 1:
            remaining = [self.phi(value.type) for value in lower]
            for phi, low, high in zip(remaining, lower, upper, strict=True):
                phi.add_incoming(low, skipping_block)
                phi.add_incoming(high, storing_block)
            offset = self.add_offset(offset, self.and_(count, WORD(size)), self.config.item_size)
            self._store_halves(remaining, addresses, count, size // 2, offset)

    def multiply_add(self, a: Any, b: Any, total: Any) -> Any:
        name = f"llvm.fmuladd.{self.type_suffix}"
        return emit_named_call(self, name, self.vector_type, a, b, total)

    def iterate_cases(self, value: Any, cases: Iterable[int]) -> Iterator[int]:
        """Yield each case while its branch of a switch on `value` is being emitted."""
        end = self.append_basic_block()
        switch = self.switch(value, end)
        for case in cases:
            block = self.append_basic_block()
            switch.add_case(WORD(case), block)
            self.position_at_end(block)
            yield case
            self.branch(end)
        self.position_at_end(end)

    def apply_formula(self, formula: Callable[..., Any], *vectors: Any) -> Any:
        """Emit a scalar function of `core` for all lanes at once. It may have one comparison."""
        conditions: list[Any] = []
        results = []
        for outcome in True, False:
            operands = [TracedVector(self, vector, outcome, conditions) for vector in vectors]
            results.append(operands[0].unwrap_operand(formula(*operands)))
            if not conditions:
                return results[0]
        assert len(conditions) == 2
        return self.select(conditions[0], *results)


class TracedVector:
    """Stands in for a float and emits what is done to it. A comparison returns `outcome`."""

    def __init__(
        self, builder: VectorBuilder, vector: Any, outcome: bool, conditions: list[Any]
    ) -> None:
        self.builder, self.vector = builder, vector
        self.outcome, self.conditions = outcome, conditions

    def unwrap_operand(self, operand: TracedVector | float) -> Any:
        if isinstance(operand, TracedVector):
            return operand.vector
        return self.builder.vector_type(operand)

    def _emit_arithmetic(self, instruction: Any, *operands: TracedVector | float) -> TracedVector:
        vector = instruction(*map(self.unwrap_operand, operands), flags=("contract",))
        return TracedVector(self.builder, vector, self.outcome, self.conditions)

    def _emit_comparison(self, operator: str, other: TracedVector | float) -> bool:
        operand = self.unwrap_operand(other)
        self.conditions.append(self.builder.fcmp_ordered(operator, self.vector, operand))
        return self.outcome

    def __mul__(self, other: TracedVector | float) -> TracedVector:
        return self._emit_arithmetic(self.builder.fmul, self, other)

    def __rsub__(self, other: float) -> TracedVector:
        return self._emit_arithmetic(self.builder.fsub, other, self)

    def __lt__(self, other: TracedVector | float) -> bool:
        return self._emit_comparison("<", other)

    def __gt__(self, other: TracedVector | float) -> bool:
        return self._emit_comparison(">", other)
