#!/usr/bin/env bash
# Builds infer, installs its peers from PyPI, and times them side by side. Needs an idle machine.
#
#   tools/bench/run.sh [--suites NAME...] [--nets NAME...] [--help]
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"

install_packages time
"$root/tools/build.sh" infer_tool bench_driver classify detect
(cd "$root" && source tools/venv.sh && build_python_package)

venv=${XDG_CACHE_HOME:-$HOME/.cache}/infer/bench-venv
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
install() { "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2; }
install -r "$root/tools/bench/requirements.txt"
# ncnn's converter asks for PyTorch, but reads ONNX without it.
install --no-deps pnnx==20261020

PYTHONPATH=$root/tools:$root/build/python exec "$venv/bin/python" -m bench "$@"
