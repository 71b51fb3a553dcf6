#!/usr/bin/env bash
# Checks the formatting of all code and the order of its folders, and runs
# clang-tidy, ruff and mypy.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_build_packages
install_packages clang-format-22 clang-tidy-22 clang-tools-22 shellcheck git protobuf-compiler libboost-dev
source tools/venv.sh
# Only for its compile commands. Checking each file alone also shows that INFER_UNITY=OFF works.
cmake -B build-lint -G Ninja -DINFER_UNITY=OFF -DINFER_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" >/dev/null
cmake --build build-lint --target tests/package/caffe.pb.h >/dev/null # A test includes it.

sources() { git ls-files --cached --others --exclude-standard -z -- "$@"; }
sources '*.cc' '*.hpp' '*.c' '*.h' '*.cu' | xargs -0 clang-format-22 --dry-run --Werror
sources '*.sh' .ci/run | xargs -0 shellcheck --external-sources --shell=bash
"$venv/bin/ruff" format --check .
"$venv/bin/ruff" check .
"$venv/bin/mypy"
"$venv/bin/python" tools/check_includes.py
sources '*.cc' | xargs -0 "$venv/bin/python" tools/tidy.py build-lint
