"""Compiling, caching and loading machine code, seen from fresh processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import llvmlite.binding as llvm
import pytest

import glassnet
from glassnet.backends import native
from glassnet.backends.target import get_host_target

ROOT = Path(__file__).parents[2]
TRAIN_ONE_EPOCH = """
import pathlib, sys
sys.path.append(pathlib.Path("not a string"))
from glassnet.backends.neuron import train
print(train([0.0], 0.0, [[1.0]], [1.0], 1.0, 1, [0.0], [0.0]), "numba" in sys.modules)
"""


def run_python(code, **variables):
    """Return the last line of standard output, and all of standard error, taken for a terminal."""
    result = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.stderr.isatty = lambda: True\n{code}"],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()[-1], result.stderr


def test_compiles_once_and_never_runs_stale_code(tmp_path):
    package = shutil.copytree(Path(glassnet.__file__).parent, tmp_path / "site" / "glassnet")
    (package.parent / "sitecustomize.py").write_text("print('a start-up banner')")
    cache_directory = tmp_path / "cache"

    def train_one_epoch():
        return run_python(
            TRAIN_ONE_EPOCH, NUMBA_CACHE_DIR=cache_directory, PYTHONPATH=package.parent
        )

    stdout, stderr = train_one_epoch()
    assert stdout == "0.125 False"
    assert "Compiling" in stderr
    assert train_one_epoch() == ("0.125 False", "")
    assert not list(package.rglob("*.o")), "an install may be read-only"

    (cache_path,) = cache_directory.iterdir()
    cache_path.write_bytes(cache_path.read_bytes()[:-100])
    assert train_one_epoch()[0] == "0.125 False"

    path = package / "core" / "neuron.py"
    path.write_bytes(
        path.read_bytes().replace(b"bias - learning_rate * grad_b", b"bias - 2 * grad_b")
    )
    assert train_one_epoch()[0] == "0.25 False"


def test_works_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    stdout, _ = run_python(TRAIN_ONE_EPOCH, NUMBA_CACHE_DIR=tmp_path / "file" / "cache")
    assert stdout == "0.125 False"


def test_small_jobs_do_not_wait_for_the_compiler(tmp_path):
    code = """
from glassnet import Adam, Network, train
net, x = Network([2, 8, 2], "tanh"), [[0, 0], [0, 1], [1, 0], [1, 1]]
train(net, x, [0, 1, 1, 0], epochs=300, optimizer=Adam(0.05))
print(net.predict(x).argmax(1))
"""
    assert run_python(code, NUMBA_CACHE_DIR=tmp_path) == ("[0 1 1 0]", "")
    assert not list(tmp_path.iterdir())


def test_the_backend_does_not_depend_on_earlier_calls():
    tiny, larger = (glassnet.Network([2, width, 2]).architecture for width in (8, 80))
    interpreted = tiny.select_backend(4)
    assert larger.select_backend(1) is tiny.select_backend(10**6) is not interpreted
    assert all(tiny.select_backend(4) is interpreted for _ in range(20_000))


def test_an_unresolved_symbol_is_an_error_and_no_crash():
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    module = llvm.parse_assembly("""
        declare double @no_such_function()
        define double @glassnet_train_neuron(ptr %arguments) {
          %result = call double @no_such_function()
          ret double %result
        }""")
    machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
    with pytest.raises(native.CompilationError, match="cannot link the neuron kernels"):
        native.link_object("neuron", machine.emit_object(module))


@pytest.mark.skipif(not get_host_target().has_feature("avx2"), reason="needs AVX2")
@pytest.mark.parametrize(
    ("cpu", "features"), [("haswell", "+sse2,+avx,+avx2,+fma"), ("x86-64", "+sse2")]
)
def test_narrower_vectors(cpu, features):
    """SSE2 has four lanes, like NEON and WebAssembly."""
    if "+avx2" in features and not get_host_target().has_feature("avx512f"):
        pytest.skip("AVX2 is this processor's own width")
    paths = ["tests/backends/test_matmul.py", "tests/backends/test_exponentials.py"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *paths],
        env=os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
