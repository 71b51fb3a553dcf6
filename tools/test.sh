#!/usr/bin/env bash
# Builds everything and runs the tests.
#
#   tools/test.sh [CTEST_FLAG...]    for example: -R Pooling
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages dataset-fashion-mnist dpkg-dev file libboost-dev protobuf-compiler python3-numpy
[[ ! -e build/CMakeCache.txt ]] || cmake -B build >/dev/null # Some tests exist only with those.
tools/build.sh all
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
