"""From a library's name to its object file: Numba writes LLVM code, and LLVM optimises it."""

from pkgutil import resolve_name
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target

from glassnet.backends.codegen import bfloat16, microkernel, panels, sparse
from glassnet.backends.codegen.compiler import Compiler, emit_call
from glassnet.backends.codegen.intrinsics import WORD, emit_float_mode_swap
from glassnet.backends.codegen.overrides import create_compiler
from glassnet.backends.codegen.structs import StructType, load_field
from glassnet.backends.codegen.vectors import VectorBuilder, choose_tile_config
from glassnet.backends.registry import LIBRARIES, Kernel
from glassnet.backends.target import Target

# Values of x86's MXCSR. Momentum decays to subnormal numbers in every dead unit, and some
# processors take a hundred times as long on those, so networks flush them to zero.
FLUSH_TO_ZERO, IEEE_DEFAULT = 0x9FC0, 0x1F80


def generate_module(library_name: str, target: Target) -> Any:
    """Return all of a library's kernels, as one LLVM module that is not yet optimised."""
    library = LIBRARIES[library_name]
    config = choose_tile_config(target, library.dtype)
    compiler = create_compiler(library, target, config)
    module = ir.Module()
    kernels = library.get_kernels(target.supports_threads)
    float_mode = IEEE_DEFAULT if library.is_exact else FLUSH_TO_ZERO
    for kernel in kernels:
        _emit_entry_point(module, compiler, kernel, float_mode if target.is_x86 else None)
    if not library.is_exact:
        builder_type = bfloat16.PairBuilder if library.uses_bfloat16 else VectorBuilder
        microkernel.emit_functions(module, config, builder_type)
        panels.emit_functions(module, config)
        sparse.emit_functions(module, config)
        if library.uses_bfloat16:
            bfloat16.emit_functions(module, config)
    compiler.collector.add_ir_module(module)

    linked, exported = compiler.collector.module, {kernel.symbol for kernel in kernels}
    for value in [*linked.functions, *linked.global_variables]:
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"
    return linked


def _emit_entry_point(
    module: Any, compiler: Compiler, kernel: Kernel, float_mode: int | None
) -> None:
    """Emit `double SYMBOL(arguments)`, which calls the kernel with the struct's fields."""
    function, context = resolve_name(kernel), cpu_target.target_context.subtarget(enable_nrt=False)
    struct_type = StructType(function, compiler)
    result = compiler.compile_function(function, tuple(struct_type.fields.values()))
    entry_type = ir.FunctionType(ir.DoubleType(), [WORD.as_pointer()])
    entry = ir.Function(module, entry_type, kernel.symbol)
    builder = ir.IRBuilder(entry.append_basic_block())
    address = builder.ptrtoint(entry.args[0], WORD)
    fields = [load_field(context, builder, struct_type, address, n) for n in struct_type.fields]
    if float_mode is not None:
        caller_mode = emit_float_mode_swap(builder, WORD(float_mode))
    value, value_type = emit_call(context, builder, result, fields), result.signature.return_type
    if float_mode is not None:
        emit_float_mode_swap(builder, caller_mode)
    if value_type == types.none:
        builder.ret(ir.DoubleType()(0))
    else:
        builder.ret(context.cast(builder, value, value_type, types.float64))


def emit_object(module: Any, target_machine: Any) -> bytes:
    """Optimise a result of `generate_module` in place, and return its object file."""
    module.triple, module.data_layout = target_machine.triple, str(target_machine.target_data)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_unrolling = tuning.loop_interleaving = False
    pass_builder = llvm.create_pass_builder(target_machine, tuning)
    pass_builder.getModulePassManager().run(module, pass_builder)
    return bytes(target_machine.emit_object(module))


def emit_native_object(module: Any, target: Target) -> bytes:
    features = target.features
    if target.is_x86:
        features += ",-prefer-256-bit"  # the tiles use full registers, so the loops may as well
        features += ",-fast-vector-fsqrt"  # or LLVM would not estimate `approximate_sqrt`
        llvm.set_option("", "--x86-cmov-converter=false")  # a binary search has no likely branch
    # As for a JIT: the loader may put code, constants and the C library any distance apart.
    target_machine = llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=features, opt=3, codemodel="jitdefault", jit=True
    )
    return emit_object(module, target_machine)
