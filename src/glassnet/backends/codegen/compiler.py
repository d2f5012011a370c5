"""Compiles Python functions with Numba, into one LLVM module.

Numba's decorators optimise and load each function as soon as it is typed, which takes most of their
time. Here each function is only lowered, and LLVM optimises all of them together afterwards.
"""

import builtins
import itertools
from collections.abc import Callable, Collection, Mapping
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numba import types
from numba.core import cgutils, compiler, cpu
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic

_compiler_indices = itertools.count()


class ModuleCollector(JITCodeLibrary):  # type: ignore[misc]
    """A Numba library that only links the modules that it is given into `module`."""

    def __init__(self) -> None:
        super().__init__(cpu_target.target_context.codegen(), "glassnet")
        self.module = llvm.parse_assembly("")
        self._linked_libraries: set[Any] = set()

    def add_ir_module(self, ir_module: Any) -> None:
        self.module.link_in(llvm.parse_assembly(cgutils.normalize_ir_text(str(ir_module))))

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linked_libraries:
            self._linked_libraries.add(library)
            self.module.link_in(llvm.parse_assembly(library.get_llvm_str()))


class Compiler:
    """Compiles a function, and every Python function and method that it calls.

    Parameters
    ----------
    dtype : str
        The precision of arrays and of float literals, which Numba would take as float64.
    overrides : mapping
        For a function or another global value, its replacement. An override may call the
        function that it replaces.
    get_fastmath_flags : callable
        Returns the LLVM fast-math flags for a function.
    unaliased_functions : collection
        Functions whose array arguments never overlap.
    """

    def __init__(
        self,
        dtype: str,
        overrides: Mapping[Any, Any],
        get_fastmath_flags: Callable[[Any], set[str]],
        unaliased_functions: Collection[Any],
    ) -> None:
        self.dtype, self.index = np.dtype(dtype), next(_compiler_indices)
        self.collector = ModuleCollector()
        self._overrides = {id(original): override for original, override in overrides.items()}
        self._get_fastmath_flags = get_fastmath_flags
        self._unaliased_functions = unaliased_functions
        self._results: dict[Any, Any] = {}
        self._callables: dict[Any, Any] = {}

    def get_override(self, value: Any) -> Any:
        return self._overrides.get(id(value), value)

    def compile_function(self, function: Any, argument_types: tuple[Any, ...]) -> Any:
        """Return Numba's result, with the function's `signature` and its descriptor `fndesc`."""
        key = function, tuple(map(types.unliteral, argument_types))
        if key not in self._results:
            flags = compiler.Flags()
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.no_rewrites = True
            flags.error_model = "numpy"
            flags.fastmath = cpu.FastMathOptions(self._get_fastmath_flags(function))
            flags.noalias = function in self._unaliased_functions
            contexts = cpu_target.typing_context, cpu_target.target_context
            with global_compiler_lock:
                self._results[key] = compiler.compile_extra(
                    *contexts,
                    self._specialize_function(function),
                    key[1],
                    None,
                    flags,
                    {},
                    self.collector,
                )
        return self._results[key]

    def _specialize_function(self, function: Any) -> Any:
        """Return a copy of `function` with its globals and float literals replaced."""
        code, namespace = function.__code__, vars(builtins) | function.__globals__
        constants = tuple(self._convert_float(constant) for constant in code.co_consts)
        scope = {"__name__": function.__module__}
        for name in set(code.co_names) & namespace.keys():
            override = self.get_override(namespace[name])
            value = namespace[name] if override is function else override
            is_function = isinstance(value, FunctionType)
            scope[name] = self._get_callable(value) if is_function else self._convert_float(value)
        return FunctionType(code.replace(co_consts=constants), scope)

    def _convert_float(self, value: Any) -> Any:
        return self.dtype.type(value) if type(value) is float else value

    def _get_callable(self, function: Any) -> Any:
        """Return an object that Numba code can call in place of `function`."""

        def type_call(_: Any, *argument_types: Any) -> Any:
            result = self.compile_function(function, argument_types)

            def lower_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
                return emit_call(
                    context, builder, result, cgutils.unpack_tuple(builder, *arguments)
                )

            packed_types = types.StarArgTuple.from_types(result.signature.args)
            return result.signature.return_type(packed_types), lower_call

        if function not in self._callables:
            type_call.__name__ = function.__name__
            self._callables[function] = intrinsic(type_call)
        return self._callables[function]


def emit_call(context: Any, builder: Any, result: Any, arguments: Any) -> Any:
    """Call a result of `Compiler.compile_function`. Validated input raises no exception."""
    return context.call_internal_no_propagate(builder, result.fndesc, result.signature, arguments)[
        1
    ]
