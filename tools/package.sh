#!/usr/bin/env bash
# Builds the .deb and the tarball into build/packages, and those of the CUDA module if there is one.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages dpkg-dev file
tools/build.sh
cpack --config build/CPackConfig.cmake >&2
ls build/packages/*.{deb,tar.gz}
