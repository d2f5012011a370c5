#!/usr/bin/env bash
# Run the engine's and the course's tests with Windows Python under Wine.
#
#   scripts/test-windows.sh [PYTEST_ARGUMENT...]
#   scripts/test-windows.sh --python ARGUMENT...     run that Python itself
#
# Needs micromamba and GNU ld on PATH. Installs Debian's Wine if it is missing, and keeps everything
# else in build/windows/. Tests that need JAX, Node.js, Java or a C compiler do not run.
set -euo pipefail
cd "$(dirname "$0")/.."

directory=$PWD/build/windows
python_version=$(<.python-version)

has_command() { command -v "$1" >/dev/null; }

exit_with_error() {
  echo "error: $1" >&2
  exit 1
}

install_wine() {
  if [[ $(id -u) != 0 ]] || ! has_command apt-get; then
    exit_with_error "wine is not on PATH; on Debian, run: sudo apt-get install wine wine64"
  fi
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends wine wine64
}

install_python() {
  has_command micromamba || exit_with_error "micromamba is not on PATH; see https://mamba.readthedocs.io"
  rm -rf "$directory/python"
  micromamba create --yes --quiet --root-prefix "$directory/mamba" --prefix "$directory/python" \
    --platform win-64 --override-channels --channel conda-forge --no-pyc "python=$python_version"
  rm -f "$directory/python/DLLs/_wmi.pyd" # Wine 8 cannot answer WMI queries
  # Wine 8 lacks CopyFile2. Without it, shutil copies by reading and writing.
  echo "import _winapi; del _winapi.CopyFile2" >"$directory/python/Lib/site-packages/wine.pth"
  wine winecfg -v win10
  touch "$directory/python.stamp"
}

# Extension modules written in Rust, such as safetensors, import ProcessPrng, which Wine 8 lacks.
# This DLL forwards it to RtlGenRandom, which has the same signature.
build_random_dll() {
  local definition=$directory/bcryptprimitives.def
  printf '%s\n' "LIBRARY bcryptprimitives.dll" EXPORTS "ProcessPrng = advapi32.SystemFunction036" \
    >"$definition"
  ld -m i386pep --shared --entry 0 "$definition" -o "$directory/python/bcryptprimitives.dll"
}

install_packages() {
  if ! has_command uv; then
    python3 -m venv "$directory/tools"
    "$directory/tools/bin/pip" install --quiet uv
  fi
  uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version "$python_version" \
    --target "$directory/python/Lib/site-packages" --requirements pyproject.toml \
    hypothesis pytest pytest-timeout pytest-xdist
  touch "$directory/packages.stamp"
}

mkdir -p "$directory"
export PATH=$PATH:$PWD/.venv/bin:$directory/tools/bin
export WINEPREFIX=$directory/wine WINEDEBUG=-all
# Use the C runtime that comes with Python, and no debugger or installer dialogs.
export WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d;mscoree=d;mshtml=d"
export PYTHONPATH="Z:$PWD/src"
unset NUMBA_CACHE_DIR

has_command wine || install_wine
trap 'wineserver --kill || true' EXIT # stops only the processes of this WINEPREFIX
[[ -e $directory/python.stamp ]] || install_python
[[ -e $directory/python/bcryptprimitives.dll ]] || build_random_dll
[[ $directory/packages.stamp -nt pyproject.toml ]] || install_packages

if [[ ${1-} == --python ]]; then
  shift
else
  (($#)) || set -- tests/core tests/backends tests/nn tests/course
  set -- -m pytest -p no:cacheprovider --ignore-glob='*jax*' "$@"
fi
# Python under Wine needs pipes or a console as its standard streams, not files or /dev/null.
true | wine "$directory/python/python.exe" "$@" 2>&1 | cat
