"""`python -m glassnet.backends.wasm OUTPUT_DIRECTORY` writes the WebAssembly modules."""

import sys
from pathlib import Path

import llvmlite.binding as llvm

from glassnet.backends.codegen.library import emit_object, generate_module
from glassnet.backends.target import Target
from glassnet.backends.wasm import SHIPPED_LIBRARIES, get_module_path
from glassnet.backends.wasm.linking import find_linker, link_side_module

TARGET = Target("wasm32-unknown-emscripten", "generic", "+simd128", supports_threads=False)


def emit_wasm_object(library_name: str) -> bytes:
    """Return a position-independent object file, as a side module's address is not known yet."""
    module = generate_module(library_name, TARGET)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target_machine = llvm.Target.from_triple(TARGET.triple).create_target_machine(
        cpu=TARGET.cpu, features=TARGET.features, opt=3, reloc="pic", codemodel="default"
    )
    return emit_object(module, target_machine)


def write_modules(output_directory: Path) -> None:
    linker = find_linker()
    output_directory.mkdir(parents=True, exist_ok=True)
    for name in SHIPPED_LIBRARIES:
        link_side_module(linker, emit_wasm_object(name), get_module_path(output_directory, name))


if __name__ == "__main__":
    write_modules(Path(sys.argv[1]))
