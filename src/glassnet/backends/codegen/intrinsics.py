"""Operations that Numba lacks, as a few LLVM instructions each."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from glassnet.backends.target import Target

WORD, INT32, VOID = ir.IntType(64), ir.IntType(32), ir.VoidType()


def emit_named_call(builder: Any, name: str, return_type: Any, *arguments: Any) -> Any:
    """Call an LLVM intrinsic or a C function."""
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, name), arguments
    )


def define_operation(emit: Callable[..., Any]) -> Any:
    """Make `emit(builder, *words)` a function of 64-bit integers that Numba code can call."""

    def type_call(_: Any, *argument_types: Any) -> Any:
        def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(builder, *cgutils.unpack_tuple(builder, arguments[0])) or WORD(0)

        words_type = types.StarArgTuple([types.int64] * len(argument_types))
        return types.int64(words_type), lower_call

    type_call.__name__ = emit.__name__
    return intrinsic(type_call)


def declare_function(name: str) -> Any:
    """Return a callable for the function that a `VectorBuilder` emits under `name`."""

    def call_function(builder: Any, *words: Any) -> None:
        emit_named_call(builder, name, VOID, *words)

    return define_operation(call_function)


def define_stack_buffer(byte_count: int) -> Any:
    """Return a callable that gives the address of a buffer, valid until its caller returns."""

    def stack_allocate(builder: Any) -> Any:
        buffer = cgutils.alloca_once(builder, ir.IntType(8), size=byte_count, zfill=False)
        buffer.align = 64
        return builder.ptrtoint(buffer, WORD)

    return define_operation(stack_allocate)


@intrinsic  # type: ignore[untyped-decorator]
def get_address(_: Any, array_type: Any) -> Any:
    def lower_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array = context.make_array(array_type)(context, builder, arguments[0])
        return builder.ptrtoint(array.data, WORD)

    return types.int64(array_type), lower_call


@define_operation
def atomic_load(builder: Any, address: Any) -> Any:
    """Load a word that other threads write, and see all that they wrote before it."""
    return builder.load_atomic(builder.inttoptr(address, WORD.as_pointer()), "acquire", 8)


@define_operation
def atomic_add(builder: Any, address: Any, amount: Any) -> Any:
    pointer = builder.inttoptr(address, WORD.as_pointer())
    return builder.atomic_rmw("add", pointer, amount, "release")


@define_operation
def compare_and_swap(builder: Any, address: Any, expected: Any, value: Any) -> Any:
    """Return 1 if the word was `expected` and is now `value`, and else 0."""
    pointer = builder.inttoptr(address, WORD.as_pointer())
    return builder.zext(
        builder.extract_value(builder.cmpxchg(pointer, expected, value, "acquire"), 1), WORD
    )


def emit_prefetch(builder: Any, address: Any) -> None:
    pointer = builder.inttoptr(address, WORD.as_pointer())
    emit_named_call(builder, "llvm.prefetch.p0", VOID, pointer, INT32(0), INT32(2), INT32(1))


prefetch_address = define_operation(emit_prefetch)


def define_spin_wait(target: Target) -> Any:
    def spin_wait(builder: Any, spin_count: Any) -> None:
        """Idle for a moment. After many spins, yield the core to another thread."""
        is_long = builder.icmp_signed(">", spin_count, WORD(2000))
        with builder.if_else(is_long) as (long_wait, short_wait):
            with long_wait:
                name = "SwitchToThread" if "windows" in target.triple else "sched_yield"
                emit_named_call(builder, name, INT32)
            with short_wait:
                if target.is_x86:
                    emit_named_call(builder, "llvm.x86.sse2.pause", VOID)

    return define_operation(spin_wait)


def emit_float_mode_swap(builder: Any, mode: Any) -> Any:
    """Set x86's MXCSR register to `mode`, and return its previous value."""
    slot = cgutils.alloca_once(builder, INT32)
    emit_named_call(builder, "llvm.x86.sse.stmxcsr", VOID, slot)
    previous_mode = builder.zext(builder.load(slot), WORD)
    builder.store(builder.trunc(mode, INT32), slot)
    emit_named_call(builder, "llvm.x86.sse.ldmxcsr", VOID, slot)
    return previous_mode


def _define_extremum(name: str) -> Any:
    """`min` or `max` as one instruction. Python's rule for NaN would keep loops scalar."""

    def type_call(_: Any, first: Any, second: Any) -> Any:
        value_type = types.unliteral(first)
        assert value_type == types.unliteral(second)

        def lower_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            if isinstance(value_type, types.Integer):
                return emit_named_call(builder, f"llvm.s{name}.i64", WORD, *arguments)
            intrinsic_name = f"llvm.{name}num.f{value_type.bitwidth}"
            result = emit_named_call(builder, intrinsic_name, arguments[0].type, *arguments)
            result.fastmath.add("nnan")
            result.fastmath.add("nsz")
            return result

        return value_type(value_type, value_type), lower_call

    return intrinsic(type_call)


fast_min, fast_max = _define_extremum("min"), _define_extremum("max")


@intrinsic  # type: ignore[untyped-decorator]
def approximate_sqrt(_: Any, value_type: Any) -> Any:
    """`sqrt`, which LLVM may compute by refining an estimate, to within a few last bits.

    That leaves the divider, which is the slowest part of Adam, to the division alone.
    """

    def lower_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        name = f"llvm.sqrt.f{value_type.bitwidth}"
        result = emit_named_call(builder, name, arguments[0].type, *arguments)
        for flag in "afn", "ninf", "contract":
            result.fastmath.add(flag)
        return result

    return value_type(value_type), lower_call


@intrinsic  # type: ignore[untyped-decorator]
def convert_float_to_bits(_: Any, value_type: Any) -> Any:
    def lower_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], INT32)

    return types.int32(types.float32), lower_call


@intrinsic  # type: ignore[untyped-decorator]
def convert_bits_to_float(_: Any, value_type: Any) -> Any:
    def lower_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.trunc(arguments[0], INT32), ir.FloatType())

    return types.float32(types.int64), lower_call
