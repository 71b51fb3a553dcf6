#!/usr/bin/env bash
# Checks that programs which were written for a release still work: builds that release's examples,
# unedited, against this build, and runs them and its Python tests. Needs the git history, and what
# tools/test.sh and tools/test_python.sh have built.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
source tools/venv.sh

releases=(2ebad5d)
# These assert that something is missing, and it has since been added: caffe_pb2.NetParameter and
# caffe.layers in the first, and caffe.draw in the second. Their other assertions are in today's
# tests of the same names.
outdated=(
  --deselect tests/python/test_caffe.py::test_names_what_is_left_out
  --deselect tests/python/test_compat.py::test_nothing_is_patched_or_imported_unless_asked_for
)
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install build --prefix "$scratch/prefix" >/dev/null

for release in "${releases[@]}"; do
  echo "== The examples and Python tests of $release"
  old=$scratch/$release
  mkdir "$old"
  git archive "$release" | tar -x -C "$old"
  CCACHE_BASEDIR=$scratch cmake -S tests/released -B "$old/build" -G Ninja -DRELEASE="$old" \
    -DCMAKE_PREFIX_PATH="$scratch/prefix" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache >/dev/null
  CCACHE_BASEDIR=$scratch cmake --build "$old/build" --parallel "$(nproc)" | tail -n 20
  ctest --test-dir "$old/build" --parallel "$(nproc)" --output-on-failure --no-tests=error | tail -n 20
  (cd "$old" && INFER_BUILD=$root/build PYTHONPATH=$root/build/python \
    "$venv/bin/pytest" -q "${outdated[@]}" tests/python)
done
