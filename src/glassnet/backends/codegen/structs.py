"""Numba types for the structs of `backends/packing.py`, derived from `core`'s annotations."""

from functools import cache
from types import FunctionType
from typing import Any, TypeAliasType, get_args, get_origin, get_type_hints

from numba import from_dtype, types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, signature
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
)

from glassnet.backends.codegen.compiler import Compiler, emit_call
from glassnet.backends.codegen.intrinsics import WORD
from glassnet.backends.packing import compute_type_tag
from glassnet.core.linalg import IndexMatrix, IndexVector, Matrix, MatrixView, Vector


class StructType(types.Type):  # type: ignore[misc]
    """The address of a record's fields or of a function's arguments.

    For a union of records, `variants` has their types, and only methods can be used.
    """

    def __init__(self, annotated: Any, compiler: Compiler) -> None:
        self.annotated, self.compiler = annotated, compiler
        self.fields: dict[str, Any] = {}
        self.variants = [self]
        if isinstance(annotated, TypeAliasType):
            self.variants = [StructType(v, compiler) for v in get_args(annotated.__value__)]
        else:
            hints = get_type_hints(annotated, include_extras=True)
            hints.pop("return", None)
            self.fields = {name: _get_numba_type(hint, compiler) for name, hint in hints.items()}
        # Numba takes two types of the same name to be the same type.
        super().__init__(f"{annotated.__module__}.{annotated.__name__}_{compiler.index}")


def _get_numba_type(hint: Any, compiler: Compiler) -> Any:
    real = from_dtype(compiler.dtype)
    known_types = {
        int: types.int64,
        float: types.float64,
        IndexVector: types.int64[::1],
        IndexMatrix: types.int64[:, ::1],
        Vector: real[::1],
        Matrix: real[:, ::1],
        MatrixView: real[:, :],
        list[float]: real[::1],
        list[list[float]]: real[:, ::1],
    }
    if hint in known_types:
        return known_types[hint]
    if get_origin(hint) is list:
        return types.Array(StructType(get_args(hint)[0], compiler), 1, "C")
    return StructType(hint, compiler)


@register_model(StructType)
class StructModel(models.PrimitiveModel):  # type: ignore[misc]
    """A 64-bit integer and not a pointer, which has 32 bits in WebAssembly."""

    def __init__(self, manager: Any, struct_type: StructType) -> None:
        super().__init__(manager, struct_type, WORD)


@infer_getattr
class StructAttributes(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct_type: StructType, name: str) -> Any:
        if isinstance(getattr(struct_type.variants[0].annotated, name, None), FunctionType):
            return types.BoundFunction(_create_method_template(name), struct_type)
        return struct_type.fields.get(name)


@cache
def _create_method_template(name: str) -> Any:
    """Teach Numba the method `name`, which returns None and is dispatched on the type tag."""

    class MethodTemplate(AbstractTemplate):  # type: ignore[misc]
        key = StructType, name

        def generic(self, argument_types: Any, _: Any) -> Any:
            return signature(types.none, *map(types.unliteral, argument_types), recvr=self.this)

    @lower_builtin(MethodTemplate.key, StructType, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def lower_method(context: Any, builder: Any, method_signature: Any, arguments: Any) -> Any:
        struct_type, *argument_types = method_signature.args
        compiler, end = struct_type.compiler, builder.append_basic_block()
        switch = builder.switch(_load_word(builder, arguments[0], -1), end)
        for variant in struct_type.variants:
            method = compiler.get_override(getattr(variant.annotated, name))
            result = compiler.compile_function(method, (variant, *argument_types))
            block = builder.append_basic_block()
            switch.add_case(WORD(compute_type_tag(variant.annotated)), block)
            builder.position_at_end(block)
            emit_call(context, builder, result, arguments)
            builder.branch(end)
        builder.position_at_end(end)
        return context.get_dummy_value()

    cpu_target.target_context.refresh()
    return MethodTemplate


def _load_word(builder: Any, address: Any, index: int) -> Any:
    word = builder.load(builder.gep(builder.inttoptr(address, WORD.as_pointer()), [WORD(index)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))  # no kernel writes it
    return word


def _count_words(field_type: Any) -> int:
    is_array = isinstance(field_type, types.Array) and not isinstance(field_type.dtype, StructType)
    return 2 * field_type.ndim if is_array else 1


@lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def load_field(context: Any, builder: Any, struct_type: StructType, address: Any, name: str) -> Any:
    field_types, field_type = list(struct_type.fields.values()), struct_type.fields[name]
    offset = sum(map(_count_words, field_types[: list(struct_type.fields).index(name)]))
    first, *rest = (
        _load_word(builder, address, offset + index) for index in range(_count_words(field_type))
    )
    if not isinstance(field_type, types.Array):
        return builder.bitcast(first, context.get_value_type(field_type))
    data = builder.inttoptr(first, WORD.as_pointer())
    if isinstance(field_type.dtype, StructType):
        length = _load_word(builder, first, 0)
        return _create_array(context, builder, field_type, builder.gep(data, [WORD(1)]), [length])
    row_stride = rest[-1] if field_type.layout == "A" else None
    return _create_array(context, builder, field_type, data, rest[: field_type.ndim], row_stride)


def _create_array(
    context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any], row_stride: Any = None
) -> Any:
    item_type = context.get_data_type(array_type.dtype)
    item_size = WORD(context.get_abi_sizeof(item_type))
    array = context.make_array(array_type)(context, builder)
    context.populate_array(
        array,
        data=builder.bitcast(data, item_type.as_pointer()),
        shape=shape,
        strides=[*(row_stride or builder.mul(size, item_size) for size in shape[1:]), item_size],
        itemsize=item_size,
        meminfo=None,
    )
    return array._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def flatten(_: Any, matrix_type: Any) -> Any:
    """`core.linalg.flatten`. Numba's own `ravel` calls into its C runtime."""
    assert matrix_type.layout == "C"
    vector_type = matrix_type.copy(ndim=1)

    def lower_flatten(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        matrix = context.make_array(matrix_type)(context, builder, arguments[0])
        return _create_array(context, builder, vector_type, matrix.data, [matrix.nitems])

    return vector_type(matrix_type), lower_flatten
