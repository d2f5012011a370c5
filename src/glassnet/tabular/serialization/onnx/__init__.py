"""Export a model as one ONNX graph, from a table's raw columns to the ensemble's prediction.

Only this package's submodules import `onnx`, which is an optional dependency.
"""

import shlex
import subprocess
import sys
from importlib.util import find_spec

from glassnet.errors import InputError
from glassnet.files import FilePath, atomic_write
from glassnet.tabular.ensemble.model import Model


def save_onnx(model: Model, path: FilePath) -> dict[str, str]:
    """Write the graph to `path` atomically, and return a description of each of its inputs."""
    if find_spec("onnx") is None:
        raise InputError(
            "export needs the onnx package", advice=f"install it with `{_format_install_command()}`"
        )
    from glassnet.tabular.serialization.onnx.model import convert_to_onnx

    proto = convert_to_onnx(model)
    with atomic_write(path) as file:
        file.write(proto.SerializeToString())
    return {value.name: value.doc_string for value in proto.graph.input}


def _format_install_command() -> str:
    if find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install", "onnx"]
    else:  # an environment from `uv tool` or `uv venv`
        command = ["uv", "pip", "install", "--python", sys.executable, "onnx"]
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
