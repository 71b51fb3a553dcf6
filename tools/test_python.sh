#!/usr/bin/env bash
# Builds the Python package and tests it: all of it beside OpenCV 5, and what concerns OpenCV once
# more beside OpenCV 4, whose answers it must give.
#
#   tools/test_python.sh [PYTEST_FLAG...]    for example: -k Transformer
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

tools/build.sh infer_tool classify detect segment transform
install_packages graphviz  # For caffe.draw.
source tools/venv.sh
build_python_package

opencv4=opencv-python-headless==4.14.0.94
[[ -e $venv/$opencv4/cv2 ]] ||
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --target "$venv/$opencv4" $opencv4

export INFER_BUILD=$PWD/build PYTHONDONTWRITEBYTECODE=1
PYTHONPATH=$PWD/build/python "$venv/bin/pytest" -q "$@"
(($#)) || PYTHONPATH=$PWD/build/python:$venv/$opencv4 "$venv/bin/pytest" -q -k 'dnn or compat'
