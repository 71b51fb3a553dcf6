#!/usr/bin/env bash
# Builds a wheel that bundles its libraries into dist/, for the python3 on the PATH. It has the GPU
# module if CUDA and cuDNN are found, but not NVIDIA's libraries.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_build_packages
source tools/venv.sh
rm -rf dist build-wheel/{plain,repaired,unpacked}
"$venv/bin/pip" wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
  --wheel-dir build-wheel/plain . >&2
PATH=$venv/bin:$PATH auditwheel repair --exclude 'libcudnn*' --exclude 'libcublas*' \
  --wheel-dir build-wheel/repaired build-wheel/plain/*.whl 2>build-wheel/auditwheel.log ||
  { cat build-wheel/auditwheel.log >&2 && exit 1; }

"$venv/bin/wheel" unpack --dest build-wheel/unpacked build-wheel/repaired/*.whl >&2
unpacked=$(echo build-wheel/unpacked/*)
"$venv/bin/python" tools/wheel_notices.py "$unpacked/libinfer.libs" \
  >"$(echo "$unpacked"/*.dist-info)/licenses/BUNDLED.txt"
mkdir dist
"$venv/bin/wheel" pack --dest-dir dist "$unpacked" >&2
ls dist/*.whl
