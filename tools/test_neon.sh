#!/usr/bin/env bash
# Builds the kernel tests for 64-bit Arm into build-arm, and runs them under qemu. Debian's Arm
# libraries are unpacked there too, since some cannot be installed beside the machine's own.
#
#   tools/test_neon.sh [TARGET]    with a target, only builds that
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages g++-aarch64-linux-gnu qemu-user cmake ninja-build libcli11-dev nlohmann-json3-dev

export ARM_ROOT=$PWD/build-arm/root
if [[ ! -e $ARM_ROOT/done ]]; then
  mkdir -p "$ARM_ROOT/lists/partial"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$ARM_ROOT/lists" -o Dir::State::status=/dev/null
    -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (
    cd "$ARM_ROOT"
    "${apt[@]}" download libhwy{1,-dev} libprotobuf{32,-dev} libgoogle-glog{0v6,-dev} \
      libgflags{2.2,-dev} libfmt{9,-dev} libg{test,mock}-dev zlib1g \
      libboost1.74-dev libboost-context1.74{.0,-dev}
    for package in *.deb; do dpkg-deb -x "$package" .; done
    touch ./done
  )
fi

# -O1 compiles in half the time, and qemu says nothing about speed anyway.
cmake -B build-arm -G Ninja --toolchain cmake/aarch64.cmake -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS=-O1 -DINFER_CUDA=OFF -DINFER_VISION=OFF -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
INFER_TEST_BEST_ISA=neon cmake --build build-arm --parallel "$(nproc)" --target "${1:-test_kernels}"
