#!/usr/bin/env bash
# Builds `classify` for the CPU, and runs the embedded Fashion-MNIST model on a picture of a sneaker.
#
#   tools/demo.sh [PICTURE...]    or on other pictures
set -euo pipefail
root=$(dirname "$0")/..
model=$(realpath --relative-base=. "$root/models/fashion")

"$root/tools/build.sh" classify
(($#)) || set -- "$model/pictures/sneaker.png"
"$root/build/bin/classify" "$model/deploy.prototxt" "$model/weights.caffemodel" "$@"
