"""python -m glassnet.backends.codegen LIBRARY TRIPLE CPU FEATURES OUTPUT_PATH"""

import gc
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.disable()  # the process is short, and collections take a tenth of it
    from glassnet.backends.codegen.library import emit_native_object, generate_module
    from glassnet.backends.target import Target

    library_name, triple, cpu, features, output_path = sys.argv[1:]
    target = Target(triple, cpu, features)
    Path(output_path).write_bytes(emit_native_object(generate_module(library_name, target), target))
