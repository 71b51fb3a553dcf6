#!/usr/bin/env bash
# Installs the Debian packages that are missing, and builds into build/bin.
#
#   tools/build.sh [TARGET...]    by default the libraries and the programs
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_build_packages

# A build folder that exists keeps its generator and its options.
if [[ ! -e build/build.ninja && ! -e build/Makefile ]]; then
  cmake -B build -G Ninja >&2
fi
(($#)) || set -- products
cmake --build build --parallel "$(nproc)" --target "$@" >&2
