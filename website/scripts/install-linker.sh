#!/usr/bin/env bash
# Make sure that the WebAssembly linker is on PATH, with or without a version in its name.
set -euo pipefail

compgen -c wasm-ld | grep -Eq '^wasm-ld(-(19|[2-9][0-9]))?$' && exit
if [[ $(id -u) != 0 ]] || ! command -v apt-get >/dev/null; then
  echo "error: the site's build needs wasm-ld, from LLVM's lld 19 or later. Install it with one of:" >&2
  echo "  sudo apt-get update && sudo apt-get install -y lld-19" >&2
  echo "  brew install lld" >&2
  exit 1
fi
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends lld-19
