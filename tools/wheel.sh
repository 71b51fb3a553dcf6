#!/usr/bin/env bash
# Builds wheels that bundle their libraries into dist/, and prints their paths. They have the GPU
# module if CUDA and cuDNN are found, but not NVIDIA's libraries.
#
#   tools/wheel.sh               one wheel, for this system and the python3 on the PATH
#   tools/wheel.sh --portable    wheels for glibc 2.28 and Python 3.10, 3.11, and 3.12 or later
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $* && $* != --portable ]]; then
  echo "usage: tools/wheel.sh [--portable]" >&2
  exit 2
fi
source tools/packages.sh

install_build_packages
source tools/venv.sh

# build_wheel PYTHON BUILD_FOLDER [AUDITWHEEL_FLAG...]
build_wheel() {
  local build=$2 unpacked file
  rm -rf "$build"/{plain,repaired,unpacked}
  "$1" -m pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
    --config-settings build-dir="$build" --config-settings cmake.define.INFER_STATIC_HDF5=ON \
    --wheel-dir "$build/plain" . >&2
  PATH=$venv/bin:$PATH auditwheel repair --exclude 'libcudnn*' --exclude 'libcublas*' "${@:3}" \
    --wheel-dir "$build/repaired" "$build"/plain/*.whl 2>"$build/auditwheel.log" ||
    { cat "$build/auditwheel.log" >&2 && exit 1; }

  "$venv/bin/wheel" unpack --dest "$build/unpacked" "$build"/repaired/*.whl >&2
  unpacked=$(echo "$build"/unpacked/*)
  for file in "$unpacked"/infer/{*.so,infer_hdf5_reader} "$unpacked"/libinfer.libs/*; do
    drop_absolute_run_paths "$file"
  done
  "$venv/bin/python" tools/wheel_notices.py "$unpacked/libinfer.libs" \
    >"$(echo "$unpacked"/*.dist-info)/licenses/BUNDLED.txt"
  "$venv/bin/wheel" pack --dest-dir dist "$unpacked" >&2
}

# A folder of the machine that built the wheel must not be searched on another.
drop_absolute_run_paths() {
  local all relative
  all=$("$venv/bin/patchelf" --print-rpath "$1")
  relative=$(tr : '\n' <<<"$all" | sed '/^\//d' | paste -sd:)
  if [[ $relative == "$all" ]]; then
    return
  elif [[ $relative ]]; then
    "$venv/bin/patchelf" --set-rpath "$relative" "$1"
  else
    "$venv/bin/patchelf" --remove-rpath "$1"
  fi
}

rm -rf dist
mkdir dist
if (($# == 0)); then
  build_wheel "$venv/bin/python" build-wheel
else
  source tools/wheel_toolchain.sh
  use_toolchain
  mapfile -t backend < <(grep -E '^(nanobind|scikit-build-core)==' tools/requirements.txt)
  # They share a build folder, so the engine is compiled once, and only the binding for each.
  for version in 3.10 3.11 3.12; do
    conda_environment "python$version" "python=$version" pip
    python=$portable/python$version/bin/python
    "$python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore "${backend[@]}" >&2
    AUDITWHEEL_LD_LIBRARY_PATH=$prefix/lib \
      build_wheel "$python" "$portable/build" --plat manylinux_2_28_x86_64 --only-plat
  done
fi
ls dist/*.whl
