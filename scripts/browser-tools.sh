#!/usr/bin/env bash
# Make sure that the lab's checks can run: Chromium, Firefox and Node on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

has_command() { command -v "$1" >/dev/null; }

missing=()
has_command chromium || has_command chromium-browser || has_command google-chrome || missing+=(chromium)
has_command firefox-esr || has_command firefox || missing+=(firefox-esr)
has_command node || missing+=(nodejs)
has_command npm || missing+=(npm)

if ((${#missing[@]})); then
  if [[ $(id -u) != 0 ]] || ! has_command apt-get; then
    echo "error: the lab's tests need ${missing[*]} on PATH. On Debian, run:" >&2
    echo "  sudo apt-get update && sudo apt-get install -y ${missing[*]}" >&2
    exit 1
  fi
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
fi
