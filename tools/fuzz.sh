#!/usr/bin/env bash
# Builds the fuzzers and runs one. What it learns stays in build-fuzz/corpus, and an input that
# breaks it is written to build-fuzz/faults.
#
#   tools/fuzz.sh NAME [MINUTES] [LIBFUZZER_FLAG...]    NAME as in tests/fuzz/NAME_fuzzer.cc
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
name=${1:?which fuzzer? One of: array caffemodel calibration lines net picture prototxt settings}

install_build_packages
install_sanitizer_packages
cmake --preset fuzz >&2
cmake --build --preset fuzz --parallel "$(nproc)" >&2

mkdir -p "build-fuzz/corpus/$name" build-fuzz/faults
exec "build-fuzz/bin/${name}_fuzzer" -max_total_time=$((60 * ${2:-20})) -timeout=25 \
  -print_final_stats=1 -artifact_prefix="build-fuzz/faults/$name-" "${@:3}" \
  "build-fuzz/corpus/$name" "tests/fuzz/inputs/${name/prototxt/net}"
