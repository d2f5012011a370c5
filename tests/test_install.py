"""glassnet outside the checkout, with only its declared dependencies.

pip gets the oldest supported Python on this machine, and `uv tool` the newest.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import urlopen

import pytest

import glassnet

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).parent / "uv"
AND = {
    "op": "train-and-predict",
    "samples": [{"x": [a, b], "y": a & b} for a in (0, 1) for b in (0, 1)],
    "learning_rate": 1,
    "epochs": 2000,
    "test_inputs": [[0, 0], [0, 1], [1, 0], [1, 1]],
}

pytestmark = pytest.mark.xdist_group("install")


def run_command(*command, status=0, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr if status else result.stdout


@pytest.fixture(scope="module")
def pythons():
    """Those on PATH or under pyenv whose version pyproject.toml lists, oldest first."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["classifiers"]
    path = [*Path.home().glob(".pyenv/versions/*/bin"), os.environ["PATH"]]
    variables = os.environ | {"PATH": os.pathsep.join(map(str, path))}
    found = run_command(
        UV, "python", "list", "--only-installed", "--output-format=json", env=variables
    )
    # Debian's own Python may have been installed without the means to make an environment.
    paths = {sys.version_info[:2]: sys.executable}
    for python in json.loads(found):
        version = python["version_parts"]["major"], python["version_parts"]["minor"]
        is_default_build = python["implementation"] == "cpython" and python["variant"] == "default"
        if (
            is_default_build
            and "Programming Language :: Python :: {}.{}".format(*version) in listed
        ):
            paths.setdefault(version, python["path"])
    return [paths[version] for version in sorted(paths)]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A wheel, and the URL of a git repository that holds the files of the source archive."""
    directory = tmp_path_factory.mktemp("built")
    run_command(UV, "build", "--python", sys.executable, "--out-dir", directory, ROOT)
    shutil.unpack_archive(next(directory.glob("*.tar.gz")), directory)
    repository = directory / f"glassnet-{glassnet.__version__}"
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=glassnet"]:
        run_command(*git, *arguments)
    return {"wheel": next(directory.glob("*.whl")), "git": f"git+{repository.as_uri()}"}


@pytest.fixture(scope="module")
def pip_installer(pythons, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pip")
    run_command(pythons[0], "-m", "venv", directory)

    def install_package(source):
        run_command(directory / "bin" / "pip", "install", "--no-compile", source)
        return directory / "bin" / "glassnet"

    return install_package


@pytest.fixture(scope="module")
def uv_installer(pythons, tmp_path_factory):
    def install_package(source):
        directory = tmp_path_factory.mktemp("uv")
        variables = os.environ | {"UV_TOOL_DIR": directory / "tools", "UV_TOOL_BIN_DIR": directory}
        run_command(UV, "tool", "install", "--python", pythons[-1], source, env=variables)
        return directory / "glassnet"

    return install_package


@pytest.mark.parametrize(
    ("installer", "source"), [("pip_installer", "git"), ("uv_installer", "wheel")]
)
def test_an_install_works(installer, source, sources, request, tmp_path, monkeypatch):
    program = request.getfixturevalue(installer)(sources[source])
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if installer == "uv_installer":  # the newest Python compiles for itself
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    assert run_command(program, "run", input=json.dumps(AND)) == '{"predictions":[0,0,0,1]}\n'
    assert json.loads(run_command(program, "check", "--stage=4", "--json", "--", program, "run"))[
        "passed"
    ]
    assert "function" in run_command(program, "check", "--starter", "javascript")
    trained = json.loads(run_command(program, "train", "--json"))
    assert trained["held_out"]["accuracy"] >= 0.97
    export = program, "export", trained["model"], "--onnx", "model.onnx"
    advice = re.fullmatch(r"error: .*`(.*)`\n", run_command(*export, status=1))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{UV.parent}")
    run_command(*shlex.split(advice[1]))
    assert run_command(*export).startswith("Wrote model.onnx")

    command = [program, "lab", trained["model"], "--no-browser", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as lab:
        try:
            origin = "/".join(lab.stdout.readline().split("/")[:3])
            for path in "/", "/playground", "/model", "/static/shared/diagram.js":
                with urlopen(origin + path) as page:
                    assert len(page.read()) > 500
        finally:
            lab.terminate()
